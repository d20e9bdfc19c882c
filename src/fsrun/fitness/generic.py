"""The generic way: fit a fresh copy of any estimator. It is the reference for every kernel."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold


@contextmanager
def fitted(estimator: Any, fold: Fold, columns: Array) -> Iterator[tuple[Any, Any]]:
    """A copy of the estimator fitted on some columns of a fold, and the validation rows for it."""
    estimator = clone(estimator)
    if fold.frames is None:
        train, valid = fold.train[columns].T, fold.valid[columns].T
    else:
        train, valid = (frame.iloc[:, columns] for frame in fold.frames)
        _forget_absent_columns(first_step(estimator), train.columns)
    with warnings.catch_warnings():
        # A search makes thousands of fits. The final fit still warns.
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield fold.training(train).fit(estimator), valid


def first_step(estimator: Any) -> Any:
    return first_step(estimator.steps[0][1]) if isinstance(estimator, Pipeline) else estimator


def name_columns(estimator: Any, names: Any) -> Any:
    """Make a ColumnTransformer pick its columns by name, since their positions change with the subset."""

    def named(picked: Any) -> Any:
        positions = isinstance(picked, slice) or np.asarray(picked).dtype.kind in "iub"
        return np.asarray(names)[picked].tolist() if positions and not callable(picked) else picked

    if isinstance(step := first_step(estimator), ColumnTransformer):
        step.transformers = [(name, action, named(picked)) for name, action, picked in step.transformers]
    return estimator


def _forget_absent_columns(step: Any, present: Any) -> None:
    def kept(picked: Any) -> Any:
        if isinstance(picked, str):
            return picked if picked in present else []
        return picked if callable(picked) else [name for name in picked if name in present]

    if isinstance(step, ColumnTransformer):
        step.transformers = [(name, action, kept(picked)) for name, action, picked in step.transformers]
