"""What a search must know about a scikit-learn scorer, found by scoring answers that are known."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.metrics import too_alike

ScoreFunction = Callable[..., float]


class _ReadsNumbers(RegressorMixin, BaseEstimator):
    """Its one column is its answer."""

    def predict(self, X: Array) -> Array:
        return X[:, 0]


class _ReadsClasses(ClassifierMixin, BaseEstimator):
    def __init__(self, n_classes: int) -> None:
        self.n_classes, self.classes_ = n_classes, np.arange(n_classes)

    def predict(self, X: Array) -> Array:
        return X[:, 0]

    def predict_proba(self, X: Array) -> Array:
        return np.eye(self.n_classes)[X[:, 0]]


def _score_of(scorer: ScoreFunction, answers: Array, truth: Array, n_classes: int) -> float:
    model: Any = _ReadsClasses(n_classes) if n_classes else _ReadsNumbers()
    try:
        with warnings.catch_warnings(action="ignore"):
            return float(scorer(model, answers[:, None], truth))
    except Exception:  # A user's scorer may look inside the model, or refuse these rows.
        return np.nan


def loss_line(scorer: ScoreFunction, y: Array, n_classes: int) -> tuple[float, float]:
    """Offset and slope of a loss. For numbers it is 0 when perfect and 1 for the mean, in any units."""
    if n_classes:
        return 1.0, -1.0
    best, plain = (_score_of(scorer, answers, y, 0) for answers in (y, np.full(len(y), y.mean())))
    return (best / (best - plain), -1 / (best - plain)) if np.inf > best - plain > 0 else (1.0, -1.0)


def require_defined(scorer: ScoreFunction, truths: Sequence[Array], n_classes: int) -> None:
    """Refuse folds in which the scorer cannot tell right answers from the same answer for every row."""
    whole = np.concatenate(truths)
    narrow = [truth for truth, alike in zip(truths, too_alike(truths, not n_classes), strict=True) if alike]
    if not narrow or np.isnan(best := _score_of(scorer, whole, whole, n_classes)):
        return
    for truth in narrow:
        wrong = (truth + 1) % n_classes if n_classes else truth + whole.std()
        right, missed = (_score_of(scorer, answers, truth, n_classes) for answers in (truth, wrong))
        nearly = missed if n_classes else _score_of(scorer, (truth + wrong) / 2, truth, 0)
        if not np.isclose(right, best) or np.isnan(missed) or (not n_classes and nearly == missed):
            fault = "lack a class" if n_classes else "have one value"
            raise InputError(
                f"this scorer is undefined in a fold whose rows {fault}. "
                "Use fewer folds, or one of fsrun's metrics, such as 'auc' or 'r2', which then pool the folds"
            )
