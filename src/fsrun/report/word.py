"""A Word document that is written from top to bottom: text, tables and figures."""

import io
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import escape

import docx
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor, Twips

from fsrun.analysis.tables.table import Table
from fsrun.printable import one_line
from fsrun.report.figures import Picture
from fsrun.report.office import NO_DATE, column_widths, without_dates

_SHORT_SIDE, _LONG_SIDE, _MARGIN = 11906, 16838, 1134  # A4, in twentieths of a point.
_UPRIGHT, _SIDEWAYS = _SHORT_SIDE - 2 * _MARGIN, _LONG_SIDE - 2 * _MARGIN
_CHARACTER, _PADDING = 74, 160  # Likewise, at 8 points.
_WORDS_WIDTHS = (90, 60, 45, 30)  # Characters. A column of words wraps at the widest that lets its table fit.
_MOST_KEPT_TOGETHER = 30  # Rows. A longer table may break across pages.
_TALLEST_FIGURE = Inches(8.5)
_FONT = "Times New Roman"
_STYLES = {  # Points: the size, and the space before and after.
    "Normal": (11, 0, 6),
    "Title": (18, 0, 10),
    "Heading 1": (13, 14, 4),
    "Heading 2": (11, 8, 2),
    "Caption": (10, 10, 4),
}


def _cell(text: str, align: str, span: int = 1, rule: str = "", bold: bool = False, keep: bool = True) -> str:
    border = rule and f'<w:tcBorders><w:{rule} w:val="single" w:sz="4"/></w:tcBorders>'
    return (
        f'<w:tc><w:tcPr><w:gridSpan w:val="{span}"/>{border}</w:tcPr><w:p><w:pPr>'
        f'{"<w:keepNext/>" if keep else ""}<w:spacing w:before="20" w:after="20"/>'
        f'<w:jc w:val="{align}"/><w:rPr><w:sz w:val="16"/></w:rPr></w:pPr>'
        f'<w:r><w:rPr>{"<w:b/>" if bold else ""}<w:sz w:val="16"/></w:rPr>'
        f'<w:t xml:space="preserve">{escape(one_line(text))}</w:t></w:r></w:p></w:tc>'
    )


def _rows(table: Table) -> Iterator[str]:
    sides = ["left"] * len(table.stubs) + ["left" if wordy else "right" for wordy in table.wordy()]
    *outer, inner = table.spans()
    repeated, keep = "<w:trPr><w:tblHeader/></w:trPr>", len(table.rows) <= _MOST_KEPT_TOGETHER
    for spans in outer:
        cells = (_cell(label, "center", width, "bottom", bold=True) for label, width in spans)
        yield repeated + _cell("", "left", len(table.stubs)) + "".join(cells)
    headings = zip([*table.stubs, *(label for label, _ in inner)], sides, strict=True)
    yield repeated + "".join(_cell(text, side, rule="bottom", bold=True) for text, side in headings)
    for labels, entries, opens in table.sparse_rows():
        marks = [False] * len(labels) + [entry.bold for entry in entries]
        texts = zip([*labels, *(entry.text for entry in entries)], sides, marks, strict=True)
        cells = (_cell(text, side, 1, "top" if opens else "", bold, keep) for text, side, bold in texts)
        yield "<w:trPr><w:cantSplit/></w:trPr>" + "".join(cells)


def _widths(table: Table, room: int) -> list[int]:
    wanted = column_widths(table)
    for most in _WORDS_WIDTHS:
        widths = [min(width, most) * _CHARACTER + _PADDING for width in wanted]
        if sum(widths) <= room:
            break
    return widths


def _fits(table: Table, room: int) -> bool:
    return sum(_widths(table, room)) <= room


def _blocks(table: Table, room: int) -> list[Table]:
    return table.blocks(lambda block: _fits(block, room))


def _needs_sideways(table: Table) -> bool:
    """Not if the table would be cut into as many parts there."""
    upright = _blocks(table, _UPRIGHT)
    return len(upright) > len(_blocks(table, _SIDEWAYS)) or not all(_fits(each, _UPRIGHT) for each in upright)


def _table(table: Table, room: int) -> Any:
    # Written as XML, since python-docx takes seconds to fill a large table cell by cell.
    widths = _widths(table, room)
    scale = min(room / sum(widths), 1.3)
    grid = "".join(f'<w:gridCol w:w="{int(width * scale)}"/>' for width in widths)
    rules = "".join(f'<w:{side} w:val="single" w:sz="8"/>' for side in ("top", "bottom"))
    margins = "".join(f'<w:{side} w:w="{_PADDING // 2}" w:type="dxa"/>' for side in ("left", "right"))
    rows = "".join(f"<w:tr>{row}</w:tr>" for row in _rows(table))
    return parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{int(sum(widths) * scale)}" w:type="dxa"/>'
        f"<w:tblBorders>{rules}</w:tblBorders>"
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"
    )


