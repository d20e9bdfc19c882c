"""Rows ready for an estimator, which remember their groups and which of them balancing added."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from fsrun.arrays import Array
from fsrun.models.balance import resample
from fsrun.splits import Cohort, Rows, dated_folds, k_folds


@dataclass(frozen=True)
class Training:
    X: Array
    y: Array
    weights: Array | None = None
    groups: Array | None = None  # Of the real rows.
    n_added: int = 0  # This many of the last rows are copies or blends of the real ones,
    added_by: str = "none"  # made by this kind of balancing.
    owners: Any = None  # For each column of X, the feature that it codes. Never decreasing.
    dates: Array | None = None  # Of the real rows. With them, folds train on earlier rows only.

    @property
    def independent(self) -> bool:
        """Whether any row may be held out from any other."""
        return self.groups is None and self.dates is None and not self.n_added

    @property
    def real(self) -> "Training":
        return self.take(np.arange(len(self.y) - self.n_added)) if self.n_added else self

    def take(self, rows: Array) -> "Training":
        """Some of the real rows."""
        weights, groups, dates = (
            None if each is None else each[rows] for each in (self.weights, self.groups, self.dates)
        )
        return Training(self.X[rows], self.y[rows], weights, groups, owners=self.owners, dates=dates)

    def restricted_to(self, mask: Array) -> "Training":
        """The columns of the features in `mask`, with the features numbered anew."""
        if mask.all():
            return self
        columns = mask[self.owners]
        return replace(self, X=self.X[:, columns], owners=mask.cumsum()[self.owners[columns]] - 1)

    def splits(self, count: int, stratify: bool, seed: int | None) -> list[Rows]:
        """At most `count` folds of the real rows. Too few rows or groups to divide serve as both sides."""
        y = self.y[: len(self.y) - self.n_added]
        undivided = [(np.arange(len(y)), np.arange(len(y)))]
        cohort = Cohort(len(y), y if stratify else None, self.groups, dates=self.dates)
        if self.dates is not None:
            return dated_folds(count, cohort) or undivided
        members = np.arange(len(y)) if self.groups is None else self.groups
        parts = [members[y == label] for label in np.unique(y)] if stratify else [members]
        sizes = [size for part in parts if (size := len(np.unique(part))) > 1]
        if len(sizes) <= stratify:
            return undivided
        return k_folds(min(count, *sizes), cohort, seed)

    def folds(self, count: int, stratify: bool, seed: int | None) -> Iterator[tuple["Training", "Training"]]:
        """Rows to train on and rows to hold out, with no group or copy on both sides.

        The training side is balanced afresh. On the other side, weights stand in for the added rows.
        """
        for train, valid in self.splits(count, stratify, seed):
            training, held_out = self.take(train), self.take(valid)
            if self.n_added:
                X, y = resample(self.added_by, training.X, training.y, [], seed or 0)
                training = replace(training, X=X, y=y, n_added=len(y) - len(train), added_by=self.added_by)
                growth = np.bincount(self.y) / np.maximum(np.bincount(self.y[: -self.n_added]), 1)
                held_out = replace(held_out, weights=growth[held_out.y])
            yield training, held_out

    def fit(self, estimator: Any) -> Any:
        """Fit an estimator. One that draws folds of its own is kept from splitting a group or a copy."""
        if self.independent:
            return estimator.fit(self.X, self.y, **weight_options(estimator, self.weights))
        if hasattr(estimator, "fit_training"):
            return estimator.fit_training(self)
        rows, count = self, getattr(estimator, "cv", False)
        if count is None or (isinstance(count, int) and count > 1):
            rows = self.real  # Row numbers cannot say that a row is a blend of two others.
            estimator.set_params(cv=rows.splits(int(count or 5), self.y.dtype.kind != "f", None))
        return estimator.fit(rows.X, rows.y, **weight_options(estimator, rows.weights))


def weight_options(estimator: Any, weights: Array | None) -> dict[str, Array]:
    """The arguments that give row weights to an estimator, or to the last step of a pipeline."""
    if weights is None:
        return {}
    if not isinstance(estimator, Pipeline):
        return {"sample_weight": weights}
    name, last = estimator.steps[-1]
    return {f"{name}__{key}": value for key, value in weight_options(last, weights).items()}
