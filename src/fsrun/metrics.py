"""Each metric once, by name. The search, the tables and the audit all use these definitions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fsrun.errors import InputError, unknown

Task = Literal["classification", "regression"]
Array = NDArray[Any]


@dataclass(frozen=True)
class Outcome:
    """True and predicted values of some rows. Classes are numbered from 0."""

    truth: Array
    predicted: Array
    scores: Array | None = None  # Rows x classes: probabilities, or for AUC any score that ranks.
    n_classes: int = 0  # 0 in regression.
    positive: int | None = None  # None averages over the classes (macro).

    def for_class(self, number: int) -> "Outcome":
        return replace(self, positive=number)

    def confusion(self) -> Array:
        """Counts with true classes in rows and predicted classes in columns."""
        k = self.n_classes
        return np.bincount(self.truth * k + self.predicted, minlength=k * k).reshape(k, k)


@dataclass(frozen=True)
class Metric:
    """A score with its direction. Exactly one of the four formulas is set."""

    name: str
    label: str
    of_class: Callable[[Array, Array, Array, Array], Array] | None = None  # From tp, fp, fn, tn.
    of_matrix: Callable[[Array], Array] | None = None
    of_scores: Callable[[Outcome], Array] | None = None
    of_values: Callable[[Array, Array], float] | None = None
    lower_is_better: bool = False
    per_class: bool = False  # Has a value for each class against the rest.
    always_macro: bool = False
    has_units: bool = False  # In the target's units, so not a rate.
    undefined_when: str = ""

    @property
    def needs_scores(self) -> bool:
        return self.of_scores is not None

    @property
    def from_counts(self) -> bool:
        return self.of_class is not None or self.of_matrix is not None

    @property
    def search_fill(self) -> float:
        """What an undefined value counts as in a search, which needs a number: no credit."""
        return 1.0 if self.lower_is_better else 0.0

    def score(self, outcome: Outcome, fill: float = np.nan) -> float:
        """The metric's value, with `fill` in place of anything undefined."""
        if self.of_values is not None:
            value = self.of_values(outcome.truth, outcome.predicted)
            return fill if np.isnan(value) else float(value)
        if self.of_scores is not None:
            if outcome.scores is None:
                return fill
            return float(self._average(self.of_scores(outcome), outcome.positive, fill))
        return float(self.score_counts(outcome.confusion(), outcome.positive, fill))

    def score_counts(self, matrices: Array, positive: int | None, fill: float = np.nan) -> Array:
        """Score one confusion matrix or a stack of them, shaped (..., classes, classes)."""
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.of_matrix is not None:
                values = self.of_matrix(matrices.astype(float))
            else:
                assert self.of_class is not None
                tp, actual, predicted = _margins(matrices)
                total = actual.sum(-1, keepdims=True)
                values = self.of_class(tp, predicted - tp, actual - tp, total - actual - predicted + tp)
        return self._average(values, positive, fill)

    def _average(self, values: Array, positive: int | None, fill: float) -> Array:
        values = np.where(np.isnan(values), fill, values)
        if not (self.per_class or self.always_macro):
            return values
        return values.mean(-1) if positive is None or self.always_macro else values[..., positive]

    def loss_line(self, y: Array) -> tuple[float, float]:
        """Offset and slope that turn a score into a unit-free loss, which is 0 at best.

        An error in the target's units is divided by the error of predicting the mean of `y`.
        """
        if not self.lower_is_better:
            return 1.0, -1.0
        if self.of_values is None:
            return 0.0, 1.0
        return 0.0, 1.0 / (self.of_values(y, np.full(len(y), y.mean())) or 1.0)


def _margins(matrices: Array) -> tuple[Array, Array, Array]:
    return np.diagonal(matrices, axis1=-2, axis2=-1), matrices.sum(-1), matrices.sum(-2)


def _accuracy(matrices: Array) -> Array:
    right, actual, _ = _margins(matrices)
    return right.sum(-1) / actual.sum(-1)


def _agreement(matrices: Array) -> tuple[Array, Array, Array, Array]:
    """Agreement above chance (times n squared), n squared, and the two margins."""
    right, actual, predicted = _margins(matrices)
    total = actual.sum(-1)
    return right.sum(-1) * total - (actual * predicted).sum(-1), total**2, actual, predicted


def _kappa(matrices: Array) -> Array:
    excess, square, actual, predicted = _agreement(matrices)
    return excess / (square - (actual * predicted).sum(-1))


