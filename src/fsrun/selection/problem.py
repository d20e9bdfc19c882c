"""Training rows: all that selection and tuning are allowed to see."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fsrun.data.dataset import Dataset
from fsrun.errors import InputError, unknown
from fsrun.metrics import Array, Outcome, Task
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import make_estimator
from fsrun.models.training import Training
from fsrun.selection.recipe import PreprocessSettings
from fsrun.splits import Cohort, KFold, Rows, SplitDesign


@dataclass(frozen=True, eq=False)
class Problem:
    X: Array
    y: Array  # Class numbers, or values in regression.
    classes: tuple[str, ...] = ()
    positive: int | None = None
    categorical: tuple[int, ...] = ()
    groups: Array | None = None
    threshold: float | None = None  # Where a numeric target was cut.
    design: SplitDesign = field(default_factory=KFold)  # Draws the inner folds.

    @classmethod
    def of(cls, data: Dataset, rows: Array, threshold: float | None = None) -> Self:
        """Some rows of a data set. A target to be cut is cut at `threshold`, else where these rows say."""
        y = data.y[rows]
        if data.cut is not None:
            threshold = data.cut.threshold(y) if threshold is None else threshold
            y = (y >= threshold).astype(int)
        groups = None if data.groups is None else data.groups[rows]
        return cls(data.X[rows], y, data.classes, data.positive, tuple(data.categories), groups, threshold)

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.X.tobytes() + self.y.tobytes()).hexdigest()

    def rows(self, rows: Array) -> Self:
        return replace(
            self, X=self.X[rows], y=self.y[rows], groups=None if self.groups is None else self.groups[rows]
        )

    @property
    def cohort(self) -> Cohort:
        return Cohort(len(self.y), self.y if self.classes else None, self.groups)

    def folds(self, count: int, seed: int) -> list[Rows]:
        return self.design.inner_folds(self.cohort, count, seed)

    def outcome(self, predicted: Array, scores: Array | None) -> Outcome:
        return Outcome(self.y, predicted, scores, len(self.classes), self.positive)

    def preprocessor(self, settings: PreprocessSettings, seed: int) -> Preprocessor:
        steps = settings.model_dump(exclude={"fit_on"})
        return Preprocessor(**steps, categorical=self.categorical, random_state=seed)

    def prepared(self, settings: PreprocessSettings, seed: int) -> tuple[Preprocessor, Training]:
        """The preprocessing fitted on these rows, and the rows that it gives."""
        preprocessor = self.preprocessor(settings, seed)
        return preprocessor, preprocessor.prepare(self.X, self.y, self.groups)

    def estimator(self, kind: str, params: dict[str, Any], seed: int) -> Any:
        estimator = make_estimator(kind, params, self.task, seed)
        return number_class_weights(estimator, np.array(self.classes, dtype=object))


def number_class_weights(estimator: Any, labels: Array) -> Any:
    """Key any `class_weight` mapping by class number, since estimators are fitted on numbers."""
    numbers = {label: number for number, label in enumerate(labels.tolist())}
    for name, weights in estimator.get_params().items():
        if name.endswith("class_weight") and isinstance(weights, dict):
            for label in weights.keys() - numbers.keys():
                raise InputError(unknown("class in class_weight", label, numbers))
            estimator.set_params(**{name: {numbers[label]: weight for label, weight in weights.items()}})
    return estimator
