"""What the scikit-learn selectors share."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fsrun.errors import InputError
from fsrun.metrics import Array


class Selector(SelectorMixin, BaseEstimator):
    support_: Array
    random_state: Any

    def _checked(self, X: Any, y: Any, classify: bool) -> tuple[Array, Array, Array]:
        """Float rows, class numbers or float values, and the labels that the numbers stand for."""
        X, y = validate_data(
            self,
            X,
            y,
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2,
            y_numeric=not classify,
        )
        if not classify:
            return X, y.astype(float), np.empty(0)
        check_classification_targets(y)
        labels, numbers = np.unique(y, return_inverse=True)
        if len(labels) < 2:
            raise InputError("the training rows hold only one class")
        return X, numbers, labels

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def mask_of(features: Any, n_features: int) -> Array:
    mask = np.zeros(n_features, dtype=bool)
    mask[features] = True
    return mask
