"""The salp swarm algorithm, with each position drawn to a mask.

Equation numbers refer to Mirjalili et al. (2017), "Salp swarm algorithm: a bio-inspired optimizer for
engineering design problems", Advances in Engineering Software 114:163-191,
doi:10.1016/j.advengsoft.2017.07.002.
"""

from math import exp

import numpy as np

from fsrun.arrays import Array
from fsrun.search.objective import Objective
from fsrun.search.options import Transfer
from fsrun.search.transfer import position_chances


def next_positions(x: Array, food: Array, offsets: Array, progress: float) -> Array:
    """`offsets` has a row for each leader, and holds c2 with the sign that c3 gives it."""
    positions, leaders = x.astype(float), len(offsets)
    c1 = 2 * exp(-((4 * progress) ** 2))  # Eq. 3.2.
    positions[:leaders] = food + c1 * offsets  # Eq. 3.1, with bounds of 0 and 1.
    for salp in range(leaders, len(x)):
        positions[salp] = (positions[salp] + positions[salp - 1]) / 2  # Eq. 3.4.
    return positions


def ssa(
    objective: Objective, population: int, rng: np.random.Generator, *, transfer: Transfer = "s2"
) -> None:
    x = objective.random_masks(population, rng)
    objective.fitness(x)
    iterations = objective.iterations(population)
    for t in range(iterations):
        # Half of the chain leads, as in the authors' code.
        offsets = rng.uniform(-1, 1, (population // 2, objective.n_features))
        positions = next_positions(x, objective.best_mask, offsets, (t + 1) / iterations)
        x = objective.draw(position_chances(transfer, positions, x), rng)
        objective.fitness(x, objective.best_fitness)  # A salp moves whatever its own fitness.