class WordFile:
    """Pages are upright, but sideways from a table that needs it to the next heading or figure."""

    def __init__(self, title: str) -> None:
        self._document = docx.Document()
        self._room = _UPRIGHT
        self._tables: list[tuple[Any, Any]] = []  # Each after its caption.
        properties = self._document.core_properties
        properties.title, properties.author, properties.comments = one_line(title)[:255], "fsrun", ""
        properties.created = properties.modified = NO_DATE
        self._style_ids = {name: self._restyle(name, *sizes) for name, sizes in _STYLES.items()}
        page = self._document.sections[0]
        page.page_width, page.page_height = Twips(_SHORT_SIDE), Twips(_LONG_SIDE)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Twips(_MARGIN)
        number = f'<w:fldSimple {nsdecls("w")} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'
        page.footer.paragraphs[0]._p.append(parse_xml(number))
        self._add("Title").add_run(one_line(title))

    def heading(self, text: str, level: int = 1, new_page: bool = False) -> None:
        turned = self._turn(_UPRIGHT)
        paragraph = self._add(f"Heading {level}")
        paragraph.add_run(one_line(text))
        paragraph.paragraph_format.page_break_before = new_page and not turned

    def paragraph(self, text: str, lead: str = "") -> None:
        """`lead` comes first, in bold."""
        self._with_lead(self._add("Normal"), lead, text)

    def reference(self, text: str) -> None:
        paragraph = self._add("Normal")
        paragraph.add_run(text).font.size = Pt(10)
        layout = paragraph.paragraph_format
        layout.left_indent, layout.first_line_indent, layout.space_after = Pt(18), Pt(-18), Pt(2)

    def table(self, label: str, whole: Table) -> None:
        table = whole.abridged()
        if _needs_sideways(table):
            self._turn(_SIDEWAYS)
        for part, block in enumerate(_blocks(table, self._room)):
            caption = self._add("Caption")
            self._with_lead(caption, f"{label}.", f"{table.title} (continued)" if part else table.title)
            caption.paragraph_format.keep_with_next = True
            self._tables.append((caption._p, _table(block, self._room)))
        notes = self._add("Normal")
        notes.paragraph_format.space_before = Pt(4)
        notes.add_run(one_line(" ".join(table.notes))).font.size = Pt(8)

    def figure(self, label: str, picture: Picture) -> None:
        self._turn(_UPRIGHT)
        paragraph = self._add("Normal")
        paragraph.paragraph_format.keep_with_next, paragraph.paragraph_format.space_before = True, Pt(12)
        shape = paragraph.add_run().add_picture(io.BytesIO(picture.png))
        scale = min(1, Twips(_UPRIGHT) / shape.width, _TALLEST_FIGURE / shape.height)
        shape.width, shape.height = int(scale * shape.width), int(scale * shape.height)
        caption = self._add("Caption")
        caption.paragraph_format.space_before, caption.paragraph_format.keep_together = Pt(0), True
        self._with_lead(caption, f"{label}.", f"{picture.title}. {picture.caption}")

    def content(self) -> bytes:
        # Tables go in last, because python-docx searches the whole document for each picture that it adds.
        for caption, table in self._tables:
            caption.addnext(table)
        saved = io.BytesIO()
        self._document.save(saved)
        return without_dates(saved)

    def _restyle(self, name: str, size: int, before: int, after: int) -> str:
        style = self._document.styles[name]
        for themed in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            themed.getparent().remove(themed)
        style.font.name, style.font.size, style.font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        style.font.bold = name not in ("Normal", "Caption")
        layout = style.paragraph_format
        layout.space_before, layout.space_after, layout.line_spacing = Pt(before), Pt(after), 1
        return style.style_id

    def _add(self, style: str) -> Any:
        paragraph = self._document.add_paragraph()
        paragraph._p.style = self._style_ids[style]  # Setting it by name takes a search of all styles.
        return paragraph

    def _with_lead(self, paragraph: Any, lead: str, text: str) -> None:
        if lead:
            paragraph.add_run(f"{one_line(lead)} ").bold = True
        paragraph.add_run(one_line(text))

    def _turn(self, room: int) -> bool:
        """Start a page of that width, unless this one has it."""
        if room == self._room:
            return False
        page, self._room = self._document.add_section(), room
        page.orientation = WD_ORIENT.PORTRAIT if room == _UPRIGHT else WD_ORIENT.LANDSCAPE
        page.page_width, page.page_height = page.page_height, page.page_width
        return True
