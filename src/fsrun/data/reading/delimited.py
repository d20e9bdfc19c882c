"""Delimited text: CSV, TSV and the like."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile, zip_longest
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.advice import added
from fsrun.data.limits import require_shape
from fsrun.data.reading import layout, placement
from fsrun.data.reading.columns import column_names, columns_of, is_blank
from fsrun.data.reading.layout import Row
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.text_lines import Lines
from fsrun.data.reading.values import NO_NUMBER, folded, name_key
from fsrun.errors import InputError

# UCI files in the style of C4.5 end each line with a record number: "negative.|3733" or "A[840801013]".
_RECORD_NUMBER = re.compile(rb"(?:\. ?\| ?[0-9]+|\[[0-9]{3,}\]) *$", re.MULTILINE)


def read_delimited(request: Request, content: bytes) -> RawTable:
    notes = []
    head = content[:20_000].split(b"\n")[:20][:-1]
    endings = {found[0] for line in head if b"," in line and (found := _RECORD_NUMBER.search(line))}
    if len(endings) == len(head) > 2:
        content = _RECORD_NUMBER.sub(b"", content)
        notes.append(f"Left out the record number at the end of each line of {request.source}.")
    text = _TextTable(request, Lines(content), notes)
    text.skip_surroundings()
    if request.options.samples_in == "columns":
        text.transpose()
    return text.parse()


def _as_lines(rows: Iterable[Sequence[str]], separator: str) -> Lines:
    """One line of text for each row."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows([cell.replace("\r", " ").replace("\n", " ") for cell in row] for row in rows)
    return Lines(text.getvalue().encode())


class _TextTable:
    """Finds the table among a file's lines, and parses it."""

    def __init__(self, request: Request, lines: Lines, notes: list[str]) -> None:
        self.request, self.lines, self.notes = request, lines, notes
        self.source, self.options, self.every_row = request.source, request.options, request.every_row
        self.unit = "line"
        # Under a single name, a comma or a space is part of the value.
        has_one_name = self.every_row and request.wanted == {name_key(lines[1].strip('"'))}
        self.header_line, skipped = placement.stated_lines(request, len(lines))
        self.lines.skip(skipped)
        self.separator = self.options.separator or (
            "\t" if has_one_name else layout.find_separator(layout.first_lines(lines))
        )
        self.rows = layout.sample_rows(lines, self.separator)

    def skip_surroundings(self) -> None:
        """Skip titles above the table and remarks below it."""
        filled = self.lines.filled(self.separator)
        # A line with an odd quotation mark ends a cell that began on an earlier line.
        whole = takewhile(lambda line: not self.lines[line].count('"') % 2, map(int, filled[:0:-1]))
        from_end = ((n, [cell.strip() for cell in self._cells(n)]) for n in whole)
        titles, remarks = placement.surroundings(
            self.request, self.rows, from_end, self.header_line, self.notes
        )
        if titles or not (self.every_row and self.options.samples_in == "rows"):
            self.lines.skip(range(1, self.rows[len(titles)][0]))
        if remarks:  # Empty rows around a remark only set it apart.
            self.lines.skip(range(filled[filled < min(remarks)][-1] + 1, len(self.lines) + 1))
        if titles or remarks:
            self.rows = layout.sample_rows(self.lines, self.separator)

    def _cells(self, line: int) -> list[str]:
        return next(layout.rows_of([self.lines[line]], self.separator))[1]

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
        annotations = placement.annotation_columns(self.request, rows[:200], self.notes)
        # An empty line keeps the numbers of the later columns.
        self.lines = _as_lines(
            (() if n in annotations else cells for n, cells in enumerate(samples)), self.separator
        )
        self.rows = layout.sample_rows(self.lines, self.separator)
        self.unit = "column"

    def parse(self) -> RawTable:
        header = placement.settle_header(self.request, self.rows, self.notes)
        body = self.rows[header:]
        if not body:
            raise InputError(f"{self.source} has a header but no rows.")
        titles = self.rows[0][1] if header else [""] * mode(len(cells) for _, cells in body)
        if header and layout.lacks_corner(self.rows):
            titles = ["", *titles]
        width = max(len(titles), *(len(cells) for _, cells in body))
        names = column_names(
            self.source, titles + [""] * (width - len(titles)), self.notes, self.unit == "column"
        )
        self._settle_decimal(body)

        places = self.lines.filled(self.separator)
        places = lines = places[places >= body[0][0]]
        require_shape(self.source, len(places), width)
        keys = self.request.verbatim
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
        table = placement.finished(table, dict(zip(names, titles, strict=False)), header)
        if self.every_row:
            if not one_line_each:
                self._refuse_joined_rows(places, lines, len(titles))
            empty = self._empty_rows(len(titles), one_line_each)
            table = table.with_empty_rows(empty[empty > (self.rows[0][0] if header else 0)])
        return table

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
                skipinitialspace=self.lines.hold_spaces(places),  # It slows pandas by a fifth.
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

    def _all_rows(self, places: Array) -> Iterable[Row]:
        rows = layout.rows_of((self.lines[line] for line in places), self.separator)
        return ((int(places[start - 1]), cells) for start, cells in rows)
