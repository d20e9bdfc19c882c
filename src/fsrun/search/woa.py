"""The whale optimisation algorithm, with each position drawn to a mask.

Equation numbers refer to Mirjalili and Lewis (2016), "The whale optimization algorithm", Advances in
Engineering Software 95:51-67, doi:10.1016/j.advengsoft.2016.01.008.
"""

from math import pi
from typing import Annotated

import numpy as np
from pydantic import Field

from fsrun.arrays import Array
from fsrun.search.gwo import stride
from fsrun.search.objective import Objective
from fsrun.search.options import Transfer
from fsrun.search.transfer import position_chances


def next_positions(x: Array, best: Array, others: Array, draws: Array, progress: float, b: float) -> Array:
    """`draws` is 4 x whales x 1: for A, C, l and p."""
    step, turn = stride(draws[0], progress), 2 * draws[2] - 1  # A (eq. 2.3) and l.
    prey = np.where(np.abs(step) < 1, best, others)
    encircling = prey - step * np.abs(2 * draws[1] * prey - x)  # Eq. 2.1-2.2, or 2.7-2.8 for another whale.
    spiral = (best != x) * (np.exp(b * turn) * np.cos(2 * pi * turn)) + best  # Eq. 2.5.
    return np.where(draws[3] < 0.5, encircling, spiral)  # Eq. 2.6.


def woa(
    objective: Objective,
    population: int,
    rng: np.random.Generator,
    *,
    b: Annotated[float, Field(ge=0, le=100)] = 1.0,
    transfer: Transfer = "s2",
) -> None:
    x = objective.random_masks(population, rng)
    objective.fitness(x)
    iterations = objective.iterations(population)
    for t in range(iterations):
        others, draws = x[rng.integers(population, size=population)], rng.random((4, population, 1))
        positions = next_positions(x, objective.best_mask, others, draws, t / iterations, b)
        x = objective.draw(position_chances(transfer, positions, x), rng)
        objective.fitness(x, objective.best_fitness)  # A whale moves whatever its own fitness.
