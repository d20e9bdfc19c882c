"""Excel and OpenDocument workbooks. A cell keeps the type that it has in the sheet."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.data.limits import MOST_CELLS, require_bytes, require_shape
from fsrun.data.reading import placement
from fsrun.data.reading.columns import column_names, is_blank
from fsrun.data.reading.layout import Row
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import NO_NUMBER, folded, name_key
from fsrun.errors import InputError, unknown
from fsrun.wording import quoted, quoted_list

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SHEET_COLUMNS = 16_384  # The most that Excel allows.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(request: Request, content: bytes) -> RawTable:
    notes: list[str] = []
    sheet = _open_sheet(request, content, notes)
    require_shape(request.source, sheet.total_height, sheet.total_width)
    grid = np.array(sheet.to_python(skip_empty_area=False, empty_as_none=True), dtype=object, ndmin=2)
    if request.every_row and request.suffix in (".xlsx", ".xlsm"):
        grid = np.vstack(
            [grid, np.full((_n_closing_rows(content, sheet.name, len(grid)), grid.shape[1]), None)]
        )
    merged = [] if request.suffix == ".ods" else sheet.merged_cell_ranges
    merged = [(start, end) for start, end in merged if start[0] < len(grid) and start[1] < grid.shape[1]]
    for (top, left), (bottom, _) in merged:
        grid[top : bottom + 1, left] = grid[top, left]
    lines = _table_lines(request, grid, notes)
    for (top, left), (bottom, right) in merged:  # Only now, or a merged title would look like a header.
        if top >= lines[0]:
            grid[top : bottom + 1, left : right + 1] = grid[top, left]
    grid, unit = grid[lines - 1], "line"
    if request.options.samples_in == "columns":
        annotations = placement.annotation_columns(request, list(islice(_rows(grid), 200)), notes)
        lines = np.array([n + 1 for n in range(grid.shape[1]) if n not in annotations and _holds(grid[:, n])])
        grid, unit = grid.T[lines - 1], "column"
    rows = list(islice(_rows(grid), 30 if grid.shape[1] > 1000 else 200))
    has_header = placement.settle_header(request, rows, notes)
    titles = rows[0][1] if has_header else [""] * grid.shape[1]
    names = column_names(request.source, titles, notes, are_genes=unit == "column")
    body = grid[rows[0][0] :] if has_header else grid
    decimal = request.options.decimal or ("," if request.options.thousands == "." else ".")
    marks = NO_NUMBER - folded(request.options.not_missing)
    columns = {name: _column(cells, marks, decimal) for name, cells in zip(names, body.T, strict=True)}
    titled = dict(zip(names, titles, strict=True))
    columns = {name: cells for name, cells in columns.items() if titled[name] or not is_blank(cells).all()}
    options = request.options.model_copy(update={"decimal": decimal})
    table = RawTable(request.source, columns, lines[len(lines) - len(body) :], options, unit, notes=notes)
    return placement.finished(table, titled, has_header)


def _n_closing_rows(content: bytes, name: str, n_read: int) -> int:
    """Last rows that hold only empty text, as pandas writes missing values. Only openpyxl sees them."""
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(content), read_only=True)
    if name not in book or (book[name].max_row or 0) <= n_read:
        return 0
    rows = enumerate(book[name].iter_rows(min_row=n_read + 1), 1)
    return max((number for number, row in rows if any(cell.data_type != "n" for cell in row)), default=0)


def _table_lines(request: Request, grid: Array, notes: list[str]) -> Array:
    """The numbers of the table's rows, without titles, remarks and empty rows."""
    header_line, skipped = placement.stated_lines(request, len(grid))
    lines = np.delete(np.arange(1, len(grid) + 1), np.array(skipped, dtype=int) - 1)
    filled = np.array([line for line in lines if _holds(grid[line - 1])], dtype=int)
    rows = list(_rows(grid, filled[: 30 if grid.shape[1] > 1000 else 200]))
    titles, remarks = placement.surroundings(request, rows, _rows(grid, filled[:0:-1]), header_line, notes)
    first = rows[len(titles)][0]
    last = max(filled[filled < min(remarks)], default=first) if remarks else len(grid)
    lines = lines if request.every_row and request.options.samples_in == "rows" else filled
    return lines[(lines >= first) & (lines <= last)]


def _rows(grid: Array, lines: Array | None = None) -> Iterator[Row]:
    """Rows as text, to judge where the table is."""
    for line in range(1, len(grid) + 1) if lines is None else lines.tolist():
        yield line, [_text(cell).strip() for cell in grid[line - 1]]


def _holds(cells: Array) -> bool:
    return any(cell is not None and (not isinstance(cell, str) or cell.strip()) for cell in cells)


def _text(cell: Any, decimal: str = ".") -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return "" if cell is None else str(cell)


def _column(cells: Array, marks: frozenset[str], decimal: str) -> Array:
    """Numbers, if the other cells only mark missing values. Otherwise text."""
    kinds = set(map(type, cells))
    if kinds & {float, int} and kinds <= {float, int, str, type(None)}:
        words = np.array([isinstance(cell, str) for cell in cells] if str in kinds else False)
        if all(word.strip().casefold() in marks for word in cells[words].flat):
            return np.where(words, np.nan, cells).astype(float)
    return np.array([_text(cell, decimal) for cell in cells], dtype=object)


def _open_sheet(request: Request, content: bytes, notes: list[str]) -> Any:
    """The one stated, the only one in use, or the only one whose header names a wanted column."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    source, stated = request.source, request.options.sheet
    if content.startswith(b"PK"):
        _require_within_limits(source, content)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [about.name for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    chosen = [name for name in names if stated is None or name_key(name) == name_key(stated)]
    if not chosen:
        raise InputError(f"{source}: {unknown('sheet', stated, names)}")
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=request.suffix != ".ods") for name in chosen
    }
    used = [name for name in chosen if sheets[name].height]
    if len(used) > 1:
        tops = {name: sheets[name].to_python(nrows=100) for name in used}
        keys = {name: {name_key(c) for row in tops[name] for c in row if isinstance(c, str)} for name in used}
        likely = [name for name in used if keys[name] & request.wanted]
        if len(likely) != 1:
            raise InputError(f"{source} has the sheets {quoted_list(used)}. Choose one with `sheet: NAME`.")
        used = likely
    if not used:
        raise InputError(f"{source} holds no table.")
    if len(chosen) > 1:
        notes.append(f"Read the sheet {quoted(used[0])} of {source}.")
    return sheets[used[0]]


def _require_within_limits(source: str, content: bytes) -> None:
    """The library sets memory aside for the whole rectangle in use, however few of its cells are filled."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_bytes(source, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            xml = archive.read(name) if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name) else b""
            last_row = re.match(rb'row r="(\d+)"', xml[xml.rfind(b'row r="') :])
            if last_row and int(last_row[1]) * SHEET_COLUMNS > MOST_CELLS:
                letters, row = set(), 0
                for cell in _FILLED_CELL.finditer(xml):
                    letters.add(cell[1])
                    row = int(cell[2])
                widths = (sum((x - 64) * 26**n for n, x in enumerate(column[::-1])) for column in letters)
                require_shape(source, row, max(widths, default=0))
