"""The split designs that a config can name."""

import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.splits.folds import (
    Cohort,
    Rows,
    by_rarity,
    class_sizes,
    dated_folds,
    k_folds,
    learnable,
    least_by_group,
    periods,
    sides_of,
)

LEAST_SHARE_KEPT = 1 / 3  # Of either side of a split by date, after groups are kept apart.
FEWEST_TO_LEARN = 5  # A class with fewer rows may fall wholly in the latest fifth by chance.


class SplitDesign(ABC):
    """A way to divide rows into training and test sets."""

    name: str
    example: ClassVar[str]  # For the message about an unknown split.
    n_folds = 1  # Where the data decide it, the fewest. See `count_folds`.
    needs_test_file: ClassVar[bool] = False
    is_random: ClassVar[bool] = True  # Another seed can give other test rows.
    orders_rows: ClassVar[bool] = False  # Every fold, even inside a model, trains on earlier rows.
    folds_are_groups: ClassVar[bool] = False  # Then they have names, any size, and no need of repeats.

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """The design that a config means by this lower-case text, or None if it means another."""
        return cls() if text == cls.example else None

    @abstractmethod
    def outer_folds(self, cohort: Cohort, seed: int) -> list[Rows]:
        """The training and test rows of each fold."""

    def inner_folds(self, cohort: Cohort, count: int, seed: int) -> list[Rows]:
        """The folds of a training set, on which features and settings are chosen."""
        return k_folds(count, cohort, seed)

    def inner_hold_out(self, cohort: Cohort, share: float, seed: int) -> list[Rows]:
        """One division of a training set, for a search without folds. Empty if it cannot be made."""
        return learnable(HoldOut("inner", share).outer_folds(cohort, seed), cohort)

    def count_folds(self, cohort: Cohort) -> int:
        return self.n_folds

    def count_repeats(self, asked: int) -> int:
        return 1 if self.folds_are_groups else asked

    def keeps_groups_apart(self, cohort: Cohort) -> bool:
        return True

    def require_usable(self, cohort: Cohort, inner_folds: int) -> None:
        """Stop if the data lack something, other than enough rows, that the design needs."""
        if self.needs_test_file and not cohort.n_external:
            raise InputError(f"the split {self.name} needs `test: FILE` under `dataset`")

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
            if cohort.strata is not None and class_sizes(cohort.strata).min() < self.fewest_members(0):
                return [self._at_even_steps(cohort.strata, seed)]
            return [self.as_in_scikit_learn(cohort.n_rows, cohort.strata, seed)]
        members = np.unique(cohort.groups, return_inverse=True)[1]
        n_groups, strata = members.max() + 1, None
        if cohort.strata is not None:
            strata = least_by_group(members, by_rarity(cohort.strata))
            sizes = class_sizes(strata)
            if sizes.min() < 2 or len(sizes) > min(self.test_share, 1 - self.test_share) * n_groups:
                strata = None
        return [sides_of(np.isin(members, self.as_in_scikit_learn(n_groups, strata, seed)[1]))]

    def as_in_scikit_learn(self, count: int, strata: Array | None, seed: int) -> Rows:
        from sklearn.model_selection import train_test_split

        rows = np.arange(count)
        return tuple(train_test_split(rows, test_size=self.test_share, stratify=strata, random_state=seed))

    def _at_even_steps(self, strata: Array, seed: int) -> Rows:
        """Test rows at even steps along the shuffled classes, so that each row has the same chance.

        scikit-learn rounds each class's share, so that it may never test a very small class.
        """
        generator, n_rows = np.random.default_rng(seed), len(strata)
        order = np.lexsort((generator.permutation(n_rows), strata))
        n_test = math.ceil(self.test_share * n_rows)
        steps = (np.arange(n_test) * n_rows + generator.integers(n_rows)) // n_test
        return sides_of(np.isin(np.arange(n_rows), order[steps]))

    def fewest_members(self, inner_folds: int) -> int:
        return _fewest(self.test_share, inner_folds)

    def describe(self, stratified: bool) -> str:
        return f"a {'stratified' if stratified else 'random'} {self.name} hold-out split"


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

    def outer_folds(self, cohort: Cohort, seed: int) -> list[Rows]:
        return [sides_of(np.arange(cohort.n_rows + cohort.n_external) >= cohort.n_rows)]

    def describe(self, stratified: bool) -> str:
        return "a separate test file"


