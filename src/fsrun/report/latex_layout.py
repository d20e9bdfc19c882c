"""Where a LaTeX table's text wraps, and where the table is cut. Widths are in ems of \\footnotesize."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from fsrun.analysis.tables.table import Table
from fsrun.printable import one_line


@dataclass(frozen=True)
class Page:
    width: float
    lines: int


JOURNAL = Page(39, 45)  # The smallest usual one: article or elsarticle at 12 points.
OWN_PAGE = Page(57, 70)  # That of tables.tex.
COLUMN = 26  # Of a page with two.
GAP = 0.8  # Between a table's columns.
_BOLD = 1.16
_RULES_AND_CAPTION = 4  # Lines.
_WORDS_WIDTHS = (40, 30, 24, 20, 16, 13, 11, 9, 7)  # Words wrap at the widest that needs no more cuts.
_NARROWEST_HEADING = 3
# Of Computer Modern, rounded up. It is wider than the journals' other fonts.
_CHARACTERS = {
    **dict.fromkeys("ijl.,:;![]'|", 0.28),
    **dict.fromkeys(" fI-", 0.36),
    **dict.fromkeys("rstJ()", 0.4),
    **dict.fromkeys("0123456789acegoz/", 0.5),
    **dict.fromkeys("bdhknpquvxyS", 0.56),
    **dict.fromkeys("BCEFLPTZw", 0.73),
    **dict.fromkeys("ADGHKNOQRUVXY+=<>±_", 0.79),
    **dict.fromkeys("m%M", 0.92),
}


@lru_cache(maxsize=65536)
def width_of(text: str) -> float:
    return sum(_CHARACTERS.get(character, 1.03) for character in one_line(text))


@lru_cache(maxsize=65536)
def wrapped(text: str, width: float) -> tuple[str, ...]:
    """Lines no wider than that. A word is broken only if it is wider than a line."""
    if width_of(text) <= width:
        return (text,)
    lines = [""]
    for word in one_line(text).split():
        if lines[-1] and width_of(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        lines += [""] if lines[-1] else []
        for character in word:
            if lines[-1] and width_of(lines[-1] + character) > width:
                lines.append("")
            lines[-1] += character
    return tuple(lines)


@dataclass(frozen=True)
class Layout:
    widths: list[float]  # Of the stubs, then the columns.

    @property
    def total(self) -> float:
        return sum(self.widths) + GAP * len(self.widths)

    def across(self, start: int, size: int) -> float:
        return sum(self.widths[start : start + size]) + GAP * (size - 1)


def _longest_word(text: str) -> float:
    return max(map(width_of, text.split()), default=0)


def _layout(table: Table, most: float) -> Layout:
    """With words wrapped at `most`. Numbers never wrap, and a heading wraps between its words."""

    def words(text: str) -> float:
        return max(map(width_of, wrapped(text, most)))

    stubs = [
        max(map(words, set(column)))
        for column in zip(table.stubs, *(each for each, _ in table.rows), strict=True)
    ]
    columns = []
    for position, heading in enumerate(table.columns):
        entries = (
            words(each.text) if each.is_words else width_of(each.text) * (_BOLD if each.bold else 1)
            for each in table.column(position)
        )
        columns.append(
            max(_NARROWEST_HEADING * bool(heading[-1]), min(_longest_word(heading[-1]), most), *entries)
        )
    for spans in table.spans()[:-1]:
        start = 0
        for label, size in spans:
            room = Layout(columns).across(start, size)
            start += size
            columns[start - 1] += max(0, min(_longest_word(label), most) - room)
    return Layout([*stubs, *columns])


def _blocks(table: Table, page: Page) -> list[Table]:
    """As few as fit, and of about equal width."""
    whole = _layout(table, _WORDS_WIDTHS[-1 if any(table.wordy()) else -3])
    if whole.total <= page.width or _layout(table, _WORDS_WIDTHS[-2]).total <= page.width:
        return [table]
    widths = dict(zip(table.columns, whole.widths[len(table.stubs) :], strict=True))
    stubs = whole.widths[: len(table.stubs)]
    headings = table.take_rows(0, 0)  # Cutting needs no more than these.

    def cut(room: float) -> list[Table]:
        return headings.blocks(
            lambda part: Layout([*stubs, *map(widths.__getitem__, part.columns)]).total <= room
        )

    parts, room = cut(page.width), page.width
    while room > page.width / 2 and len(narrower := cut(room := room - 1)) == len(parts):
        parts = narrower
    positions = iter(range(len(table.columns)))
    return [table.take([next(positions) for _ in part.columns]) for part in parts]


def _fitted(table: Table, page: Page) -> Layout:
    """Beyond the usual widths, words are broken ever shorter."""
    for most in (*_WORDS_WIDTHS, 5, 4, 3):
        if (layout := _layout(table, most)).total <= page.width:
            break
    return layout


def _row_heights(table: Table, layout: Layout) -> list[float]:
    return [
        0.5 * opens
        + max(
            len(wrapped(text, width))
            for text, width in zip(
                [*labels, *(each.text if each.is_words else "" for each in entries)],
                layout.widths,
                strict=True,
            )
        )
        for labels, entries, opens in table.sparse_rows()
    ]


def _header_height(table: Table, layout: Layout) -> float:
    headings = zip([*table.stubs, *(column[-1] for column in table.columns)], layout.widths, strict=True)
    return max(len(wrapped(text, width)) for text, width in headings) + 2.5 * (len(table.columns[0]) - 1)


def _cuts(table: Table, heights: list[float], room: float, after: float) -> list[int]:
    """Where each page starts. Pages are about equally full, and a block of rows stays together."""
    total = sum(heights) + after
    aim = total / math.ceil(total / room)
    starts, used = [0], 0.0
    for row, height in enumerate(heights):
        rest = next(
            (i for i in range(row, len(heights)) if table.rows[i][0][0] != table.rows[row][0][0]), None
        )
        opens = row < table.n_body and table.rows[row][0][0] != table.rows[row - 1][0][0]
        block = sum(heights[row:rest]) if opens else height
        if used and (used + (block if block <= room else height) > room or (opens and used >= aim)):
            starts.append(row)
            used = 0
        used += height
    return [*starts, len(heights)] if used + after > room else starts


def pages(table: Table, page: Page) -> Iterator[tuple[Table, Layout]]:
    """A float cannot break, so a long or wide table becomes several. The last one has the notes."""
    blocks = _blocks(table, page)
    for block in blocks:
        layout = _fitted(block, page)
        room = (
            page.lines
            - _RULES_AND_CAPTION
            - _header_height(block, layout)
            - len(wrapped(table.title, page.width))
            + 1
        )
        note_lines = len(wrapped(" ".join(table.notes), page.width)) if block is blocks[-1] else 0
        starts = _cuts(block, _row_heights(block, layout), max(room, 1), note_lines)
        for start, end in zip(starts, [*starts[1:], len(block.rows)], strict=True):
            is_last = block is blocks[-1] and start == starts[-1]
            yield replace(block.take_rows(start, end), notes=table.notes if is_last else []), layout
