"""A category with very many levels as one number: each level's shrunken effect on the target.

This is target encoding (Micci-Barreca 2001). A column for each level would need gigabytes, and a model could
learn little from any one of them.
"""

import numpy as np

from fsrun.arrays import Array
from fsrun.splits import Rows

MOST_LEVEL_COLUMNS = 100
PRIOR_ROWS = 10  # A level with this many rows keeps half of its observed effect.


def level_effects(codes: Array, y: Array, splits: list[Rows]) -> tuple[Array, Array]:
    """The levels above their effects, and a value for each row.

    A row's value comes from the other folds. Otherwise it would hold the row's own target, and the model
    would trust it far more than it deserves on new rows.
    """
    target, values = _as_number(codes, y), np.full(len(y), np.nan)
    for train, held_out in splits:
        values[held_out] = effects_of(codes[held_out], _learnt(codes[train], target[train]))
    return _learnt(codes, target), values


def effects_of(codes: Array, table: Array) -> Array:
    """A missing level stays missing, and a level that is not in the table has no effect."""
    levels, effects = table
    found = np.where(np.isnan(codes), np.nan, 0)
    known = np.isin(codes, levels)
    found[known] = effects[levels.searchsorted(codes[known])]
    return found


def _learnt(codes: Array, target: Array) -> Array:
    known = ~np.isnan(codes)
    levels, numbers, counts = np.unique(codes[known], return_inverse=True, return_counts=True)
    return np.array([levels, np.bincount(numbers, target[known] - target.mean()) / (counts + PRIOR_ROWS)])


def _as_number(codes: Array, y: Array) -> Array:
    """Classes are scored along the direction in which the levels differ most (Coppersmith et al. 1999)."""
    if y.dtype.kind == "f":
        return (y - y.mean()) / (y.std() or 1.0)
    labels, classes = np.unique(y, return_inverse=True)
    effects = np.array([_learnt(codes, classes == number)[1] for number in range(len(labels))])
    scores = np.linalg.eigh(effects @ effects.T)[1][:, -1]
    return (scores * np.sign(scores[-1] or 1))[classes]
