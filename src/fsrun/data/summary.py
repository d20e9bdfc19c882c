"""The description of a data set that is stored with a run, so that reports need no data."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset
from fsrun.data.shuffle import Shuffle, shuffle_kinds
from fsrun.metrics import Task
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
    features: list[FeatureSummary]
    classes: list[str] = []
    class_counts: list[int] = []  # Empty when classes come from cutting a numeric target.
    n_complete: int | None = None  # Rows with no missing value.
    complete_counts: list[int] = []  # Those rows by class, like `class_counts`.
    shuffles: list[Shuffle] = []  # How a permutation test treats the main file, then any test file.

    @property
    def kind(self) -> TargetKind:
        return kind_of(self.classes, self.positive)

    positive: int | None = None
    notes: list[str] = []
    credit: str = ""
    restricted: bool = False


def _class_counts(dataset: Dataset, y: Array) -> list[int]:
    return dataset.kind.counts(y) if dataset.cut is None else []


def summarise(dataset: Dataset) -> DataSummary:
    X = dataset.X
    gaps = np.isnan(X)
    missing = gaps.sum(axis=0)
    means = X.sum(axis=0, where=~gaps) / np.maximum(len(X) - missing, 1)
    ranges = np.column_stack([np.fmin.reduce(X), np.fmax.reduce(X), means]).tolist()
    complete = ~gaps.any(axis=1)
    features = []
    for column, (name, count) in enumerate(zip(dataset.features, missing.tolist(), strict=True)):
        if column in dataset.categories:
            levels = list(dataset.categories[column])
            features.append(FeatureSummary(name=name, kind="categorical", missing=count, levels=levels))
            continue
        low, high, mean = [None] * 3 if dataset.restricted or count == len(X) else ranges[column]
        features.append(
            FeatureSummary(name=name, kind="numeric", missing=count, minimum=low, maximum=high, mean=mean)
        )
    return DataSummary(
        name=dataset.name,
        target=dataset.target,
        task=dataset.kind.task,
        n_rows=len(X),
        n_external=dataset.n_external,
        n_groups=None if dataset.groups is None else len(np.unique(dataset.groups)),
        features=features,
        classes=list(dataset.classes),
        class_counts=_class_counts(dataset, dataset.y),
        n_complete=int(complete.sum()),
        complete_counts=_class_counts(dataset, dataset.y[complete]),
        shuffles=shuffle_kinds(dataset),
        positive=dataset.positive,
        notes=list(dataset.notes),
        credit=dataset.credit,
        restricted=dataset.restricted,
    )
