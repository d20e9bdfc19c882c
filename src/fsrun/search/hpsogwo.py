"""Hybrid of PSO and GWO (Singh and Singh 2017).

Equation numbers refer to Silaich and Yadav (2024), Communications on Applied Nonlinear Analysis 31(2).
"""

import numpy as np

from fsrun.arrays import Array
from fsrun.search.gwo import Leaders, stride
from fsrun.search.objective import Objective
from fsrun.search.options import Transfer
from fsrun.search.transfer import position_chances


def next_velocity(
    velocity: Array, x: Array, leaders: Array, draws: Array, progress: float, w: float
) -> Array:
    aims = leaders - stride(draws[0], progress) * np.abs(0.5 * leaders - w * x)  # Eq. 35.
    return w * (velocity + 0.5 * (draws[1] * (aims - x)).sum(axis=0))  # Eq. 36.


def next_chances(x: Array, velocity: Array, transfer: str) -> Array:
    """Eq. 38, then our reading of the bit rule: PSO's own did no better than random search."""
    return position_chances(transfer, (x + velocity).clip(0, 1), x)


def hpsogwo(
    objective: Objective, population: int, rng: np.random.Generator, *, transfer: Transfer = "s2"
) -> None:
    x = objective.random_masks(population, rng)
    velocity = rng.normal(0, 0.3, x.shape)
    w = 0.5 + rng.random() / 2
    leaders = Leaders(objective)
    leaders.challenge(x)
    iterations = objective.iterations(population)
    for t in range(iterations):
        velocity = next_velocity(velocity, x, leaders.masks, rng.random((2, 3, *x.shape)), t / iterations, w)
        x = objective.draw(next_chances(x, velocity, transfer), rng)
        leaders.challenge(x)
