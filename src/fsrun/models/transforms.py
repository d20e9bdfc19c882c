"""Transforms of counts and intensities. Each reads one row at a time, so none can leak between rows."""

import zlib
from typing import Literal

import numpy as np

from fsrun.arrays import Array

Transform = Literal["none", "log", "cpm", "clr"]
NEED_WHOLE_ROW = ("cpm", "clr")
CLR_PSEUDOCOUNT = 0.5
MOST_READS = 900_000_000  # NumPy draws from fewer than a billion.
# How a transformed feature is named, with {} for the feature.
FORMULAS = {"none": "{}", "log": "log2(1 + {})", "cpm": "log2(1 + cpm of {})", "clr": "clr of {}"}


def transformed(name: Transform, X: Array, measured: Array, depth: int | None = None) -> Array:
    """`X` with the `measured` columns rarefied to any `depth`, and transformed. Gaps stay gaps."""
    values = X[:, measured]
    if name == "none" or not values.size:
        return X
    if depth is not None:
        values = np.array([_rarefied(row, depth) for row in values])
    if name == "cpm":
        totals = np.nansum(values, axis=1, keepdims=True)
        values = 1e6 * values / np.where(totals > 0, totals, np.nan)
    if name == "clr":
        values = np.log(values + CLR_PSEUDOCOUNT)
        n_known = np.maximum((~np.isnan(values)).sum(axis=1, keepdims=True), 1)
        values -= np.nansum(values, axis=1, keepdims=True) / n_known
    else:
        values = np.log2(1 + values)
    result = X.copy()
    result[:, measured] = values
    return result


def _rarefied(row: Array, depth: int) -> Array:
    """`depth` of the row's reads, drawn without replacement. The same row always gives the same draw.

    Dividing by the total is not enough, because a shallow row still has more zeros and more noise.
    """
    counts = np.nan_to_num(row)
    counts = np.rint(counts * (MOST_READS / max(counts.sum(), MOST_READS))).astype("<i8")
    if counts.sum() > depth:
        counts = np.random.default_rng(zlib.crc32(counts.tobytes())).multivariate_hypergeometric(
            counts, depth
        )
    return np.where(np.isnan(row), np.nan, counts)


def first_negative(X: Array, measured: Array) -> tuple[int, int] | None:
    """The row and column of a value that no transform can take, if there is one."""
    places = np.argwhere((X < 0) & measured)
    return (int(places[0, 0]), int(places[0, 1])) if len(places) else None
