"""The scikit-learn interface of the models that come as both classifier and regressor."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fsrun.arrays import Array
from fsrun.private_apis import checked_weights


class Learner(BaseEstimator, ABC):
    """A model of checked arrays. Rows of no weight never reach it."""

    @abstractmethod
    def _learn(self, X: Array, targets: Array, weights: Array) -> None:
        """`targets` has a 0/1 column for each class, or one column of standardised numbers."""

    @abstractmethod
    def _outputs(self, X: Array) -> Array:
        """One column of standardised numbers or log-odds, or a logit for each class."""

    def _training(self, X: Any, y: Any, sample_weight: Any, numeric: bool) -> tuple[Array, Array, Array]:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=numeric)
        weights = checked_weights(sample_weight, X, ensure_non_negative=True)
        return X[weights > 0], y[weights > 0], weights[weights > 0]

    def _checked_outputs(self, X: Any) -> Array:
        check_is_fitted(self)
        return self._outputs(validate_data(self, X, dtype=np.float64, reset=False)).astype(np.float64)


class Linear(Learner):
    coef_: Array  # Outputs x columns.
    intercept_: Array

    def _outputs(self, X: Array) -> Array:
        return X @ self.coef_.T + self.intercept_


class Classifies(ClassifierMixin, Learner):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, weights = self._training(X, y, sample_weight, numeric=False)
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("the training rows hold only one class")
        self._learn(X, np.eye(len(self.classes_))[numbers], weights)
        return self

    def predict_proba(self, X: Any) -> Array:
        return softmax(self._logits(X), axis=1)

    def predict(self, X: Any) -> Array:
        numbers = self._logits(X).argmax(axis=1)
        return self.classes_[numbers]

    def _logits(self, X: Any) -> Array:
        outputs = self._checked_outputs(X)
        return outputs if outputs.shape[1] > 1 else np.column_stack([np.zeros(len(outputs)), outputs])


class Regresses(RegressorMixin, Learner):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, weights = self._training(X, y, sample_weight, numeric=True)
        self.target_mean_ = float(np.average(y, weights=weights))
        self.target_spread_ = float(np.average((y - self.target_mean_) ** 2, weights=weights) ** 0.5)
        self._learn(X, (y[:, None] - self.target_mean_) / (self.target_spread_ or 1.0), weights)
        return self

    def predict(self, X: Any) -> Array:
        return self._checked_outputs(X)[:, 0] * self.target_spread_ + self.target_mean_
