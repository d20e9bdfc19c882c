"""Recognise sequencing counts and raw intensities, and counts whose depth goes with the target."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset
from fsrun.wording import quoted

FEWEST_COUNTED = 30  # Columns.
FEWEST_INTENSITIES = 100  # Clinical tables have skewed columns too, but not so many.
FEWEST_READS = 500  # In a typical row. The words of a document are fewer.
LARGEST_LOG = 50
LONG_TAIL = 20  # The largest values over the typical one.
MOST_ROWS, MOST_COLUMNS = 300, 2000
SIGNIFICANCE = 0.05
LEAST_RATIO = 1.1  # Of the typical totals of two classes.
FAILED_SAMPLE = 0.2  # A share of the shallowest class's typical total.


@dataclass(frozen=True)
class UnequalDepth:
    finding: str
    common_depth: int  # A total that all but failed samples reach.


def kind_of_values(dataset: Dataset) -> Literal["counts", "intensities"] | None:
    """What the measured columns look like, if a transform suits them."""
    columns, rng = _measured(dataset), np.random.default_rng(0)
    if len(columns) < FEWEST_COUNTED:
        return None
    X = dataset.X[np.ix_(rng.permutation(dataset.n_own)[:MOST_ROWS], rng.permutation(columns)[:MOST_COLUMNS])]
    X = X[:, (X > 0).any(axis=0)]
    if X.shape[1] < FEWEST_COUNTED or _is_bounded(X) or np.any(dataset.X[:, columns] < 0):
        return None
    positive = X[X > 0]
    has_long_tail = np.quantile(positive, 0.999) > LONG_TAIL * np.median(positive)
    with warnings.catch_warnings(action="ignore"):  # A constant column has no skew and no correlation.
        is_deep = np.median(np.nansum(X, axis=1)) * len(columns) / X.shape[1] >= FEWEST_READS
        if is_deep and _could_be_counted(X) and (has_long_tail or _rise_together(X)):
            return "counts"
        if len(columns) < FEWEST_INTENSITIES or not has_long_tail or np.mean(X == 0) > 0.8:
            return None
        is_skewed = np.mean(np.nanmean(X, axis=0) > np.nanmedian(X, axis=0)) > 0.7
    return "intensities" if is_skewed else None


def unequal_depth(dataset: Dataset) -> UnequalDepth | None:
    """How the totals of a table of counts go with the target, if they do."""
    if kind_of_values(dataset) != "counts":
        return None
    totals = np.nansum(dataset.X[: dataset.n_own, _measured(dataset)], axis=1)
    y, names = dataset.y[: dataset.n_own], [quoted(name) for name in dataset.classes]
    sides = dataset.cut.classes(y) if dataset.cut else y
    if not names:
        sides, names = (y > y.mean()).astype(int), ["its low values", "its high values"]
    parts = {name: totals[sides == side] for side, name in enumerate(names) if (sides == side).any()}
    medians = {name: np.median(part) for name, part in parts.items()}
    if max(medians.values()) <= LEAST_RATIO * min(medians.values()):
        return None
    test = stats.kruskal(*parts.values()) if dataset.classes else stats.spearmanr(totals, y)
    if test.pvalue >= SIGNIFICANCE:
        return None
    listed = ", ".join(f"{median:,.0f} for {name}" for name, median in medians.items())
    return UnequalDepth(
        f"The rows' total counts differ with {quoted(dataset.target)} (median {listed}), so sequencing "
        "depth alone could predict it.",
        max(int(totals[totals > FAILED_SAMPLE * min(medians.values())].min()), 1),
    )


def _measured(dataset: Dataset) -> Array:
    return np.setdiff1d(np.arange(dataset.X.shape[1]), [*dataset.categories, *dataset.covariates])


def _is_bounded(X: Array) -> bool:
    """Logarithms, scores and genotypes are small, and many pixels reach the same top value."""
    tops = np.nanmax(X, axis=0)
    return bool(tops.max() <= LARGEST_LOG or np.sum(tops >= 0.99 * tops.max()) > max(3, 0.02 * len(tops)))


def _could_be_counted(X: Array) -> bool:
    """Counts vary at least as much as Poisson's law says. Flags, ratings and most clinical values do not."""
    positive, means = X[X > 0], np.nanmean(X, axis=0)
    is_whole = np.mean(positive % 1 == 0) > 0.5  # Estimated counts have some fractions.
    is_steady = (np.nanvar(X, axis=0) < 0.7 * means)[means > 0.3]
    # A mass spectrometer's whole numbers start in the thousands.
    return bool(is_whole and positive.min() < 1000 and np.isnan(X).mean() < 0.01 and is_steady.mean() < 0.1)


def _rise_together(X: Array) -> bool:
    """Depth multiplies every column of a row."""
    values = stats.zscore(np.nan_to_num(X))
    return bool(np.nanmedian(stats.zscore(np.nansum(X, axis=1)) @ values / len(X)) > 0.5)
