"""Whether a data set has enough rows of each class, and enough groups, for a split."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.splits import SplitDesign
from fsrun.wording import listed, quoted

MOST_STRAY_ROWS = 4
STRAY_RATIO = 5  # Each of the two real classes has at least so many times the rows of the stray ones.
LIKE_A_TYPO = 0.6  # The share of letters in common.


def require_splittable(dataset: Dataset, split: SplitDesign, inner_folds: int) -> None:
    """Stop unless two classes can reach each test set, and the training side of each inner fold."""
    try:
        split.require_usable(dataset.cohort, inner_folds)
    except InputError as error:
        raise InputError(f"{dataset.name}: {error}") from error
    unit = _unit(dataset)
    purpose = f"the split {split.name}" + (f" with {inner_folds} inner folds" if inner_folds else "")
    fewer = "fewer folds" + (" (`search: {folds: N}` sets the inner ones)" if inner_folds else "")
    fix = f"{fewer} or a more even split."
    if split.folds_are_groups:
        purpose, fewer, fix = f"the split {split.name}", "more groups", "another split."
    needed = split.fewest_members(inner_folds)
    if (count := len(np.unique(_members(dataset)))) < needed:
        raise InputError(f"{dataset.name} has {count} {unit}, and {purpose} needs {needed}. Use {fix}")
    if not (small := small_classes(dataset, needed)):
        return
    if dataset.cut is not None:
        raise InputError(
            f"{dataset.name}: {purpose} needs {needed} {unit} of each class, but {_sizes(small)}. "
            f"Move the `cut`, or use {fewer}."
        )
    # With two rows to train on, one is left when the other is held out.
    for n_classes, least in ((2, split.fewest_members(min(inner_folds, 2))), (1, needed)):
        if len(dataset.classes) - len(small := small_classes(dataset, least)) < n_classes:
            classes = "two classes" if n_classes == 2 else "a class"
            raise InputError(
                f"{dataset.name}: {purpose} needs {classes} of at least {least} {unit}, but {_sizes(small)}. "
                f"Use {fix}"
            )


def require_no_stray_label(dataset: Dataset) -> None:
    """A mistyped label would make three classes of two, and so change what AUC, recall and F1 mean."""
    if len(dataset.classes) < 3 or dataset.cut is not None:
        return
    sizes = dict(zip(dataset.classes, np.bincount(dataset.y, minlength=len(dataset.classes)), strict=True))
    first, second, *rest = sorted(sizes, key=sizes.__getitem__, reverse=True)
    stray = {name: int(sizes[name]) for name in rest}
    # Several classes of a few rows each are usually real, as in Lymphography.
    most = MOST_STRAY_ROWS if len(stray) == 1 else 1
    are_few = max(stray.values()) <= most and STRAY_RATIO * sum(stray.values()) <= sizes[second]
    if are_few and any(_looks_mistaken(label, first, second) for label in stray):
        raise InputError(
            f"{dataset.name}: nearly all rows are in two classes, but {_sizes(stray)}. If that is a typing "
            "error, correct it, or list the label in `drop_classes`. If it is a real class, write "
            "`drop_classes: []`."
        )


def _looks_mistaken(label: str, *usual: str) -> bool:
    """Whether it is spelt nearly like a usual label, or is a number that does not continue their count."""
    if all(each.lstrip("-").isdecimal() for each in usual):
        low, high = sorted(map(int, usual))
        return label not in map(str, range(max(low - 1, 0), high + 2))

    def likeness(one: str, other: str) -> float:
        return SequenceMatcher(None, one.casefold(), other.casefold()).ratio()

    # `type 3` is no more like `type 1` than `type 2` is.
    return max(likeness(label, each) for each in usual) > max(LIKE_A_TYPO, likeness(*usual) + 0.1)


def small_classes(dataset: Dataset, least: int) -> dict[str, int]:
    """The classes that have fewer rows, or groups, than `least`, with their sizes."""
    y, members = dataset.y[: dataset.n_own], _members(dataset)
    y = dataset.cut.classes(y) if dataset.cut else y
    sizes = {name: len(pd.unique(members[y == number])) for number, name in enumerate(dataset.classes)}
    return {name: size for name, size in sizes.items() if size < least}


def small_class_notes(dataset: Dataset, splits: Sequence[SplitDesign], inner_folds: int) -> list[str]:
    small = small_classes(dataset, max(split.fewest_members(inner_folds) for split in splits))
    if not small:
        return []
    return [
        f"Some classes have too few {_unit(dataset)} to be in every fold: {_sizes(small)}. They are kept; "
        "`drop_classes` leaves a class out."
    ]


def _members(dataset: Dataset) -> Array:
    return np.arange(dataset.n_own) if dataset.groups is None else dataset.groups[: dataset.n_own]


def _unit(dataset: Dataset) -> str:
    return "rows" if dataset.groups is None else "groups"


def _sizes(small: dict[str, int]) -> str:
    return listed((f"{quoted(name)} has {size}" for name, size in small.items()), 8)
