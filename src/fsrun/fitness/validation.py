"""The cross-validated loss of feature subsets, with a memory and early stopping."""

from collections.abc import Sequence
from dataclasses import replace
from math import fsum, inf
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from fsrun.arrays import Array
from fsrun.fitness import scorers
from fsrun.fitness.engines import Shortcut, kernel_for
from fsrun.fitness.folds import (
    can_take_steps,
    per_column_steps,
    prepare_folds,
    with_steps,
    without_target_scaler,
)
from fsrun.fitness.generic import fitted
from fsrun.metrics import Metric, Outcome
from fsrun.models.calibrated import with_probabilities
from fsrun.models.training import Training
from fsrun.targets import class_scores

ROUNDING_MARGIN = 1e-9
MOST_BYTES_REMEMBERED, BYTES_PER_FOLD = 2**28, 80


class CrossValidation:
    """Scores masks over the features of `X`, or over those in `pool`, on fixed splits.

    `y` holds class numbers from 0, or values for a regressor. `metric` may be a scikit-learn scorer, which
    is never stopped early, as it has no known bound. `positive` is a class number, or None for the macro
    average. A copy of `preprocessor` is fitted on each fold's training rows. `weights` count in fitting and
    in scoring. If `frame` is given, the estimator gets its columns in place of those of `X`. The `forced`
    features, which are outside `pool`, are added to every subset.

    Where the metric is undefined in some fold, the folds are `pooled`: their predictions are scored together.

    `remember` and `early_stopping` only save time. With `kernels=False`, the estimator is fitted as given.
    `engine` names the kernel in use, or is "generic".
    """

    def __init__(
        self,
        estimator: Any,
        X: Array,
        y: Array,
        splits: Sequence[tuple[Array, Array]],
        metric: Metric | scorers.ScoreFunction,
        *,
        pool: Array | None = None,
        forced: Array | Sequence[int] = (),
        preprocessor: Any = None,
        positive: int | None = None,
        groups: Array | None = None,
        dates: Array | None = None,
        weights: Array | None = None,
        frame: Any = None,
        kernels: bool = True,
        remember: bool = True,
        early_stopping: bool = True,
    ) -> None:
        self._estimator, self._positive = estimator, positive
        self._metric: Any = metric
        self._n_classes = 0 if is_regressor(estimator) else int(y.max()) + 1
        self.n_features = X.shape[1] if pool is None else len(pool)
        used = np.union1d(pool, forced) if pool is not None and len(forced) else pool
        self._folds = prepare_folds(
            Training(X, y, weights, groups, dates=dates), splits, preprocessor, used, frame
        )
        if used is not None and len(forced):
            self._folds = [replace(fold, forced=np.isin(used, forced)) for fold in self._folds]
        self._shortcuts: list[Shortcut] = []
        self._quick_scorers: list[Any] = [None] * len(splits)  # For each fold, of its kernel's answer.
        self.engine, self.pooled = "generic", False
        truths = [fold.truth for fold in self._folds]
        if isinstance(metric, Metric):
            self._offset, self._slope = metric.loss_line(y)
            self.pooled = metric.needs_pooling(truths)
            if metric.reads == "probabilities":
                self._estimator = with_probabilities(estimator)
            if kernels and frame is None:
                self._take_shortcuts()
        else:
            self._offset, self._slope = scorers.loss_line(metric, y, self._n_classes)
            scorers.require_defined(metric, truths, self._n_classes)
        self._stops_early = early_stopping and isinstance(metric, Metric)
        self._memory: dict[bytes, dict[int, float]] = {}
        self._most_masks = (
            remember * MOST_BYTES_REMEMBERED // (self.n_features // 8 + BYTES_PER_FOLD * len(splits))
        )
        self._order = list(range(1 if self.pooled else len(splits)))
        self._hardness = [0.0] * len(self._order)

    def _take_shortcuts(self) -> None:
        """Fit a pipeline's per-column steps once a fold, and give what is left to its kernel."""
        self._estimator, self._folds = without_target_scaler(self._estimator, self._folds)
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
                from fsrun.fitness.kernels.scoring import quick_scorer

                self.engine = kernel.name
                for number, fold in enumerate([] if self.pooled else self._folds):
                    rows = Outcome(
                        fold.truth, fold.truth, None, self._n_classes, self._positive, fold.truth_weights
                    )
                    self._quick_scorers[number] = quick_scorer(self._metric, rows)

    def losses(self, masks: Array, limits: Array | None = None) -> Array:
        """Each mask's mean loss over the folds; or inf, once it is proven strictly worse than its limit."""
        bars = [inf] * len(masks) if limits is None or not self._stops_early else limits.tolist()
        return np.array([self._loss(masks[row], bar) for row, bar in enumerate(bars)])

    def score(self, mask: Array) -> float:
        return float(self.fold_scores(mask).mean())

    def fold_scores(self, mask: Array) -> Array:
        """The metric's value in each fold, or its one value if the folds are pooled.

        Where a kernel would settle ties in its own way, these are the estimator's own scores.
        """
        kernel = self._shortcuts[0].kernel if self._shortcuts else None
        exact = kernel is not None and kernel.breaks_ties(self._folds[0].columns(mask))
        known = {} if exact else self._known(mask)
        for number in range(len(self._order)):
            if number not in known:
                known[number] = self._score(number, mask, exact)
        return np.array([known[number] for number in range(len(self._order))])

    def outcomes(self, mask: Array, exact: bool = False) -> list[Outcome]:
        """Each fold's predictions. The metric must be one of fsrun's."""
        return [self._outcome(number, mask, exact) for number in range(len(self._folds))]

    def _known(self, mask: Array) -> dict[int, float]:
        """The scores of the folds that this mask has finished."""
        if len(self._memory) >= self._most_masks:
            self._memory.clear()
        return self._memory.setdefault(np.packbits(mask).tobytes(), {}) if self._most_masks else {}

    def _loss(self, mask: Array, limit: float) -> float:
        known, count = self._known(mask), len(self._order)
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

    def _score(self, number: int, mask: Array, exact: bool = False) -> float:
        fold, metric = self._folds[number], self._metric
        if (scorer := self._quick_scorers[number]) and not exact:
            if (answer := self._shortcuts[number](fold.columns(mask))) is not None:
                return scorer(fold.in_target_units(answer))
            exact = True
        if not isinstance(metric, Metric):
            options = {} if fold.truth_weights is None else {"sample_weight": fold.truth_weights}
            with fitted(self._estimator, fold, fold.columns(mask)) as (model, rows):
                return float(metric(model, rows, fold.truth, **options))
        outcome = (
            Outcome.pooled(self.outcomes(mask, exact)) if self.pooled else self._outcome(number, mask, exact)
        )
        return metric.score(outcome, metric.search_fill)

    def _outcome(self, number: int, mask: Array, exact: bool) -> Outcome:
        fold, (predicted, scores) = self._folds[number], self._predict(number, mask, exact)
        predicted = fold.in_target_units(predicted)
        scores = scores if self._metric.needs_scores else None
        return Outcome(fold.truth, predicted, scores, self._n_classes, self._positive, fold.truth_weights)

    def _predict(self, number: int, mask: Array, exact: bool) -> tuple[Array, Array | None]:
        fold = self._folds[number]
        columns = fold.columns(mask)
        scores = self._shortcuts[number](columns) if self._shortcuts and not exact else None
        if scores is None:
            with fitted(self._estimator, fold, columns) as (model, rows):
                if not self._metric.needs_scores:
                    return np.ravel(model.predict(rows)), None
                scores = class_scores(model, rows, self._n_classes)
        return scores.argmax(1) if self._n_classes else scores[:, 0], scores