@dataclass(frozen=True)
class ByGroup(SplitDesign):
    """Each group, such as a hospital, is the test set once."""

    name = example = "by-group"
    n_folds = 2
    is_random = False
    folds_are_groups = True

    def outer_folds(self, cohort: Cohort, seed: int) -> list[Rows]:
        return [sides_of(cohort.groups == group) for group in _group_numbers(cohort)]

    def inner_folds(self, cohort: Cohort, count: int, seed: int) -> list[Rows]:
        """Folds of whole groups, however few. Only if those leave nothing to learn are groups divided."""
        n_groups = len(_group_numbers(cohort))
        folds = learnable(k_folds(min(count, n_groups), cohort, seed), cohort) if n_groups > 1 else []
        return folds or k_folds(count, replace(cohort, groups=None), seed)

    def count_folds(self, cohort: Cohort) -> int:
        return len(_group_numbers(cohort))

    def require_usable(self, cohort: Cohort, inner_folds: int) -> None:
        if cohort.groups is None:
            raise InputError(f"the split {self.name} needs `group: COLUMN` under `dataset`, such as the site")
        if self.count_folds(cohort) < 2:
            raise InputError(f"the split {self.name} needs at least two groups, and all rows are of one")

    def fewest_members(self, inner_folds: int) -> int:
        return 2

    def describe(self, stratified: bool) -> str:
        return "leave-one-group-out cross-validation (in which each group was tested once)"


@dataclass(frozen=True)
class ByDate(SplitDesign):
    """The latest fifth of the rows is the test set."""

    name = example = "by-date"
    is_random = False
    orders_rows = True

    def outer_folds(self, cohort: Cohort, seed: int) -> list[Rows]:
        return self._divide(cohort if self.keeps_groups_apart(cohort) else replace(cohort, groups=None))

    def _divide(self, cohort: Cohort) -> list[Rows]:
        return periods(cohort, np.array([0.8]))

    def inner_folds(self, cohort: Cohort, count: int, seed: int) -> list[Rows]:
        if not (folds := dated_folds(count, cohort)):
            raise InputError(
                "the training rows cannot be divided by date again, to choose features or settings: they "
                "have only one date, or the earlier ones are all of one class. Use finer dates or more rows"
            )
        return folds

    def inner_hold_out(self, cohort: Cohort, share: float, seed: int) -> list[Rows]:
        return learnable(periods(cohort, np.array([1 - share])), cohort)

    def keeps_groups_apart(self, cohort: Cohort) -> bool:
        """False for groups that last the whole period, as hospitals do, so that no date divides them."""
        if cohort.groups is None:
            return True
        apart, plain = self._divide(cohort), self._divide(replace(cohort, groups=None))
        sides = zip(apart[0], plain[0], strict=True) if apart else ()
        return bool(apart) and all(len(kept) >= LEAST_SHARE_KEPT * len(whole) for kept, whole in sides)

    def require_usable(self, cohort: Cohort, inner_folds: int) -> None:
        if cohort.dates is None:
            raise InputError(f"the split {self.name} needs `date: COLUMN` under `dataset`")
        if not (folds := self.outer_folds(cohort, 0)):
            raise InputError(f"the split {self.name} needs at least two dates, and all rows have the same")
        ((train, test),) = folds
        if cohort.strata is not None:
            unseen = class_sizes(cohort.strata[~np.isin(cohort.strata, cohort.strata[train])])
            if (unseen >= FEWEST_TO_LEARN).any() or not learnable(folds, cohort):
                raise InputError(f"a class occurs only in the latest rows, so {self.name} cannot learn it")
            if np.ptp(cohort.strata[test]) == 0:
                raise InputError(f"the latest rows are all of one class, so {self.name} cannot test on them")
        if inner_folds:
            groups = cohort.groups if self.keeps_groups_apart(cohort) else None
            strata, groups = (None if each is None else each[train] for each in (cohort.strata, groups))
            self.inner_folds(Cohort(len(train), strata, groups, dates=cohort.dates[train]), inner_folds, 0)

    def fewest_members(self, inner_folds: int) -> int:
        return 1

    def describe(self, stratified: bool) -> str:
        return "a split by date (the latest fifth of the rows was tested, and inner folds followed time too)"


DESIGNS: list[type[SplitDesign]] = [HoldOut, KFold, ByGroup, ByDate, ExternalTest]


def design_of_all_rows(cohort: Cohort) -> SplitDesign:
    """The design whose inner folds serve a final model."""
    if cohort.dates is not None and np.ptp(cohort.dates) and ByDate().keeps_groups_apart(cohort):
        return ByDate()
    return KFold() if cohort.groups is None else ByGroup()


def parse_split(text: str) -> SplitDesign:
    text = text.strip().lower()
    for kind in DESIGNS:
        if design := kind.parse(text):
            return design
    *examples, last = (kind.example for kind in DESIGNS)
    raise InputError(f"{text!r} is not a split. Write it like {', '.join(examples)} or {last}")


def _group_numbers(cohort: Cohort) -> Array:
    return np.unique([] if cohort.groups is None else cohort.groups)


def _fewest(test_share: float, inner_folds: int) -> int:
    """Enough to leave one member to test on, and one for each inner fold."""
    return math.ceil(round(max(1 / test_share, max(inner_folds, 1) / (1 - test_share)), 9))
