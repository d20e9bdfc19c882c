"""Two ways in which a table gives its answers away: a copy of the target, and copies of rows."""

import numpy as np

from fsrun.arrays import Array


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


def first_copies(X: Array, y: Array) -> Array:
    """For each row, the first row with the same features and target: itself, unless it is a copy."""
    # Equal rows have equal sums, so few rows need be compared in full.
    _, kinds, counts = np.unique(X.view(np.uint64).sum(axis=1), return_inverse=True, return_counts=True)
    firsts = np.arange(len(X))
    seen: dict[tuple[bytes, float], int] = {}
    for row in np.flatnonzero(counts[kinds] > 1).tolist():
        firsts[row] = seen.setdefault((X[row].tobytes(), y[row]), row)
    return firsts


def _in_step(X: Array, y: Array, numeric: bool) -> Array:
    """Whether each column changes exactly where `y` does, and for a numeric `y` always the same way."""
    order = np.argsort(y, kind="stable")
    steps, changes = np.sign(np.diff(X[order], axis=0)), (np.diff(y[order]) != 0)[:, None]
    unknown = np.isnan(steps)
    ways = (steps, -steps) if numeric else (np.abs(steps),)
    return np.any([((way == changes) | unknown).all(axis=0) for way in ways], axis=0)
