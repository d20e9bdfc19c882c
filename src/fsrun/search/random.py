"""Independent masks at the same budget: the control that a search must beat."""

import numpy as np

from fsrun.search.objective import Objective


def random_search(objective: Objective, population: int, rng: np.random.Generator) -> None:
    while objective.remaining:
        objective.fitness(objective.random_masks(population, rng), objective.best_fitness)
