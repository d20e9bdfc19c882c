"""Each metric once, by name. The search, the tables and the audit all use these definitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, Literal

import numpy as np

from fsrun.arrays import Array
from fsrun.calibration import fit_intercept, fit_line, logits_of
from fsrun.errors import InputError, unknown

Task = Literal["classification", "regression"]

LEAST_FOLD_VARIANCE = 0.1  # Of the whole target's. R² divides by it, so with less it swings wildly.


@dataclass(frozen=True)
class Outcome:
    """True and predicted values of some rows. Classes are numbered from 0."""

    truth: Array
    predicted: Array
    scores: Array | None = None  # Rows x classes: probabilities, or for AUC any score that ranks.
    n_classes: int = 0  # 0 in regression.
    positive: int | None = None  # None averages over the classes (macro).
    weights: Array | None = None  # For each row; or resamples x rows, which gives a score for each resample.

    @classmethod
    def pooled(cls, parts: Sequence["Outcome"], join: Callable[..., Array] = np.concatenate) -> "Outcome":
        """The rows of several folds as one test set."""
        names = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
        joined: dict[str, Any] = {name: join([vars(p)[name] for p in parts]) for name in names}
        return replace(parts[0], **joined)

    @property
    def score_shape(self) -> tuple[int, ...]:
        """The shape of a score: empty for one number."""
        return () if self.weights is None else self.weights.shape[:-1]

    def tested_classes(self) -> Array:
        """Whether each class has a row, whatever its weight."""
        return (self.truth[..., None] == np.arange(self.n_classes)).any(axis=-2)

    def for_class(self, number: int) -> "Outcome":
        return replace(self, positive=number)

    def confusion(self) -> Array:
        """Counts with true classes in rows and predicted classes in columns."""
        k, weights = self.n_classes, self.weights
        places = self.truth * k + self.predicted
        if weights is None or weights.ndim == 1:
            return np.bincount(places, weights, k * k).reshape(k, k)
        return np.array([np.bincount(places, each, k * k) for each in weights]).reshape(-1, k, k)

    def mean(self, values: Array) -> Array:
        """The weighted mean of a value for each row."""
        return values.mean() if self.weights is None else self.weights @ values / self.weights.sum(-1)

    def variance(self) -> Array:
        """The weighted variance of the true values, or NaN if they are all the same."""
        centred = self.truth - self.truth.mean()
        square = self.mean(centred**2)
        # A resample keeps the mean of all rows. Its own would fit it better than any model could know.
        variance = square if self.score_shape else square - self.mean(centred) ** 2
        return np.where(variance > 1e-9 * square, variance, np.nan)


@dataclass(frozen=True)
class Metric:
    """A score: what it reads, how it is computed, and how it is to be understood."""

    name: str
    label: str
    # "scores" need only rank the rows. "values" are the predictions of a numeric target.
    reads: Literal["labels", "scores", "probabilities", "values"]
    formula: Callable[[Any], Array]  # Of confusion matrices if it reads labels; otherwise of an Outcome.
    lower_is_better: bool = False
    bounds: tuple[float, float] = (0, 1)
    unit: Literal["share", "index", "target"] = "index"  # Differences of shares are given in points.
    per_class: bool = False  # The formula gives a value for each class against the rest.
    always_macro: bool = False
    is_row_mean: bool = False  # Even one row has a value, so it needs no mix of classes or targets.
    undefined_when: str = "a prediction is not a finite number"
    ideal: float | None = None  # If it has one, a score can be too high or too low, and ranks no methods.
    stacks: bool = False  # The formula can score test sets of one size together, along a first axis.
    relative_loss: bool = False  # Its size depends on how rare the classes are.
    ignores_class_shares: bool = False  # Leaving out random rows of one class does not bias it.

    @property
    def needs_scores(self) -> bool:
        return self.reads in ("scores", "probabilities")

    @property
    def from_counts(self) -> bool:
        return self.reads == "labels"

    @property
    def has_units(self) -> bool:
        return self.unit == "target"

    @property
    def search_fill(self) -> float:
        """What an undefined value counts as in a search, which needs a number: no credit."""
        return 1.0 if self.lower_is_better else 0.0

    def score(self, outcome: Outcome, fill: float = np.nan) -> float:
        """The metric's value, with `fill` in place of anything undefined."""
        return float(self.scores(outcome, fill))

    def scores(self, outcome: Outcome, fill: float = np.nan) -> Array:
        """The same, for each resample in the outcome's weights."""
        if self.from_counts:
            return self.score_counts(outcome.confusion(), outcome.positive, fill, outcome.tested_classes)
        if self.needs_scores and outcome.scores is None:
            return np.full(outcome.score_shape, fill)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formula(outcome)
        if self.per_class and outcome.positive is None and not np.isnan(fill):
            values = values[..., np.unique(outcome.truth)]
        return self._average(values, outcome.positive, fill, outcome.tested_classes)

    def score_each(self, outcomes: Sequence[Outcome]) -> Array:
        """The metric's value for each of several test sets."""
        if not self.stacks or any(each.scores is None or each.weights is not None for each in outcomes):
            return np.array([self.score(outcome) for outcome in outcomes])
        sizes, values = np.array([len(outcome.truth) for outcome in outcomes]), np.empty(len(outcomes))
        for size in np.unique(sizes):
            stack = Outcome.pooled(list(compress(outcomes, sizes == size)), np.stack)
            values[sizes == size] = self.scores(replace(stack, weights=np.ones(stack.truth.shape)))
        return values

    def score_counts(
        self,
        matrices: Array,
        positive: int | None,
        fill: float = np.nan,
        tested_classes: Callable[[], Array] | None = None,
    ) -> Array:
        """Score one confusion matrix or a stack of them, shaped (..., classes, classes).

        For resamples, `tested_classes` gives the classes of the test set that they were drawn from.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formula(matrices)
        macro = self.always_macro or (self.per_class and positive is None)
        if macro and matrices.ndim == 2 and not np.isnan(fill):
            values = values[matrices.any(axis=1)]  # No model can be faulted on a class that has no rows.
        return self._average(values, positive, fill, tested_classes or (lambda: matrices.sum(-1) > 0))

    def _average(
        self, values: Array, positive: int | None, fill: float, tested_classes: Callable[[], Array]
    ) -> Array:
        values = np.where(np.isnan(values), fill, values)
        if not (self.per_class or self.always_macro):
            return values
        if positive is not None and not self.always_macro:
            return values[..., positive]
        if not np.isnan(fill) or not np.isnan(values).any():
            return values.mean(-1)
        # A class with no test rows and no value is left out, as long as two classes remain to tell apart.
        tested = tested_classes()
        counted = tested | ~np.isnan(values) | (tested.sum(-1, keepdims=True) < 2)
        return values.mean(-1, where=counted)

    def needs_pooling(self, truths: Sequence[Array]) -> bool:
        """Whether some fold's targets are too alike to score, so that all folds must be scored as one."""
        return not self.is_row_mean and any(too_alike(truths, numeric=self.reads == "values"))

    def loss_line(self, y: Array) -> tuple[float, float]:
        """Offset and slope that turn a score into a unit-free loss, which is 0 at best.

        An error in the target's units is divided by the error of predicting the mean of `y`, and a
        relative loss by that of giving every row the shares of the classes.
        """
        if self.relative_loss:
            shares = np.bincount(y) / len(y)
            guess = Outcome(y, y, np.tile(shares, (len(y), 1)), len(shares))
            return 0.0, 1.0 / (self.score(guess) or 1.0)
        if not self.lower_is_better:
            return self.bounds[1], -1.0
        if not self.has_units:
            return -self.bounds[0], 1.0
        return 0.0, 1.0 / (self.score(Outcome(y, np.full(len(y), y.mean()))) or 1.0)


