"""The steps that delimited text and sheets share: find the table among the rows, and name its columns."""

import re
from collections.abc import Iterable
from dataclasses import replace

from fsrun.data.advice import added
from fsrun.data.reading import layout
from fsrun.data.reading.layout import Row, is_numeral
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import NO_NUMBER, name_key
from fsrun.errors import InputError
from fsrun.wording import quoted, quoted_list

_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|mean|average):?", re.IGNORECASE)


def stated_lines(request: Request, n_lines: int) -> tuple[int, list[int]]:
    """The header's line if the config gives it (or 0), and the lines that the config skips."""
    options = request.options
    header = 0 if isinstance(options.header, bool | None) else options.header
    if missing := [n for n in (*options.skip_lines, header or 1) if not 0 < n <= n_lines]:
        raise InputError(f"{request.source} has no line {missing[0]}, which `header` or `skip_lines` names.")
    return header, [*options.skip_lines, *range(1, header)]


def surroundings(
    request: Request, rows: list[Row], from_end: Iterable[Row], header_line: int, notes: list[str]
) -> tuple[list[int], list[int]]:
    """The lines of titles above the table, and of remarks below it. `rows` are the first ones."""
    if not rows:
        raise InputError(f"{request.source} holds no table.")
    in_rows = request.options.samples_in == "rows"
    if header_line:
        n_titles = 0
    elif request.every_row and in_rows:
        n_titles = layout.count_titles_before_samples(rows, request.wanted)
    else:
        named = (
            layout.naming_row(rows, request.wanted)
            if in_rows and request.options.header is not False
            else None
        )
        n_titles = layout.count_titles(rows, request.wanted) if named is None else named
    titles, remarks = [line for line, _ in rows[:n_titles]], []
    for line, cells in from_end:
        body = [row for row in rows[n_titles + 1 :] if row[0] < line]
        if line <= rows[n_titles][0] or not _is_remark(request, cells, rows[n_titles][1], body):
            break
        remarks.append(line)
    if titles or remarks:
        lines = quoted_list(sorted(titles + remarks))
        notes.append(f"Skipped text around the table in {request.source}: line {lines}.")
    return titles, remarks


def _is_remark(request: Request, cells: list[str], names: list[str], body: list[Row]) -> bool:
    first, *rest = cells
    n_names = sum(map(bool, names))
    if n_names < 3:
        return False
    if not first and not request.every_row:  # A few words further right, unlike any value above them.
        words = {(n, cell) for n, cell in enumerate(cells) if cell}
        seen = any(pair in words for _, above in body for pair in enumerate(above))
        return 3 * len(words) <= n_names and not seen and not any(is_numeral(cell) for _, cell in words)
    if not (first.startswith("#") or not (any(rest) or is_numeral(first))) or any(rest[len(names) - 2 :]):
        return False
    # When every row counts, a closing line with few values may be a sample with an id.
    has_place = rest or request.options.ragged or re.fullmatch(r"[\w-]*[0-9][\w-]*", first)
    return not (request.every_row and has_place and layout.could_start_row(first, body))


def annotation_columns(request: Request, rows: list[Row], notes: list[str]) -> set[int]:
    """With samples in columns: the columns, after the first, that describe each gene."""
    titles, body = rows[0][1], [cells for _, cells in rows[1:] if len(cells) >= len(rows[0][1])]
    n_numbers = [sum(is_numeral(cells[n]) for cells in body) for n in range(len(titles))]
    found = {
        n
        for n, title in enumerate(titles)
        if n
        and (
            layout.ANNOTATION.fullmatch(title)
            or (not n_numbers[n] and 2 * _n_words(body, n) > len(body) and 2 * max(n_numbers) > len(body) > 5)
        )
    }
    if found:
        names = quoted_list(titles[n] for n in sorted(found))
        notes.append(f"Left out columns of {request.source} that describe the features: {names}.")
    return found


def _n_words(rows: list[list[str]], column: int) -> int:
    return sum(cells[column].casefold() not in NO_NUMBER and cells[column][0] not in "<>" for cells in rows)


def settle_header(request: Request, rows: list[Row], notes: list[str]) -> bool:
    """Whether the first row holds the columns' names."""
    stated, first = request.options.header, rows[0][1]
    has_header = layout.has_header(rows, request.wanted) if stated is None else bool(stated)
    if request.every_row and stated is None and not all(first[1:]):
        has_header = has_header and any(name_key(cell) in request.wanted for cell in first)
    if stated is None and not has_header:
        notes.append(f"{request.source} has no header, so its columns are named by position.")
    return has_header


def finished(table: RawTable, titles: dict[str, str], has_header: bool) -> RawTable:
    """`titles` holds each column's title in the file, which may be empty."""
    if not len(table):
        raise InputError(f"{table.source} has a header but no rows.")
    first, cells = next(iter(table.columns.items()))
    last, line = str(cells[-1]).strip(), int(table.places[-1])
    # A spreadsheet's closing "Total" row would be read as a sample.
    if table.unit == "line" and _SUMMARY.fullmatch(last) and (cells == cells[-1]).sum() == 1:
        skip = added(table.options, "skip_lines", line)
        raise InputError(f"{table.source}, line {line}: {quoted(last)} is not a sample. Add {skip}.")
    if not has_header:
        return replace(table, width=len(titles))
    return replace(table, row_names=first) if table.unit == "column" or not titles.get(first) else table
