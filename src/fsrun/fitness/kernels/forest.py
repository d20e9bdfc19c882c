"""Decision trees and random forests, with scikit-learn's rules and rows, and other draws of columns.

No tree is stored. Validation rows ride down each tree as it grows, and a branch that none takes is not grown.
"""

from collections.abc import Iterator
from math import ceil
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils import compute_sample_weight

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.base import Kernel, entry, inline, random_below, step
from fsrun.fitness.kernels.splitting import (
    CONSTANT,
    NO_SPLIT,
    ROUNDING,
    Scratch,
    best_cut,
    describe,
    make_scratch,
)

TIED = np.float32(1e-7)  # scikit-learn does not split between values that are closer than this.
MOST_CLASSES = 64  # Each takes a pass over a node's rows, so with more scikit-learn wins.
MOST_DRAWS = 30_000_000  # Trees x rows, whose bootstrap weights are kept.


class RankedColumns(NamedTuple):
    ranks: Array  # Columns x training rows. Tied values share a rank.
    levels: Array  # Columns x ranks: the value of each.
    valid: Array
    targets: Array  # Outputs x training rows.


class Rules(NamedTuple):
    n_tried: int
    most_depth: int
    least_split: int
    least_leaf: int


class Forest(Kernel):
    name = "rf"
    options: ClassVar = {
        *("n_estimators", "bootstrap", "max_samples", "class_weight", "random_state", "n_jobs", "oob_score"),
        *("max_features", "max_depth", "min_samples_split", "min_samples_leaf"),
    }

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        return params.get("bootstrap") or not (params.get("max_samples") or params.get("oob_score"))

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        return n_classes <= MOST_CLASSES and params.get("n_estimators", 1) * len(fold.y) <= MOST_DRAWS

    def prepare(self) -> None:
        fold, params, count = self.fold, self.params, len(self.fold.y)
        if self.n_classes:
            targets = self.targets()
        else:
            self._centre, self._spread = np.median(fold.y), fold.y.std() or 1.0
            targets = ((fold.y - self._centre) / self._spread).astype(np.float32)[None]
        ranks, levels = np.empty(fold.train.shape, np.float32), np.empty(fold.train.shape, np.float32)
        self._table = (ranks, levels, fold.valid, targets)
        self._unranked = np.ones(len(ranks), dtype=bool)
        leaf, split = (_rows(params[name], count) for name in ("min_samples_leaf", "min_samples_split"))
        self._limits = (int(params["max_depth"] or count), max(split, 2 * leaf), leaf)
        self._seed = self.seed()
        self._samples = np.array([*self._bootstraps()], dtype=np.float32)

    def _bootstraps(self) -> Iterator[Array]:
        """For each tree, the weight of each row, drawn as scikit-learn draws it."""
        params, y = self.params, self.fold.y
        class_weight, resampled = params.get("class_weight"), params.get("bootstrap", False)
        rebalanced = class_weight == "balanced_subsample"
        if rebalanced:
            class_weight = None if resampled else "balanced"
        weights = self.row_weights(class_weight, balance_by_weight="bootstrap" in params)
        size = params.get("max_samples") or len(y)
        size = max(int(size * weights.sum()), 1) if isinstance(size, float) else size
        chances = None if self.fold.weights is None and class_weight is None else weights / weights.sum()
        generator = np.random.RandomState(self._seed)
        for seed in generator.randint(2**31 - 1, size=params.get("n_estimators", 1)):
            if resampled:
                generator.seed(seed)
                drawn = generator.choice(len(y), size, p=chances)
                counts = np.bincount(drawn, minlength=len(y))
                yield counts * compute_sample_weight("balanced", y, indices=drawn) if rebalanced else counts
            else:
                yield weights / weights.mean()

    def _rank(self, columns: Array) -> None:
        """Columns are ranked when first used, since a search of wide data may never use most of them."""
        values = self.fold.train[columns].astype(np.float32)
        _write_ranks(values, values.argsort(axis=1), columns, *self._table[:2])
        self._unranked[columns] = False

    def __call__(self, columns: Array) -> Array:
        if len(new := columns[self._unranked[columns]]):
            self._rank(new)
        rules = (_columns_tried(self.params["max_features"], len(columns)), *self._limits)
        winner_only = self.n_classes > 0 and not self.graded
        means = _predict(self._table, columns.copy(), self._samples, rules, self._seed, winner_only)
        if not self.n_classes:
            return means * self._spread + self._centre
        return np.hstack([1 - means, means]) if self.n_classes == 2 else means


class Tree(Forest):
    name = "dt"


def _rows(setting: float, count: int) -> int:
    return int(setting) if isinstance(setting, int | np.integer) else ceil(setting * count)


def _columns_tried(setting: Any, count: int) -> int:
    if isinstance(setting, str):
        return max(int(np.sqrt(count) if setting == "sqrt" else np.log2(count)), 1)
    if isinstance(setting, int | np.integer):
        return int(setting)
    return max(int((setting or 1) * count), 1)


@entry
def _write_ranks(values: Array, orders: Array, columns: Array, ranks: Array, levels: Array) -> None:
    for place, column in enumerate(columns):
        rank, previous = -1, np.float32(-np.inf)
        for row in orders[place]:
            rank += values[place, row] > previous + TIED
            previous = values[place, row]
            ranks[column, row], levels[column, rank] = rank, previous