def too_alike(truths: Sequence[Array], numeric: bool) -> list[bool]:
    """For each fold, whether it lacks a class that another has, or has hardly any spread of values."""
    whole = np.concatenate(truths)
    if numeric:
        least = LEAST_FOLD_VARIANCE * whole.var()
        return [truth.var() <= least for truth in truths]
    n_classes = len(np.unique(whole))
    return [len(np.unique(truth)) < n_classes for truth in truths]


def _margins(matrices: Array) -> tuple[Array, Array, Array]:
    return np.diagonal(matrices, axis1=-2, axis2=-1), matrices.sum(-1), matrices.sum(-2)


def _each_class(rate: Callable[..., Array], matrices: Array) -> Array:
    tp, actual, predicted = _margins(matrices)
    return rate(tp, predicted - tp, actual - tp, actual.sum(-1, keepdims=True) - actual - predicted + tp)


def _accuracy(matrices: Array) -> Array:
    right, actual, _ = _margins(matrices)
    return right.sum(-1) / actual.sum(-1)


def _agreement(matrices: Array) -> tuple[Array, Array, Array, Array]:
    """Agreement above chance (times n squared), n squared, and the two margins."""
    right, actual, predicted = _margins(matrices.astype(float))
    total = actual.sum(-1)
    return right.sum(-1) * total - (actual * predicted).sum(-1), total**2, actual, predicted


