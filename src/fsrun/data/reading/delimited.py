"""Delimited text: CSV, TSV and the like. A worksheet is read as such text too."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.advice import added
from fsrun.data.limits import require_shape
from fsrun.data.reading import layout
from fsrun.data.reading.layout import Row
from fsrun.data.reading.table import RawTable, column_names, columns_of, is_blank
from fsrun.data.reading.text_lines import Lines
from fsrun.data.reading.values import NO_NUMBER, folded, name_key
from fsrun.data.spec import FileSpec
from fsrun.errors import InputError
from fsrun.wording import quoted, quoted_list

_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|mean|average):?", re.IGNORECASE)


def read_lines(
    source: str, lines: Lines, options: FileSpec, wanted: set[str], verbatim: Collection[str], every_row: bool
) -> RawTable:
    """`wanted` holds name keys. `read_table` describes the other arguments."""
    if every_row and options.separator is None and wanted == {name_key(lines[1].strip('"'))}:
        # Under a single name, a comma or a space is part of the value.
        options = options.model_copy(update={"separator": "\t"})
    text = _TextTable(source, lines, options, every_row)
    text.skip_surroundings(wanted)
    if options.samples_in == "columns":
        text.transpose()
    return text.parse(wanted, verbatim)


def as_lines(rows: Iterable[Sequence[str]], separator: str) -> Lines:
    """One line of text for each row."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows([cell.replace("\r", " ").replace("\n", " ") for cell in row] for row in rows)
    return Lines(text.getvalue().encode())


