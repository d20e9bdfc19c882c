"""What the scikit-learn selectors share."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import seeded
from fsrun.private_apis import checked_weights
from fsrun.selection.sample import Sample
from fsrun.targets import Classes, Numbers


class SelectorTransformer(SelectorMixin, BaseEstimator):
    support_: Array
    random_state: Any
    preprocessor: Preprocessor | None

    def _sample(self, X: Any, y: Any, classify: bool, groups: Any, weights: Any = None) -> Sample:
        X, text = _with_text_numbered(X)
        checks = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "ensure_min_samples": 2}
        X, y = validate_data(self, X, y, y_numeric=not classify, **checks)
        check_consistent_length(X, groups)
        groups = None if groups is None else np.asarray(groups)
        weights = None if weights is None else checked_weights(weights, X, ensure_non_negative=True)
        if not classify:
            return Sample(X, y.astype(float), Numbers(), text, groups, weights)
        check_classification_targets(y)
        labels, numbers = np.unique(y, return_inverse=True)
        if len(labels) < 2:
            raise InputError("the training rows hold only one class")
        return Sample(X, numbers, Classes(tuple(labels.tolist())), text, groups, weights)

    def _preprocessor_for(self, sample: Sample, seed: int) -> Preprocessor | None:
        """A copy that takes text as categories, and that resamples by the selector's seed if it has none."""
        if self.preprocessor is None:
            return None
        categorical = sorted({*self.preprocessor.categorical, *sample.categorical})
        return seeded(clone(self.preprocessor).set_params(categorical=categorical), seed)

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
