"""Fuzzy c-means as a classifier."""

import warnings
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fsrun.arrays import Array
from fsrun.models import fcm_kernel as kernel
from fsrun.private_apis import Interval, StrOptions, checked_weights

DEFAULT_CENTRES = {"classwise": 8, "literal": 1}
MERGED = 0.05  # Two centres count as one within this share of the smallest gap at the start.
FARTHEST = 1e12  # Rows are clipped here, in training ranges, so that float32 can square them.


class FuzzyCMeansClassifier(ClassifierMixin, BaseEstimator):
    """Classify rows by their fuzzy membership of cluster centres.

    A row's membership u of a centre falls with distance to the power 2 / (m - 1), and its memberships
    add up to 1. Each centre is the mean of the rows, weighted by u^m. The start is not random, and the
    order of the rows changes nothing. Distances are Euclidean, so scale the features first.

    Parameters
    ----------
    n_centres : int or None
        Centres per class. None is 8, or 1 for the literal reading. Rows with fewer distinct values
        than that get a centre for each.
    reading : {"classwise", "literal"}
        "classwise" clusters each class apart; each centre then votes, with strength u^m, for the
        classes in their shares of its training u^m. "literal" clusters all rows without their labels and
        names each cluster after the class with the largest share; a row takes its nearest cluster's name.
    m : float
        Fuzziness, above 1. The values 2 and 1.5 are several times faster than others.
    tol : float
        Stop when no centre moves by more than this share of the root mean squared distance from a row
        to its nearest centre.
    max_iter : int
        The most iterations of each clustering.

    Attributes
    ----------
    classes_ : array
        The class labels.
    centres_, initial_centres_ : arrays, centres x features
        The centres after and before clustering.
    votes_ : array, centres x classes
        The share of each centre's vote that goes to each class.
    n_iter_ : int
        Iterations of the slowest clustering.

    Examples
    --------
    >>> from fsrun import FuzzyCMeansClassifier
    >>> X, y = [[0.0], [0.2], [0.8], [1.0]], ["low", "low", "high", "high"]
    >>> FuzzyCMeansClassifier(n_centres=1).fit(X, y).predict([[0.3], [0.7]]).tolist()
    ['low', 'high']
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_centres": [Interval(Integral, 1, None, closed="left"), None],
        "reading": [StrOptions(set(DEFAULT_CENTRES))],
        "m": [Interval(Real, 1, None, closed="neither")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        n_centres: int | None = None,
        reading: Literal["classwise", "literal"] = "classwise",
        m: float = 2.0,
        tol: float = 0.01,
        max_iter: int = 300,
    ) -> None:
        self.n_centres = n_centres
        self.reading = reading
        self.m = m
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64, order="C")
        if y.dtype.kind not in "iub":  # These are always classes, and the check is a tenth of a small fit.
            check_classification_targets(y)
        weights = checked_weights(sample_weight, X, ensure_non_negative=True)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        clusterings = self._learn(X, numbers, len(self.classes_), weights)
        if self.n_iter_ == self.max_iter:
            warnings.warn(
                f"fuzzy c-means used all {self.max_iter} iterations; raise max_iter or tol",
                ConvergenceWarning,
                stacklevel=2,
            )
        if any(_merged(start, end) for start, end in clusterings):
            warnings.warn(
                "some fuzzy c-means centres merged, as happens with many features; "
                "use fewer features, or an m nearer 1",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return self._probabilities(validate_data(self, X, dtype=np.float64, reset=False))

    def predict(self, X: Any) -> Array:
        numbers = self.predict_proba(X).argmax(axis=1)
        return self.classes_[numbers]

    @property
    def centres_(self) -> Array:
        return self._in_data_units(self._centres)

    @property
    def initial_centres_(self) -> Array:
        return self._in_data_units(self._starts)

    def _learn(self, X: Array, y: Array, n_classes: int, weights: Array) -> list[tuple[Array, Array]]:
        """Fit, and return the first and last centres of each clustering."""
        blocks, masses, classes = self._packed(X, y, n_classes, weights)
        parts = [rows for rows in classes if rows.stop > rows.start]
        n_centres, m = int(self.n_centres or DEFAULT_CENTRES[self.reading]), float(self.m)
        if self.reading == "literal":
            parts, n_centres = [slice(None)], n_centres * len(parts)
        starts = [kernel.first_centres(blocks[rows], masses[rows], n_centres) for rows in parts]
        ends = [start.copy() for start in starts]
        self.n_iter_ = max(
            kernel.converge(blocks[rows], masses[rows], centres, m, float(self.tol), int(self.max_iter))
            for rows, centres in zip(parts, ends, strict=True)
        )
        self._starts, self._centres = np.vstack(starts), np.vstack(ends)
        votes = np.column_stack([kernel.sweep(blocks[r], masses[r], self._centres, m)[1] for r in classes])
        if self.reading == "literal":
            votes = np.eye(n_classes)[votes.argmax(axis=1)]
        self.votes_ = _shares(votes)
        return list(zip(starts, ends, strict=True))

    def _packed(self, X: Array, y: Array, n_classes: int, weights: Array) -> tuple[Array, Array, list[slice]]:
        """The kernel's blocks of rows, their weights, and the blocks of each class."""
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        X, y = np.ascontiguousarray(X, dtype=np.float64), y.astype(np.int64)
        order = kernel.row_keys(X.view(np.uint64), y).argsort()
        # Measured from one of the rows and within [-1, 1], data of any offset and unit suit float32.
        self._origin = X[order[0]].copy()
        self._scale = kernel.reach(X, self._origin) or 1.0
        blocks, masses, starts = kernel.pack(
            X, y, weights.astype(np.float64), order, n_classes, self._origin, self._scale
        )
        return blocks, (masses / masses.max()).astype(np.float32), [slice(*ends) for ends in pairwise(starts)]

    def _probabilities(self, X: Array) -> Array:
        X = np.ascontiguousarray(np.clip((X - self._origin) / self._scale, -FARTHEST, FARTHEST))
        pulls = kernel.pulls_of(X, self._centres, float(self.m))
        if self.reading == "literal":
            return _shares(np.column_stack([pulls[named > 0.5].max(0, initial=0) for named in self.votes_.T]))
        return _shares(pulls.T @ self.votes_)

    def _in_data_units(self, centres: Array) -> Array:
        return self._origin + self._scale * centres[:, : len(self._origin)].astype(np.float64)


def fit_predict(
    X_train: Array,
    y_train: Array,
    X_valid: Array,
    n_classes: int,
    params: dict[str, Any],
    weights: Array | None = None,
) -> Array:
    """The classifier's probabilities without its checks and warnings, for a search. Classes count from 0."""
    model = FuzzyCMeansClassifier(**params)
    model._learn(X_train, y_train, n_classes, np.ones(len(y_train)) if weights is None else weights)
    return model._probabilities(X_valid)


def _shares(amounts: Array) -> Array:
    """Rows that add up to 1. The floor shares out evenly a row that has underflowed."""
    amounts = amounts + np.finfo(float).tiny
    return amounts / amounts.sum(axis=1, keepdims=True)


def _merged(start: Array, end: Array) -> bool:
    return len(start) > 1 and pdist(end).min() < MERGED * pdist(start).min()
