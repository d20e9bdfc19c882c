"""A table before it is put in any format."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TYPE_CHECKING

from fsrun.analysis.prose.wording import HEADER_JOIN, SPREAD, fixed, p_text

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 250  # In what is meant for reading. The CSV file holds every row.
MOST_COLUMNS = 120
GAP = "n/a"
SIGN = "Result"
SIGNS = {"+": "win", "=": "tie", "-": "loss", "": ""}
# As in "5 [4, 6]", "5 (1)" or "5/3/1".
_FIGURES = re.compile(r"((-?[0-9.]+ )?(\[-?[0-9.]+, -?[0-9.]+\]|\([0-9.]+\))|[0-9]+/[0-9]+/[0-9]+)?")


@dataclass(frozen=True)
class Entry:
    text: str = ""
    value: float | None = None  # None for words.
    spread: float = math.nan
    digits: int = 0
    bold: bool = False
    sign: str = ""  # The result of a test, with which the text ends.
    in_csv: str = ""  # In place of a text that a spreadsheet would read as a date, such as 2/10/3.

    @property
    def is_words(self) -> bool:
        return self.value is None and not _FIGURES.fullmatch(self.text)


BLANK = Entry(value=math.nan)  # A number that is missing.
Heading = tuple[str, ...]
TableRow = tuple[Heading, list[Entry]]


def number(value: float, digits: int, spread: float = math.nan, mark: str = "") -> Entry:
    text = " ± ".join(filter(None, [fixed(value, digits), fixed(spread, digits)]))
    return Entry(text and text + mark, value, spread, digits)


def probability(p_value: float) -> Entry:
    digits = 3 if not 0 < p_value < 0.001 else min(2 - math.floor(math.log10(p_value)), 15)
    return Entry(p_text(p_value), p_value, digits=digits)


def interval(low: float, high: float, digits: int) -> Entry:
    return Entry(f"[{fixed(low, digits)}, {fixed(high, digits)}]" if math.isfinite(low) else "")


def _second_part(entries: Sequence[Entry]) -> str:
    if any(math.isfinite(entry.spread) for entry in entries):
        return SPREAD
    return SIGN if any(entry.sign for entry in entries) else ""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    stubs: list[str]  # The headings of the columns that label the rows.
    columns: Sequence[Heading]  # A heading at each level, outermost first.
    rows: Sequence[TableRow]
    notes: list[str] = field(default_factory=list)
    n_footer: int = 0  # So many of the last rows sum up the others.

    @property
    def n_body(self) -> int:
        return len(self.rows) - self.n_footer

    def spans(self) -> list[list[tuple[str, int]]]:
        """For each level of the header, its headings and how many columns each covers."""
        levels = range(1, len(self.columns[0]) + 1)
        runs = (groupby(column[:level] for column in self.columns) for level in levels)
        return [[(heading[-1], len(list(run))) for heading, run in level] for level in runs]

    def flat_header(self) -> list[str]:
        return [*self.stubs, *(HEADER_JOIN.join(filter(None, column)) for column in self.columns)]

    def sparse_rows(self) -> Iterator[tuple[list[str], list[Entry], bool]]:
        """Labels with repeats left blank, entries, and whether the row opens a new block."""
        above: tuple[str, ...] = ()
        grouped = len(self.stubs) > 1 and len({labels[0] for labels, _ in self.rows}) < len(self.rows)
        for position, (labels, entries) in enumerate(self.rows):
            sparse = ["" if labels[: i + 1] == above[: i + 1] else label for i, label in enumerate(labels)]
            is_new = grouped and position < self.n_body and labels[:1] != above[:1]
            yield sparse, entries, position > 0 and (is_new or position == self.n_body)
            above = labels

    def wordy(self) -> list[bool]:
        """Which columns hold words, to be set flush left and wrapped."""
        return [any(entry.is_words for entry in self.column(i)) for i in range(len(self.columns))]

    def column(self, position: int) -> list[Entry]:
        return [entries[position] for _, entries in self.rows]

    def texts(self) -> list[list[str]]:
        """What each row shows: its labels, then its entries."""
        return [[*labels, *(entry.text for entry in entries)] for labels, entries in self.rows]

    def take(self, positions: Sequence[int]) -> "Table":
        rows = [(labels, [entries[i] for i in positions]) for labels, entries in self.rows]
        return replace(self, columns=[self.columns[i] for i in positions], rows=rows)

    def take_rows(self, start: int, end: int) -> "Table":
        rows = self.rows[start:end]
        return replace(self, rows=rows, n_footer=max(0, start + len(rows) - max(start, self.n_body)))

    def blocks(self, fits: Callable[["Table"], bool]) -> list["Table"]:
        """The table cut between columns into parts that fit, keeping spans whole where they do."""
        pieces: list[list[int]] = []
        for _, run in groupby(range(len(self.columns)), key=lambda i: self.columns[i][0]):
            whole = list(run)
            pieces += [whole] if fits(self.take(whole)) else [[i] for i in whole]
        parts = pieces[:1]
        for piece in pieces[1:]:
            if fits(self.take(parts[-1] + piece)):
                parts[-1] = parts[-1] + piece
            else:
                parts.append(piece)
        return [self.take(part) for part in parts]

    def abridged(self, most_rows: int = MOST_ROWS, most_columns: int = MOST_COLUMNS) -> "Table":
        if len(self.rows) <= most_rows and len(self.columns) <= most_columns:
            return self
        part = self.take_rows(0, most_rows).take(range(min(len(self.columns), most_columns)))
        sizes = (("rows", part.rows, self.rows), ("columns", part.columns, self.columns))
        cut = " and ".join(f"{len(a):,} of {len(b):,} {noun}" for noun, a, b in sizes if len(a) < len(b))
        return replace(part, notes=[f"The first {cut}; {self.name}.csv has them all.", *self.notes])

    def with_spread_columns(self, mean: str = "Mean") -> "Table":
        """Each standard deviation or sign in a column of its own, so that a program can read both parts."""
        seconds = [_second_part(self.column(i)) for i in range(len(self.columns))]
        if not any(seconds):
            return self
        levels = {SPREAD: [mean, SPREAD], SIGN: ["p", SIGN], "": [""]}
        columns = [
            (*column, level)
            for column, second in zip(self.columns, seconds, strict=True)
            for level in levels[second]
        ]

        def expanded(entries: list[Entry]) -> Iterator[Entry]:
            for entry, second in zip(entries, seconds, strict=True):
                yield entry
                if second:
                    yield number(entry.spread, entry.digits) if second == SPREAD else Entry(SIGNS[entry.sign])

        rows = [(labels, list(expanded(entries))) for labels, entries in self.rows]
        return replace(self, columns=columns, rows=rows)

    def frame(self) -> "pd.DataFrame":
        """Unrounded numbers, in the table's units."""
        import pandas as pd

        table = self.with_spread_columns()
        values = [
            [entry.text if entry.value is None else entry.value for entry in row] for _, row in table.rows
        ]
        index = pd.MultiIndex.from_tuples([labels for labels, _ in table.rows], names=table.stubs)
        columns = pd.MultiIndex.from_tuples(table.columns)
        index, columns = (axis if axis.nlevels > 1 else axis.get_level_values(0) for axis in (index, columns))
        return pd.DataFrame(values, index, columns)
