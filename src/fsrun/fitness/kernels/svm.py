"""Support vector machines by sequential minimal optimisation (Fan, Chen and Lin 2005).

A row's coefficient carries its sign, and lies between 0 and its signed bound. Its residual is its target
less the decision function without the intercept. Each step moves weight from a row with a low residual to
one with a high residual, until no such pair differs by the tolerance.
"""

from itertools import combinations
from threading import get_ident
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.base import Kernel, aligned, builder, entry, inline, padded, step, with_padding
from fsrun.fitness.kernels.distances import (
    PRODUCT,
    SQUARED,
    centred,
    every_tile,
    look_up,
    table_if_wide,
    tiled,
)
from fsrun.fitness.kernels.gram import Gram, fetch, make_gram, similarity
from fsrun.fitness.kernels.vectors import (
    WIDTH,
    Lanes,
    copies,
    greatest,
    lane_numbers,
    larger,
    least,
    load,
    smaller,
    store,
    where,
)

LEAST_CURVATURE = 1e-12
MOST_STEPS_PER_ROW = 2000
LARGEST_TERM = 1e5  # A sum with larger terms has lost the tolerance to float32's rounding.

# Fresh memory costs a sixth of a large fit, so each thread's kernels share one cache while any of them lives.
_CACHES: WeakValueDictionary[int, Array] = WeakValueDictionary()


def _shared_cache(size: int) -> Array:
    cache = _CACHES.get(get_ident())
    if cache is None or len(cache) < size:
        cache = _CACHES[get_ident()] = aligned(size)
    return cache


class SupportVectors(Kernel):
    name = "svm"
    options: ClassVar = {
        *("C", "kernel", "gamma", "tol", "class_weight", "break_ties", "epsilon"),
        *("cache_size", "shrinking", "random_state", "degree", "coef0"),  # No effect on these two kernels.
    }

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        return (
            params["kernel"] in ("rbf", "linear") and 1e-5 <= params["tol"] <= 1e-3 and params["C"] < np.inf
        )

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        """Each pair of classes is a call from Python, so there must be few pairs for the rows."""
        return n_classes * (n_classes - 1) <= 2 * len(fold.y)

    def prepare(self) -> None:
        fold, params = self.fold, self.params
        # Each class fills whole tiles, so that a problem is a list of tiles. The filling has no weight.
        classes = fold.y if self.n_classes else np.zeros(len(fold.y))
        members = [np.flatnonzero(classes == number) for number in range(self.n_classes or 1)]
        rows = np.concatenate([np.resize(each, padded.py_func(len(each))) for each in members])
        filling = np.concatenate([np.arange(padded.py_func(len(each))) >= len(each) for each in members])
        self._lines = centred(fold, rows)
        measure = SQUARED if params["kernel"] == "rbf" else PRODUCT
        self._settings = (measure, float(params["tol"]))
        bounds = params["C"] * self.row_weights(params.get("class_weight"), balance_by_weight=False)
        y, bounds = fold.y[rows], np.where(filling, 0, bounds[rows])
        self._problems = self._class_pairs(y, bounds) if self.n_classes else [self._tube(y, bounds)]
        self._moments = fold.train.mean(axis=1), fold.train.var(axis=1)
        count = max(len(targets) for _, targets, _ in self._problems)
        self._cache_size = min(count * count, max(int(params["cache_size"] * 2**20 / 4), 2 * count))

    def _class_pairs(self, y: Array, bounds: Array) -> list[tuple[Array, ...]]:
        """A problem for each pair of classes, whose decision is positive for the first."""
        problems: list[tuple[Array, ...]] = []
        pairs = np.array(list(combinations(range(self.n_classes), 2)))
        for first, second in pairs:
            rows = np.flatnonzero((y == first) | (y == second))
            signs = np.where(y[rows] == first, 1.0, -1.0)
            problems.append((rows[::WIDTH].copy(), with_padding(signs), with_padding(signs * bounds[rows])))
        firsts, seconds = np.eye(self.n_classes)[pairs.T]
        self._swings, self._default_votes = firsts - seconds, seconds.sum(axis=0)
        return problems

    def _tube(self, y: Array, bounds: Array) -> tuple[Array, ...]:
        """Regression: each row twice, pulling up from under the tube and down from over it."""
        self._centre = np.median(self.fold.y)
        rows, signs = np.tile(np.arange(len(bounds)), 2), np.repeat([1.0, -1.0], len(bounds))
        targets = y[rows] - self._centre - signs * self.params["epsilon"]
        return rows[::WIDTH].copy(), with_padding(targets), with_padding(signs * bounds[rows])

    def __call__(self, columns: Array) -> Array | None:
        gamma = self.params["gamma"] if self.params["kernel"] == "rbf" else 0.0
        if isinstance(gamma, str):
            gamma = (1 / _variance(*self._moments, columns) if gamma == "scale" else 1) / len(columns)
        self._cache = _shared_cache(self._cache_size)
        settings, cache = (*self._settings, float(gamma)), self._cache[: self._cache_size]
        decisions = np.empty((len(self._problems), len(self.fold.truth)))
        for problem, out in zip(self._problems, decisions, strict=True):
            if not _decide(*self._lines, columns, problem, settings, cache, out):
                return None
        if not self.n_classes:
            return decisions.T + self._centre
        if self.graded and self.n_classes == 2:
            return decisions.T * self._swings
        votes = np.dot(decisions.T > 0, self._swings) + self._default_votes
        if self.graded or self.params["break_ties"]:
            confidence = decisions.T @ self._swings
            votes += confidence / (3 * (np.abs(confidence) + 1))
        return votes


