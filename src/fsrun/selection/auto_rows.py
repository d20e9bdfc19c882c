"""The rows and folds that `auto` works on: more folds if rows are few, and a sample if they are many."""

from dataclasses import replace

import numpy as np

from fsrun.arrays import Array
from fsrun.metrics import Metric
from fsrun.selection.problem import Problem
from fsrun.splits import Rows

# Rows count as at most this many for each row of the rarest class, since those limit what can be learnt.
ROWS_PER_RARE_ROW = 5
ENOUGH_TO_TRAIN, ENOUGH_TO_SCORE = 10_000, 2000
FEWEST_IN_FOLD = 100  # Rows that sampling leaves on each side of a fold.


def drawn_folds(problem: Problem) -> list[list[Rows]]:
    """The inner folds, and a second draw of them if rows are few."""
    folds = problem.splits()
    if _held_out(problem, folds)[-1] < ENOUGH_TO_SCORE / 2 and (again := problem.splits(1)):
        return [folds, again]
    return [folds]


def enough_folds(problem: Problem, folds: list[Rows]) -> list[Rows]:
    """The last folds, as many as it takes to hold out enough rows."""
    return folds[-max(2, int(_held_out(problem, folds).searchsorted(ENOUGH_TO_SCORE)) + 1) :]


def sampled(problem: Problem, draws: list[list[Rows]]) -> tuple[Problem, list[list[Rows]]]:
    """The problem and its folds on a sample, if there are more rows than enough.

    Each row stays on its side of every fold, so groups stay apart and dates stay in order.
    """
    sample = problem.sample
    strata = sample.cohort.strata
    _, classes, counts = np.unique(
        np.zeros(len(sample.y)) if strata is None else strata, return_inverse=True, return_counts=True
    )
    shares = _shares(problem, counts)[classes]
    if shares.min() >= 1:
        return problem, draws
    rng, turns = np.random.default_rng(problem.seed), np.empty(len(classes))
    for number, count in enumerate(counts):  # Evenly spread in each class, so that it keeps its exact share.
        turns[classes == number] = (rng.permutation(count) + 0.5) / count

    def thinned(rows: Array) -> Array:
        return rows[turns[rows] < np.maximum(shares[rows], FEWEST_IN_FOLD / len(rows))]

    draws = [[(thinned(train), thinned(valid)) for train, valid in folds] for folds in draws]
    kept = np.unique(np.concatenate([side for folds in draws for fold in folds for side in fold]))
    frame = None if problem.frame is None else problem.frame.iloc[kept]
    return replace(problem, sample=sample.take(kept), frame=frame, fixed_splits=None), [
        [(kept.searchsorted(train), kept.searchsorted(valid)) for train, valid in folds] for folds in draws
    ]


def _shares(problem: Problem, counts: Array) -> Array:
    """The share of each class to keep. A rare class keeps more only where that cannot bias the score."""
    if isinstance(problem.metric, Metric) and problem.metric.ignores_class_shares:
        return np.maximum(ENOUGH_TO_TRAIN / counts.sum(), ENOUGH_TO_TRAIN / ROWS_PER_RARE_ROW / counts)
    return np.full(len(counts), ENOUGH_TO_TRAIN / (_worth(problem) * counts.sum()))


def _held_out(problem: Problem, folds: list[Rows]) -> Array:
    """What the held-out rows are worth: those of the last fold, of the last two, and so on."""
    return _worth(problem) * np.cumsum([len(valid) for _, valid in reversed(folds)])


def _worth(problem: Problem) -> float:
    """What a row is worth: 1, or less if a class is rare."""
    strata = problem.sample.cohort.strata
    if strata is None:
        return 1.0
    return min(1.0, ROWS_PER_RARE_ROW * np.unique(strata, return_counts=True)[1].min() / len(strata))
