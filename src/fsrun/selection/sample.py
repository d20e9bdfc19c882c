"""Some rows of a data set. Selection and tuning are given a sample that holds training rows only."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset
from fsrun.errors import InputError, unknown
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import make_estimator
from fsrun.models.transforms import transformed
from fsrun.selection.settings import PreprocessSettings
from fsrun.splits import Cohort, KFold, Rows, SplitDesign, design_of_all_rows
from fsrun.targets import TargetKind


@dataclass(frozen=True, eq=False)
class Sample:
    X: Array
    y: Array
    kind: TargetKind
    categorical: tuple[int, ...] = ()  # The columns of X that hold the numbers of levels.
    groups: Array | None = None
    weights: Array | None = None
    cut_at: float | None = None  # Where a numeric target was cut into two classes.
    design: SplitDesign = field(default_factory=KFold)  # Draws the inner folds.
    always: tuple[int, ...] = ()  # The columns that are in every subset.
    dates: Array | None = None  # Only if the design orders the rows.
    covariates: tuple[int, ...] = ()  # Columns from a sample sheet.
    raw: Array | None = None  # X before it was transformed, if it was.
    split_seed: int | None = None  # If set, a search has the same inner split whatever its own seed.

    @classmethod
    def of(cls, data: Dataset, rows: Array, cut_at: float | None = None) -> Self:
        """A target that is to be cut is cut at `cut_at`, or else where these rows say."""
        y = data.y[rows]
        if data.cut is not None:
            cut_at = data.cut.threshold(y) if cut_at is None else cut_at
            y = (y >= cut_at).astype(int)
        groups = None if data.groups is None else data.groups[rows]
        return cls(
            data.X[rows],
            y,
            data.kind,
            tuple(data.categories),
            groups,
            cut_at=cut_at,
            always=data.always,
            covariates=data.covariates,
        )

    @classmethod
    def to_train_on(cls, data: Dataset, rows: Array, design: SplitDesign) -> Self:
        """Rows whose inner folds follow the design. A single group has to be divided for those."""
        sample = cls.of(data, rows)
        dates = data.dates[rows] if design.orders_rows and data.dates is not None else None
        groups = sample.groups if sample.groups is not None and np.ptp(sample.groups) else None
        return replace(sample, design=design, dates=dates, groups=groups)

    @classmethod
    def whole(cls, data: Dataset) -> Self:
        """The rows that a final model learns from: all but those of a separate test file."""
        return cls.to_train_on(data, np.arange(data.n_own), design_of_all_rows(data.cohort))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self.y.tobytes())
        digest.update(np.ascontiguousarray(self.X).data)
        return digest.hexdigest()

    @property
    def cohort(self) -> Cohort:
        return Cohort(len(self.y), self.kind.strata(self.y), self.groups, dates=self.dates)

    @property
    def measured(self) -> Array:
        """A mask of the columns that transforms and filters apply to: no category and no covariate."""
        return ~np.isin(np.arange(self.X.shape[1]), [*self.categorical, *self.covariates])

    def transformed(self, settings: PreprocessSettings) -> Self:
        """The rows after `transform`. Rows that have been through it stay as they are."""
        if settings.transform == "none" or self.raw is not None:
            return self
        X = transformed(settings.transform, self.X, self.measured, settings.rarefy)
        return replace(self, X=X, raw=self.X)

    def take(self, rows: Array) -> Self:
        groups, weights, dates, raw = (
            None if each is None else each[rows] for each in (self.groups, self.weights, self.dates, self.raw)
        )
        return replace(
            self, X=self.X[rows], y=self.y[rows], groups=groups, weights=weights, dates=dates, raw=raw
        )

    def folds(self, count: int, seed: int) -> list[Rows]:
        return self.design.inner_folds(self.cohort, count, seed)

    def preprocessor(self, settings: PreprocessSettings, seed: int) -> Preprocessor:
        steps = settings.model_dump(include={"missing", "indicator", "scale", "bins", "binning", "balance"})
        return Preprocessor(**steps, categorical=self.categorical, random_state=seed)

    def estimator(self, name: str, params: dict[str, Any], seed: int) -> Any:
        return number_class_weights(make_estimator(name, params, self.kind.task, seed), self.kind)


def number_class_weights(estimator: Any, kind: TargetKind) -> Any:
    """Key any `class_weight` mapping by class number, since estimators are fitted on numbers."""
    numbers = {label: number for number, label in enumerate(kind.labels)}
    for name, weights in estimator.get_params().items():
        if name.endswith("class_weight") and isinstance(weights, dict):
            for label in weights.keys() - numbers.keys():
                raise InputError(unknown("class in class_weight", label, numbers))
            estimator.set_params(**{name: {numbers[label]: weight for label, weight in weights.items()}})
    return estimator
