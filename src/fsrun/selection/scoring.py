"""From a selector's `scoring` and `positive` to what the folds are scored by."""

from copy import copy
from inspect import signature
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from fsrun.errors import InputError, unknown
from fsrun.metrics import METRIC_NAMES, Array, get_metric

# scikit-learn's names for our own metrics, which can stop early and use the compiled kernels.
_MACRO = {"f1_macro": "f1", "precision_macro": "precision", "recall_macro": "recall"}
NEGATED = {
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}
_SAME = {"roc_auc": "auc", "matthews_corrcoef": "mcc", **_MACRO}


def resolve(scoring: Any, labels: Array, positive: Any) -> tuple[Any, int | None]:
    """A metric or a scorer of class numbers, and the number of the positive class. Numbers have no labels."""
    names, number = labels.tolist(), None
    if len(names) == 2 and scoring not in list(_MACRO):
        if positive is not None and positive not in names:
            raise InputError(unknown("positive class", positive, names))
        number = 1 if positive is None else names.index(positive)
    if not callable(scoring):
        name = (_SAME if names else NEGATED).get(scoring, scoring)
        if name is None or name in METRIC_NAMES:
            if names:
                return get_metric(name, "classification"), number
            return get_metric(None if name == "balanced_accuracy" else name, "regression"), None
        if name not in get_scorer_names():
            raise InputError(unknown("scoring", name, [*METRIC_NAMES, *get_scorer_names()]))
        return _with_positive(get_scorer(name), number), number
    if names:
        scoring = _OnLabels(_with_positive(scoring, None if number is None else positive), labels)
    return scoring, number


def _with_positive(scorer: Any, label: Any) -> Any:
    """A scorer from `make_scorer`, told which class is positive if its metric asks."""
    function = getattr(scorer, "_score_func", None)
    if label is None or function is None or "pos_label" not in signature(function).parameters:
        return scorer
    if scorer._kwargs.get("average", "binary") != "binary" and "pos_label" in scorer._kwargs:
        return scorer
    if scorer._kwargs.get("pos_label") not in (None, label):
        raise InputError(
            f"positive is {label!r}, but the scorer's pos_label is {scorer._kwargs['pos_label']!r}"
        )
    scorer = copy(scorer)
    scorer._kwargs = scorer._kwargs | {"pos_label": label}
    return scorer


class _OnLabels:
    """A user's scorer speaks of their labels, as in `pos_label="benign"`, but folds hold class numbers."""

    def __init__(self, scorer: Any, labels: Array) -> None:
        self._scorer, self._labels = scorer, labels

    def __call__(self, estimator: Any, X: Array, y: Array, **options: Any) -> float:
        return self._scorer(_Labelled(estimator, self._labels), X, self._labels[y], **options)


class _Labelled:
    def __init__(self, estimator: Any, labels: Array) -> None:
        self._estimator, self._labels = estimator, labels
        self.classes_ = labels[estimator.classes_]

    def predict(self, X: Array) -> Array:
        return self._labels[self._estimator.predict(X)]

    def score(self, X: Array, y: Array, **options: Any) -> float:
        return self._estimator.score(X, self._labels.searchsorted(y), **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._estimator, name)
