"""Harris hawks optimisation, with each position drawn to a mask.

Equation numbers refer to Heidari et al. (2019), "Harris hawks optimization: algorithm and applications",
Future Generation Computer Systems 97:849-872, doi:10.1016/j.future.2019.02.028.
"""

from math import gamma, inf, pi, sin

import numpy as np

from fsrun.arrays import Array
from fsrun.search.gwo import stride
from fsrun.search.objective import Objective
from fsrun.search.options import Transfer
from fsrun.search.transfer import position_chances

# Eq. 9.
BETA = 1.5
SIGMA = (gamma(1 + BETA) * sin(pi * BETA / 2) / (gamma((1 + BETA) / 2) * BETA * 2 ** ((BETA - 1) / 2))) ** (
    1 / BETA
)


def levy_flight(u: Array, v: Array) -> Array:
    """Eq. 9, for normal u and v."""
    return 0.01 * SIGMA * u / np.abs(v) ** (1 / BETA)


def tactics(draws: Array, progress: float) -> tuple[Array, Array]:
    """For each hawk, the rabbit's energy E (eq. 3), and whether the hawk dives."""
    energy = stride(draws[0], progress)
    return energy, (np.abs(energy) < 1) & (draws[1] < 0.5)


def next_positions(
    x: Array, rabbit: Array, others: Array, energy: Array, dives: Array, draws: Array
) -> Array:
    """`draws` is 6 x hawks x 1: q, then r1 to r5. A hawk that dives gets its first attempt, Y."""
    q, r1, r2, r3, r4, r5 = draws
    x, energy, dives = x.astype(float), energy[:, None], dives[:, None]
    mean, strength = x.sum(axis=0) / len(x), np.abs(energy)  # Eq. 2.
    perch = np.where(q >= 0.5, others - r1 * np.abs(others - 2 * r2 * x), rabbit - mean - r3 * r4)  # Eq. 1.
    soft, gap, jump = strength >= 0.5, rabbit - x, 2 * (1 - r5) * rabbit  # Eq. 5, and J times the rabbit.
    chase = energy * np.abs(jump - np.where(soft, x, mean))
    besiege = np.where(soft, gap - chase, rabbit - energy * np.abs(gap))  # Eq. 4 and 6.
    return np.where(strength >= 1, perch, np.where(dives, rabbit - chase, besiege))  # Eq. 7 and 12.


def hho(
    objective: Objective, population: int, rng: np.random.Generator, *, transfer: Transfer = "s2"
) -> None:
    x = objective.random_masks(population, rng)
    fitness = objective.fitness(x)
    energy, dives = tactics(rng.random((2, population)), 0)
    while objective.remaining:
        others, draws = x[rng.integers(population, size=population)], rng.random((6, population, 1))
        positions = next_positions(x, objective.best_mask, others, energy, dives, draws)
        # A dive may cost two evaluations, so progress is the share of the budget that is spent.
        energy, dives_next = tactics(rng.random((2, population)), objective.used / objective.budget)
        # Only a dive reads a hawk's own fitness. Any other hawk matters only if it is the best so far.
        bars = np.where(dives, fitness, np.where(dives_next, inf, objective.best_fitness))
        masks = objective.draw(position_chances(transfer, positions, x), rng)
        scored = objective.fitness(masks, bars)
        moves = ~dives | (scored < fitness)  # Eq. 10-11.
        x[moves], fitness[moves] = masks[moves], scored[moves]
        if len(missed := np.flatnonzero(~moves)):
            shape = (len(missed), objective.n_features)
            flight = rng.random(shape) * levy_flight(*rng.standard_normal((2, *shape)))  # Eq. 8 and 13.
            masks = objective.draw(position_chances(transfer, positions[missed] + flight, x[missed]), rng)
            scored = objective.fitness(masks, fitness[missed])
            moves = scored < fitness[missed]
            x[missed[moves]], fitness[missed[moves]] = masks[moves], scored[moves]
        dives = dives_next
