"""The generic way: fit a fresh copy of any estimator. It is the reference for every kernel."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from fsrun.fitness.folds import Fold
from fsrun.metrics import Array


@contextmanager
def fitted(estimator: Any, fold: Fold, columns: Array) -> Iterator[tuple[Any, Array]]:
    """A copy of the estimator fitted on some columns of a fold, and the validation rows for it."""
    weights = {} if fold.weights is None else {"sample_weight": fold.weights}
    with warnings.catch_warnings():
        # A search makes thousands of fits. The final fit still warns.
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield clone(estimator).fit(fold.train[columns].T, fold.y, **weights), fold.valid[columns].T


def class_scores(model: Any, rows: Array, n_classes: int) -> Array:
    """Rows x classes: probabilities, else decision values. A class that training lacked scores 0."""
    scores = np.zeros((len(rows), n_classes))
    known = model.predict_proba(rows) if hasattr(model, "predict_proba") else model.decision_function(rows)
    scores[:, model.classes_] = np.column_stack([-known, known]) if known.ndim == 1 else known
    return scores
