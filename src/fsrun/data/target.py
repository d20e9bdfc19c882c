"""The column to predict: classes, a number, or a number cut into two classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.advice import Undecided, added, setting
from fsrun.data.builtin.catalogue import BUILT_IN
from fsrun.data.dataset import Cut
from fsrun.data.flow import RowFlow
from fsrun.data.positive import likely_positive
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import folded
from fsrun.data.spec import DataSpec
from fsrun.data.spellings import report_merged
from fsrun.errors import InputError, unknown
from fsrun.targets import TargetKind, kind_of
from fsrun.wording import count, quoted, quoted_list

SURELY_CLASSES = 10  # Up to this many whole numbers are classes,
SURELY_AMOUNTS = 50  # and more than this many are amounts.
MOST_CLASSES = 200
SIDES = ("low", "high")


@dataclass(frozen=True)
class Target:
    y: Array
    classes: tuple[str, ...] = ()
    cut: Cut | None = None

    @property
    def kind(self) -> TargetKind:
        """Of `y` itself, which holds numbers until a split applies any `cut`."""
        return kind_of(() if self.cut else self.classes)


def is_numeric(table: RawTable, name: str, spec: DataSpec) -> bool:
    """Whether the target is an amount rather than a class."""
    if spec.cut is not None or spec.task is not None:
        return spec.cut is not None or spec.task == "regression"
    if name in table.declared or table.share_of_numbers(name) <= 0.5:
        return False
    values = table.numbers([name], "add `task: classification` if it is a class")[:, 0]
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    whole = not (distinct % 1).any()
    if len(distinct) <= (SURELY_CLASSES if whole else 2):
        return False
    if whole and len(distinct) <= SURELY_AMOUNTS:
        raise Undecided(
            f"{table.source}: the target {quoted(name)} has {len(distinct)} different whole numbers, "
            "which may be classes or amounts.",
            "Add `task: classification` or `task: regression`.",
            {"task": "classification" if counts.min() >= 5 else "regression"},
        )
    return True


def usable_rows(
    table: RawTable, name: str, numeric: bool, spec: DataSpec, notes: list[str], flow: RowFlow
) -> Array:
    """Whether each row has a label, and one not in `drop_classes`."""
    if numeric:
        if spec.drop_classes:
            raise InputError(f"{table.source}: `drop_classes` needs classes, but {quoted(name)} is a number.")
        unlabelled = np.isnan(table.numbers([name])[:, 0])
        unwanted = np.zeros_like(unlabelled)
    else:
        _require_clear_marks(table, name)
        codes, levels = table.labels(name)
        dropped = sorted(set(table.match(spec.drop_classes, levels).tolist()) - {-1})
        unlabelled, unwanted = codes < 0, np.isin(codes, dropped)
        if dropped:
            classes = quoted_list(levels[number] for number in dropped)
            notes.append(f"Dropped {count(unwanted.sum(), 'row')} of {table.source} in the class {classes}.")
        if len(levels) == 1 and "" in table.texts(name)[1]:
            fix = setting("recode", spec.recode | {name: {"": "no"}})
            raise InputError(
                f"{table.source}: the target {quoted(name)} has only the class {quoted(levels[0])}. If "
                f"an empty cell is the other class, add {fix}."
            )
    if unlabelled.any():
        n_rows = count(unlabelled.sum(), "row")
        notes.append(f"Dropped {n_rows} of {table.source} with no {quoted(name)}: {table.where(unlabelled)}.")
    if (unlabelled | unwanted).all():
        raise InputError(f"{table.source}: no row with a value of {quoted(name)} is left.")
    flow.drop("no_target", unlabelled.sum())
    flow.drop("dropped_class", unwanted.sum())
    return ~(unlabelled | unwanted)


def read_target(table: RawTable, name: str, numeric: bool, spec: DataSpec, notes: list[str]) -> Target:
    if numeric:
        y = table.numbers([name])[:, 0]
        table.note_limits([name], notes)
        if y.min() == y.max():
            raise InputError(f"{table.source}: the target {quoted(name)} is {y[0]:g} in every row.")
        if spec.cut is None:
            return Target(y)
        cut = Cut(spec.cut.quantile, spec.cut.value)
        if not y.min() < cut.threshold(y) <= y.max():
            raise InputError(
                f"{table.source}: cutting {quoted(name)} at {cut.threshold(y):g} leaves one side "
                f"empty, because it runs from {y.min():g} to {y.max():g}. Move the `cut`."
            )
        return Target(y, (BUILT_IN[spec.name].sides if spec.name else None) or SIDES, cut)
    codes, levels = table.labels(name)
    report_merged(table, [name], notes, is_target=True)
    if len(levels) == 1:
        raise InputError(f"{table.source}: the target {quoted(name)} has only the class {quoted(levels[0])}.")
    if len(levels) > min(MOST_CLASSES, max(len(codes) / 2, SURELY_CLASSES)):
        raise InputError(
            f"{table.source}: the target {quoted(name)} has {len(levels)} classes in {len(codes)} rows "
            f"({quoted_list(levels)}), too many to learn. Is it the right column?"
        )
    y, order = pd.factorize(codes)
    return Target(y, tuple(levels[code] for code in order))


def read_like(table: RawTable, name: str, known: Target) -> Array:
    """A test file's target, numbered as the training file's is."""
    if not known.kind.has_classes:
        return table.numbers([name])[:, 0]
    codes, _, new = table.labels_among(name, known.classes)
    if new:
        raise InputError(
            f"{table.source} has the class {quoted_list(new)}, but the training file has only "
            f"{quoted_list(known.classes)}. Correct it, or add {setting('drop_classes', new)}."
        )
    return codes


def class_number(table: RawTable, label: str, classes: tuple[str, ...], key: str) -> int:
    (number,) = table.match([label], classes).tolist()
    if number < 0:
        raise InputError(f"{table.source}: `{key}` names an {unknown('class', label, classes)}")
    return int(number)


def positive_class(table: RawTable, target: Target, stated: str | None, notes: list[str]) -> int | None:
    """The stated class, else the high side of a cut, else the one that the labels suggest."""
    if len(target.classes) != 2:
        if stated:
            notes.append("`positive` is not used, because it needs exactly two classes.")
        return None
    if stated:
        return class_number(table, stated, target.classes, "positive")
    if target.cut is not None:
        return 1
    return likely_positive(target.classes, target.kind.counts(target.y))


def _require_clear_marks(table: RawTable, name: str) -> None:
    """Among words, NA may be a class. A guess could lose its rows, or invent a class."""
    if table.share_of_numbers(name) > 0.5:
        return
    decided = folded(table.options.missing_values + table.options.not_missing)
    codes, texts = table.texts(name)
    for number, text in enumerate(texts):
        if text.casefold() in {"na", "null"} - decided:
            raise InputError(
                f"{table.at(np.argmax(codes == number), name)}: {quoted(text)} may be a class or a missing "
                f"label. Add {added(table.options, 'not_missing', text)} for a class, or "
                f"{added(table.options, 'missing_values', text)} to drop those rows."
            )
