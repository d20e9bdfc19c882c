"""Imputing, scaling, binning and one-hot coding: column by column, so any subset can reuse one fit."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fsrun.arrays import Array
from fsrun.errors import InputError, unknown
from fsrun.models.balance import class_weights, resample, undersampled
from fsrun.models.gaps import informative_gaps
from fsrun.models.level_effects import MOST_LEVEL_COLUMNS, effects_of, level_effects
from fsrun.models.training import Training
from fsrun.private_apis import input_names

Missing = Literal["auto", "mean", "median", "zero", "min", "drop"]
Scale = Literal["standard", "minmax", "symmetric", "none"]
Binning = Literal["quantile", "uniform"]
Balance = Literal["none", "weights", "oversample", "undersample", "smote"]
_FILLS: dict[str, Any] = {
    "mean": (np.mean, np.nanmean),
    "median": (np.median, np.nanmedian),
    "min": (np.min, np.nanmin),
}


class Preprocessor(TransformerMixin, BaseEstimator):
    """Prepare numeric and categorical features for an estimator.

    Parameters
    ----------
    missing : {"mean", "median", "zero", "min", "auto", "drop"}
        What fills a missing number; a missing category takes the mode. "auto" is the mean, with an
        indicator for each feature whose gaps go clearly with the target. "drop" removes incomplete
        training rows, and fills the rows that must be predicted with the mean.
    scale : {"standard", "minmax", "symmetric", "none"}
        Unit variance, [0, 1], [-1, 1] or unchanged. One-hot columns stay 0 or 1.
    bins : int or None
        Replace each number by its bin's number, before scaling.
    binning : {"quantile", "uniform"}
        Bins of equal counts or of equal widths.
    balance : {"none", "weights", "oversample", "undersample", "smote"}
        How `prepare` balances the classes of the training rows.
    categorical : sequence of int
        Columns that hold category numbers. Two levels become one column; more become one each.
    random_state : int or None
        Seeds the resampling.
    indicator : bool
        Give every feature that has gaps a further column, which is 1 where its value is missing.

    Attributes
    ----------
    fill_ : array of float
        The value that fills a gap in each feature.
    centre_, spread_ : array of float
        Scaling subtracts `centre_` from each feature, and then divides by `spread_`.
    edges_ : array, (bins - 1) x features
        The edges between the bins.
    levels_ : dict of int to array
        For each categorical feature, the levels that get a column.
    effects_ : dict of int to array
        `prepare` turns a category with more than 100 levels into one number. These are its levels, above
        the effect of each on the target.
    indicated_ : array of int
        The features that have an indicator. It follows the feature's other columns.
    owners_ : array of int
        For each output column, the feature that it comes from.

    Examples
    --------
    >>> import numpy as np
    >>> from fsrun import Preprocessor
    >>> Preprocessor(scale="minmax").fit_transform([[10], [np.nan], [30]]).tolist()
    [[0.0], [0.5], [1.0]]
    """

    # A saved model of format 1 has none of these.
    effects_: dict[int, Array] = {}
    indicator = False
    indicated_: Array = np.zeros(0, dtype=int)

    def __init__(
        self,
        missing: Missing = "mean",
        scale: Scale = "standard",
        bins: int | None = None,
        binning: Binning = "quantile",
        balance: Balance = "none",
        categorical: Sequence[int] = (),
        random_state: int | None = None,
        indicator: bool = False,
    ) -> None:
        self.missing = missing
        self.scale = scale
        self.bins = bins
        self.binning = binning
        self.balance = balance
        self.categorical = categorical
        self.random_state = random_state
        self.indicator = indicator

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._checked(X, reset=True)
        rows, self.effects_ = self.usable(X), {}
        self._learn(X[rows], None if y is None else np.asarray(y)[rows])
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.apply(self._checked(X, reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each column that `transform` gives. A category's columns end in their levels."""
        check_is_fitted(self)
        names = []
        for column, name in enumerate(input_names(self, input_features)):
            levels = self.levels_.get(column)
            names += [name] if levels is None else [f"{name}_{level:g}" for level in levels]
            if column in self.indicated_:
                names.append(f"{name}_missing")
        return np.array(names, dtype=object)

    def prepare(
        self,
        X: Array,
        y: Array,
        groups: Array | None = None,
        weights: Array | None = None,
        dates: Array | None = None,
    ) -> Training:
        """Fit on training rows, and return them transformed, with rows dropped or balanced as set."""
        rows = Training(X, y, weights, groups, dates=dates)
        if self.missing == "drop":
            rows = rows.take(self.usable(X))
        rows = self._with_level_effects(rows)
        self._learn(rows.X, rows.y)
        rows = self._balanced(replace(rows, X=self._with_indicators(rows.X)))
        return replace(rows, X=self._encoded(rows.X), owners=self.owners_)

    def _with_level_effects(self, rows: Training) -> Training:
        self.effects_, X = {}, rows.X
        for column in self.categorical:
            codes = rows.X[:, column]
            if len(np.unique(codes[~np.isnan(codes)])) > MOST_LEVEL_COLUMNS:
                X = X if self.effects_ else X.copy()
                folds = replace(rows, dates=None).splits(5, False, self.random_state or 0)
                self.effects_[column], X[:, column] = level_effects(codes, rows.y, folds)
        return replace(rows, X=X)

    def _balanced(self, rows: Training) -> Training:
        if self.balance == "none":
            return rows
        if self.balance == "weights":
            return replace(
                rows, weights=class_weights(rows.y) * (1 if rows.weights is None else rows.weights)
            )
        if self.balance == "undersample":
            return rows.take(undersampled(rows.y, self.random_state))
        if rows.weights is not None:
            raise InputError(f"rows added by {self.balance!r} have no sample_weight; use balance='weights'")
        categorical = [*self.levels_, *range(self.n_features_in_, rows.X.shape[1])]
        X, y = resample(self.balance, rows.X, rows.y, categorical, self.random_state)
        return replace(rows, X=X, y=y, n_added=len(y) - len(rows.y), added_by=self.balance)

    def apply(self, X: Array) -> Array:
        """`transform` for a float array that needs no checks."""
        X = X.copy() if self.effects_ else X
        for column, table in self.effects_.items():
            X[:, column] = effects_of(X[:, column], table)
        return self._encoded(self._with_indicators(X))

    def restricted_to(self, mask: Array) -> Self:
        """The fitted steps of the features in `mask`, for data that hold only those."""
        kept = np.flatnonzero(mask).tolist()
        subset = copy(self)
        subset.fill_, subset.centre_, subset.spread_ = (
            self.fill_[kept],
            self.centre_[kept],
            self.spread_[kept],
        )
        subset.edges_ = self.edges_[:, kept]
        subset.levels_ = {new: self.levels_[old] for new, old in enumerate(kept) if old in self.levels_}
        subset.effects_ = {new: self.effects_[old] for new, old in enumerate(kept) if old in self.effects_}
        subset.categorical = (*subset.levels_, *subset.effects_)
        subset.indicated_ = np.flatnonzero(np.isin(kept, self.indicated_))
        subset.n_features_in_ = len(kept)
        return subset

    @property
    def mixes_columns(self) -> bool:
        """Whether the training rows that `prepare` gives depend on which other features are present."""
        return self.missing == "drop" or self.balance == "smote"

    @property
    def owners_(self) -> Array:
        widths = np.ones(self.n_features_in_, dtype=int)
        widths[list(self.levels_)] = [len(levels) for levels in self.levels_.values()]
        widths[self.indicated_] += 1
        return np.repeat(np.arange(self.n_features_in_), widths)

    def _checked(self, X: Any, reset: bool) -> Array:
        return validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=reset)

    def usable(self, X: Array) -> Array:
        """The rows that may be trained on."""
        if self.missing != "drop":
            return np.arange(len(X))
        complete = np.flatnonzero(~np.isnan(X).any(axis=1))
        if len(complete) < 2:
            raise InputError(f"`missing: drop` leaves {len(complete)} of {len(X)} training rows; use `mean`")
        return complete

    def _learn(self, X: Array, y: Array | None) -> None:
        for name, kind in {
            "missing": Missing,
            "scale": Scale,
            "binning": Binning,
            "balance": Balance,
        }.items():
            if getattr(self, name) not in get_args(kind):
                raise InputError(unknown(name, getattr(self, name), get_args(kind)))
        self.n_features_in_ = X.shape[1]
        gaps = np.isnan(X)
        has_gaps = gaps.any()
        known = np.where(gaps.all(axis=0), 0.0, X) if has_gaps else X  # A column with no value becomes 0.
        plain, skipping_gaps = _FILLS.get(self.missing, _FILLS["mean"])
        self.fill_ = (skipping_gaps if has_gaps else plain)(known, axis=0) * (self.missing != "zero")
        self.indicated_ = np.flatnonzero(gaps.any(axis=0) if self.indicator else [])
        if has_gaps and self.missing == "auto" and not self.indicator and y is not None:
            self.indicated_ = informative_gaps(gaps, y)
        self.levels_: dict[int, Array] = {}  # The levels that get a column.
        for column in sorted(set(self.categorical) - set(self.effects_)):
            levels, counts = np.unique(known[~np.isnan(known[:, column]), column], return_counts=True)
            self.fill_[column] = levels[counts.argmax()]
            self.levels_[column] = levels[1:] if len(levels) == 2 else levels
        filled = self._filled(X)
        self.edges_ = self._edges(filled)
        self.centre_, self.spread_ = self._scaling(self._binned(filled))

    def _edges(self, X: Array) -> Array:
        """Inner bin edges, (bins - 1) x features. An edge that would make an empty bin is infinite."""
        if self.bins is None:
            return np.empty((0, X.shape[1]))
        shares = np.linspace(0, 1, self.bins + 1)
        if self.binning == "quantile":
            edges = np.quantile(X, shares, axis=0, method="averaged_inverted_cdf")
        else:
            edges = X.min(axis=0) + shares[:, None] * np.ptp(X, axis=0)
        return np.where(edges[1:-1] > edges[:-2], edges[1:-1], np.inf)

    def _scaling(self, X: Array) -> tuple[Array, Array]:
        low, width = X.min(axis=0), np.ptp(X, axis=0)
        if self.scale == "standard":
            centre, spread = X.mean(axis=0), X.std(axis=0)
        elif self.scale == "minmax":
            centre, spread = low, width.copy()
        elif self.scale == "symmetric":
            centre, spread = low + width / 2, width / 2
        else:
            centre, spread = np.zeros(X.shape[1]), np.ones(X.shape[1])
        # Filling a constant column with its mean can leave a width of a few rounding errors.
        spread[width <= 1e-13 * np.abs(low)] = 1.0
        centre[list(self.levels_)], spread[list(self.levels_)] = 0.0, 1.0
        return centre, spread

    def _filled(self, X: Array) -> Array:
        gaps = np.isnan(X)
        return np.where(gaps, self.fill_, X) if gaps.any() else X

    def _binned(self, X: Array) -> Array:
        if not len(self.edges_):
            return X
        numbers = np.zeros_like(X)
        for edge in self.edges_:
            numbers += edge <= X
        numbers[:, list(self.levels_)] = X[:, list(self.levels_)]
        return numbers

    def scaled(self, X: Array) -> Array:
        scaled = self._binned(self._filled(X)) - self.centre_
        scaled /= self.spread_
        return scaled

    def _with_indicators(self, X: Array) -> Array:
        """The scaled features, followed by the indicators of missing values."""
        scaled = self.scaled(X)
        return np.hstack([scaled, np.isnan(X[:, self.indicated_])]) if len(self.indicated_) else scaled

    def _encoded(self, X: Array) -> Array:
        """Put each feature's columns together: its number or its levels, and then any indicator."""
        if not (self.levels_ or len(self.indicated_)):
            return X
        sources = self.owners_
        last_columns = sources.searchsorted(self.indicated_, "right") - 1
        sources[last_columns] = self.n_features_in_ + np.arange(len(last_columns))
        encoded, coded = X[:, sources], np.isin(sources, list(self.levels_))
        encoded[:, coded] = encoded[:, coded] == np.concatenate([[], *self.levels_.values()])
        return encoded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
