"""The cross-validated loss of feature subsets, with a memory and early stopping."""

from collections.abc import Callable, Sequence
from math import fsum, inf
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from fsrun.fitness.engines import Shortcut, kernel_for
from fsrun.fitness.folds import can_take_steps, per_column_steps, prepare_fold, with_steps
from fsrun.fitness.generic import class_scores, fitted
from fsrun.metrics import Array, Metric, Outcome

ROUNDING_MARGIN = 1e-9
MOST_BYTES_REMEMBERED, BYTES_PER_FOLD = 2**28, 80
MOST_COUNTS_KEPT = 2**20  # Cells of the confusion matrices whose scores are remembered.


class CrossValidation:
    """Scores masks over the features of `X` on fixed splits.

    `y` holds class numbers from 0, or values for a regressor. `metric` may be a scikit-learn scorer: its loss
    is 1 - score, and as that has no known bound it is never stopped early. `positive` is a class number, or
    None for the macro average. A copy of `preprocessor` is fitted on each fold's training rows.

    `remember` and `early_stopping` only save time. With `kernels=False`, the estimator is fitted as given.
    `engine` names the kernel in use, or is "generic".
    """

    def __init__(
        self,
        estimator: Any,
        X: Array,
        y: Array,
        splits: Sequence[tuple[Array, Array]],
        metric: Metric | Callable[..., float],
        *,
        preprocessor: Any = None,
        positive: int | None = None,
        kernels: bool = True,
        remember: bool = True,
        early_stopping: bool = True,
    ) -> None:
        self._estimator, self._positive = estimator, positive
        self._metric: Any = metric
        self._n_classes = 0 if is_regressor(estimator) else int(y.max()) + 1
        self._folds = [prepare_fold(X, y, train, valid, preprocessor) for train, valid in splits]
        self._offset, self._slope = metric.loss_line(y) if isinstance(metric, Metric) else (1.0, -1.0)
        self._stops_early = early_stopping and isinstance(metric, Metric)
        self._memory: dict[bytes, dict[int, float]] = {}
        self._most_masks = (
            remember * MOST_BYTES_REMEMBERED // (X.shape[1] // 8 + BYTES_PER_FOLD * len(splits))
        )
        self._scores_of_counts: dict[bytes, float] = {}
        self._cells = [fold.truth * self._n_classes for fold in self._folds]
        self._order = list(range(len(self._folds)))
        self._hardness = [0.0] * len(self._folds)
        self._shortcuts: list[Shortcut] = []
        self.engine = "generic"
        if isinstance(metric, Metric):
            if metric.name == "mae" and self._n_classes:
                from fsrun.models.calibrated import with_probabilities

                self._estimator = with_probabilities(estimator)
            if kernels:
                self._take_shortcuts()

    def _take_shortcuts(self) -> None:
        """Fit a pipeline's per-column steps once a fold, and give what is left to its kernel."""
        steps, last = per_column_steps(self._estimator)
        if last is not self._estimator:
            if not all(can_take_steps(fold) for fold in self._folds):
                return
            self._estimator = last
            for number, fold in enumerate(self._folds):
                self._folds[number] = with_steps(fold, steps)
        if kernel := kernel_for(last):
            graded = self._metric.needs_scores
            self._shortcuts = [Shortcut(kernel, last, fold, self._n_classes, graded) for fold in self._folds]
            if any(shortcut.kernel for shortcut in self._shortcuts):
                self.engine = kernel.name

    def losses(self, masks: Array, limits: Array | None = None) -> Array:
        """Each mask's mean loss over the folds; or inf, once it is proven strictly worse than its limit."""
        bars = [inf] * len(masks) if limits is None or not self._stops_early else limits.tolist()
        return np.array([self._loss(masks[row], bar) for row, bar in enumerate(bars)])

    def fold_scores(self, mask: Array) -> Array:
        """The metric's value in each fold."""
        known = self._known(mask)
        for number in range(len(self._folds)):
            if number not in known:
                known[number] = self._score(number, mask)
        return np.array([known[number] for number in range(len(self._folds))])

    def _known(self, mask: Array) -> dict[int, float]:
        """The scores of the folds that this mask has finished."""
        if len(self._memory) >= self._most_masks:
            self._memory.clear()
        return self._memory.setdefault(np.packbits(mask).tobytes(), {}) if self._most_masks else {}

    def _loss(self, mask: Array, limit: float) -> float:
        known, count = self._known(mask), len(self._folds)
        offset, slope, allowed = self._offset, self._slope, (limit + ROUNDING_MARGIN) * count
        lost = offset * len(known) + slope * sum(known.values())
        for number in self._order:
            if number not in known:
                if lost > allowed:
                    return inf
                known[number] = score = self._score(number, mask)
                lost += offset + slope * score
        # The folds that lose most go first, as they prove soonest that a mask is worse.
        for number, score in known.items():
            self._hardness[number] -= slope * score
        self._order.sort(key=self._hardness.__getitem__)
        return offset + slope * fsum(known.values()) / count  # `fsum` is exact, so order cannot matter.

    def _score(self, number: int, mask: Array) -> float:
        fold, metric = self._folds[number], self._metric
        columns = fold.columns(mask)
        scores = self._shortcuts[number](columns) if self._shortcuts else None
        if scores is not None:
            predicted = scores.argmax(1) if self._n_classes else scores[:, 0]
        else:
            with fitted(self._estimator, fold, columns) as (model, rows):
                if not isinstance(metric, Metric):
                    return float(metric(model, rows, fold.truth))
                scores = class_scores(model, rows, self._n_classes) if metric.needs_scores else None
                predicted = model.predict(rows) if scores is None else scores.argmax(1)
        if metric.from_counts:
            return self._score_counts(np.bincount(self._cells[number] + predicted, None, self._n_classes**2))
        outcome = Outcome(fold.truth, predicted, scores, self._n_classes, self._positive)
        return metric.score(outcome, metric.search_fill)

    def _score_counts(self, counts: Array) -> float:
        """A search meets few distinct confusion matrices, and scoring one takes as long as a kernel does."""
        key = counts.tobytes()
        score = self._scores_of_counts.get(key)
        if score is None:
            matrix = counts.reshape(self._n_classes, -1)
            score = float(self._metric.score_counts(matrix, self._positive, self._metric.search_fill))
            if len(self._scores_of_counts) * len(counts) < MOST_COUNTS_KEPT:
                self._scores_of_counts[key] = score
        return score
