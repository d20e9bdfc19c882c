"""Inner folds, prepared once per search. Preprocessing is per column, so every subset can reuse it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from fsrun.metrics import Array
from fsrun.models.preprocess import Training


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


def _lines(rows: Array) -> Array:
    return np.ascontiguousarray(rows.T, dtype=np.float64)
