"""Inner folds, prepared once per search. Preprocessing is per column, so every subset can reuse it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fsrun.metrics import Array
from fsrun.models.preprocess import Training

PER_COLUMN = {
    f"sklearn.{name}"
    for name in ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "SimpleImputer")
}


@dataclass(frozen=True)
class Fold:
    """One inner split. Tables are columns x rows, so that taking a subset copies whole lines."""

    train: Array
    y: Array
    weights: Array | None
    valid: Array
    truth: Array
    owners: Array | None  # For each column, the feature that it codes; None where they are the same.

    def columns(self, mask: Array) -> Array:
        """The numbers of the columns that code the features in `mask`."""
        return (mask if self.owners is None else mask[self.owners]).nonzero()[0]


def prepare_fold(X: Array, y: Array, train: Array, valid: Array, preprocessor: Any) -> Fold:
    """Split the rows, and fit a copy of the preprocessor on the training side."""
    features = np.arange(X.shape[1])
    if preprocessor is None:
        training, held_out = Training(X[train], y[train], None, features), X[valid]
    else:
        preprocessor = clone(preprocessor)
        training = preprocessor.prepare(X[train], y[train])
        held_out = preprocessor.apply(X[valid])
    owners = None if np.array_equal(training.owners, features) else training.owners
    return Fold(_lines(training.X), training.y, training.weights, _lines(held_out), y[valid], owners)


def class_name(estimator: Any) -> str:
    """The library and the exact class, which can be compared without importing either."""
    return f"{type(estimator).__module__.partition('.')[0]}.{type(estimator).__name__}"


def per_column_steps(estimator: Any) -> tuple[list[Any], Any]:
    """A pipeline's transformers and its model, if each treats every column on its own; else no steps."""
    if type(estimator) is Pipeline:
        *steps, last = (step for _, step in estimator.steps if step not in (None, "passthrough"))
        if all(class_name(step) in PER_COLUMN and _keeps_width(step) for step in steps):
            return steps, last
    return [], estimator


def _keeps_width(step: Any) -> bool:
    """An imputer can add columns, or drop one that holds only its marker of a missing value."""
    marker = getattr(step, "missing_values", np.nan)
    return not getattr(step, "add_indicator", False) and isinstance(marker, float) and np.isnan(marker)


def can_take_steps(fold: Fold) -> bool:
    return fold.weights is None and not np.isnan(fold.train).all(axis=1).any()


def with_steps(fold: Fold, steps: list[Any]) -> Fold:
    train, valid = fold.train.T, fold.valid.T
    for step in clone(steps):
        train = step.fit_transform(train)
        valid = step.transform(valid)
    return replace(fold, train=_lines(train), valid=_lines(valid))


def _lines(rows: Array) -> Array:
    return np.ascontiguousarray(rows.T, dtype=np.float64)
