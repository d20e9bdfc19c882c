"""scikit-learn's SVC, given all its kernel values by one matrix product. That is faster on wide data."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.svm import SVC

from fsrun.arrays import Array
from fsrun.models.training import Training

FEWEST_COLUMNS = 200
MOST_ROWS = 3000  # The matrix takes 72 MB.


def faster_on(X: Array, estimator: Any) -> Any:
    """An estimator that answers as this one does, to the solver's tolerance, and is faster on `X`."""
    suits = X.shape[1] >= FEWEST_COLUMNS and len(X) <= MOST_ROWS and type(estimator) is SVC
    named_kernel = suits and estimator.kernel in ("linear", "poly", "rbf", "sigmoid")
    return GramSVC(estimator) if named_kernel and not hasattr(estimator, "predict_proba") else estimator


def faster_in_folds(rows: Training, estimator: Any) -> tuple[Training, Any]:
    """Rows and an estimator for cross-validation. If it suits, one matrix product serves all the folds."""
    fast = faster_on(rows.X, estimator)
    # Balancing makes other rows in each fold, and libsvm renumbers the rows if some have no weight.
    if not isinstance(fast, GramSVC) or rows.n_added or (rows.weights is not None and not rows.weights.all()):
        return rows, estimator
    return replace(rows, X=np.arange(len(rows.y))[:, None]), GramSVC(fast.svm, RowProducts(rows.X))


class RowProducts:
    """A table whose rows are asked for by number. Their products are computed once."""

    def __init__(self, X: Array) -> None:
        X = np.asarray(X, dtype=np.float64)
        self.width, self.products = X.shape[1], X @ X.T
        self.means, self.variances = X.mean(axis=1), X.var(axis=1)

    def __sklearn_clone__(self) -> Self:
        return self


class GramSVC(ClassifierMixin, BaseEstimator):
    """Stands in for `svm` on inner folds. With a `table`, X is one column of its row numbers."""

    def __init__(self, svm: SVC, table: RowProducts | None = None) -> None:
        self.svm = svm
        self.table = table

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.X_, self.table_ = X, self.table or RowProducts(X)
        self.numbers_ = X[:, 0] if self.table else np.arange(len(X))
        self.gamma_ = self.svm.gamma
        if isinstance(self.gamma_, str):
            variance = self.table_.variances[self.numbers_].mean() + self.table_.means[self.numbers_].var()
            variance = variance if self.gamma_ == "scale" else 1.0
            self.gamma_ = 1 / (self.table_.width * variance) if variance else 1.0
        gram = self._of_numbers(self.numbers_)
        self.svm_ = clone(self.svm).set_params(kernel="precomputed").fit(gram, y, sample_weight)
        self.classes_ = self.svm_.classes_
        return self

    def decision_function(self, X: Array) -> Array:
        return self.svm_.decision_function(self._gram(X))

    def predict(self, X: Array) -> Array:
        return self.svm_.predict(self._gram(X))

    def _gram(self, X: Array) -> Array:
        if self.table:
            return self._of_numbers(X[:, 0])
        return self._kernel(X @ self.X_.T, np.einsum("ij,ij->i", X, X))

    def _of_numbers(self, numbers: Array) -> Array:
        products = self.table_.products
        return self._kernel(products[np.ix_(numbers, self.numbers_)], products.diagonal()[numbers])

    def _kernel(self, products: Array, squares: Array) -> Array:
        """From some rows' products with the training rows, and with themselves."""
        svm = self.svm
        if svm.kernel == "linear":
            return products
        if svm.kernel == "rbf":
            own = self.table_.products.diagonal()[self.numbers_]
            return np.exp(-self.gamma_ * (squares[:, None] + own - 2 * products))
        inner = self.gamma_ * products + svm.coef0
        if svm.kernel == "sigmoid":
            return np.tanh(inner)
        # Multiplying is many times faster than a power of negative numbers.
        return math.prod([inner] * svm.degree, start=np.ones_like(inner))