@entry
def _variance(means: Array, variances: Array, columns: Array) -> float:
    """Of all the values in some columns, or 1 if they are all the same."""
    shift, mean, square = means[columns[0]], 0.0, 0.0
    for column in columns:
        mean += (means[column] - shift) / len(columns)
        square += (variances[column] + (means[column] - shift) ** 2) / len(columns)
    return square - mean * mean if square > mean * mean + (1e-14 * shift) ** 2 else 1.0


@inline
def _winner(values: Lanes, starts: Lanes) -> int:
    """The row of the greatest value, given each lane's best and the start of the tile that it is in."""
    return int(greatest(where(values >= greatest(values), starts + lane_numbers(), 0)))


@inline
def _highest_riser(residuals: Array, barriers: Array) -> tuple[int, float, float]:
    """The highest row that can rise, its residual, and the lowest residual of a row that can fall."""
    highest, lowest, starts = copies(-np.inf), copies(np.inf), copies(0)
    for at in range(0, len(residuals), WIDTH):
        residual = load(residuals, at)
        rising = residual - load(barriers, (0, at))
        starts, highest = where(rising >= highest, at, starts), larger(rising, highest)
        lowest = smaller(residual + load(barriers, (1, at)), lowest)
    return _winner(highest, starts), greatest(highest), least(lowest)


@inline
def _best_partner(gram: Gram, riser: int, slot: int, residuals: Array, barriers: Array) -> int:
    """The row whose fall gains most, by the second-order estimate."""
    best, starts, high, own = copies(0), copies(0), residuals[riser], gram.diagonal[riser]
    for at in range(0, len(residuals), WIDTH):
        gap = larger(high - load(residuals, at) - load(barriers, (1, at)), 0)
        curvature = own + load(gram.diagonal, at) - 2 * load(gram.kept, (slot, at))
        gain = gap * gap / larger(curvature, LEAST_CURVATURE)
        starts, best = where(gain >= best, at, starts), larger(gain, best)
    return _winner(best, starts)


@inline
def _mark(row: int, coefficients: Array, bounds: Array, barriers: Array) -> None:
    """A barrier is infinite where a row cannot rise (line 0) or fall (line 1), and otherwise 0."""
    barriers[0, row] = 0 if coefficients[row] < max(bounds[row], 0) else np.inf
    barriers[1, row] = 0 if coefficients[row] > min(bounds[row], 0) else np.inf


