"""Split designs. Every fold in the program is drawn here, and a group's rows always stay on one side."""

import heapq
import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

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


class SplitDesign(ABC):
    """A way to divide rows into training and test sets."""

    name: str
    example: ClassVar[str]  # For the message about an unknown split.
    n_folds = 1
    needs_test_file: ClassVar[bool] = False
    is_random: ClassVar[bool] = True  # Another seed can give other test rows.

    @classmethod
    @abstractmethod
    def parse(cls, text: str) -> Self | None:
        """The design that a config means by this lower-case text, or None if it means another."""

    @abstractmethod
    def outer_folds(self, cohort: Cohort, seed: int) -> list[Rows]:
        """The training and test rows of each fold."""

    def inner_folds(self, cohort: Cohort, count: int, seed: int) -> list[Rows]:
        """The folds of a training set, on which features and settings are chosen."""
        return k_folds(count, cohort, seed)

    def fewest_members(self, inner_folds: int) -> int:
        """How many rows or groups each class needs."""
        return max(inner_folds, 1)

    def has_one_test_set(self, repeats: int) -> bool:
        """Whether all scores come from the same rows. That decides which statistical test is right."""
        return self.n_folds == 1 and (repeats == 1 or not self.is_random)

    def describe(self, stratified: bool) -> str:
        """Words for a methods section."""
        return f"the split {self.name}"


@dataclass(frozen=True)
class HoldOut(SplitDesign):
    name: str
    test_share: float
    example = "80-20"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (match := re.fullmatch(r"([0-9]{1,2}) *[-:/] *([0-9]{1,2})", text)):
            return None
        train, test = int(match[1]), int(match[2])
        if train + test != 100:
            raise InputError(f"the two shares of {text!r} must add up to 100")
        return cls(f"{train}-{test}", test / 100)

    def outer_folds(self, cohort: Cohort, seed: int) -> list[Rows]:
        if cohort.groups is None:
            return [self._divide(cohort.n_rows, cohort.strata, seed)]
        members = np.unique(cohort.groups, return_inverse=True)[1]
        n_groups, strata = members.max() + 1, None
        if cohort.strata is not None:
            strata = _rarest_class(members, _by_rarity(cohort.strata))
            sizes = np.unique(strata, return_counts=True)[1]
            if sizes.min() < 2 or len(sizes) > min(self.test_share, 1 - self.test_share) * n_groups:
                strata = None
        return [_sides(np.isin(members, self._divide(n_groups, strata, seed)[1]))]

    def _divide(self, count: int, strata: Array | None, seed: int) -> Rows:
        from sklearn.model_selection import train_test_split

        rows = np.arange(count)
        return tuple(train_test_split(rows, test_size=self.test_share, stratify=strata, random_state=seed))

    def fewest_members(self, inner_folds: int) -> int:
        return _fewest(self.test_share, inner_folds)

    def describe(self, stratified: bool) -> str:
        return f"a {'stratified ' if stratified else ''}{self.name} hold-out split"


@dataclass(frozen=True)
class KFold(SplitDesign):
    name: str = "5-fold"
    n_folds: int = 5
    example = "5-fold"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (match := re.fullmatch(r"([0-9]{1,6})[- ]?folds?", text)):
            return None
        if int(match[1]) < 2:
            raise InputError(f"{text!r} needs at least 2 folds")
        return cls(f"{int(match[1])}-fold", int(match[1]))

    def outer_folds(self, cohort: Cohort, seed: int) -> list[Rows]:
        return k_folds(self.n_folds, cohort, seed)

    def fewest_members(self, inner_folds: int) -> int:
        return _fewest(1 / self.n_folds, inner_folds)

    def describe(self, stratified: bool) -> str:
        return f"{'stratified ' if stratified else ''}{self.name} cross-validation"


@dataclass(frozen=True)
class ExternalTest(SplitDesign):
    name = example = "test-file"
    needs_test_file = True
    is_random = False

    @classmethod
    def parse(cls, text: str) -> Self | None:
        return cls() if text == cls.name else None

    def outer_folds(self, cohort: Cohort, seed: int) -> list[Rows]:
        return [_sides(np.arange(cohort.n_rows + cohort.n_external) >= cohort.n_rows)]

    def describe(self, stratified: bool) -> str:
        return "a separate test file"


DESIGNS: list[type[SplitDesign]] = [HoldOut, KFold, ExternalTest]


def parse_split(text: str) -> SplitDesign:
    text = text.strip().lower()
    for kind in DESIGNS:
        if design := kind.parse(text):
            return design
    *examples, last = (kind.example for kind in DESIGNS)
    raise InputError(f"{text!r} is not a split. Write it like {', '.join(examples)} or {last}")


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
    return list(dealer.split(np.empty(cohort.n_rows), strata, groups))


def _stratified_group_folds(count: int, strata: Array, groups: Array, seed: int) -> list[Rows]:
    """Deal the groups in random order, each to the fold that has least of the group's rarest class.

    scikit-learn's StratifiedGroupKFold sorts the groups, so with few of them every seed gives the same folds.
    """
    members, classes = np.unique(groups, return_inverse=True)[1], _by_rarity(strata)
    rarest, sizes = _rarest_class(members, classes), np.bincount(members)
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
    return [_sides(fold_of[members] == fold) for fold in range(count)]


def _by_rarity(strata: Array) -> Array:
    """The classes numbered from the rarest."""
    _, numbers, counts = np.unique(strata, return_inverse=True, return_counts=True)
    return counts.argsort(kind="stable").argsort()[numbers]


def _rarest_class(members: Array, classes: Array) -> Array:
    rarest = np.full(members.max() + 1, classes.max())
    np.minimum.at(rarest, members, classes)
    return rarest


def _sides(held_out: Array) -> Rows:
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _fewest(test_share: float, inner_folds: int) -> int:
    """Enough to leave one member to test on, and one for each inner fold."""
    return math.ceil(round(max(1 / test_share, max(inner_folds, 1) / (1 - test_share)), 9))
