"""One tree, with scikit-learn's rules, and what the kernels that grow trees have in common.

No tree is stored. Validation rows ride down each tree as it grows, and end in a list of leaves.
"""

from math import ceil
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.base import Kernel, builder, entry, inline, random_below, step
from fsrun.fitness.kernels.presorted import MOST_CELLS, Lists, best_split, root_list, split_list
from fsrun.fitness.kernels.splitting import (
    CONSTANT,
    NO_SPLIT,
    ROUNDING,
    Scratch,
    best_cut,
    describe,
    gather,
    make_scratch,
)
from fsrun.fitness.kernels.vectors import WIDTH, copies, greatest, larger, least, load, smaller, where

TIED = np.float32(1e-7)  # scikit-learn does not split between values that are closer than this.
MOST_DRAWS = 30_000_000  # Trees x rows, whose weights are kept.


class RankedColumns(NamedTuple):
    ranks: Array  # Columns x training rows. Tied values share a rank.
    levels: Array  # Columns x ranks: the value of each.
    valid: Array


class Rules(NamedTuple):
    n_tried: int
    most_depth: int
    least_split: int
    least_leaf: int


class TreeKernel(Kernel):
    options: ClassVar = {
        *("n_estimators", "random_state"),
        *("max_features", "max_depth", "min_samples_split", "min_samples_leaf"),
    }

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        return params.get("n_estimators", 1) * len(fold.y) <= MOST_DRAWS and fold.train.size <= MOST_CELLS

    def prepare(self) -> None:
        fold, params, count = self.fold, self.params, len(self.fold.y)
        if self.n_classes:
            self._targets = self.targets()
        else:
            self._centre, self._spread = np.median(fold.y), fold.y.std() or 1.0
            self._targets = ((fold.y - self._centre) / self._spread).astype(np.float32)[None]
        self._ranks, self._levels = (np.empty(fold.train.shape, np.float32) for _ in range(2))
        self._unranked = np.ones(len(fold.train), dtype=bool)
        leaf, split = (_rows(params[name], count) for name in ("min_samples_leaf", "min_samples_split"))
        self._limits = (int(params["max_depth"] or count), max(split, 2 * leaf), leaf)
        self._seed, tried = self.seed(), params["max_features"]
        self._tries_all = tried is None or (isinstance(tried, float) and tried == 1)

    def ranked(self, columns: Array) -> tuple[Array, Array]:
        """Columns are ranked when first used, since a search of wide data may never use most of them."""
        if len(new := columns[self._unranked[columns]]):
            values = self.fold.train[new].astype(np.float32)
            _write_ranks(values, values.argsort(axis=1), new, self._ranks, self._levels)
            self._unranked[new] = False
        return self._ranks, self._levels

    def rules(self, columns: Array) -> tuple[int, ...]:
        return _columns_tried(self.params["max_features"], len(columns)), *self._limits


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
def _move(rows: Array, place: int, n_left: np.uint64, goes_left: bool) -> np.uint64:
    """One step in moving the rows that go left to the front, without a branch. Give their new count."""
    rows[place], rows[n_left] = rows[n_left], rows[place]
    return n_left + np.uint64(goes_left)


@inline
def _part_training_rows(rows: Array, ranks: Array, cut: np.float32, lists: Lists | None) -> int:
    """`ranks` are in the order of `rows`."""
    n_left = np.uint64(0)
    for place in range(len(rows)):
        left = ranks[place] <= cut
        if lists is not None:
            lists.goes_left[rows[place]] = left
        n_left = _move(rows, place, n_left, left)
    return int(np.int64(n_left))


@inline
def _midpoint(ranks: Array, count: int, cut: int, levels: Array) -> float:
    below, above = copies(0), copies(np.inf)
    for at in range(0, count, WIDTH):
        lanes = load(ranks, at)
        below = larger(below, where(lanes <= cut, lanes, 0))
        above = smaller(above, where(lanes <= cut, np.inf, lanes))
    return levels[int(greatest(below))] / 2 + levels[int(least(above))] / 2


@inline
def _part_validation_rows(rows: Array, values: Array, threshold: float) -> int:
    n_left = np.uint64(0)
    for place in range(len(rows)):
        n_left = _move(rows, place, n_left, np.float32(values[rows[place]]) <= threshold)
    return int(np.int64(n_left))


