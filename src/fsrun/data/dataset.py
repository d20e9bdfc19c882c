"""A table in memory, ready to be split."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.data.flow import RowFlow
from fsrun.data.reading.values import name_key
from fsrun.data.row_labels import Subgroups
from fsrun.errors import InputError, unknown
from fsrun.splits import Cohort
from fsrun.targets import TargetKind, kind_of


@dataclass(frozen=True)
class Cut:
    """Turns a numeric target into two classes: 0 below the threshold, 1 at or above it."""

    quantile: float | None = None  # Of the training rows.
    value: float | None = None

    def threshold(self, training_values: Array) -> float:
        if self.quantile is None:
            assert self.value is not None
            return self.value
        return float(np.quantile(training_values, self.quantile))

    def classes(self, values: Array) -> Array:
        """The class of each value, when all of them are training values."""
        return (values >= self.threshold(values)).astype(int)


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str  # For display only.
    X: Array  # float64, rows x features. Missing is NaN; a category is its index in `categories`.
    y: Array  # Class numbers in order of first appearance; floats for regression or with a `cut`.
    features: tuple[str, ...]
    target: str = "target"
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)  # Sorted levels, by column.
    classes: tuple[str, ...] = ()  # Empty in regression.
    positive: int | None = None  # With two classes only.
    cut: Cut | None = None
    groups: Array | None = None  # Integers.
    n_external: int = 0  # This many of the last rows came from a separate test file.
    notes: tuple[str, ...] = ()  # Sentences for the user: what was dropped, matched or assumed.
    flow: tuple[RowFlow, ...] = ()  # Of the main file, then any test file.
    id_column: str | None = None
    ids: Array | None = None  # A text for each row.
    subgroups: tuple[Subgroups, ...] = ()
    width: int | None = None  # The number of columns in a file with no header.
    title: str = ""  # A built-in data set's name as a paper prints it.
    credit: str = ""
    restricted: bool = False  # Its licence forbids passing on any row's values.
    always: tuple[int, ...] = ()  # The columns that are in every selected subset.
    covariates: tuple[int, ...] = ()  # The columns that came from a sample sheet.
    covariate_reading: dict[str, dict[str, Any]] = field(default_factory=dict)  # Their files' keys, by name.
    dates: Array | None = None  # Integers in the order of time, for the rows of the main file.
    group_names: tuple[str, ...] = ()  # Of the main file's groups, in the order of their numbers.

    @property
    def kind(self) -> TargetKind:
        return kind_of(self.classes, self.positive)

    @property
    def n_own(self) -> int:
        """The number of rows that are not from a separate test file."""
        return len(self.y) - self.n_external

    @property
    def cohort(self) -> Cohort:
        strata = self.kind.strata(self.y[: self.n_own]) if self.cut is None else None
        groups = None if self.groups is None else self.groups[: self.n_own]
        return Cohort(self.n_own, strata, groups, self.n_external, self.dates)

    def columns_of(self, names: Iterable[str], role: str) -> tuple[int, ...]:
        """The numbers of these features, ascending. Names match as the file's other columns do."""
        numbers = set()
        for name in names:
            keys = (name_key(name), f"column {name_key(name)}")
            alike = [each for each in self.features if name_key(each) in keys]
            if name not in alike and len(alike) != 1:
                raise InputError(f"{self.name}: {unknown(f'feature in {role}', name, self.features)}")
            numbers.add(self.features.index(name if name in alike else alike[0]))
        return tuple(sorted(numbers))

    @cached_property
    def digest(self) -> str:
        """A hash of all that can change a result. Names and labels are no part of it."""
        settings = (self.X.shape, sorted(self.categories), len(self.classes), self.positive, self.cut)
        digest = hashlib.sha256(
            repr((settings, self.n_external, self.always, self.covariates, self.dates is None)).encode()
        )
        for values in (self.X, self.y, self.groups, self.dates):
            if values is not None:
                digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()
