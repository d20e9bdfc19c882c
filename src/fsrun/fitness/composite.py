"""Kernels that are made of other kernels: an ensemble, and a classifier with Platt's probabilities.

The estimators themselves draw the inner folds and combine the answers. Only the fits are replaced.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from fsrun.arrays import Array
from fsrun.fitness.engines import Shortcut, kernel_for
from fsrun.fitness.folds import Fold, fold_of, without_target_scaler
from fsrun.fitness.generic import fitted
from fsrun.fitness.kernels.base import Kernel
from fsrun.models.calibrated import (
    CalibratedClassifier,
    calibration_folds,
    sigmoid_probabilities,
    sigmoids_of,
)
from fsrun.models.ensemble import EnsembleClassifier, EnsembleRegressor
from fsrun.models.registry import seeded
from fsrun.models.training import Training
from fsrun.private_apis import fit_sigmoid
from fsrun.targets import class_scores

MOST_CELLS_KEPT = 2**17  # Of a fold whose inner folds, which are copies, serve every subset.
MOST_NEWTON_STEPS, LEAST_NEWTON_GAIN = 30, 1e-9

Splitter = Callable[[Training], Iterator[tuple[Training, Training]]]


class Member:
    """An estimator on one fold, through its kernel wherever that serves."""

    def __init__(self, estimator: Any, fold: Fold, n_classes: int, graded: bool = True) -> None:
        self._estimator, (self._fold,) = without_target_scaler(estimator, [replace(fold, target_scale=None)])
        self._n_classes, self._graded, kernel = n_classes, graded, kernel_for(self._estimator)
        self._shortcut = Shortcut(kernel, self._estimator, self._fold, n_classes, graded) if kernel else None

    def __call__(self, columns: Array) -> Array:
        """Validation rows x classes of scores, or a number for each row."""
        scores = self._shortcut(columns) if self._shortcut else None
        if scores is None:
            scores = self._by_estimator(columns)
        return scores if self._n_classes else self._fold.in_target_units(scores.ravel())

    def _by_estimator(self, columns: Array) -> Array:
        with fitted(self._estimator, self._fold, columns) as (model, rows):
            if not self._n_classes:
                return model.predict(rows)
            if self._graded:
                return class_scores(model, rows, self._n_classes)
            return np.eye(self._n_classes)[model.predict(rows)]


class InnerFolds:
    """Some estimators' answers for the rows that `split` holds out of a fold's training rows."""

    def __init__(self, estimators: list[Any], fold: Fold, n_classes: int, split: Splitter) -> None:
        self._estimators, self._fold, self._n_classes, self._split = estimators, fold, n_classes, split
        # Balancing blends rows by their distances, which depend on the subset.
        lasting = not fold.n_added and fold.train.size <= MOST_CELLS_KEPT
        self._kept = [*self._prepared(fold.train.T)] if lasting else None

    def _prepared(self, X: Array) -> Iterator[tuple[list[Member], Training]]:
        for training, held_out in self._split(self._fold.training(X)):
            inner = fold_of(training, held_out)
            yield [Member(each, inner, self._n_classes) for each in self._estimators], held_out

    def __call__(self, columns: Array) -> list[tuple[Array, Training]]:
        parts: Any = self._kept
        if parts is None:
            parts, columns = self._prepared(self._fold.train[columns].T), np.arange(len(columns))
        return [(np.array([member(columns) for member in members]), held_out) for members, held_out in parts]


class Calibrated(Kernel):
    name = "calibrated"
    options: ClassVar = {"estimator"}

    @staticmethod
    def parts(params: dict[str, Any]) -> list[Any]:
        return [params["estimator"]]

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        # With probabilities of its own, its scores would not be its decision values.
        return kernel_for(params["estimator"]) is not None and not hasattr(
            params["estimator"], "predict_proba"
        )

    def prepare(self) -> None:
        estimator = self.params["estimator"]
        self._whole = Member(estimator, self.fold, self.n_classes, self.graded)
        if self.graded:
            self._inner = InnerFolds([estimator], self.fold, self.n_classes, calibration_folds)

    def __call__(self, columns: Array) -> Array:
        if not self.graded:
            return self._whole(columns)
        first = int(self.n_classes == 2)
        trials = [(answers[0, :, first:], held_out) for answers, held_out in self._inner(columns)]
        sigmoids = sigmoids_of(trials, np.arange(self.n_classes), _newton_sigmoid)
        return sigmoid_probabilities(self._whole(columns)[:, first:], sigmoids)


def _newton_sigmoid(decisions: Array, member: Array, weights: Array) -> tuple[float, float]:
    """The optimum that `fit_sigmoid` finds, in a tenth of its time. That is asked if these steps fail."""
    inside = weights @ member
    outside = weights.sum() - inside
    targets = np.where(member, (inside + 1) / (inside + 2), 1 / (outside + 2))
    inputs = np.array([decisions, np.ones(len(decisions))])
    weighted, line = inputs * weights, np.zeros(2)
    for _ in range(MOST_NEWTON_STEPS):
        chances = expit(line @ inputs)
        slopes = weighted @ (targets - chances)
        (a, b), (_, d) = ((weighted * (chances * (1 - chances))) @ inputs.T).tolist()
        if not a * d > b * b * (1 + 1e-9):
            break
        move = np.dot([[d, -b], [-b, a]], slopes) / (a * d - b * b)
        line += move
        if move @ slopes < LEAST_NEWTON_GAIN * (inside + outside):
            return -line[0], -line[1]
    return fit_sigmoid(decisions, member, weights)


class _Ensemble(Kernel):
    name = "ensemble"
    options: ClassVar = set(EnsembleClassifier().get_params(deep=False))
    kind: ClassVar[Any]

    @classmethod
    def _estimator(cls, params: dict[str, Any]) -> Any:
        return cls.kind(**{key: params[key] for key in cls.options})

    @classmethod
    def parts(cls, params: dict[str, Any]) -> list[Any]:
        members = cls._estimator(params).ready_members(has_row_weights=False).values()
        return [without_target_scaler(member, [])[0] for member in members]

    @classmethod
    def implements(cls, params: dict[str, Any]) -> bool:
        return any(map(kernel_for, cls.parts(params)))

    def prepare(self) -> None:
        self.ensemble = self._estimator(self.params)
        ready = self.ensemble.ready_members(self.fold.weights is not None)
        self.estimators = [seeded(member, self.seed()) for member in ready.values()]
        self._members = [Member(each, self.fold, self.n_classes) for each in self.estimators]
        self._inner = InnerFolds(self.estimators, self.fold, self.n_classes, self.ensemble.weight_folds)

    def answers_and_weights(self, columns: Array) -> tuple[Array, Array]:
        answers = np.array([member(columns) for member in self._members])
        return answers, self.ensemble.member_weights(self._inner(columns))


class Regressors(_Ensemble):
    kind = EnsembleRegressor

    def __call__(self, columns: Array) -> Array:
        return self.ensemble.combined(*self.answers_and_weights(columns))[:, None]


class Classifiers(_Ensemble):
    kind = EnsembleClassifier

    @classmethod
    def implements(cls, params: dict[str, Any]) -> bool:
        """A member's label is read from its probabilities, which is known to be right only for kernels."""
        parts, votes = cls.parts(params), params["combine"] == "vote"
        return super().implements(params) and all(
            hasattr(part, "predict_proba") and (not votes or kernel_for(part)) for part in parts
        )

    def prepare(self) -> None:
        super().prepare()
        self.ensemble.classes_ = np.arange(self.n_classes)
        # A calibrated member's label need not be its most probable class.
        self._voters = {
            place: Member(each, self.fold, self.n_classes, graded=False)
            for place, each in enumerate(self.estimators)
            if self.params["combine"] == "vote" and isinstance(each, CalibratedClassifier)
        }

    def __call__(self, columns: Array) -> Array:
        answers, weights = self.answers_and_weights(columns)
        voters = self._voters
        labels = (
            (voters[at](columns) if at in voters else each).argmax(1) for at, each in enumerate(answers)
        )
        return self.ensemble.combined(answers, weights, labels)