def _kappa(matrices: Array) -> Array:
    excess, square, actual, predicted = _agreement(matrices)
    return excess / (square - (actual * predicted).sum(-1))


def _mcc(matrices: Array) -> Array:
    excess, square, actual, predicted = _agreement(matrices)
    return excess / np.sqrt((square - (actual**2).sum(-1)) * (square - (predicted**2).sum(-1)))


def _auc(outcome: Outcome) -> Array:
    """The share of pairs that are ranked rightly, with a tie as half, for each class that counts."""
    assert outcome.scores is not None
    weights, areas = outcome.weights, np.full((*outcome.score_shape, outcome.n_classes), np.nan)
    for number in range(outcome.n_classes) if outcome.positive is None else [outcome.positive]:
        member, scores = outcome.truth == number, outcome.scores[:, number]
        inside, outside = np.sort(scores[member]), np.sort(scores[~member])  # A sorted search is quicker.
        below, up_to = outside.searchsorted(inside, "left"), outside.searchsorted(inside, "right")
        if weights is None:
            areas[number] = (below + up_to).sum() / np.float64(2 * len(inside) * len(outside))
            continue
        order = scores.argsort()
        own, theirs = weights[..., order[member[order]]], weights[..., order[~member[order]]]
        totals = np.insert(theirs, 0, 0, axis=-1).cumsum(-1)
        beaten = (own * (totals[..., below] + totals[..., up_to])).sum(-1)
        areas[..., number] = beaten / (2 * own.sum(-1) * totals[..., -1])
    return areas


def _probability_error(outcome: Outcome) -> Array:
    assert outcome.scores is not None
    return 1 - outcome.mean(outcome.scores[np.arange(len(outcome.truth)), outcome.truth])


def _brier(outcome: Outcome) -> Array:
    """With two classes, the squared error of one probability; with more, the sum over the classes."""
    assert outcome.scores is not None
    errors = (outcome.scores - np.eye(outcome.n_classes)[outcome.truth]) ** 2
    return outcome.mean(errors.sum(axis=1)) / (2 if outcome.n_classes == 2 else 1)


def _log_loss(outcome: Outcome) -> Array:
    assert outcome.scores is not None
    given = outcome.scores[np.arange(len(outcome.truth)), outcome.truth]
    return outcome.mean(-np.log(np.maximum(given, np.finfo(float).eps)))


def _against_rest(formula: Callable[[Array, Array, Array], Array], outcome: Outcome) -> Array:
    """`formula` is a function of one class's scores, whether each row is of that class, and the weights."""
    assert outcome.scores is not None
    values = np.full((*outcome.score_shape, outcome.n_classes), np.nan)
    weights = np.ones(len(outcome.truth)) if outcome.weights is None else outcome.weights
    for number in range(outcome.n_classes) if outcome.positive is None else [outcome.positive]:
        values[..., number] = formula(outcome.scores[..., number], outcome.truth == number, weights)
    return values


def _average_precision(scores: Array, members: Array, weights: Array) -> Array:
    """The mean, over the members, of the precision among the rows that score at least as high."""
    order = np.argsort(-scores)
    last_tie = (-scores[order]).searchsorted(-scores[order], "right") - 1
    own, called = (weights * members)[..., order], weights[..., order].cumsum(-1)[..., last_tie]
    return np.nansum(own * own.cumsum(-1)[..., last_tie] / called, axis=-1) / own.sum(-1)


def _slope(risks: Array, events: Array, weights: Array) -> Array:
    return fit_line(logits_of(risks), events, weights)[1]


def _intercept(risks: Array, events: Array, weights: Array) -> Array:
    return fit_intercept(logits_of(risks), events, weights)


def _mse(outcome: Outcome) -> Array:
    return outcome.mean((outcome.truth - outcome.predicted) ** 2)


def _r2(outcome: Outcome) -> Array:
    return 1 - _mse(outcome) / outcome.variance()


_ABSENT = "a class has no test rows"
_ONE_ANSWER = "every row is given one class"
_NO_PROBABILITIES = "the model gives no probabilities"


