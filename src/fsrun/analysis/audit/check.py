"""For each row of a printed table: could any classifier give these figures on that test set?"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from fsrun.analysis.audit import possible
from fsrun.analysis.audit.possible import Finding, Printed
from fsrun.analysis.audit.printed import SPAN, Line, PrintedTable, squeezed
from fsrun.analysis.prose.wording import HEADER_JOIN
from fsrun.errors import InputError
from fsrun.splits import HoldOut, SplitDesign, parse_split

Sizes = tuple[int, ...]  # Rows of each class.
_SEEDS = 24  # A seed settles which class gets a row left over by rounding.


@dataclass(frozen=True)
class Population:
    """What is known of the rows behind a table. With nothing known, only identities are checked."""

    sizes: Sizes = ()
    classes: tuple[str, ...] = ()
    positive: int | None = None
    is_test_set: bool = False  # Otherwise each row's split divides it.
    split: SplitDesign | None = None  # For rows that name none.
    name: str | None = None


@dataclass(frozen=True)
class Audited:
    line: Line
    finding: Finding
    basis: str  # What the row was checked against.

    @property
    def listed(self) -> bool:
        return self.finding.matrix is not None


def audit(table: PrintedTable, population: Population, tolerance: float | None = None) -> list[Audited]:
    """`tolerance` is in points; by default it is one unit of each figure's last digit."""
    results = []
    for line in table.lines:
        printed = {}
        for metric, text in line.figures.items():
            scale = 100 if metric in table.percent else 1
            in_points = tolerance is not None and not possible.has_units(metric)
            reach = (tolerance or 0) / 100 if in_points else possible.last_digit(text) / scale
            printed[metric] = Printed(float(text) / scale, reach)
        options = list(_checks(line, printed, population))
        results.append(next((each for each in options if each.finding.possible), options[0]))
    return results


def _checks(line: Line, printed: dict[str, Printed], population: Population) -> Iterator[Audited]:
    """The row against each test set that it may come from."""
    test_sets, why_not = _test_sets(line, population)
    if not test_sets:
        yield Audited(line, possible.check(printed), f"identities only: {why_not}")
    of_class = _class_in(line, population)
    positive = population.positive if of_class is None else of_class
    for sizes in test_sets:
        total = sum(sizes)
        counts = None if positive is None else (sizes[positive], total - sizes[positive])
        if counts is None or not possible.can_list(counts):
            finding = possible.check(printed, n_rows=total)
            yield Audited(line, finding, f"identities, and accuracy on {total} rows")
            continue
        if len(sizes) > 2:  # One class against the rest says nothing of the overall accuracy.
            per_class = [name for name in printed if any(each.per_class for each in possible.meanings(name))]
            printed = {name: printed[name] for name in per_class}
        yield Audited(line, possible.check(printed, counts), f"{counts[0]} positives, {counts[1]} negatives")


def _labels(line: Line, dimension: str) -> list[str]:
    """The row's label in that column; failing that, the headings over its figures."""
    own = [value for column, value in line.labels.items() if squeezed(column) == dimension]
    return [text.removeprefix("'") for text in own or line.labels.get(SPAN, "").split(HEADER_JOIN)]


def _class_in(line: Line, population: Population) -> int | None:
    named = [label for label in _labels(line, "class") if label in population.classes]
    return population.classes.index(named[0]) if named else None


def _split_in(line: Line) -> SplitDesign | None:
    for label in [*_labels(line, "split"), *line.labels.values()]:
        with suppress(InputError):
            return parse_split(label)
    return None


def _test_sets(line: Line, population: Population) -> tuple[Sequence[Sizes], str]:
    """The class sizes that the row's test set may have, or why they are unknown."""
    columns = {squeezed(column): value for column, value in line.labels.items()}
    if not population.sizes:
        return [], "class counts unknown"
    if line.averaged:
        return [], "a mean over test sets"
    if population.name and squeezed(columns.get("dataset", population.name)) != squeezed(population.name):
        return [], "another data set"
    if "class" in columns and _class_in(line, population) is None:
        return [], "class unknown"
    if population.is_test_set:
        return [population.sizes], ""
    split = _split_in(line) or population.split
    if split is None:
        return [], "split unknown (give --split)"
    if not isinstance(split, HoldOut):
        return [], "not a hold-out split"
    return _stratified(population.sizes, split), ""


@cache
def _stratified(sizes: Sizes, split: HoldOut) -> list[Sizes]:
    classes = np.repeat(np.arange(len(sizes)), sizes)
    try:
        held_out = [split.as_in_scikit_learn(len(classes), classes, seed)[1] for seed in range(_SEEDS)]
    except ValueError as error:
        raise InputError(
            f"classes of {', '.join(map(str, sizes))} rows cannot be split {split.name}: {error}"
        ) from error
    return sorted({tuple(np.bincount(classes[rows], minlength=len(sizes)).tolist()) for rows in held_out})
