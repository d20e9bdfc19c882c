"""Inner folds, prepared once per search. Preprocessing is per column, so every subset can reuse it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fsrun.arrays import Array
from fsrun.models.training import Training
from fsrun.splits import Rows

PER_COLUMN = {
    f"sklearn.{name}"
    for name in ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler", "SimpleImputer")
}


@dataclass(frozen=True)
class Fold:
    """One inner split. Tables are columns x rows, so that taking a subset copies whole lines."""

    train: Array
    y: Array
    weights: Array | None
    valid: Array
    truth: Array
    owners: Array | None  # For each column, the feature that it codes; None where they are the same.
    truth_weights: Array | None = None
    groups: Array | None = None  # These four are as in Training.
    dates: Array | None = None
    n_added: int = 0
    added_by: str = "none"
    frames: tuple[Any, Any] | None = None  # Both sides as data frames, for an estimator that needs those.
    target_scale: tuple[float, float] | None = None  # The centre and spread that were taken out of `y`.
    forced: Array | None = None  # True for the features that are in every subset. Masks cover the others.

    def columns(self, mask: Array) -> Array:
        """The numbers of the columns that code the features in `mask`."""
        if self.forced is not None:
            chosen, mask = mask, self.forced.copy()
            mask[~self.forced] = chosen
        return (mask if self.owners is None else mask[self.owners]).nonzero()[0]

    def training(self, X: Any) -> Training:
        """The training rows, with `X` as their table."""
        return Training(X, self.y, self.weights, self.groups, self.n_added, self.added_by, dates=self.dates)

    def in_target_units(self, predicted: Array) -> Array:
        return (
            predicted
            if self.target_scale is None
            else self.target_scale[0] + self.target_scale[1] * predicted
        )


def prepare_folds(
    rows: Training, splits: Sequence[Rows], preprocessor: Any = None, pool: Any = None, frame: Any = None
) -> list[Fold]:
    """Fit a copy of the preprocessor on each training side, and keep the features in `pool`."""
    kept = np.isin(np.arange(rows.X.shape[1]), pool) if pool is not None else np.ones(rows.X.shape[1], bool)
    frame = None if frame is None else frame.iloc[:, kept]
    if not (kept.all() or (preprocessor and preprocessor.mixes_columns)):  # Then the others can go at once.
        if preprocessor is not None:
            categorical = np.flatnonzero(np.isin(pool, preprocessor.categorical)).tolist()
            preprocessor = clone(preprocessor).set_params(categorical=categorical)
        rows, kept = replace(rows, X=rows.X[:, kept]), kept[kept]
    return [_prepare(rows, train, valid, preprocessor, kept, frame) for train, valid in splits]


def _prepare(rows: Training, train: Array, valid: Array, preprocessor: Any, kept: Array, frame: Any) -> Fold:
    training, held_out = rows.take(train), rows.take(valid)
    owners = None
    if preprocessor is not None:
        preprocessor = clone(preprocessor)
        training = preprocessor.prepare(
            training.X, training.y, training.groups, training.weights, training.dates
        )
        held_out = replace(held_out, X=preprocessor.apply(held_out.X)[:, kept[training.owners]])
        training = training.restricted_to(kept)
        owners = None if len(training.owners) == kept.sum() else training.owners
    frames = None if frame is None else (frame.iloc[train], frame.iloc[valid])
    return fold_of(training, held_out, owners, frames)


def fold_of(training: Training, held_out: Training, owners: Array | None = None, frames: Any = None) -> Fold:
    return Fold(
        train=_lines(training.X),
        y=training.y,
        weights=training.weights,
        valid=_lines(held_out.X),
        truth=held_out.y,
        owners=owners,
        truth_weights=held_out.weights,
        groups=training.groups,
        dates=training.dates,
        n_added=training.n_added,
        added_by=training.added_by,
        frames=frames,
    )


def class_name(estimator: Any) -> str:
    """The library and the exact class, which can be compared without importing either."""
    return f"{type(estimator).__module__.partition('.')[0]}.{type(estimator).__name__}"


def per_column_steps(estimator: Any) -> tuple[list[Any], Any]:
    """A pipeline's transformers and its model, if each treats every column on its own; else no steps."""
    if type(estimator) is Pipeline:
        *steps, last = (step for _, step in estimator.steps if step not in (None, "passthrough"))
        if all(class_name(step) in PER_COLUMN and _keeps_width(step) for step in steps):
            return steps, last
    return [], estimator


def _keeps_width(step: Any) -> bool:
    """An imputer can add columns, or drop one that holds only its marker of a missing value."""
    marker = getattr(step, "missing_values", np.nan)
    return not getattr(step, "add_indicator", False) and isinstance(marker, float) and np.isnan(marker)


def can_take_steps(fold: Fold) -> bool:
    return not np.isnan(fold.train).all(axis=1).any()


def with_steps(fold: Fold, steps: list[Any]) -> Fold:
    train, valid = fold.train.T, fold.valid.T
    for step in clone(steps):
        train = step.fit_transform(train)
        valid = step.transform(valid)
    return replace(fold, train=_lines(train), valid=_lines(valid))


def without_target_scaler(estimator: Any, folds: list[Fold]) -> tuple[Any, list[Fold]]:
    """The regressor inside one that standardises its target, and the folds with that step done."""
    if class_name(estimator) != "sklearn.TransformedTargetRegressor" or estimator.regressor is None:
        return estimator, folds
    if class_name(estimator.transformer) != "sklearn.StandardScaler":
        return estimator, folds
    scaled = []
    for fold in folds:
        scaler = clone(estimator.transformer).set_output(transform="default").fit(fold.y[:, None])
        centre, spread = (
            scaler.mean_[0] if scaler.with_mean else 0.0,
            scaler.scale_[0] if scaler.with_std else 1.0,
        )
        scaled.append(replace(fold, y=(fold.y - centre) / spread, target_scale=(centre, spread)))
    return estimator.regressor, scaled


def _lines(rows: Array) -> Array:
    return np.ascontiguousarray(rows.T, dtype=np.float64)
