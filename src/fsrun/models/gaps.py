"""Whether the fact that a value is missing says something about the target."""

import numpy as np

from fsrun.arrays import Array

CLEAR_LINK = 3.5  # Standard errors. By chance, about one column in two thousand is so far out.


def informative_gaps(gaps: Array, y: Array) -> Array:
    """The columns whose gaps go clearly with a class, or with a numeric target."""
    share = gaps.mean(axis=0)
    partial = np.flatnonzero((share > 0) & (share < 1))
    targets = y[:, None] if y.dtype.kind == "f" else y[:, None] == np.unique(y)
    if not len(partial) or not targets.std(axis=0).all():
        return partial[:0]
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)
    links = np.abs(targets.T @ gaps[:, partial]).max(axis=0) / np.sqrt(len(y) * share * (1 - share))[partial]
    return partial[links > CLEAR_LINK]
