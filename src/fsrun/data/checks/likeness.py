"""Measure whether rows that share a value are alike, as the rows of one subject are.

Rows of the same age are alike too, but no more than rows that are one year apart. So each pair of rows that
share a value is compared with a pair with neighbouring values. Only a value that names something passes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.targets import TargetKind

MOST_CELLS = 300_000
MOST_COLUMNS = 300
MOST_PAIRS = 1500
PAIRS_PER_VALUE = 6  # So that a few common values cannot decide. Few values each get more.
FEWEST_VALUES = 6  # That repeat. Fewer give no evidence.
# Standard errors above zero. Features need more than other columns, because so many are tried.
CLEAR_FOR_FEATURES = 5.0
CLEAR = 3.5


@dataclass(frozen=True)
class Likeness:
    """Shares of the variance that rows with one value have in common: 0 by chance, 1 if they are equal."""

    overall: float = 0.0  # The mean over the features. It is 0 unless it is clearly above chance.
    n_fixed: int = 0  # Measurements that hardly change within a value, as a patient's height does.
    target: float = 0.0
    fixes_target: bool = False  # Equal values always agree on the target, where neighbours often do not.


class ComparableRows:
    """The rows of a table, ready to be compared."""

    def __init__(self, X: Array, y: Array, kind: TargetKind) -> None:
        n_columns = min(X.shape[1], MOST_COLUMNS, max(MOST_CELLS // len(X), 30))
        self.columns = np.linspace(0, X.shape[1] - 1, n_columns, dtype=int)
        self.X, self.y, self.kind = X[:, self.columns], y, kind

    def likeness(self, codes: Array, units: Array, own_column: int | None) -> Likeness:
        """`codes` number the sorted values (-1 if missing). Rows of one unit are never compared."""
        row, same, near = _pairs(codes, units)
        # Exact copies agree on every column, and have a check of their own.
        differ = (np.nan_to_num(self.X[row]) != np.nan_to_num(self.X[same])).any(axis=1)
        if own_column is not None:
            row, same, near = row[differ], same[differ], near[differ]
        values, value_of_pair = np.unique(codes[row], return_inverse=True)
        if len(values) < FEWEST_VALUES:
            return Likeness()
        others = (self.columns != own_column) & self._scores.any(axis=0)
        if not others.any():
            return Likeness()
        scores = self._scores[:, others]
        within, between = (scores[row] - scores[same]) ** 2 / 2, (scores[row] - scores[near]) ** 2 / 2
        gains = np.bincount(value_of_pair, (between - within).mean(axis=1)) / np.bincount(value_of_pair)
        # Capped, because a few far-off neighbours are no reason to doubt that rows are close.
        spread = np.bincount(value_of_pair, within.mean(axis=1)) / np.bincount(value_of_pair)
        error = np.sqrt((spread.var(ddof=1) + min(gains.var(ddof=1), 0.1)) / len(values))
        inside, outside = within.mean(axis=0), between.mean(axis=0)
        overall = float((outside - inside).mean() / max(outside.mean(), 1))
        raw = self.X[:, others]
        unchanged = (raw[row] == raw[same]).mean(axis=0) - (raw[row] == raw[near]).mean(axis=0)
        fixed = ((inside < 0.1) | (unchanged > 0.85)) & (outside > 0.6) & self._is_measurement[others]
        target = self._target_likeness(row, same, near)
        needed = CLEAR if own_column is None else CLEAR_FOR_FEATURES
        if target >= 0.95:  # That is evidence of its own.
            needed = 2.5
        return Likeness(
            overall if min(gains.mean(), overall) > needed * error else 0.0,
            int(fixed.sum()) if len(values) >= 2 * FEWEST_VALUES else 0,
            target,
            bool((self.y[row] == self.y[same]).all())
            and len(np.unique(codes[row][self.y[row] != self.y[near]])) >= max(20, len(values) / 10),
        )

    def _target_likeness(self, row: Array, same: Array, near: Array) -> float:
        y = self.y
        if self.kind.has_classes:
            chance = 1 - ((np.bincount(y) / len(y)) ** 2).sum()
            return float(1 - (y[row] != y[same]).mean() / chance) if chance * len(row) >= 6 else 0.0
        return float((((y[row] - y[near]) ** 2).mean() - ((y[row] - y[same]) ** 2).mean()) / (2 * y.var()))

    @cached_property
    def _scores(self) -> Array:
        """Ranks with a variance of 1, less the class means: rows of one class are alike anyway."""
        ranks = pd.DataFrame(self.X).rank()
        ranks -= ranks.groupby(self.y).transform("mean") if self.kind.has_classes else ranks.mean()
        centred = ranks.fillna(0).to_numpy()
        return centred / np.maximum(centred.std(axis=0), 1e-9)

    @cached_property
    def _is_measurement(self) -> Array:
        return pd.DataFrame(self.X).nunique().to_numpy() >= 10


def _pairs(codes: Array, units: Array) -> tuple[Array, Array, Array]:
    """Rows, each with a row of the same value in another unit, and a row of a neighbouring value."""
    rng = np.random.default_rng(0)
    order = rng.permutation(np.flatnonzero(codes >= 0))
    order = order[np.argsort(codes[order], kind="stable")]
    sizes = np.bincount(codes[order])
    starts = np.cumsum(sizes) - sizes
    row, same = order[:-1], order[1:]
    usable = (codes[row] == codes[same]) & (units[row] != units[same])
    row, same = row[usable], same[usable]
    place = np.arange(len(row)) - np.searchsorted(codes[row], codes[row])
    chosen = rng.permutation(np.flatnonzero(place < max(PAIRS_PER_VALUE, 200 // len(sizes))))[:MOST_PAIRS]
    row, same = row[chosen], same[chosen]
    step = rng.choice([-1, 1], len(row))
    past_an_end = (codes[row] + step < 0) | (codes[row] + step >= len(sizes))
    neighbour = codes[row] + np.where(past_an_end, -step, step)
    return row, same, order[starts[neighbour] + rng.integers(sizes[neighbour])]
