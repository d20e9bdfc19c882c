"""What the scikit-learn selectors share."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fsrun.errors import InputError
from fsrun.metrics import Array
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import seeded


class Selector(SelectorMixin, BaseEstimator):
    support_: Array
    random_state: Any

    def _checked(self, X: Any, y: Any, classify: bool) -> tuple[Array, Array, Array, tuple[int, ...]]:
        """Float rows, class numbers or float values, the classes' labels, and the columns that held text."""
        X, text = _with_text_numbered(X)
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
            return X, y.astype(float), np.empty(0), text
        check_classification_targets(y)
        labels, numbers = np.unique(y, return_inverse=True)
        if len(labels) < 2:
            raise InputError("the training rows hold only one class")
        return X, numbers, labels, text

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


def _with_text_numbered(X: Any) -> tuple[Any, tuple[int, ...]]:
    if not (hasattr(X, "iloc") or getattr(X, "dtype", np.dtype(float)).kind in "OU") or X.ndim != 2:
        return X, ()
    import pandas as pd

    frame, text = pd.DataFrame(X).copy(deep=False), []
    for column in (number for number, dtype in enumerate(frame.dtypes) if dtype.kind in "OU"):
        try:
            frame.iloc[:, column].astype(float)
        except ValueError:
            codes = pd.factorize(frame.iloc[:, column])[0]
            frame.isetitem(column, np.where(codes < 0, np.nan, codes))
            text.append(column)
    return frame if text else X, tuple(text)


def prepared_for(preprocessor: Preprocessor, text_columns: tuple[int, ...], seed: int) -> Preprocessor:
    """A copy that takes text as categories, and that resamples by the selector's seed if it has none."""
    categorical = sorted({*preprocessor.categorical, *text_columns})
    return seeded(clone(preprocessor).set_params(categorical=categorical), seed)


def per_row(X: Array, values: Any) -> Array | None:
    check_consistent_length(X, values)
    return None if values is None else np.asarray(values)


def mask_of(features: Any, n_features: int) -> Array:
    mask = np.zeros(n_features, dtype=bool)
    mask[features] = True
    return mask
