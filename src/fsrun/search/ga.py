"""A genetic algorithm: tournaments, uniform crossover, bit flips and elitism.

Holland (1975), "Adaptation in Natural and Artificial Systems". For feature selection, Siedlecki and Sklansky
(1989), Pattern Recognition Letters 10(5):335-347.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from fsrun.arrays import Array
from fsrun.search.objective import Objective
from fsrun.search.options import Share


def fittest(masks: Array, fitness: Array, count: int) -> tuple[Array, Array]:
    """The best masks and their fitness, best first. The earlier one wins a tie."""
    order = fitness.argsort(kind="stable")[:count]
    return masks[order], fitness[order]


def child_chances(ranked: Array, entrants: Array, crossed: Array, mutation: float) -> Array:
    """`entrants` is 2 parents x children x tournament size. The masks are ranked, so the lowest row wins."""
    first, second = ranked[entrants.min(axis=2)]
    return np.where(np.where(crossed, second, first), 1 - mutation, mutation)


def ga(
    objective: Objective,
    population: int,
    rng: np.random.Generator,
    *,
    crossover: Share = 0.9,
    mutation: Share | None = None,
    tournament: Annotated[int, Field(ge=1, le=1000)] = 2,
) -> None:
    mutation = 1 / objective.n_features if mutation is None else mutation
    x = objective.random_masks(population, rng)
    x, fitness = fittest(x, objective.fitness(x), population)
    while objective.remaining:
        entrants = rng.integers(population, size=(2, population, tournament))
        crossed = (rng.random((population, 1)) < crossover) & (rng.random(x.shape) < 0.5)
        children = objective.draw(child_chances(x, entrants, crossed, mutation), rng)
        scored = objective.fitness(children, fitness[-1])  # A child worse than every parent cannot survive.
        x, fitness = fittest(np.concatenate([x, children]), np.concatenate([fitness, scored]), population)
