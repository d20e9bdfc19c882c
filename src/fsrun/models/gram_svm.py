"""scikit-learn's SVC, given all its kernel values by one matrix product. That is faster on wide data."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from fsrun.arrays import Array

FEWEST_COLUMNS = 200
MOST_ROWS = 3000  # The matrix takes 72 MB.


def faster_on(X: Array, estimator: Any) -> Any:
    """An estimator that answers as this one does, to the solver's tolerance, and is faster on `X`."""
    suits = X.shape[1] >= FEWEST_COLUMNS and len(X) <= MOST_ROWS and type(estimator) is SVC
    named_kernel = suits and estimator.kernel in ("linear", "poly", "rbf", "sigmoid")
    return GramSVC(estimator) if named_kernel and not hasattr(estimator, "predict_proba") else estimator


class GramSVC(ClassifierMixin, BaseEstimator):
    """Stands in for `svm` while its settings are tuned. No test score comes from it."""

    def __init__(self, svm: SVC) -> None:
        self.svm = svm

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.rows_, self.gamma_ = X, self.svm.gamma
        if isinstance(self.gamma_, str):
            variance = X.var() if self.gamma_ == "scale" else 1.0
            self.gamma_ = 1 / (X.shape[1] * variance) if variance else 1.0
        self.svm_ = clone(self.svm).set_params(kernel="precomputed").fit(self._gram(X), y, sample_weight)
        self.classes_ = self.svm_.classes_
        return self

    def decision_function(self, X: Array) -> Array:
        return self.svm_.decision_function(self._gram(X))

    def predict(self, X: Array) -> Array:
        return self.svm_.predict(self._gram(X))

    def _gram(self, X: Array) -> Array:
        shape = {"gamma": self.gamma_, "degree": self.svm.degree, "coef0": self.svm.coef0}
        return pairwise_kernels(X, self.rows_, self.svm.kernel, filter_params=True, **shape)