class _TextTable:
    """Finds the table among a file's lines, and parses it."""

    def __init__(self, source: str, lines: Lines, options: FileSpec, every_row: bool) -> None:
        self.source, self.lines, self.options, self.every_row = source, lines, options, every_row
        self.unit = "line"
        self.notes: list[str] = []
        self.header_line = 0 if isinstance(options.header, bool | None) else options.header
        if missing := [n for n in (*options.skip_lines, self.header_line or 1) if not 0 < n <= len(lines)]:
            raise InputError(f"{source} has no line {missing[0]}, which `header` or `skip_lines` names.")
        self.lines.skip([*options.skip_lines, *range(1, self.header_line)])
        self.separator = options.separator or layout.find_separator(layout.first_lines(lines))
        self.rows = layout.sample_rows(lines, self.separator)

    def skip_surroundings(self, wanted: Collection[str]) -> None:
        """Skip titles above the table and remarks below it."""
        if not self.rows:
            raise InputError(f"{self.source} holds no table.")
        by_row = self.every_row and self.options.samples_in == "rows"
        count_titles = layout.count_titles_before_samples if by_row else layout.count_titles
        titles = 0 if self.header_line else count_titles(self.rows, wanted)
        skipped = [line for line, _ in self.rows[:titles]]
        start, names = self.rows[titles]
        if titles or not by_row:
            self.lines.skip(range(1, start))
        filled = self.lines.filled(self.separator)
        for above, number in zip(map(int, filled[-2::-1]), map(int, filled[:0:-1]), strict=True):
            line = self.lines[number]
            first, *rest = next(layout.rows_of([line], self.separator))[1]
            is_remark = line.startswith("#") or not (any(rest) or layout.is_numeral(first.strip()))
            is_row = not is_remark or line.count('"') % 2 or any(rest[len(names) - 2 :])
            if is_row or sum(map(bool, names)) < 3:
                break
            if self.every_row and self._could_be_row(number, first, rest, self.rows[titles + 1 :]):
                break
            skipped.append(number)
            self.lines.skip(range(above + 1, number))  # Empty rows around a remark only set it apart.
            if number == filled[-1]:
                self.lines.skip(range(number, len(self.lines) + 1))
        if skipped:
            self.lines.skip(skipped)
            where = f"line {quoted_list(sorted(skipped))}"
            self.notes.append(f"Skipped text around the table in {self.source}: {where}.")
            self.rows = layout.sample_rows(self.lines, self.separator)

    def _could_be_row(self, line: int, first: str, rest: list[str], body: list[Row]) -> bool:
        """Whether a closing line with few values may be a sample with an id, rather than a remark."""
        plausible = bool(rest or self.options.ragged or re.fullmatch(r"[\w-]*[0-9][\w-]*", first.strip()))
        return plausible and layout.could_start_row(first.strip(), [row for row in body if row[0] < line])

    def transpose(self) -> None:
        rows = [row for row in layout.rows_of(self.lines, self.separator) if any(row[1])]
        if layout.lacks_corner(self.rows):
            rows[0][1].insert(0, "")
        width = max(n for n, cell in enumerate(rows[0][1], 1) if cell)
        require_shape(self.source, max(len(cells) for _, cells in rows), len(rows))
        for line, cells in rows:
            if any(cells[width:]) or (len(cells) < width and not self.options.ragged):
                raise self._uneven(line, len(cells), width)
        self.separator = "\t" if self.separator == " " else self.separator
        samples = zip_longest(*(cells[:width] for _, cells in rows), fillvalue="")
        self.lines = as_lines(samples, self.separator)
        self.rows = layout.sample_rows(self.lines, self.separator)
        self.unit = "column"

    def parse(self, wanted: Collection[str], verbatim: Collection[str]) -> RawTable:
        stated = self.options.header
        header = layout.has_header(self.rows, wanted) if stated is None else bool(stated)
        if self.every_row and stated is None and not all(self.rows[0][1][1:]):
            header = header and any(name_key(cell) in wanted for cell in self.rows[0][1])
        body = self.rows[header:]
        if not body:
            raise InputError(f"{self.source} has a header but no rows.")
        titles = self.rows[0][1] if header else [""] * mode(len(cells) for _, cells in body)
        if header and layout.lacks_corner(self.rows):
            titles = ["", *titles]
        if stated is None and not header:
            self.notes.append(f"{self.source} has no header, so its columns are named by position.")
        width = max(len(titles), *(len(cells) for _, cells in body))
        names = column_names(self.source, titles + [""] * (width - len(titles)))
        self._settle_decimal(body)

        places = self.lines.filled(self.separator)
        places = lines = places[places >= body[0][0]]
        require_shape(self.source, len(places), width)
        keys = {key for name in verbatim for key in (name_key(name), f"column {name}")}
        text = layout.text_columns(body)
        text |= {n for n, name in enumerate(names) if keys and name_key(name) in keys}
        frame = self._read(places, width, len(titles), text)
        one_line_each = len(frame) == len(places)
        if not one_line_each:
            places = np.array([line for line, _ in self._all_rows(lines)])[: len(frame)]
        columns = {}
        used = 0  # The position of the last column that has a name or a value.
        for position, (name, cells) in enumerate(zip(names, columns_of(frame), strict=True)):
            if (position < len(titles) and titles[position]) or not is_blank(cells).all():
                columns[name], used = cells, position + 1
        if not columns:
            raise InputError(f"{self.source} holds no table.")
        table = RawTable(self.source, columns, places, self.options, self.unit, notes=self.notes)
        # pandas pads a short line, which hides a lost cell that shifts the rest.
        padded = table.places[is_blank(columns[names[used - 1]])]
        short = (count < used - 1 for count in self.lines.counts(padded, self.separator))
        if used > len(titles) or (padded.size and (not one_line_each or self.separator == " " or any(short))):
            self._require_even(lines, min(used, len(titles)))
        self._refuse_summary(table)
        if self.every_row:
            if not one_line_each:
                self._refuse_joined_rows(places, lines, len(titles))
            empty = self._empty_rows(len(titles), one_line_each)
            table = table.with_empty_rows(empty[empty > (self.rows[0][0] if header else 0)])
        if not header:
            return replace(table, width=len(titles))
        first = next(iter(columns))
        names_rows = self.unit == "column" or not titles[names.index(first)]
        return replace(table, row_names=first) if names_rows else table

    def _empty_rows(self, width: int, one_line_each: bool) -> Array:
        empty = self.lines.unfilled(self.separator)
        if width > 1:
            has_cells = [self.separator != " " and self.separator in self.lines[line] for line in empty]
            empty = empty[np.array(has_cells, dtype=bool)]
        if not one_line_each:  # Such a line may be part of a quoted cell.
            empty = empty[np.isin(empty, [line for line, _ in layout.rows_of(self.lines, self.separator)])]
        return empty

    def _refuse_joined_rows(self, starts: Array, lines: Array, width: int) -> None:
        """Two stray quotation marks, such as ditto marks, make one cell of all the rows between them."""
        for row in np.split(lines, np.searchsorted(lines, starts[1:])):
            if len(row) > 1 and width > 1 and set(self.lines.counts(row, self.separator)) == {width - 1}:
                raise InputError(
                    f"{self.source}, line {row[0]}: a quotation mark is not closed until line {row[-1]}, "
                    "which joins those lines into one row. Remove the marks, or the line breaks in that cell."
                )

    def _read(self, places: Array, width: int, expected: int, text: set[int]) -> pd.DataFrame:
        kept = folded(self.options.not_missing)
        marks = {form for mark in NO_NUMBER - kept for form in (mark, mark.upper(), mark.title())} | {"NaN"}
        # Where NA may be a label it must stay text. Marks by column do that, but slowly in a wide table;
        # there a converter hides it from pandas behind a space.
        hidden = {mark: f"{mark} " for mark in marks if mark}
        converters = dict.fromkeys(text, lambda cell: hidden.get(cell, cell))
        as_text: dict[str, Any] = {"na_values": marks, "converters": converters}
        if len(text) > width / 1000:
            own_marks = {n: () if n in text else marks for n in range(width)}
            as_text = {"na_values": own_marks, "dtype": dict.fromkeys(text, object)}
        try:
            # `thousands` is left to a stricter reader, because pandas would take 1,5 as 15.
            return pd.read_csv(
                self.lines.stream(places),
                sep=r"\s+" if self.separator == " " else self.separator,
                header=None,
                names=range(width),
                keep_default_na=False,
                decimal=self.options.decimal,
                skipinitialspace=True,
                # Reading in pieces is faster, unless a piece is a few rows or could be read two ways.
                low_memory=width < 1000 and self.options.decimal == ".",
                **as_text,
            )
        except pd.errors.ParserError as error:
            if "EOF inside string" in str(error):
                line = next((n for n in places if self.lines[n].count('"') % 2), places[-1])
                raise InputError(f"{self.source}, line {line}: a quotation mark is never closed.") from None
            for line, cells in self._all_rows(places):
                if len(cells) > width:
                    raise self._uneven(line, len(cells), expected) from None
            raise

    def _settle_decimal(self, body: list[Row]) -> None:
        decimal = self.options.decimal or {".": ",", ",": "."}.get(self.options.thousands or "")
        if decimal is None:
            decimal = layout.find_decimal(self.source, body, self.separator)
            if decimal == ",":
                self.notes.append(f"Read the commas in the numbers of {self.source} as decimal marks.")
        self.options = self.options.model_copy(update={"decimal": decimal, "separator": self.separator})

    def _require_even(self, places: Array, width: int) -> None:
        for line, cells in self._all_rows(places):
            if any(map(str.strip, cells[width:])) or (len(cells) < width and not self.options.ragged):
                raise self._uneven(line, len(cells), width)

    def _uneven(self, line: int, count: int, width: int) -> InputError:
        fix = f"Quote any cell that holds a {self.separator!r}"
        if count < width:
            fix = "Add `ragged: true` if lines leave off their last, empty cells"
        return InputError(
            f"{self.source}, line {line}: {count} cells where the table has {width} columns. {fix}, "
            f"or correct the line, or add {added(self.options, 'skip_lines', line)}."
        )

    def _refuse_summary(self, table: RawTable) -> None:
        """A spreadsheet's closing "Total" row would be read as a sample."""
        cells = next(iter(table.columns.values()))
        last = str(cells[-1]).strip()
        if self.unit == "line" and _SUMMARY.fullmatch(last) and (cells == cells[-1]).sum() == 1:
            line = int(table.places[-1])
            skip = added(self.options, "skip_lines", line)
            raise InputError(f"{self.source}, line {line}: {quoted(last)} is not a sample. Add {skip}.")

    def _all_rows(self, places: Array) -> Iterable[Row]:
        rows = layout.rows_of((self.lines[line] for line in places), self.separator)
        return ((int(places[start - 1]), cells) for start, cells in rows)
