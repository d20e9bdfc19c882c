"""The cross-validated loss of feature subsets, with a memory and early stopping."""

from collections.abc import Callable, Sequence
from math import fsum, inf
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from fsrun.fitness.folds import prepare_fold
from fsrun.fitness.generic import class_scores, fitted
from fsrun.metrics import Array, Metric, Outcome

ROUNDING_MARGIN = 1e-9


class CrossValidation:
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
        self.engine = "generic"
        self._estimator, self._metric, self._positive = estimator, metric, positive
        self._n_classes = 0 if is_regressor(estimator) else int(y.max()) + 1
        self._folds = [prepare_fold(X, y, train, valid, preprocessor) for train, valid in splits]
        self._offset, self._slope = metric.loss_line(y) if isinstance(metric, Metric) else (1.0, -1.0)
        self._stops_early = early_stopping and isinstance(metric, Metric)
        self._memory: dict[bytes, dict[int, float]] | None = {} if remember else None
        if isinstance(metric, Metric) and metric.name == "mae" and self._n_classes:
            from fsrun.models.calibrated import with_probabilities

            self._estimator = with_probabilities(estimator)

    def losses(self, masks: Array, limits: Array | None = None) -> Array:
        bars = [inf] * len(masks) if limits is None or not self._stops_early else limits
        return np.array([self._loss(mask, bar) for mask, bar in zip(masks, bars, strict=True)])

    def fold_scores(self, mask: Array) -> Array:
        known = self._known(mask)
        for number in range(len(self._folds)):
            if number not in known:
                known[number] = self._score(number, mask)
        return np.array([known[number] for number in range(len(self._folds))])

    def fold_losses(self, mask: Array) -> Array:
        return self._offset + self._slope * self.fold_scores(mask)

    def _known(self, mask: Array) -> dict[int, float]:
        return {} if self._memory is None else self._memory.setdefault(np.packbits(mask).tobytes(), {})

    def _loss(self, mask: Array, limit: float) -> float:
        known, count = self._known(mask), len(self._folds)
        losses = [self._offset + self._slope * score for score in known.values()]
        for number in range(count):
            if number not in known:
                if sum(losses) > (limit + ROUNDING_MARGIN) * count:
                    return inf
                known[number] = self._score(number, mask)
                losses.append(self._offset + self._slope * known[number])
        return fsum(losses) / count

    def _score(self, number: int, mask: Array) -> float:
        fold, metric = self._folds[number], self._metric
        with fitted(self._estimator, fold, fold.columns(mask)) as (model, rows):
            if not isinstance(metric, Metric):
                return float(metric(model, rows, fold.truth))
            scores = class_scores(model, rows, self._n_classes) if metric.needs_scores else None
            predicted = model.predict(rows) if scores is None else scores.argmax(1)
        outcome = Outcome(fold.truth, predicted, scores, self._n_classes, self._positive)
        return metric.score(outcome, metric.search_fill)
