"""Probabilities for classifiers that give only a decision function."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_regressor
from sklearn.utils.validation import check_is_fitted, validate_data

from fsrun.arrays import Array
from fsrun.models.gram_svm import faster_in_folds
from fsrun.models.training import Training
from fsrun.private_apis import fit_sigmoid

FOLDS = 5
FLATTEST_SLOPE = 1e-6

SigmoidFit = Callable[..., tuple[float, float]]


def with_probabilities(estimator: Any) -> Any:
    """`estimator`, wrapped if that gives it the `predict_proba` it lacks."""
    if hasattr(estimator, "predict_proba") or not hasattr(estimator, "decision_function"):
        return estimator
    return estimator if is_regressor(estimator) else CalibratedClassifier(estimator)


class CalibratedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Add Platt's probabilities to a classifier, and leave its predicted labels as they are.

    Near the boundary the predicted class need not be the most probable one.

    Parameters
    ----------
    estimator : classifier with `decision_function`

    Attributes
    ----------
    estimator_ : the plain classifier, fitted on all rows.
    sigmoids_ : array with a and b of 1 / (1 + exp(a f + b)), for each decision function f.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, ensure_all_finite=False)
        return self.fit_training(Training(X, y, None if sample_weight is None else np.asarray(sample_weight)))

    def fit_training(self, rows: Training) -> Self:
        self.estimator_ = rows.fit(clone(self.estimator))
        self.classes_, self.n_features_in_ = self.estimator_.classes_, rows.X.shape[1]
        rows, estimator = faster_in_folds(rows, self.estimator)
        trials = [
            (_decisions(training.fit(clone(estimator)), held_out.X), held_out)
            for training, held_out in calibration_folds(rows)
        ]
        self.sigmoids_ = sigmoids_of(trials, self.classes_)
        return self

    def predict(self, X: Any) -> Array:
        X = self._checked(X)
        return self.estimator_.predict(X)

    def predict_proba(self, X: Any) -> Array:
        X = self._checked(X)
        return sigmoid_probabilities(_decisions(self.estimator_, X), self.sigmoids_)

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, ensure_all_finite=False, reset=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "calibration_" in state:  # A saved model of format 1 holds scikit-learn's calibrator.
            (fitted,) = state.pop("calibration_").calibrated_classifiers_
            sigmoids = np.array([(each.a_, each.b_) for each in fitted.calibrators])
            state |= {"estimator_": fitted.estimator, "sigmoids_": sigmoids}
        super().__setstate__(state)


def calibration_folds(rows: Training) -> Iterator[tuple[Training, Training]]:
    """Where a fold's training rows lack a class, all the rows take their place."""
    n_classes = len(np.unique(rows.y))
    for training, held_out in rows.folds(FOLDS, True, None):
        yield training if len(np.unique(training.y)) == n_classes else rows, held_out


def sigmoids_of(trials: list[tuple[Array, Training]], classes: Array, fit: SigmoidFit = fit_sigmoid) -> Array:
    """From each fold's decisions for its held-out rows, and those rows."""
    decisions, parts = zip(*trials, strict=True)
    columns, y = np.vstack(decisions).T, np.concatenate([part.y for part in parts])
    weights = np.concatenate(
        [np.ones(len(part.y)) if part.weights is None else part.weights for part in parts]
    )
    members = y == classes[-len(columns) :, None]
    return np.array([platt_sigmoid(*pair, weights, fit) for pair in zip(columns, members, strict=True)])


def _decisions(model: Any, X: Array) -> Array:
    return model.decision_function(X).reshape(len(X), -1)


def sigmoid_probabilities(decisions: Array, sigmoids: Array) -> Array:
    """Rows x classes. One column of decisions is for the second of two classes."""
    chances = expit(-(decisions * sigmoids[:, 0] + sigmoids[:, 1]))
    if len(sigmoids) == 1:
        return np.hstack([1 - chances, chances])
    chances += np.finfo(float).tiny
    return chances / chances.sum(axis=1, keepdims=True)


def platt_sigmoid(
    decisions: Array, member: Array, weights: Array | None = None, fit: SigmoidFit = fit_sigmoid
) -> tuple[float, float]:
    slope, intercept = fit(decisions, member, weights)
    if slope < 0:
        return slope, intercept
    # With few rows or no signal a sigmoid can slope the wrong way, which would turn AUC into 1 - AUC.
    share = np.average(member, weights=weights)
    return -FLATTEST_SLOPE, np.log((1 - share) / share)
