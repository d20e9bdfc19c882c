"""The description of a data set that is stored with a run, so that reports need no data."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from fsrun.data.characteristics import Characteristics, characteristics
from fsrun.data.dataset import Dataset
from fsrun.data.flow import RowFlow
from fsrun.data.row_labels import Subgroups
from fsrun.data.shuffle import Shuffle, shuffle_kinds
from fsrun.metrics import Task
from fsrun.splits import ByDate
from fsrun.targets import TargetKind, kind_of


class FeatureSummary(BaseModel):
    name: str
    kind: Literal["numeric", "categorical"]
    missing: int
    minimum: float | None = None  # The range is withheld for restricted data.
    maximum: float | None = None
    mean: float | None = None
    levels: list[str] = []


class DataSummary(BaseModel):
    name: str
    target: str
    task: Task
    n_rows: int
    n_external: int = 0
    n_groups: int | None = None
    group_names: list[str] = []  # Only in a study that leaves out one group at a time.
    groups_outlast_dates: bool = False  # Then a split by date tests on later rows of the same groups.
    features: list[FeatureSummary]  # These and `class_counts` leave out a separate test file.
    classes: list[str] = []
    class_counts: list[int] = []  # Empty when classes come from cutting a numeric target.
    external_counts: list[int] = []  # The classes of the test file.
    n_complete: int | None = None  # Rows of either file with no missing value.
    complete_counts: list[int] = []  # Those rows by class, like `class_counts`.
    shuffles: list[Shuffle] = []  # How a permutation test treats the main file, then any test file.
    positive: int | None = None
    notes: list[str] = []
    flow: list[RowFlow] = []  # Of the main file, then any test file. Empty in a store of an earlier release.
    title: str = ""
    credit: str = ""
    restricted: bool = False
    default_metric: str | None = None  # As it was when the run was made.
    characteristics: Characteristics = Field(Characteristics(), repr=False)
    ids: list[str] = Field([], repr=False)  # Empty for restricted data, and in a store of an earlier release.
    subgroups: list[Subgroups] = []

    @model_validator(mode="after")
    def _first_default_metric(self) -> Self:
        """A run that does not state its default metric was made when that was balanced accuracy."""
        self.default_metric = self.default_metric or ("balanced_accuracy" if self.classes else "r2")
        return self

    @property
    def display_name(self) -> str:
        """For tables and figures. Configs and CSV files use `name`."""
        return self.title or self.name

    @property
    def pools_test_file(self) -> bool:
        """A store of an earlier release has only the ranges and counts of both files together."""
        return bool(self.n_external) and not self.characteristics.strata

    @property
    def is_from_earlier_release(self) -> bool:
        """Such a run counted no flow, left risks uncorrected after balancing, and had another `auto`."""
        return not self.flow

    @property
    def has_gaps(self) -> bool:
        incomplete = self.n_complete is not None and self.n_complete < self.n_rows
        return incomplete or any(feature.missing for feature in self.features)

    @property
    def kind(self) -> TargetKind:
        return kind_of(self.classes, self.positive)


def summarise(dataset: Dataset) -> DataSummary:
    X, gaps = dataset.X[: dataset.n_own], np.isnan(dataset.X)
    complete, gaps = ~gaps.any(axis=1), gaps[: len(X)]
    missing = gaps.sum(axis=0)
    means = X.sum(axis=0, where=~gaps) / np.maximum(len(X) - missing, 1)
    ranges = np.column_stack([np.fmin.reduce(X), np.fmax.reduce(X), means]).tolist()
    features = []
    for column, (name, count) in enumerate(zip(dataset.features, missing.tolist(), strict=True)):
        feature = FeatureSummary(name=name, kind="numeric", missing=count)
        if column in dataset.categories:
            feature.kind, feature.levels = "categorical", list(dataset.categories[column])
        elif count < len(X) and not dataset.restricted:
            feature.minimum, feature.maximum, feature.mean = ranges[column]
        features.append(feature)
    return DataSummary(
        name=dataset.name,
        target=dataset.target,
        task=dataset.kind.task,
        n_rows=len(dataset.y),
        n_external=dataset.n_external,
        n_groups=None if dataset.groups is None else len(np.unique(dataset.groups)),
        group_names=list(dataset.group_names),
        groups_outlast_dates=dataset.dates is not None and not ByDate().keeps_groups_apart(dataset.cohort),
        features=features,
        classes=list(dataset.classes),
        class_counts=[] if dataset.cut else dataset.kind.counts(dataset.y[: len(X)]),
        external_counts=[]
        if dataset.cut or not dataset.n_external
        else dataset.kind.counts(dataset.y[len(X) :]),
        n_complete=int(complete.sum()),
        complete_counts=[] if dataset.cut else dataset.kind.counts(dataset.y[complete]),
        shuffles=shuffle_kinds(dataset),
        positive=dataset.positive,
        notes=list(dataset.notes),
        flow=list(dataset.flow),
        title=dataset.title,
        credit=dataset.credit,
        restricted=dataset.restricted,
        default_metric=dataset.kind.default_metric,
        characteristics=characteristics(dataset),
        ids=[] if dataset.ids is None or dataset.restricted else dataset.ids.tolist(),
        subgroups=list(dataset.subgroups),
    )