@builder
def _solve(gram: Gram, targets: Array, bounds: Array, tolerance: float) -> tuple[Array, float]:
    """The coefficients and the intercept, which is NaN if the steps ran out."""
    coefficients, residuals = np.zeros(len(targets)), np.empty(len(targets), np.float32)
    barriers = np.empty((2, len(targets)), np.float32)
    for row in range(len(targets)):
        residuals[row] = targets[row]
        _mark(row, coefficients, bounds, barriers)
    falling = np.int64(-1)
    for _ in range(MOST_STEPS_PER_ROW * len(targets)):
        i, high, low = _highest_riser(residuals, barriers)
        if high - low < tolerance:
            return coefficients, (high + low) / 2
        rising = fetch(gram, i, falling)
        j = _best_partner(gram, i, rising, residuals, barriers)
        falling = fetch(gram, j, rising)
        curvature = max(gram.diagonal[i] + gram.diagonal[j] - 2 * gram.kept[rising, j], LEAST_CURVATURE)
        ceiling, floor = max(bounds[i], 0.0), min(bounds[j], 0.0)
        room_above, room_below = ceiling - coefficients[i], coefficients[j] - floor
        move = min((high - residuals[j]) / curvature, min(room_above, room_below))
        coefficients[i] = ceiling if move == room_above else coefficients[i] + move
        coefficients[j] = floor if move == room_below else coefficients[j] - move
        _mark(i, coefficients, bounds, barriers)
        _mark(j, coefficients, bounds, barriers)
        for at in range(0, len(residuals), WIDTH):
            change = load(gram.kept, (rising, at)) - load(gram.kept, (falling, at))
            store(residuals, at, load(residuals, at) - move * change)
    return coefficients, np.nan


@step
def _precise(gram: Gram, coefficients: Array) -> bool:
    largest = 0.0
    for row in range(len(coefficients)):
        largest = max(largest, abs(coefficients[row]) * gram.diagonal[row])
    return largest <= LARGEST_TERM


@entry
def _decide(
    train: Array,
    valid: Array,
    columns: Array,
    problem: tuple[Array, Array, Array],
    settings: tuple[int, float, float],
    cache: Array,
    out: Array,
) -> bool:
    """Write the validation rows' decision values, and say whether they can be trusted."""
    starts, targets, bounds = problem
    measure, tolerance, gamma = settings
    gram = make_gram(train, starts, columns, measure, gamma, cache)
    # With more rows than columns some coefficients will reach their bounds, so there is no need to try.
    if len(targets) > len(columns) and not _precise(gram, bounds):
        return False
    coefficients, intercept = _solve(gram, targets, bounds, tolerance)
    support, shares, count = np.full(len(targets) + 3, 0), np.zeros(len(targets) + 3), 0
    for row in range(len(targets)):
        support[count], shares[count] = row, coefficients[row]
        count += coefficients[row] != 0
    table, sums = table_if_wide(valid, train, starts, columns, measure), np.empty(valid.shape[1], np.float32)
    untabled = columns[: 0 if len(table) else len(columns)]
    asked = tiled(valid, untabled, every_tile(valid))
    known = gram.tiles if gram.tiles.shape[1] else tiled(train, untabled, starts)
    for tile in range(len(asked)):
        lanes = copies(0)
        for at in range(0, count, 4):
            some = (support[at], support[at + 1], support[at + 2], support[at + 3])
            four = look_up(table, asked, tile, known, some, measure)
            for offset in range(4):
                lanes += shares[at + offset] * similarity(gram, four[offset])
        store(sums, tile * WIDTH, lanes)
    for row in range(len(out)):
        out[row] = sums[row] + intercept
    return abs(intercept) < np.inf and _precise(gram, coefficients)
