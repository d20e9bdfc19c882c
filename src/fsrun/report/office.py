"""All the tables in one Word file and in one Excel file."""

import io
import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt
from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from fsrun.analysis.tables.table import Table
from fsrun.printable import one_line

_NO_DATE = datetime(2000, 1, 1)  # The same results give the same bytes.
_PAGE_WIDTH = 14570  # Twentieths of a point: landscape A4 less its margins.
_CHARACTER, _PADDING = 96, 160  # Likewise, at 8 points, with room for a wider font.
_WORDS_WIDTH = 90  # Characters, beyond which a column wraps.


def _without_dates(archive: io.BytesIO) -> bytes:
    result = io.BytesIO()
    with ZipFile(archive) as source, ZipFile(result, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return result.getvalue()


def _length(text: str) -> int:
    return len(text) + sum(map(str.isupper, text)) // 2


def _widths(table: Table) -> list[int]:
    """In characters. A heading may wrap between words."""
    headings = [*table.stubs, *(column[-1] or column[-2:][0] for column in table.columns)]
    return [
        min(max(2, *map(_length, heading.split() + column)), _WORDS_WIDTH) + 1
        for heading, *column in zip(headings, *table.texts(), strict=True)
    ]


def _word_cell(text: str, align: str, span: int = 1, rule: str = "", bold: bool = False) -> str:
    border = rule and f'<w:tcBorders><w:{rule} w:val="single" w:sz="4"/></w:tcBorders>'
    return (
        f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/>{border}</w:tcPr><w:p><w:pPr><w:spacing w:before="20" '
        f'w:after="20"/><w:jc w:val="{align}"/></w:pPr><w:r>'
        f'<w:rPr>{"<w:b/>" if bold else ""}<w:sz w:val="16"/></w:rPr>'
        f'<w:t xml:space="preserve">{escape(one_line(text))}</w:t></w:r></w:p></w:tc>'
    )


def _word_rows(table: Table) -> Iterator[str]:
    sides = ["left"] * len(table.stubs) + ["left" if wordy else "right" for wordy in table.wordy()]
    *outer, inner = table.spans()
    repeated = "<w:trPr><w:tblHeader/></w:trPr>"
    for spans in outer:
        cells = (_word_cell(label, "center", width, "bottom", bold=True) for label, width in spans)
        yield repeated + _word_cell("", "left", len(table.stubs)) + "".join(cells)
    headings = zip([*table.stubs, *(label for label, _ in inner)], sides, strict=True)
    yield repeated + "".join(_word_cell(text, side, rule="bottom", bold=True) for text, side in headings)
    for labels, entries, opens in table.sparse_rows():
        texts = zip([*labels, *(entry.text for entry in entries)], sides, strict=True)
        yield "".join(_word_cell(text, side, rule="top" if opens else "") for text, side in texts)


def _word_widths(table: Table) -> list[int]:
    return [width * _CHARACTER + _PADDING for width in _widths(table)]


def _word_table(table: Table) -> Any:
    # Written as XML, since python-docx takes seconds to fill a large table cell by cell.
    widths = _word_widths(table)
    shrink = min(1, _PAGE_WIDTH / sum(widths))
    grid = "".join(f'<w:gridCol w:w="{int(width * shrink)}"/>' for width in widths)
    rules = "".join(f'<w:{side} w:val="single" w:sz="8"/>' for side in ("top", "bottom"))
    margins = "".join(f'<w:{side} w:w="{_PADDING // 2}" w:type="dxa"/>' for side in ("left", "right"))
    rows = "".join(f"<w:tr>{row}</w:tr>" for row in _word_rows(table))
    return parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{int(sum(widths) * shrink)}" w:type="dxa"/>'
        f"<w:tblBorders>{rules}</w:tblBorders>"
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"
    )


def tables_word(tables: Sequence[Table], title: str) -> bytes:
    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = one_line(title)[:255], "fsrun", ""
    properties.created = properties.modified = _NO_DATE
    page = document.sections[0]
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Cm(29.7), Cm(21)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    normal = document.styles["Normal"]
    normal.font.name, normal.font.size = "Times New Roman", Pt(10)
    normal.paragraph_format.space_after, normal.paragraph_format.line_spacing = Pt(4), 1
    for position, table in enumerate(each.abridged() for each in tables):
        for part, block in enumerate(table.blocks(lambda block: sum(_word_widths(block)) <= _PAGE_WIDTH)):
            caption = document.add_paragraph()
            caption.add_run(one_line(f"{table.title} (continued)" if part else table.title)).bold = True
            layout = caption.paragraph_format
            layout.keep_with_next, layout.space_before = True, Pt(12 if part else 0)
            layout.page_break_before = bool(position and not part)
            caption._p.addnext(_word_table(block))
        notes = document.add_paragraph()
        notes.paragraph_format.space_before = Pt(4)
        notes.add_run(one_line(" ".join(table.notes))).font.size = Pt(8)
    saved = io.BytesIO()
    document.save(saved)
    return _without_dates(saved)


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
    for column, width in enumerate(_widths(table), 1):
        sheet.cell(header, column).border = rule
        sheet.column_dimensions[get_column_letter(column)].width = width + 3
    for row, (labels, entries) in enumerate(table.rows, header + 1):
        for column, label in enumerate(labels, 1):
            _put_text(sheet, row, column, label)
        for column, entry in enumerate(entries, first):
            if entry.value is None:
                _put_text(sheet, row, column, entry.text)
            elif math.isfinite(entry.value):
                sheet.cell(row, column, entry.value).number_format = f"{0:.{entry.digits}f}"
    for row, note in enumerate(table.notes, header + len(table.rows) + 2):
        _put_text(sheet, row, 1, note)
    sheet.page_setup.orientation = "landscape"
    sheet.freeze_panes = f"A{header + 1}"


def tables_excel(tables: Sequence[Table]) -> bytes:
    """A sheet for each table. Numbers are stored unrounded and shown rounded."""
    book = Workbook()
    book.remove(book.active)
    book.properties.creator = "fsrun"
    book.properties.created = book.properties.modified = _NO_DATE
    for table in tables:
        # Excel takes 31 characters, and openpyxl numbers a repeated name.
        _fill_sheet(book.create_sheet(table.name[:28]), table.abridged(1_000, 500).with_spread_columns())
    saved = io.BytesIO()
    ExcelWriter(book, ZipFile(saved, "w")).save()  # Workbook.save would stamp the time.
    return _without_dates(saved)
