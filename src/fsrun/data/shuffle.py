"""Shuffle the target for the permutation test, so that the rows of a group stay as alike as they were."""

from dataclasses import replace
from typing import Literal

import numpy as np

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset

Shuffle = Literal["rows", "within_groups", "equal_groups", "whole_groups", "resized_groups"]
ANY_SIZE = ("whole_groups", "resized_groups")  # These swap targets between groups of unequal size.

# Swapping only groups of equal size is exact, but leaves the mean target of each size in place.
# Above this share of the target's variance, too little is shuffled to find a real effect.
MOST_LEFT_IN_PLACE = 0.2


def shuffled(data: Dataset, seed: int) -> Dataset:
    """The data with no link between rows and targets. A test file is shuffled apart from the rest."""
    generator = np.random.default_rng(seed)
    y = data.y.copy()
    for rows in _parts(data):
        if (kind := _kind(data, rows)) == "rows":
            y[rows] = generator.permutation(y[rows])
        else:
            y[rows] = _swap_groups(y[rows], _members(data, rows), kind in ANY_SIZE, generator)
    return replace(data, y=y)


def shuffle_kinds(data: Dataset) -> list[Shuffle]:
    """How `shuffled` treats the rows: first the main file's, then any test file's."""
    return [_kind(data, rows) for rows in _parts(data)]


def _parts(data: Dataset) -> list[Array]:
    return [rows for rows in np.split(np.arange(len(data.y)), [data.n_own]) if len(rows)]


def _members(data: Dataset, rows: Array) -> Array:
    """The group of each row, numbered from 0."""
    return np.unique(rows if data.groups is None else data.groups[rows], return_inverse=True)[1]


def _kind(data: Dataset, rows: Array) -> Shuffle:
    y, members = data.y[rows], _members(data, rows)
    sizes = np.bincount(members)
    if sizes.max() == 1:
        return "rows"
    y = data.cut.classes(y) if data.cut else y
    values = np.eye(len(data.classes))[y] if data.kind.has_classes else y[:, None]
    if _share_explained(values, sizes[members]) <= MOST_LEFT_IN_PLACE:
        return "within_groups" if len(np.unique(sizes)) == len(sizes) else "equal_groups"
    first_rows = np.unique(members, return_index=True)[1]
    return "whole_groups" if np.array_equal(y, y[first_rows][members]) else "resized_groups"


def _share_explained(values: Array, strata: Array) -> float:
    """The share of the columns' variance that lies between the strata."""
    centred = values - values.mean(axis=0)
    parts = (centred[strata == stratum] for stratum in np.unique(strata))
    between = sum((part.sum(axis=0) ** 2).sum() / len(part) for part in parts)
    return float(between / ((centred**2).sum() or 1))


def _swap_groups(y: Array, members: Array, any_size: bool, generator: np.random.Generator) -> Array:
    """Each group takes another's targets in random order, repeated or cut short to fit its rows."""
    sizes = np.bincount(members)
    strata = np.zeros_like(sizes) if any_size else sizes
    donors = np.empty_like(sizes)
    donors[strata.argsort(kind="stable")] = np.lexsort([generator.random(len(sizes)), strata])
    starts = sizes.cumsum() - sizes
    mixed = y[np.lexsort([generator.random(len(y)), members])]
    position_in_group = members.argsort(kind="stable").argsort() - starts[members]
    donor = donors[members]
    return mixed[starts[donor] + position_in_group % sizes[donor]]
