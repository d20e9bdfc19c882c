"""Local search: drop, add and swap single features."""

from itertools import product

import numpy as np

from fsrun.arrays import Array
from fsrun.search.objective import Objective


def local_search(objective: Objective, mask: Array) -> list[Array]:
    """Take the best drop or add, else the best swap, until none helps. Returns the masks passed through."""
    path, fitness = [mask], objective.fitness(mask[None])[0]
    while True:
        inside, outside = np.flatnonzero(mask), np.flatnonzero(~mask)
        drops = [(feature,) for feature in inside] if len(inside) > 1 else []
        adds = [(feature,) for feature in outside] if len(inside) < objective.max_features else []
        for moves in (drops + adds, product(inside, outside)):
            best, fitness = objective.best_flip(mask, moves, fitness)
            if best is not None:
                mask = best
                path.append(mask)
                break
        else:
            return path
