"""Binary particle swarm optimisation (Kennedy and Eberhart 1997).

Equation numbers refer to Silaich and Yadav (2024), Communications on Applied Nonlinear Analysis 31(2).
"""

import numpy as np

from fsrun.arrays import Array
from fsrun.search.objective import Objective
from fsrun.search.options import Amount, Positive, Transfer
from fsrun.search.transfer import bit_chances


def next_velocity(
    velocity: Array, x: Array, own_best: Array, swarm_best: Array, pulls: Array, w: float, vmax: float
) -> Array:
    """Eq. 26, where `pulls` holds c1 U and c2 U."""
    x = x.astype(float)
    return (w * velocity + pulls[0] * (own_best - x) + pulls[1] * (swarm_best - x)).clip(-vmax, vmax)


def pso(
    objective: Objective,
    population: int,
    rng: np.random.Generator,
    *,
    w: Amount | None = None,
    c1: Amount = 2.0,
    c2: Amount = 2.0,
    vmax: Positive = 6.0,
    transfer: Transfer = "s2",
) -> None:
    # At 1 a swarm on few features freezes early. Well below it, velocities decay and bits never settle.
    w = 1 - 1 / objective.n_features if w is None else w
    x = objective.random_masks(population, rng)
    velocity = np.zeros(x.shape)
    own_best, own_fitness = x.copy(), objective.fitness(x)
    strengths = np.array([c1, c2])[:, None, None]
    while objective.remaining:
        pulls = strengths * rng.random((2, *x.shape))
        velocity = next_velocity(velocity, x, own_best, objective.best_mask, pulls, w, vmax)
        x = objective.draw(bit_chances(transfer, velocity, x), rng)  # Eq. 28-29.
        fitness = objective.fitness(x, own_fitness)
        better = fitness < own_fitness
        own_best[better], own_fitness[better] = x[better], fitness[better]
