"""Probabilities for classifiers that give only a decision function."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, is_regressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.validation import check_is_fitted, validate_data

from fsrun.metrics import Array

FOLDS = 5
FLATTEST_SLOPE = 1e-6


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
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, ensure_all_finite=False)
        self.calibration_ = CalibratedClassifierCV(self.estimator, cv=_folds(y), ensemble=False)
        self.calibration_.fit(X, y, sample_weight=sample_weight)
        self.classes_ = self.calibration_.classes_
        # With few rows or no signal a sigmoid can slope the wrong way, which would turn AUC into 1 - AUC.
        sigmoids = self.calibration_.calibrated_classifiers_[0].calibrators
        for label, sigmoid in zip(self.classes_[-len(sigmoids) :], sigmoids, strict=True):
            if sigmoid.a_ >= 0:
                share = np.average(y == label, weights=sample_weight)
                sigmoid.a_, sigmoid.b_ = -FLATTEST_SLOPE, np.log((1 - share) / share)
        return self

    @property
    def estimator_(self) -> Any:
        return self.calibration_.calibrated_classifiers_[0].estimator

    def predict(self, X: Any) -> Array:
        X = self._checked(X)
        return self.estimator_.predict(X)

    def predict_proba(self, X: Any) -> Array:
        X = self._checked(X)
        return self.calibration_.predict_proba(X)

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, ensure_all_finite=False, reset=False)


def _folds(y: Array) -> Any:
    """As many folds as the smallest class can fill. A class of one row leaves only the training rows."""
    smallest = int(np.unique(y, return_counts=True)[1].min())
    if smallest > 1:
        return StratifiedKFold(min(FOLDS, smallest))
    rows = np.arange(len(y))
    return [(rows, rows)]
