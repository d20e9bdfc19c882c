"""Greedy forward selection."""

import numpy as np

from fsrun.arrays import Array
from fsrun.search.objective import Objective


def forward(objective: Objective) -> list[Array]:
    """Add the best feature until the budget ends, and return the subset at each size."""
    path: list[Array] = []
    mask = np.zeros(objective.n_features, dtype=bool)
    while len(path) < objective.max_features:
        larger, _ = objective.best_flip(mask, np.flatnonzero(~mask)[:, None], np.inf)
        if larger is None:
            break
        mask = larger
        path.append(mask)
    return path
