"""The two kinds of target, classes and numbers, and all that follows from the kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.metrics import METRICS, Metric, Outcome, Task, get_metric


@dataclass(frozen=True)
class TargetKind(ABC):
    task: ClassVar[Task]
    has_classes: ClassVar[bool] = False
    default_metric: ClassVar[str]
    usual_metrics: ClassVar[tuple[str, ...]]  # In a table that names none.
    labels: tuple[Any, ...] = ()
    positive: int | None = None

    @property
    def metrics(self) -> dict[str, Metric]:
        return METRICS[self.task]

    def metric(self, name: str | None) -> Metric:
        """A metric by which subsets and methods can be ranked."""
        metric = get_metric(name or self.default_metric, self.task)
        if metric.ideal is not None:
            raise InputError(
                f"{metric.name} is best at {metric.ideal:g}, which a model can reach without telling the "
                "classes apart, so it cannot guide a search. Use brier or log_loss, which reward both"
            )
        return metric

    def strata(self, y: Array) -> Array | None:
        """What a split must spread evenly."""
        return None

    def counts(self, y: Array) -> list[int]:
        """The number of rows of each class."""
        return []

    def predict(self, model: Any, X: Array) -> tuple[Array, Array | None]:
        """A fitted model's predictions, and its probabilities if it has any."""
        return np.ravel(model.predict(X)), None

    @abstractmethod
    def outcome(self, truth: Any, predicted: Any, scores: Any = None) -> Outcome:
        """Predictions, fresh or stored, in the form that a metric reads."""


class Numbers(TargetKind):
    """A numeric target. `y` holds its values."""

    task = "regression"
    default_metric = "r2"
    usual_metrics = ("r2", "rmse", "mae")

    def outcome(self, truth: Any, predicted: Any, scores: Any = None) -> Outcome:
        return Outcome(np.asarray(truth, float), np.asarray(predicted, float))


class Classes(TargetKind):
    """A target with classes. `y` holds their positions in `labels`."""

    task = "classification"
    has_classes = True
    default_metric = "auc"
    usual_metrics = ("accuracy", "precision", "recall", "f1", "auc")

    def strata(self, y: Array) -> Array:
        return y

    def counts(self, y: Array) -> list[int]:
        return np.bincount(y, minlength=len(self.labels)).tolist()

    def predict(self, model: Any, X: Array) -> tuple[Array, Array | None]:
        scores = class_scores(model, X, len(self.labels)) if hasattr(model, "predict_proba") else None
        if scores is not None and _is_forest(model):
            return scores.argmax(axis=1), scores  # Its `predict` would go through every tree again for this.
        return np.ravel(model.predict(X)), scores

    def outcome(self, truth: Any, predicted: Any, scores: Any = None) -> Outcome:
        scores = None if scores is None else np.asarray(scores)
        return Outcome(
            np.asarray(truth, int), np.asarray(predicted, int), scores, len(self.labels), self.positive
        )


KINDS: dict[Task, type[TargetKind]] = {kind.task: kind for kind in (Classes, Numbers)}


def kind_of(labels: Sequence[Any], positive: int | None = None) -> TargetKind:
    """A target with no labels is a number."""
    return Classes(tuple(labels), positive) if len(labels) else Numbers()


def _is_forest(model: Any) -> bool:
    kind = type(model)
    return kind.__name__ == "RandomForestClassifier" and kind.__module__.startswith("sklearn.")


def gives_scores(estimator: Any) -> bool:
    """Whether a classifier ranks rows. One that gives only labels is judged by balanced accuracy."""
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")


def class_scores(model: Any, X: Any, n_classes: int) -> Array:
    """Rows x classes: probabilities, or else decision values. A class that training lacked scores 0."""
    scores = np.zeros((len(X), n_classes))
    known = model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)
    scores[:, model.classes_] = np.column_stack([-known, known]) if known.ndim == 1 else known
    return scores
