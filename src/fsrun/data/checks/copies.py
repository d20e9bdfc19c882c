"""Two ways in which a table gives its answers away: a copy of the target, and copies of rows."""

import numpy as np
import pandas as pd

from fsrun.arrays import Array

MOST_COARSE_COLUMNS = 100
MOST_SCORES = 12  # A column with more values is a measurement, not a score or a category.


def copies_of_target(X: Array, y: Array, numeric: bool) -> list[int]:
    """Columns that are the target under other labels, or in other units."""
    probe = np.linspace(0, len(y) - 1, min(len(y), 64), dtype=int)
    copies = []
    for column in np.flatnonzero(_in_step(X[probe], y[probe], numeric)).tolist():
        known = ~np.isnan(X[:, column])
        values, answers = X[known, column], y[known]
        one_to_one = len(np.unique(values)) == len(np.unique(answers)) > 1
        if 2 * known.sum() > len(y) and one_to_one and _in_step(values[:, None], answers, numeric)[0]:
            copies.append(column)
    return copies


def could_coincide(X: Array) -> bool:
    """Whether the columns are so few and so coarse that different subjects may have equal rows."""
    if X.shape[1] > MOST_COARSE_COLUMNS:
        return False
    sizes = [len(np.unique(column)) for column in X.T]
    return bool(sum(np.log(size) for size in sizes if size > MOST_SCORES) < np.log(1000 * len(X)))


def copies_look_natural(X: Array, y: Array) -> bool:
    """Whether equal rows are likely to be different subjects, when no id can tell.

    That is so if few rows are possible, or if rows that differ in one cell are as common as equal rows.
    """
    if sum(np.log(len(np.unique(column))) for column in X[:, :MOST_COARSE_COLUMNS].T) < np.log(20 * len(X)):
        return True
    if not could_coincide(X):
        return False
    firsts, sizes = np.unique(first_copies(X, y), return_counts=True)
    rows = pd.DataFrame(X[firsts]).assign(y=y[firsts])
    near = np.any([rows.drop(columns=n).duplicated(keep=False) for n in range(X.shape[1])], axis=0)
    return bool(near.sum() >= (sizes > 1).sum())


def first_copies(X: Array, y: Array, ids: Array | None = None) -> Array:
    """For each row, the first row with the same features, target and id: itself, unless it is a copy."""
    # Equal rows have equal sums, so few rows need be compared in full.
    _, kinds, counts = np.unique(X.view(np.uint64).sum(axis=1), return_inverse=True, return_counts=True)
    firsts = np.arange(len(X))
    seen: dict[tuple[bytes, float, object], int] = {}
    for row in np.flatnonzero(counts[kinds] > 1).tolist():
        firsts[row] = seen.setdefault((X[row].tobytes(), y[row], None if ids is None else ids[row]), row)
    return firsts


def _in_step(X: Array, y: Array, numeric: bool) -> Array:
    """Whether each column changes exactly where `y` does, and for a numeric `y` always the same way."""
    order = np.argsort(y, kind="stable")
    steps, changes = np.sign(np.diff(X[order], axis=0)), (np.diff(y[order]) != 0)[:, None]
    unknown = np.isnan(steps)
    ways = (steps, -steps) if numeric else (np.abs(steps),)
    return np.any([((way == changes) | unknown).all(axis=0) for way in ways], axis=0)