class Grower(NamedTuple):
    """What is reused from tree to tree."""

    table: RankedColumns
    rules: Rules
    scratch: Scratch
    columns: Array
    constant_until: Array  # For each column, the end of the last node where it was constant.
    origin: Array  # For those ends, the trees' bags lie in one line. The last starts at this one number.
    state: Array
    bag: Array  # The training rows of the last tree, leaf by leaf.
    pending: Array  # A stack of nodes. Each has the ranges of a leaf, the range of its list, and its depth.
    leaves: Array  # For each, its start and end in the bag, and among the validation rows.
    means: Array  # Leaves x outputs.


@builder
def make_grower(table: RankedColumns, rules: Rules, columns: Array, n_outputs: int, seed: int) -> Grower:
    (n_columns, n_rows), state = table.ranks.shape, np.zeros(1, np.uint64)
    state[0] = seed
    return Grower(
        table,
        rules,
        make_scratch(n_rows, n_outputs),
        columns,
        np.zeros(n_columns, np.uint64),
        np.zeros(1, np.uint64),
        state,
        np.empty(n_rows, np.uint32),
        np.empty((n_rows, 7), np.int64),
        np.empty((n_rows + 1, 4), np.int64),
        np.empty((n_rows + 1, n_outputs)),
    )


@inline
def _choose(grower: Grower, start: int, end: int, node: tuple[float, int]) -> tuple[int, int]:
    """The best column of a random few, or -1, and its cut. The draw goes on while all are constant."""
    columns, rows, least_leaf = grower.columns, grower.bag[start:end], grower.rules.least_leaf
    best, chosen, chosen_cut, origin = CONSTANT, 0, 0, np.int64(grower.origin[0])
    for tried in range(len(columns)):
        if tried >= grower.rules.n_tried and best > CONSTANT:
            break
        drawn = tried + random_below(grower.state, len(columns) - tried)
        column = columns[drawn]
        columns[drawn], columns[tried] = columns[tried], column
        if origin + start < np.int64(grower.constant_until[column]):
            continue  # Nodes come from left to right, so that node was an ancestor.
        gain, cut = best_cut(grower.scratch, grower.table.ranks[column], rows, node[0], node[1], least_leaf)
        grower.constant_until[column] = origin + end if gain == CONSTANT else 0
        if gain > best + ROUNDING * abs(best):
            best, chosen, chosen_cut = gain, column, cut
    return chosen if best > NO_SPLIT else -1, chosen_cut


@step
def grow(
    grower: Grower, lists: Lists | None, targets: Array, sample: Array, validation_rows: Array, whole: bool
) -> int:
    """Grow a tree on the rows that have a weight in `sample`, and count its leaves.

    With `lists`, every column is tried. Unless the tree must be `whole`, a branch that no validation row
    takes is not grown. numba compiles this once with lists and once without, each only if it is used.
    """
    table, rules, s, _, _, origin, state, bag, pending, leaves, means = grower
    start = end = first = head = tail = top = depth = waiting = n_leaves = 0
    last = len(validation_rows)
    origin[0] += np.uint64(len(bag))
    for row in range(len(sample)):
        bag[end] = row
        end += sample[row] > 0
    if lists is not None:
        (head, tail), top = root_list(lists, sample, end), 2 * lists.room
    while True:
        rows, reaching, column, cut = bag[start:end], validation_rows[first:last], -1, 0
        if whole or first < last:
            node = describe(s, targets, sample, rows, means[n_leaves])
            if node[1] and depth < rules.most_depth and len(rows) >= rules.least_split:
                if lists is None:
                    column, cut = _choose(grower, start, end, node)
                else:
                    column, cut = best_split(lists, head, tail, s, rows, node[0], rules.least_leaf, state)
            if column < 0:
                for place, value in enumerate((start, end, first, last)):
                    leaves[n_leaves, place] = value
                n_leaves += 1
        if column >= 0:
            gather(table.ranks[column], rows, np.float32(0), s.ranks)
            threshold = _midpoint(s.ranks, len(rows), cut, table.levels[column])
            middle = start + _part_training_rows(rows, s.ranks, np.float32(cut), lists)
            turn, depth = first + _part_validation_rows(reaching, table.valid[column], threshold), depth + 1
            on_left = on_right = 0
            if lists is not None and depth < rules.most_depth:
                for_left = middle - start >= rules.least_split and (whole or first < turn)
                for_right = end - middle >= rules.least_split and (whole or turn < last)
                on_left, on_right = split_list(lists, head, tail, top, for_left, for_right)
                head, tail = lists.room, lists.room + on_left
            for place, value in enumerate((middle, end, turn, last, top, top + on_right, depth)):
                pending[waiting, place] = value
            end, last, top, waiting = middle, turn, top + on_right, waiting + 1
        elif waiting:
            waiting -= 1
            start, end, first, last, head, tail, depth = pending[waiting]
            top = head
        else:
            return n_leaves
