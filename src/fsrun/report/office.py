"""All the tables in one Excel file, and what it shares with the Word file."""

import io
import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from fsrun.analysis.tables.table import Table
from fsrun.printable import one_line

NO_DATE = datetime(2000, 1, 1)  # The same results give the same bytes.
_WORDS_WIDTH = 90  # Characters, beyond which a column wraps.


def without_dates(archive: io.BytesIO) -> bytes:
    result = io.BytesIO()
    with ZipFile(archive) as source, ZipFile(result, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return result.getvalue()


def _length(text: str) -> int:
    return len(text) + sum(map(str.isupper, text)) // 2


def column_widths(table: Table, most: int = _WORDS_WIDTH) -> list[int]:
    """In characters. A heading may wrap between words."""
    headings = [*table.stubs, *(column[-1] or column[-2:][0] for column in table.columns)]
    return [
        min(max(2, *map(_length, heading.split() + column)), most) + 1
        for heading, *column in zip(headings, *table.texts(), strict=True)
    ]


def _put_text(sheet: Any, row: int, column: int, text: str) -> Any:
    cell = sheet.cell(row, column, one_line(text))
    cell.data_type = "s"  # Never a formula.
    return cell


def _fill_sheet(sheet: Any, table: Table) -> None:
    bold, rule, centre = Font(bold=True), Border(bottom=Side("thin")), Alignment("center", wrap_text=True)
    _put_text(sheet, 1, 1, table.title).font = bold
    first = len(table.stubs) + 1
    for row, spans in enumerate(table.spans(), 3):
        column = first
        for label, width in spans:
            cell = _put_text(sheet, row, column, label)
            cell.font, cell.alignment = bold, centre
            if width > 1:
                sheet.merge_cells(
                    start_row=row, end_row=row, start_column=column, end_column=column + width - 1
                )
            column += width
    header = 2 + len(table.columns[0])
    for column, stub in enumerate(table.stubs, 1):
        _put_text(sheet, header, column, stub).font = bold
    for column, width in enumerate(column_widths(table), 1):
        sheet.cell(header, column).border = rule
        sheet.column_dimensions[get_column_letter(column)].width = width + 3
    for row, (labels, entries) in enumerate(table.rows, header + 1):
        for column, label in enumerate(labels, 1):
            _put_text(sheet, row, column, label)
        for column, entry in enumerate(entries, first):
            if entry.value is None:
                _put_text(sheet, row, column, entry.text)
            elif math.isfinite(entry.value):
                cell = sheet.cell(row, column, entry.value)
                cell.number_format = f"{0:.{entry.digits}f}"
                if entry.bold:
                    cell.font = bold
    for row, note in enumerate(table.notes, header + len(table.rows) + 2):
        _put_text(sheet, row, 1, note)
    sheet.page_setup.orientation = "landscape"
    sheet.freeze_panes = f"A{header + 1}"


def tables_excel(tables: Sequence[Table]) -> bytes:
    """A sheet for each table. Numbers are stored unrounded and shown rounded."""
    book = Workbook()
    book.remove(book.active)
    book.properties.creator = "fsrun"
    book.properties.created = book.properties.modified = NO_DATE
    for table in tables:
        # Excel takes 31 characters, and openpyxl numbers a repeated name.
        _fill_sheet(book.create_sheet(table.name[:28]), table.abridged(1_000, 500).with_spread_columns())
    saved = io.BytesIO()
    ExcelWriter(book, ZipFile(saved, "w")).save()  # Workbook.save would stamp the time.
    return without_dates(saved)
