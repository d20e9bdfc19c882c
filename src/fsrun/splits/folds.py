"""Ways to deal rows into folds, which keep groups together, classes even and dates in order."""

import heapq
import warnings
from dataclasses import dataclass

import numpy as np

from fsrun.arrays import Array
from fsrun.errors import InputError

Rows = tuple[Array, Array]  # Training and held-out row numbers.


@dataclass(frozen=True)
class Cohort:
    """What a design may know about the rows that it divides."""

    n_rows: int
    strata: Array | None = None  # Class numbers to spread evenly.
    groups: Array | None = None
    n_external: int = 0  # Further rows, after these, from a separate test file.
    dates: Array | None = None  # Numbers that put the rows in order of time.


def k_folds(count: int, cohort: Cohort, seed: int | None) -> list[Rows]:
    """Folds that spread the classes evenly. With no seed, rows without groups are dealt in their order."""
    from sklearn import model_selection

    strata, groups = cohort.strata, cohort.groups
    if groups is None:
        splitter = model_selection.KFold if strata is None else model_selection.StratifiedKFold
    elif strata is None:
        splitter = model_selection.GroupKFold
    else:
        return _stratified_group_folds(count, strata, groups, seed or 0)
    dealer = splitter(count, shuffle=seed is not None, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # The data set's notes name it.
        return list(dealer.split(np.empty(cohort.n_rows), strata, groups))


def dated_folds(count: int, cohort: Cohort) -> list[Rows]:
    """The later half of the rows in at most `count` periods, each held out from the rows before it."""
    return learnable(periods(cohort, np.linspace(0.5, 1, count, endpoint=False)), cohort)


def periods(cohort: Cohort, shares: Array) -> list[Rows]:
    """Each period begins at the date that has nearest to that share of the rows before it.

    A group is held out in the period of its first row. So an earlier group's later rows are on neither side.
    """
    assert cohort.dates is not None
    dates = first_dates = cohort.dates
    if cohort.groups is not None:
        members = np.unique(cohort.groups, return_inverse=True)[1]
        first_dates = least_by_group(members, dates)[members]
    distinct, counts = np.unique(first_dates, return_counts=True)
    if len(distinct) < 2:
        return []
    before = counts.cumsum()[:-1] / len(dates)
    starts = np.unique([distinct[1 + np.abs(before - share).argmin()] for share in shares])
    period = starts.searchsorted(first_dates, side="right") - 1
    return [(np.flatnonzero(dates < start), np.flatnonzero(period == n)) for n, start in enumerate(starts)]


def learnable(folds: list[Rows], cohort: Cohort) -> list[Rows]:
    """The folds whose training side has at least two classes."""
    return [fold for fold in folds if cohort.strata is None or np.ptp(cohort.strata[fold[0]])]


def _stratified_group_folds(count: int, strata: Array, groups: Array, seed: int) -> list[Rows]:
    """Deal the groups in random order, each to the fold that has least of the group's rarest class.

    scikit-learn's StratifiedGroupKFold sorts the groups, so with few of them every seed gives the same folds.
    """
    members, classes = np.unique(groups, return_inverse=True)[1], by_rarity(strata)
    rarest, sizes = least_by_group(members, classes), np.bincount(members)
    if len(sizes) < count:
        raise InputError(f"{len(sizes)} groups are too few for {count} folds")
    order = np.random.default_rng(seed).permutation(len(sizes))
    fold_of = np.full(len(sizes), count)  # Not dealt yet.
    for stratum in np.unique(rarest):
        held = np.bincount(members[classes == stratum], minlength=len(sizes))
        totals = (np.bincount(fold_of, amounts, count + 1)[:count].tolist() for amounts in (held, sizes))
        folds = sorted(zip(*totals, range(count), strict=True))
        for group in order[rarest[order] == stratum].tolist():
            of_class, n_rows, fold = folds[0]
            heapq.heapreplace(folds, (of_class + int(held[group]), n_rows + int(sizes[group]), fold))
            fold_of[group] = fold
    return [sides_of(fold_of[members] == fold) for fold in range(count)]


def class_sizes(strata: Array) -> Array:
    return np.unique(strata, return_counts=True)[1]


def by_rarity(strata: Array) -> Array:
    """The classes numbered from the rarest."""
    _, numbers, counts = np.unique(strata, return_inverse=True, return_counts=True)
    return counts.argsort(kind="stable").argsort()[numbers]


def least_by_group(members: Array, values: Array) -> Array:
    least = np.full(members.max() + 1, values.max())
    np.minimum.at(least, members, values)
    return least


def sides_of(held_out: Array) -> Rows:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
