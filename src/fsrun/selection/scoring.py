"""From a selector's `scoring` and `positive` to what the folds are scored by."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from fsrun.arrays import Array
from fsrun.errors import InputError, unknown
from fsrun.metrics import metric_names
from fsrun.private_apis import with_positive_class
from fsrun.targets import TargetKind

# scikit-learn's names for our own metrics, which can stop early and use the compiled kernels.
_MACRO = {"f1_macro": "f1", "precision_macro": "precision", "recall_macro": "recall"}
NEGATED = {
    "neg_mean_squared_error": "mse",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}
_SAME = {"roc_auc": "auc", "matthews_corrcoef": "mcc", **_MACRO}


def resolve(scoring: Any, kind: TargetKind, positive: Any) -> tuple[Any, TargetKind]:
    """A metric or a scorer of class numbers, and the kind of target with its positive class."""
    if len(kind.labels) == 2 and scoring not in list(_MACRO):
        if positive is not None and positive not in kind.labels:
            raise InputError(unknown("positive class", positive, kind.labels))
        kind = replace(kind, positive=1 if positive is None else kind.labels.index(positive))
    if callable(scoring):
        scoring = with_positive_class(scoring, None if kind.positive is None else positive)
        return _OnLabels(scoring, np.array(kind.labels)) if kind.has_classes else scoring, kind
    name = (_SAME if kind.has_classes else NEGATED).get(scoring, scoring)
    if name is None or name in metric_names():
        return kind.metric(name), kind
    if name not in get_scorer_names():
        raise InputError(unknown("scoring", name, [*metric_names(), *get_scorer_names()]))
    return with_positive_class(get_scorer(name), kind.positive), kind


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
