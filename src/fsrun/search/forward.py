"""Greedy forward selection."""

import numpy as np

from fsrun.metrics import Array
from fsrun.search.objective import Objective


def forward(objective: Objective, pool: Array) -> list[Array]:
    """Add the best feature of `pool` until the budget ends, and return the subset at each size."""
    path: list[Array] = []
    mask = np.zeros(objective.n_features, dtype=bool)
    while len(pool) and len(path) < objective.max_features and objective.remaining:
        trials = np.tile(mask, (len(pool), 1))
        trials[np.arange(len(pool)), pool] = True
        best, bar = 0, np.inf
        for row in range(len(pool)):
            [value] = objective.fitness(trials[row : row + 1], bar)
            if value < bar:
                best, bar = row, value
        mask, pool = trials[best].copy(), np.delete(pool, best)
        path.append(mask)
    return path
