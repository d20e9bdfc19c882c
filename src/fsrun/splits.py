"""Outer and inner splits. A group's rows always stay on one side."""

import re
from dataclasses import dataclass

import numpy as np

from fsrun.errors import InputError
from fsrun.metrics import Array

Rows = tuple[Array, Array]  # Training and held-out row numbers.
EXTERNAL = "test-file"


@dataclass(frozen=True)
class Split:
    """A hold-out such as `80-20`, k folds such as `5-fold`, or the data set's separate test file."""

    name: str
    test_share: float | None = None
    folds: int = 1

    @classmethod
    def parse(cls, text: str) -> "Split":
        text = text.strip().lower()
        if text == EXTERNAL:
            return cls(EXTERNAL)
        if match := re.fullmatch(r"([0-9]{1,6})[- ]?folds?", text):
            if int(match[1]) < 2:
                raise InputError(f"{text!r} needs at least 2 folds")
            return cls(f"{int(match[1])}-fold", folds=int(match[1]))
        if match := re.fullmatch(r"([0-9]{1,2}) *[-:/] *([0-9]{1,2})", text):
            train, test = int(match[1]), int(match[2])
            if train + test != 100:
                raise InputError(f"the two shares of {text!r} must add up to 100")
            return cls(f"{train}-{test}", test_share=test / 100)
        raise InputError(f"{text!r} is not a split. Write it like 80-20, 5-fold or {EXTERNAL}")

    def rows(self, n_rows: int, classes: Array | None, groups: Array | None, seed: int) -> list[Rows]:
        """Each fold's rows, stratified when `classes` are given."""
        if self.test_share is None:
            return k_folds(self.folds, n_rows, classes, groups, seed)
        if groups is None:
            return [_hold_out(n_rows, self.test_share, classes, seed)]
        return [_hold_out_groups(self.test_share, classes, groups, seed)]


def k_folds(folds: int, n_rows: int, classes: Array | None, groups: Array | None, seed: int) -> list[Rows]:
    """Shuffled folds, stratified when `classes` are given."""
    from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

    if groups is None:
        splitter = KFold if classes is None else StratifiedKFold
    else:
        splitter = GroupKFold if classes is None else StratifiedGroupKFold
    return list(splitter(folds, shuffle=True, random_state=seed).split(np.empty(n_rows), classes, groups))


def _hold_out(n_rows: int, share: float, classes: Array | None, seed: int) -> Rows:
    from sklearn.model_selection import train_test_split

    train, test = train_test_split(np.arange(n_rows), test_size=share, stratify=classes, random_state=seed)
    return train, test


def _hold_out_groups(share: float, classes: Array | None, groups: Array, seed: int) -> Rows:
    """Hold out a share of the groups, stratified by the rarest class that each group holds."""
    _, members = np.unique(groups, return_inverse=True)
    n_groups = members.max() + 1
    strata = None
    if classes is not None:
        rarity = np.bincount(classes).argsort(kind="stable").argsort()
        strata = np.full(n_groups, rarity.max())
        np.minimum.at(strata, members, rarity[classes])
        sizes = np.unique(strata, return_counts=True)[1]
        if sizes.min() < 2 or len(sizes) > min(share, 1 - share) * n_groups:
            strata = None
    held_out = np.isin(members, _hold_out(n_groups, share, strata, seed)[1])
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)
