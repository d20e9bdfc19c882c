"""How much a fitted model leans on each column, by the cheapest sound way that its kind allows."""

from itertools import combinations
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from fsrun.arrays import Array
from fsrun.models.calibrated import CalibratedClassifier
from fsrun.private_apis import rbf_gamma

MOST_ROWS = 500
MOST_PREDICTIONS = 20_000
FEWEST_ROWS = 8
COLUMNS_AT_ONCE = 32


def importance_shares(model: Any, X: Array) -> Array:
    """Shares that add up to 1, or zeros if the model ignores every column."""
    if isinstance(model, CalibratedClassifier):
        model = model.estimator_
    elif isinstance(model, TransformedTargetRegressor):
        model = model.regressor_
    if hasattr(model, "feature_importances_"):
        amounts = model.feature_importances_
    elif hasattr(model, "coef_"):
        amounts = np.abs(np.atleast_2d(model.coef_)).sum(axis=0) * X.std(axis=0)
    elif isinstance(model, SVC | SVR) and model.kernel in ("rbf", "poly", "sigmoid"):
        amounts = _svm_slopes(model, _sample(X, MOST_ROWS)) * X.std(axis=0)
    else:
        rows = np.clip(MOST_PREDICTIONS // X.shape[1], FEWEST_ROWS, MOST_ROWS)
        amounts = _change_when_swapped(model, _sample(X, rows))
    return amounts / (amounts.sum() or 1.0)


def _sample(X: Array, n_rows: int) -> Array:
    return X[np.random.default_rng(0).permutation(len(X))[:n_rows]]


def _svm_slopes(svm: Any, X: Array) -> Array:
    """The mean absolute gradient of the decision functions, but for a constant factor."""
    vectors = svm.support_vectors_
    steepness = _kernel_steepness(svm, X)
    duals = list(svm.dual_coef_)
    if len(duals) > 1:  # libsvm packs the coefficients of every pair of classes into these rows.
        owner = np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
        pairs = combinations(range(len(svm.classes_)), 2)
        duals = [duals[j - 1] * (owner == i) + duals[i] * (owner == j) for i, j in pairs]
    slopes = np.zeros(X.shape[1])
    for dual in duals:
        pull = steepness * dual
        gradients = pull @ vectors
        if svm.kernel == "rbf":  # It depends on the difference of two rows, and the others on their product.
            gradients -= pull.sum(axis=1, keepdims=True) * X
        slopes += np.abs(gradients).mean(axis=0)
    return slopes


def _kernel_steepness(svm: Any, X: Array) -> Array:
    """Rows x support vectors: the derivative of the kernel's outer function, but for a constant factor."""
    if svm.kernel == "rbf":
        return rbf_kernel(X, svm.support_vectors_, gamma=rbf_gamma(svm))
    inner = rbf_gamma(svm) * X @ svm.support_vectors_.T + svm.coef0
    return svm.degree * inner ** max(svm.degree - 1, 0) if svm.kernel == "poly" else 1 - np.tanh(inner) ** 2


def _change_when_swapped(model: Any, X: Array) -> Array:
    """The mean change in the output when a column takes its values from other rows."""
    output = next(
        getattr(model, name)
        for name in ("predict_proba", "decision_function", "predict")
        if hasattr(model, name)
    )
    before, others = output(X), np.roll(X, 1, axis=0)
    changes = []
    for first in range(0, X.shape[1], COLUMNS_AT_ONCE):
        columns = np.arange(first, min(first + COLUMNS_AT_ONCE, X.shape[1]))
        swapped = np.tile(X, (len(columns), 1, 1))
        swapped[np.arange(len(columns)), :, columns] = others.T[columns]
        after = output(swapped.reshape(-1, X.shape[1])).reshape(len(columns), *before.shape)
        change = np.abs(after - before) if before.dtype.kind == "f" else after != before
        changes.append(change.reshape(len(columns), -1).mean(axis=1))
    return np.concatenate(changes)