@inline
def _choose(
    s: Scratch,
    table: RankedColumns,
    rules: Rules,
    columns: Array,
    rows: Array,
    node: tuple[float, int],
    state: Array,
) -> tuple[int, int]:
    """The best column of a random few, or -1, and its cut. The draw goes on while all are constant."""
    best, chosen, chosen_cut = CONSTANT, 0, 0
    for tried in range(len(columns)):
        if tried >= rules.n_tried and best > CONSTANT:
            break
        drawn = tried + random_below(state, len(columns) - tried)
        column = columns[drawn]
        columns[drawn], columns[tried] = columns[tried], column
        gain, cut = best_cut(s, table.ranks[column], rows, node[0], node[1], rules.least_leaf)
        if gain > best + ROUNDING * abs(best):
            best, chosen, chosen_cut = gain, column, cut
    return chosen if best > NO_SPLIT else -1, chosen_cut


@inline
def _partition(rows: Array, values: Array, threshold: float) -> np.int64:
    """Move the rows whose value is at most `threshold` to the front, without a branch, and count them."""
    count = np.uint64(0)
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[count] = rows[count], row
        count += np.uint64(np.float32(values[row]) <= threshold)
    return np.int64(count)


@inline
def _midpoint(ranks: Array, levels: Array, left: Array, right: Array) -> float:
    below, above = ranks[left[0]], ranks[right[0]]
    for place in range(len(left)):
        below = max(below, ranks[left[place]])
    for place in range(len(right)):
        above = min(above, ranks[right[place]])
    return levels[int(below)] / 2 + levels[int(above)] / 2


class Growth(NamedTuple):
    """What a forest reuses from tree to tree."""

    columns: Array
    state: Array
    pending: (
        Array  # A stack of nodes: the start and end of their rows, of their validation_rows, and their depth.
    )
    means: Array
    sums: Array  # Validation rows x outputs, over the trees so far.


@step
def _grow(
    s: Scratch,
    table: RankedColumns,
    rules: Rules,
    growth: Growth,
    sample: Array,
    bag: Array,
    validation_rows: Array,
) -> None:
    pending, waiting = growth.pending, 0
    start, end, first, last, depth = 0, len(bag), 0, len(validation_rows), 0
    while True:
        rows, reaching, column, cut = bag[start:end], validation_rows[first:last], -1, 0
        if first < last:
            node = describe(s, table.targets, sample, rows, growth.means)
            if node[1] and depth < rules.most_depth and len(rows) >= rules.least_split:
                column, cut = _choose(s, table, rules, growth.columns, rows, node, growth.state)
        if column >= 0:
            n_left = _partition(rows, table.ranks[column], np.float32(cut))
            threshold = _midpoint(table.ranks[column], table.levels[column], rows[:n_left], rows[n_left:])
            turn, depth = first + _partition(reaching, table.valid[column], threshold), depth + 1
            for place, value in enumerate((start + n_left, end, turn, last, depth)):
                pending[waiting, place] = value
            end, last, waiting = start + n_left, turn, waiting + 1
            continue
        for output in range(len(growth.means)):
            for place in range(len(reaching)):
                growth.sums[reaching[place], output] += growth.means[output]
        if not waiting:
            return
        waiting -= 1
        start, end, first, last, depth = pending[waiting]


@step
def _undecided(validation_rows: Array, sums: Array, grown: int, to_grow: int) -> int:
    """Keep at the front the rows whose winner the remaining trees could still change, and count them."""
    count = 0
    for place in range(len(validation_rows)):
        row = validation_rows[place]
        top, second = grown - sums[row, 0] if sums.shape[1] == 1 else 0.0, 0.0
        for output in range(sums.shape[1]):
            top, second = max(top, sums[row, output]), max(second, min(top, sums[row, output]))
        validation_rows[place], validation_rows[count] = validation_rows[count], row
        count += top - second <= to_grow
    return count


@entry
def _predict(
    arrays: tuple[Array, ...],
    columns: Array,
    samples: Array,
    limits: tuple[int, ...],
    seed: int,
    winner_only: bool,
) -> Array:
    """Validation rows x outputs: the mean over the trees that each row went down."""
    table, rules = RankedColumns(*arrays), Rules(*limits)
    (n_outputs, n_rows), n_validation = table.targets.shape, table.valid.shape[1]
    scratch, sums = make_scratch(n_rows, n_outputs), np.zeros((n_validation, n_outputs))
    growth = Growth(
        columns, np.zeros(1, np.uint64), np.empty((n_rows, 5), np.int64), np.zeros(n_outputs), sums
    )
    growth.state[0] = seed
    bag, validation_rows = np.empty(n_rows, np.uint32), np.empty(n_validation, np.uint32)
    for row in range(n_validation):
        validation_rows[row] = row
    for tree in range(len(samples)):
        in_bag, to_grow = 0, len(samples) - tree - 1
        for row in range(n_rows):
            bag[in_bag] = row
            in_bag += samples[tree, row] > 0
        _grow(scratch, table, rules, growth, samples[tree], bag[:in_bag], validation_rows[:n_validation])
        undecided = n_validation if to_grow else 0
        if winner_only and 0 < to_grow <= tree:
            undecided = _undecided(validation_rows[:n_validation], sums, tree + 1, to_grow)
        for row in validation_rows[undecided:n_validation]:
            for output in range(n_outputs):
                sums[row, output] /= tree + 1
        n_validation = undecided
        if not n_validation:
            break
    return sums
