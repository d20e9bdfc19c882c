"""Differential evolution, DE/rand/1/bin (Storn and Price 1997)."""

import numpy as np

from fsrun.arrays import Array
from fsrun.search.objective import Objective
from fsrun.search.options import Amount, Share


def draw_partners(population: int, rng: np.random.Generator) -> list[list[int]]:
    """For each agent, three distinct others."""
    keys = rng.random((population, population))
    np.fill_diagonal(keys, np.inf)
    return keys.argsort(axis=1)[:, :3].tolist()


def draw_crossover(shape: tuple[int, ...], rate: float, rng: np.random.Generator) -> Array:
    """For each agent, the places that take the donor's value: at least one."""
    crossed = rng.random(shape) < rate
    crossed[np.arange(shape[0]), rng.integers(shape[1], size=shape[0])] = True
    return crossed


def trial_position(x: Array, agent: int, partners: list[int], crossed: Array, f: float) -> Array:
    a, b, c = partners
    return np.where(crossed, x[a] + f * (x[b] - x[c]), x[agent])


def de(
    objective: Objective,
    population: int,
    rng: np.random.Generator,
    *,
    f: Amount = 0.5,
    cr: Share = 0.5,  # The usual 0.9 stalls with ten agents.
) -> None:
    # Positions lie on [0, 1] shifted down by a half, so that a bit is set above 0.
    x = rng.random((population, objective.n_features)) - 0.5
    fitness = objective.fitness(objective.masks(x)).tolist()
    while objective.remaining:
        crossed = draw_crossover(x.shape, cr, rng)
        for agent, partners in enumerate(draw_partners(population, rng)):
            trial = trial_position(x, agent, partners, crossed[agent], f).clip(-0.5, 0.5)
            [value] = objective.fitness(objective.masks(trial[None]), fitness[agent]).tolist()
            if value <= fitness[agent]:
                x[agent], fitness[agent] = trial, value