def _rate(name: str, label: str, rate: Callable[..., Array], when: str = _ABSENT, **facts: Any) -> Metric:
    """`rate` is a function of one class's tp, fp, fn and tn."""
    facts.setdefault("per_class", True)
    return Metric(
        name, label, "labels", partial(_each_class, rate), unit="share", undefined_when=when, **facts
    )


def _error(name: str, formula: Callable[[Outcome], Array]) -> Metric:
    return Metric(name, name.upper(), "values", formula, True, (0, np.inf), "target", is_row_mean=True)


def _risk_error(name: str, label: str, formula: Callable[[Outcome], Array], **facts: Any) -> Metric:
    return Metric(
        name,
        label,
        "probabilities",
        formula,
        True,
        is_row_mean=True,
        undefined_when=_NO_PROBABILITIES,
        **facts,
    )


def _calibration(term: str, formula: Callable[..., Array], ideal: float, when: str) -> Metric:
    return Metric(
        f"calibration_{term}",
        f"Calibration {term}",
        "probabilities",
        partial(_against_rest, formula),
        bounds=(-np.inf, np.inf),
        per_class=True,
        undefined_when=f"{when}, or {_NO_PROBABILITIES}",
        ideal=ideal,
        stacks=True,
    )


def _recall(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    return tp / (tp + fn)


_CLASSIFICATION = [
    Metric("accuracy", "Accuracy", "labels", _accuracy, unit="share", is_row_mean=True),
    _rate("balanced_accuracy", "Balanced accuracy", _recall, per_class=False, always_macro=True),
    _rate("precision", "Precision", lambda tp, fp, fn, tn: tp / (tp + fp), "a class is never predicted"),
    _rate("recall", "Recall", _recall),
    _rate("specificity", "Specificity", lambda tp, fp, fn, tn: tn / (tn + fp)),
    _rate("npv", "NPV", lambda tp, fp, fn, tn: tn / (tn + fn), _ONE_ANSWER),
    _rate("fnr", "FNR", lambda tp, fp, fn, tn: fn / (fn + tp), lower_is_better=True),
    _rate("fpr", "FPR", lambda tp, fp, fn, tn: fp / (fp + tn), lower_is_better=True),
    _rate("f1", "F1", lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn)),
    Metric(
        "kappa",
        "Kappa",
        "labels",
        _kappa,
        bounds=(-1, 1),
        undefined_when="every row has, and is given, one class",
    ),
    Metric(
        "mcc", "MCC", "labels", _mcc, bounds=(-1, 1), undefined_when="every row has, or is given, one class"
    ),
    Metric(
        "auc",
        "AUC",
        "scores",
        _auc,
        per_class=True,
        undefined_when=f"{_ABSENT}, or there are no scores",
        ignores_class_shares=True,
    ),
    _risk_error("mae", "MAE", _probability_error),
    _risk_error("brier", "Brier score", _brier, bounds=(0, 2), relative_loss=True),
    _risk_error("log_loss", "Log loss", _log_loss, bounds=(0, np.inf), relative_loss=True),
    Metric(
        "average_precision",
        "Average precision",
        "scores",
        partial(_against_rest, _average_precision),
        per_class=True,
        undefined_when=f"{_ABSENT}, or there are no scores",
    ),
    _calibration("slope", _slope, 1, "the risks of the classes do not overlap"),
    _calibration("intercept", _intercept, 0, _ABSENT),
]
_REGRESSION = [
    _error("mae", lambda outcome: outcome.mean(np.abs(outcome.truth - outcome.predicted))),
    _error("mse", _mse),
    _error("rmse", lambda outcome: _mse(outcome) ** 0.5),
    Metric("r2", "R²", "values", _r2, bounds=(-np.inf, 1), undefined_when="the test rows all have one value"),
]

METRICS: dict[Task, dict[str, Metric]] = {
    "classification": {metric.name: metric for metric in _CLASSIFICATION},
    "regression": {metric.name: metric for metric in _REGRESSION},
}
ALIASES = {"sensitivity": "recall", "ppv": "precision"}


def metric_names() -> list[str]:
    return list({**METRICS["classification"], **METRICS["regression"], **ALIASES})


def get_metric(name: str, task: Task) -> Metric:
    """The metric of that name or alias."""
    name = ALIASES.get(name, name)
    if name not in METRICS[task]:
        raise InputError(unknown(f"{task} metric", name, METRICS[task]))
    return METRICS[task][name]
