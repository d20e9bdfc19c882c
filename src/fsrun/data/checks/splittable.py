"""Whether a data set has enough rows of each class, and enough groups, for a split."""

import numpy as np

from fsrun.data.advice import Undecided, all_settings
from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.splits import SplitDesign
from fsrun.wording import quoted


def require_splittable(dataset: Dataset, split: SplitDesign, inner_folds: int) -> None:
    """Stop unless every class can reach each test set, and each inner fold of each training set."""
    try:
        split.require_usable(dataset.cohort, inner_folds)
    except InputError as error:
        raise InputError(f"{dataset.name}: {error}") from error
    y = dataset.y[: dataset.n_own]
    members = np.arange(len(y)) if dataset.groups is None else dataset.groups[: dataset.n_own]
    unit = "rows" if dataset.groups is None else "groups"
    purpose = f"the split {split.name}" + (f" with {inner_folds} inner folds" if inner_folds else "")
    fewer = "fewer folds" + (" (`search: {folds: N}` sets the inner ones)" if inner_folds else "")
    fix = f"{fewer} or a more even split."
    if split.folds_are_groups:
        purpose, fewer, fix = f"the split {split.name}", "more groups", "another split."
    needed = split.fewest_members(inner_folds)
    if (count := len(np.unique(members))) < needed:
        raise InputError(f"{dataset.name} has {count} {unit}, and {purpose} needs {needed}. Use {fix}")
    y = dataset.cut.classes(y) if dataset.cut else y
    counts = {name: len(np.unique(members[y == number])) for number, name in enumerate(dataset.classes)}
    if rare := {name: count for name, count in counts.items() if count < needed}:
        sizes = ", ".join(f"{quoted(name)} has {count}" for name, count in rare.items())
        finding = f"{dataset.name}: {purpose} needs {needed} {unit} of each class, but {sizes}."
        if dataset.cut is not None:
            raise InputError(f"{finding} Move the `cut`, or use {fewer}.")
        if len(counts) - len(rare) < 2:
            raise InputError(f"{finding} Use {fix}")
        drop = {"drop_classes": list(rare)}
        raise Undecided(finding, f"Add {all_settings(drop)} under `dataset`, or use {fix}", drop)
