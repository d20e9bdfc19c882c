"""Each metric once, by name. The search, the tables and the audit all use these definitions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.errors import InputError, unknown
from fsrun.metrics import formulas
from fsrun.metrics.metric import Metric, Task
from fsrun.metrics.outcome import Outcome

_ABSENT = "a class has no test rows"
_ONE_ANSWER = "every row is given one class"
_NO_PROBABILITIES = "the model gives no probabilities"


def _rate(name: str, label: str, rate: Callable[..., Array], when: str = _ABSENT, **facts: Any) -> Metric:
    """`rate` is a function of one class's tp, fp, fn and tn."""
    facts.setdefault("per_class", True)
    return Metric(
        name, label, "labels", partial(formulas.each_class, rate), unit="share", undefined_when=when, **facts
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
        partial(formulas.against_rest, formula),
        bounds=(-np.inf, np.inf),
        per_class=True,
        undefined_when=f"{when}, or {_NO_PROBABILITIES}",
        ideal=ideal,
        stacks=True,
    )


def _recall(tp: Array, fp: Array, fn: Array, tn: Array) -> Array:
    return tp / (tp + fn)


_CLASSIFICATION = [
    Metric("accuracy", "Accuracy", "labels", formulas.accuracy, unit="share", is_row_mean=True),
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
        formulas.kappa,
        bounds=(-1, 1),
        undefined_when="every row has, and is given, one class",
    ),
    Metric(
        "mcc",
        "MCC",
        "labels",
        formulas.mcc,
        bounds=(-1, 1),
        undefined_when="every row has, or is given, one class",
    ),
    Metric(
        "auc",
        "AUC",
        "scores",
        formulas.auc,
        per_class=True,
        undefined_when=f"{_ABSENT}, or there are no scores",
        ignores_class_shares=True,
    ),
    _risk_error("mae", "MAE", formulas.probability_error),
    _risk_error("brier", "Brier score", formulas.brier, bounds=(0, 2), relative_loss=True),
    _risk_error("log_loss", "Log loss", formulas.log_loss, bounds=(0, np.inf), relative_loss=True),
    Metric(
        "average_precision",
        "Average precision",
        "scores",
        partial(formulas.against_rest, formulas.average_precision),
        per_class=True,
        undefined_when=f"{_ABSENT}, or there are no scores",
    ),
    _calibration("slope", formulas.slope, 1, "the risks of the classes do not overlap"),
    _calibration("intercept", formulas.intercept, 0, _ABSENT),
]
_REGRESSION = [
    _error("mae", lambda outcome: outcome.mean(np.abs(outcome.truth - outcome.predicted))),
    _error("mse", formulas.mse),
    _error("rmse", lambda outcome: formulas.mse(outcome) ** 0.5),
    Metric(
        "r2",
        "R²",
        "values",
        formulas.r2,
        bounds=(-np.inf, 1),
        undefined_when="the test rows all have one value",
    ),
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