def _mcc(matrices: Array) -> Array:
    excess, square, actual, predicted = _agreement(matrices)
    return excess / np.sqrt((square - (actual**2).sum(-1)) * (square - (predicted**2).sum(-1)))


def _recall(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    return tp / (tp + fn)


def _auc(outcome: Outcome) -> Array:
    """The share of pairs that are ranked rightly, with a tie as half, for each class that counts."""
    assert outcome.scores is not None
    areas = np.full(outcome.n_classes, np.nan)
    for number in range(outcome.n_classes) if outcome.positive is None else [outcome.positive]:
        member = outcome.truth == number
        inside, outside = outcome.scores[member, number], np.sort(outcome.scores[~member, number])
        if len(inside) and len(outside):
            beaten = outside.searchsorted(inside, "left") + outside.searchsorted(inside, "right")
            areas[number] = beaten.sum() / (2 * len(inside) * len(outside))
    return areas


def _probability_error(outcome: Outcome) -> Array:
    assert outcome.scores is not None
    return 1 - outcome.scores[np.arange(len(outcome.truth)), outcome.truth].mean()


def _mse(truth: Array, predicted: Array) -> float:
    return float(np.mean((truth - predicted) ** 2))


def _r2(truth: Array, predicted: Array) -> float:
    return 1 - _mse(truth, predicted) / truth.var() if truth.min() < truth.max() else np.nan


def _rate(name: str, label: str, formula: Callable[..., Array], undefined_when: str, **flags: Any) -> Metric:
    return Metric(name, label, of_class=formula, per_class=True, undefined_when=undefined_when, **flags)


def _error(name: str, formula: Callable[[Array, Array], float]) -> Metric:
    return Metric(name, name.upper(), of_values=formula, lower_is_better=True, has_units=True)


_ABSENT = "a class has no test rows"
_ONE_ANSWER = "every row is given one class"

_CLASSIFICATION = [
    Metric("accuracy", "Accuracy", of_matrix=_accuracy),
    Metric(
        "balanced_accuracy", "Balanced accuracy", of_class=_recall, always_macro=True, undefined_when=_ABSENT
    ),
    _rate("precision", "Precision", lambda tp, fp, fn, tn: tp / (tp + fp), "a class is never predicted"),
    _rate("recall", "Recall", _recall, _ABSENT),
    _rate("specificity", "Specificity", lambda tp, fp, fn, tn: tn / (tn + fp), _ABSENT),
    _rate("npv", "NPV", lambda tp, fp, fn, tn: tn / (tn + fn), _ONE_ANSWER),
    _rate("fnr", "FNR", lambda tp, fp, fn, tn: fn / (fn + tp), _ABSENT, lower_is_better=True),
    _rate("fpr", "FPR", lambda tp, fp, fn, tn: fp / (fp + tn), _ABSENT, lower_is_better=True),
    _rate("f1", "F1", lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn), _ABSENT),
    Metric("kappa", "Kappa", of_matrix=_kappa, undefined_when="every row has, and is given, one class"),
    Metric("mcc", "MCC", of_matrix=_mcc, undefined_when="every row has, or is given, one class"),
    Metric("auc", "AUC", of_scores=_auc, per_class=True, undefined_when=f"{_ABSENT}, or there are no scores"),
    Metric(
        "mae",
        "MAE",
        of_scores=_probability_error,
        lower_is_better=True,
        undefined_when="the model gives no probabilities",
    ),
]
_REGRESSION = [
    _error("mae", lambda truth, predicted: float(np.mean(np.abs(truth - predicted)))),
    _error("mse", _mse),
    _error("rmse", lambda truth, predicted: _mse(truth, predicted) ** 0.5),
    Metric("r2", "R²", of_values=_r2, undefined_when="the test rows all have one value"),
]

METRICS: dict[Task, dict[str, Metric]] = {
    "classification": {metric.name: metric for metric in _CLASSIFICATION},
    "regression": {metric.name: metric for metric in _REGRESSION},
}
ALIASES = {"sensitivity": "recall", "ppv": "precision"}
METRIC_NAMES = list({**METRICS["classification"], **METRICS["regression"], **ALIASES})
DEFAULT_METRIC: dict[Task, str] = {"classification": "balanced_accuracy", "regression": "r2"}


def get_metric(name: str | None, task: Task) -> Metric:
    """The metric of that name or alias; with no name, the task's default."""
    name = ALIASES.get(name, name) if name else DEFAULT_METRIC[task]
    if name not in METRICS[task]:
        raise InputError(unknown(f"{task} metric", name, METRICS[task]))
    return METRICS[task][name]
