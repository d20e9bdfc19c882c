"""Nearest neighbours by brute force, for sixteen validation rows at a time."""

from typing import Any, ClassVar

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.base import Kernel, entry, inline, step
from fsrun.fitness.kernels.distances import (
    MANHATTAN,
    SQUARED,
    centred,
    every_tile,
    four_from,
    look_up,
    table_if_wide,
    tiled,
)
from fsrun.fitness.kernels.vectors import WIDTH, Lanes, copies, larger, load, smaller, store, where

MEASURES = {
    "euclidean": SQUARED,
    "l2": SQUARED,
    "manhattan": MANHATTAN,
    "cityblock": MANHATTAN,
    "l1": MANHATTAN,
}
MOST_NEIGHBOURS = 100  # Keeping them in order costs their number squared.
QUEUE = 16
Lists = tuple[Array, Array, Array, Array]


def _measure(params: dict[str, Any]) -> int | None:
    if params["metric"] == "minkowski":
        return {1: MANHATTAN, 2: SQUARED}.get(params["p"])
    return MEASURES.get(params["metric"])


class Neighbours(Kernel):
    name = "knn"
    options: ClassVar = {"n_neighbors", "weights", "metric", "p", "algorithm", "leaf_size", "n_jobs"}

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        return (
            params["weights"] in ("uniform", "distance")
            and _measure(params) is not None
            and params["n_neighbors"] in range(MOST_NEIGHBOURS + 1)
        )

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        return fold.weights is None and params["n_neighbors"] <= len(fold.y)

    def prepare(self) -> None:
        fold, params = self.fold, self.params
        # Ties go to the earlier row, and files are often sorted by class.
        self.order = np.random.default_rng(0).permutation(len(fold.y))
        self._data = (
            *centred(fold, self.order),
            fold.y[self.order].astype(float),
            len(fold.truth),
            self.n_classes,
        )
        self._settings = (int(params["n_neighbors"]), _measure(params), params["weights"] == "distance")
        # scikit-learn's k-d tree wins on many rows of few columns: one column more as the rows double.
        self._fewest_columns = np.log2(len(fold.y) / 2500) if len(fold.y) > 16_000 else 0

    def breaks_ties(self, columns: Array) -> bool:
        lines = self.fold.train
        return all(len(np.unique(lines[column])) < lines.shape[1] / 2 for column in columns)

    def __call__(self, columns: Array) -> Array | None:
        if len(columns) < self._fewest_columns:
            return None
        return _predict(columns, *self._data, *self._settings)


@inline
def _insert(distance: Lanes, row: float, nearest: Array, owners: Array) -> None:
    """Put a row in its place in each lane's list, which is in order of distance."""
    owner, carried = copies(row), distance
    for place in range(len(nearest)):
        held, holder = load(nearest, (place, 0)), load(owners, (place, 0))
        moves = distance < held
        store(nearest, (place, 0), smaller(carried, held))
        store(owners, (place, 0), where(moves, owner, holder))
        carried, owner = larger(carried, held), where(moves, holder, owner)


@step
def _search(
    table: Array, asked: Array, tile: int, known: Array, n_rows: int, measure: int, lists: Lists
) -> None:
    """Fill the lists of one tile. Promising rows queue up, as a branch for each would be mispredicted."""
    nearest, owners, queue, queued_rows = lists
    bar, queued = copies(np.inf), 0
    for place in range(len(nearest)):
        store(nearest, (place, 0), bar)
        store(owners, (place, 0), copies(0))
    for row in range(0, n_rows, 4):
        four = look_up(table, asked, tile, known, four_from(row), measure)
        for offset in range(4):
            store(queue, (queued, 0), four[offset])
            queued_rows[np.uintp(queued)] = row + offset
            queued += (four[offset] < bar) != 0
        if queued >= QUEUE or row + 4 >= n_rows:
            for place in range(queued):
                if queued_rows[place] < n_rows:
                    _insert(load(queue, (place, 0)), queued_rows[place], nearest, owners)
            bar, queued = load(nearest, (len(nearest) - 1, 0)), 0


@inline
def _weight(distance: float, closest: float, measure: int) -> float:
    """One over the distance, unless some neighbours are at no distance: then only they count."""
    if closest == 0:
        return 1.0 if distance == 0 else 0.0
    return 1.0 / (np.sqrt(distance) if measure == SQUARED else distance)


@entry
def _predict(
    columns: Array,
    train: Array,
    valid: Array,
    y: Array,
    n_asked: int,
    n_classes: int,
    k: int,
    measure: int,
    weighted: bool,
) -> Array:
    table = table_if_wide(valid, train, every_tile(train), columns, measure)
    untabled = columns[: 0 if len(table) else len(columns)]
    known, asked = tiled(train, untabled, every_tile(train)), tiled(valid, untabled, every_tile(valid))
    nearest, owners = np.empty((k, WIDTH), np.float32), np.empty((k, WIDTH), np.float32)
    lists = (nearest, owners, np.empty((QUEUE + 4, WIDTH), np.float32), np.empty(QUEUE + 4, np.int64))
    result = np.zeros((n_asked, max(n_classes, 1)))
    for row in range(len(result)):
        lane, mass = row % WIDTH, 0.0
        if lane == 0:
            _search(table, asked, row // WIDTH, known, len(y), measure, lists)
        for place in range(k):
            weight = _weight(nearest[place, lane], nearest[0, lane], measure) if weighted else 1.0
            answer = y[int(owners[place, lane])]
            if n_classes:
                result[row, int(answer)] += weight
            else:
                result[row, 0] += weight * answer
            mass += weight
        for output in range(result.shape[1]):
            result[row, output] /= mass
    return result
