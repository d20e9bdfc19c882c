"""Compare new rows with the training rows' ranges, to find values and columns on another scale."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsrun.arrays import Array
from fsrun.data.advice import setting
from fsrun.data.reading.table import RawTable
from fsrun.errors import InputError
from fsrun.wording import count, quoted, quoted_list

FEWEST_VALUES = 3  # One or two values may be typing errors, and say nothing about their column.
FEWEST_FOR_SIZES = 8  # Values other than zero that it takes to estimate their usual size.
SIZE_GAP = 3  # Cohorts overlap. A factor this large between their usual sizes means another unit.
WIDE = 100  # Among more columns than this, a few differ between cohorts on the same scale,
MOST_RESCALED = 0.1  # but not a larger share than this.
TABLE_GAP = 20  # Sequencing depths differ severalfold, but counts and their logarithms by more than this.
MOST_SORTED = 2000  # Rows enough for a percentile.
EVERY_COLUMN = {"all", "true"}


@dataclass(frozen=True)
class Ranges:
    """One value for each column. NaN stands for "not known", and never raises an alarm."""

    low: Array
    high: Array
    small: Array  # The 10th percentile of the absolute values other than zero,
    large: Array  # and the 90th.
    shown: bool = True  # Whether messages may quote `low` and `high`.

    @classmethod
    def of(cls, X: Array, categorical: Collection[int] = ()) -> Self:
        figures = np.stack([np.fmin.reduce(X), np.fmax.reduce(X), *_usual_sizes(X)])
        figures[:, list(categorical)] = np.nan
        return cls(figures[0], figures[1], figures[2], figures[3])

    @classmethod
    def estimated(cls, mean: Array, deviation: Array) -> Self:
        """From means and standard deviations alone. Wide enough for a skewed column."""
        low, high = mean - 3 * deviation, mean + 3 * deviation
        # A rare 1 among zeros lies many deviations from the mean.
        variance_if_binary = mean * (1 - mean)
        binary = (variance_if_binary / 2 <= deviation**2) & (deviation**2 <= variance_if_binary * 1.001)
        low, high = np.where(binary, np.minimum(low, 0), low), np.where(binary, np.maximum(high, 1), high)
        small = np.where(mean > deviation, np.maximum(mean - 2 * deviation, mean / 10), np.nan)
        return cls(low, high, small, np.maximum(high, -low), shown=False)

    @classmethod
    def between(cls, low: Array, high: Array) -> Self:
        """From the least and greatest values alone."""
        return cls(low, high, np.maximum(low, 0), np.maximum(high, -low), shown=False)

    def as_lists(self) -> list[list[float | None]]:
        """The four arrays, for JSON."""
        arrays = (self.low, self.high, self.small, self.large)
        return [[None if math.isnan(value) else value for value in array.tolist()] for array in arrays]

    def outside(self, X: Array) -> Array:
        return (self.low > X) | (self.high < X)

    def far(self, X: Array) -> Array:
        """Whether each value lies outside its range by at least the range's own width."""
        low, high = self.low, self.high
        width = np.where(high > low, high - low, np.nan)
        # A positive amount in too large a unit stays above zero, so there the width is also taken as a ratio.
        floor = low * np.divide(low, high, out=np.full_like(low, np.nan), where=(low > 0) & (width > 0))
        too_small = (floor > X) & ((X > 0) | (10 * low > high))
        return (high + width <= X) | (low - width >= X) | too_small

    def rescaled(self, X: Array) -> Array:
        """Whether each column as a whole is on another scale."""
        n_values = (~np.isnan(X)).sum(axis=0)
        mostly_far = (n_values >= FEWEST_VALUES) & (2 * self.far(X).sum(axis=0) > n_values)
        # One extreme training value widens a range enough to hide another unit, but not the usual sizes.
        small, large = _usual_sizes(X)
        rescaled = mostly_far | (small > SIZE_GAP * self.large) | (SIZE_GAP * large < self.small)
        # Small counts are much like their logarithms, so in a sparse table only the largest columns show it.
        known = ~np.isnan(large + self.large)
        if X.shape[1] > WIDE and known.sum() >= WIDE / 2:
            ratio = np.quantile(large[known], 0.95) / np.quantile(self.large[known], 0.95)
            if not 1 / TABLE_GAP < ratio < TABLE_GAP:
                rescaled |= large > SIZE_GAP * self.large if ratio > 1 else SIZE_GAP * large < self.large
        return rescaled


def check_scale(
    table: RawTable,
    names: Sequence[str],
    X: Array,
    ranges: Ranges,
    same_scale: Sequence[str],
    notes: list[str],
) -> Array:
    """Stop at a column on another scale, unless `same_scale` names it. Returns which values are far out.

    `X` holds the columns `names` of `table`. Notes end up in shared reports, so they quote no value.
    """
    rescaled = np.flatnonzero(ranges.rescaled(X)).tolist()
    if EVERY_COLUMN & {name.casefold() for name in same_scale if not table.lookup(name)}:
        rescaled = []
    accepted = {table.lookup(name) for name in same_scale}
    rescaled = [column for column in rescaled if table.lookup(names[column]) not in accepted]
    suspects = [names[column] for column in rescaled]
    if len(rescaled) > (MOST_RESCALED * len(names) if len(names) > WIDE else 0):
        first, stated = rescaled[0], [*same_scale, *suspects]
        message = (
            f"{table.source}: {quoted(suspects[0])} seems to be on another scale than in the training rows. "
            f"Here it runs from {np.nanmin(X[:, first]):.4g} to {np.nanmax(X[:, first]):.4g}"
        )
        if ranges.shown:
            message += f", and in training from {ranges.low[first]:.4g} to {ranges.high[first]:.4g}"
        if suspects[1:]:
            message += f". The same holds for {quoted_list(suspects[1:])}"
        raise InputError(
            f"{message}. Use the training file's units, and any transformation such as a logarithm. If the "
            f"scale is already the same, add {setting('same_scale', stated if len(stated) <= 5 else 'all')}."
        )
    if rescaled:
        notes.append(
            f"{count(len(rescaled), 'column')} of {table.source} may be on another scale than in the "
            f"training rows: {quoted_list(suspects)}."
        )
    far = ranges.far(X)
    rows = np.asarray(far.any(axis=1))
    if rows.any():
        columns = quoted_list(names[column] for column in np.flatnonzero(far.any(axis=0)).tolist())
        notes.append(
            f"{table.source} has values far outside the range of the training rows in "
            f"{count(int(rows.sum()), 'row')} ({table.where(rows)}), in {columns}. "
            "Predictions for such rows may be wrong."
        )
    return far


def _usual_sizes(X: Array) -> tuple[Array, Array]:
    """Zero is left out, because it is the same in every unit."""
    sizes = np.abs(X[:: -(-len(X) // MOST_SORTED)])
    sizes[sizes == 0] = np.nan
    sizes.sort(axis=0)  # NaN goes last. NumPy's nanquantile would loop over the columns in Python.
    counts = (~np.isnan(sizes)).sum(axis=0)
    tenth, columns = counts // 10, np.arange(X.shape[1])
    small, large = sizes[tenth, columns], sizes[counts - 1 - tenth, columns]
    enough = counts >= FEWEST_FOR_SIZES
    return np.where(enough, small, np.nan), np.where(enough, large, np.nan)
