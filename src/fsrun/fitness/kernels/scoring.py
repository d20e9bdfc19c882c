"""Metrics on the same rows again and again. Each gives exactly what `Metric.score` gives, in less time."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels.base import entry
from fsrun.metrics import METRICS, Metric, Outcome

Scorer = Callable[[Array], float]  # Of a kernel's answer.
MOST_PAIRS_COMPARED = 100_000  # With more, sorting is quicker.
MOST_COUNTS_KEPT = 2**18  # Cells of the confusion matrices whose scores a fold remembers.


def quick_scorer(metric: Metric, rows: Outcome) -> Scorer | None:
    """A scorer for rows whose predictions are still to come, if this metric has one."""
    if make := _MAKERS.get(metric):
        return make(rows)
    return _by_counts(metric, rows) if metric.from_counts else None


def _by_counts(metric: Metric, rows: Outcome) -> Scorer:
    """A search meets few distinct confusion matrices, and scoring one takes as long as a kernel does."""
    k, places = rows.n_classes, rows.truth * rows.n_classes

    def score(scores: Array) -> float:
        return score_counts(np.bincount(places + scores.argmax(1), rows.weights, k * k).tobytes())

    @lru_cache(MOST_COUNTS_KEPT // k**2)
    def score_counts(counts: bytes) -> float:
        matrix = np.frombuffer(counts, np.intp if rows.weights is None else float).reshape(k, k)
        return float(metric.score_counts(matrix, rows.positive, metric.search_fill))

    return score


def _accuracy(rows: Outcome) -> Scorer:
    truth, count = rows.truth, np.count_nonzero
    if rows.weights is not None:
        return _by_counts(METRICS["classification"]["accuracy"], rows)
    return lambda scores: count(scores.argmax(1) == truth) / len(truth)


def _mean_error(size: np.ufunc, rows: Outcome) -> Scorer:
    truth, weights, add = rows.truth, rows.weights, np.add.reduce
    if weights is None:
        return lambda values: float(add(size(truth - values[:, 0]))) / len(truth)
    mass = float(weights.sum())
    return lambda values: float(weights @ size(truth - values[:, 0])) / mass


def _rmse(rows: Outcome) -> Scorer:
    mse = _mean_error(np.square, rows)
    return lambda values: mse(values) ** 0.5


def _r2(rows: Outcome) -> Scorer | None:
    mse, variance = _mean_error(np.square, rows), float(rows.variance())
    return (lambda values: 1 - mse(values) / variance) if variance > 0 else None


def _auc(rows: Outcome) -> Scorer | None:
    if rows.weights is not None or len(np.unique(rows.truth)) < rows.n_classes:
        return None
    if rows.positive is not None:
        return class_auc(rows.truth, rows.positive)
    areas = [class_auc(rows.truth, label) for label in range(rows.n_classes)]
    return lambda scores: float(np.add.reduce([area(scores) for area in areas])) / len(areas)


def class_auc(truth: Array, label: int) -> Scorer:
    inside, outside = np.flatnonzero(truth == label), np.flatnonzero(truth != label)
    order, n_inside, pairs = np.append(inside, outside), len(inside), len(inside) * len(outside)

    def area(scores: Array) -> float:
        line = scores[:, label].take(order).astype(float, copy=False)
        if ordered := pairs > MOST_PAIRS_COMPARED:
            line[:n_inside].sort()
            line[n_inside:].sort()
        return _doubled_wins(line, n_inside, ordered) / (2 * pairs)

    return area


@entry
def _doubled_wins(line: Array, n_inside: int, ordered: bool) -> int:
    """Over the pairs of an early score and a later one: 2 where the early one is higher, and 1 for a tie."""
    inside, outside, wins = line[:n_inside], line[n_inside:], 0
    if not ordered:
        for score in inside:
            for other in range(len(outside)):
                wins += (outside[other] < score) + (outside[other] <= score)
        return wins
    # Two merges, which put ties in opposite orders. They have no branch that is hard to predict.
    for ties_win in (False, True):
        mine = other = 0
        while mine < len(inside) and other < len(outside):
            score, rival = inside[np.uintp(mine)], outside[np.uintp(other)]
            beaten = int(rival <= score if ties_win else rival < score)
            wins += beaten * (len(inside) - mine)
            mine, other = mine + 1 - beaten, other + beaten
    return wins


_MAKERS: dict[Metric, Callable[[Outcome], Scorer | None]] = {
    METRICS["classification"]["accuracy"]: _accuracy,
    METRICS["classification"]["auc"]: _auc,
    METRICS["regression"]["mae"]: partial(_mean_error, np.abs),
    METRICS["regression"]["mse"]: partial(_mean_error, np.square),
    METRICS["regression"]["rmse"]: _rmse,
    METRICS["regression"]["r2"]: _r2,
}
