"""Where a LaTeX table's text wraps, and where the table is cut. Widths are in ems of \\footnotesize."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

from fsrun.analysis.tables.table import Table
from fsrun.printable import one_line


@dataclass(frozen=True)
class Page:
    width: float
    lines: int


JOURNAL = Page(39, 45)  # The smallest usual one: article or elsarticle at 12 points.
OWN_PAGE = Page(60, 70)  # That of tables.tex.
COLUMN = 26  # Of a page with two.
GAP, WIDEST_GAP = 0.7, 1.4  # Between a table's columns.
BLOCK_SPACE = 0.25  # Between blocks of rows. It is about as much in lines.
_BOLD = 1.16
_CAPTION, _RULES = 1, 2  # Lines, besides those of the text.
_WRAPS = (40, 30, 24, 20, 16, 13, 11, 9, 7)  # Words wrap at the widest that needs no more cuts.
_LONGEST_WORD = 13  # A longer one may be broken.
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
    return round(sum(_CHARACTERS.get(character, 1.03) for character in one_line(text)), 2)


def _words(text: str) -> list[str]:
    """The parts between which a line may break: after a space, or after a long word's hyphen."""
    return re.split(r"(?<= )|(?<=\w{4}[-_])", one_line(text))


def _longest_word(text: str) -> float:
    return min(max(width_of(word.strip()) for word in _words(text)), _LONGEST_WORD)


@lru_cache(maxsize=65536)
def wrapped(text: str, width: float) -> tuple[str, ...]:
    """Lines no wider than that. A word is broken only if it is wider than a line."""
    if width_of(text) <= width:
        return (text,)
    lines = [""]
    for word in _words(text):
        for piece in [word] if width_of(word.strip()) <= width else word:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return tuple(line.strip() for line in lines)


def total(widths: list[float]) -> float:
    return sum(widths) + GAP * (len(widths) - 1)


@dataclass(frozen=True)
class Part:
    """One tabular."""

    table: Table
    widths: list[float]  # Of the stubs, then the columns.

    @property
    def header_height(self) -> float:
        headings = [*self.table.stubs, *(column[-1] for column in self.table.columns)]
        height = max(map(len, map(wrapped, headings, self.widths)))
        for spans in self.table.spans()[:-1]:
            height += max(len(wrapped(label, width)) for label, _, _, width in self.spanned(spans))
        return _RULES + height + 0.5 * (len(self.table.columns[0]) - 1)

    @property
    def row_heights(self) -> list[float]:
        heights = []
        for position, (labels, entries, opens) in enumerate(self.table.sparse_rows()):
            texts = [*labels, *(each.text if each.is_words else "" for each in entries)]
            space = 0.5 if position == self.table.n_body else BLOCK_SPACE * opens
            heights.append(space + max(map(len, map(wrapped, texts, self.widths))))
        return heights

    def gap(self, room: float) -> float:
        """Between the columns. Some room is left unused, since the widths are estimates."""
        return min(WIDEST_GAP, GAP + max(0, room - 1 - total(self.widths)) / len(self.widths))

    def spanned(self, spans: list[tuple[str, int]]) -> Iterator[tuple[str, int, int, float]]:
        """Each outer heading, with its first column, its number of columns and their width."""
        start = len(self.table.stubs)
        for label, size in spans:
            yield label, start, size, total(self.widths[start : start + size])
            start += size


def _widths(table: Table, wrap: float, most: float = _LONGEST_WORD) -> list[float]:
    """Words wrap at `wrap` and break at `most`. Numbers never wrap, and a heading wraps between its words."""

    def words(texts: set[str]) -> float:
        room = max(wrap, min(most, max(map(_longest_word, texts), default=0)))
        return max((width_of(line) for text in texts for line in wrapped(text, room)), default=0)

    stubs = zip(table.stubs, *(labels for labels, _ in table.rows), strict=True)
    widths = [words(set(column)) for column in stubs]
    for position, (*_, heading) in enumerate(table.columns):
        entries = set(table.column(position))
        numbers = (width_of(each.text) * (_BOLD if each.bold else 1) for each in entries if not each.is_words)
        least = max(min(width_of(heading), _NARROWEST_HEADING), min(_longest_word(heading), most))
        widths.append(max(least, words({each.text for each in entries if each.is_words}), *numbers))
    for spans in table.spans()[:-1]:
        for label, start, size, width in Part(table, widths).spanned(spans):
            widths[start + size - 1] += max(0, min(_longest_word(label), most) - width + 0.01)
    return widths


def _cut(table: Table, widths: list[float], room: float) -> list[Table]:
    """Only the headings of each block."""
    stubs, by_column = (
        widths[: len(table.stubs)],
        dict(zip(table.columns, widths[len(table.stubs) :], strict=True)),
    )
    return table.take_rows(0, 0).blocks(
        lambda part: total([*stubs, *map(by_column.__getitem__, part.columns)]) <= room
    )


def _column_blocks(table: Table, page: Page) -> Iterator[Part]:
    """As few as fit, and of about equal width."""
    whole, room = _widths(table, _WRAPS[0]), page.width
    if total(whole) <= room:
        yield Part(table, whole)
        return
    # A list of names must keep some width, or its table would run over many pages.
    whole = _widths(table, _LONGEST_WORD if any(table.wordy()) else _WRAPS[-1])
    blocks = _cut(table, whole, room)
    while room > 0 and len(narrower := _cut(table, whole, room := room - 1)) == len(blocks):
        blocks = narrower
    positions = iter(range(len(table.columns)))
    for headings in blocks:
        block = table.take([next(positions) for _ in headings.columns])
        for wrap, most in (*((each, _LONGEST_WORD) for each in _WRAPS), (7, 7), (5, 5), (3, 3)):
            if total(widths := _widths(block, wrap, most)) <= page.width:
                break
        yield Part(block, widths)


def _row_blocks(part: Part, room: float, after: float) -> Iterator[Part]:
    """Of about equal height, with room for `after` lines more. Rows with one first label stay together."""
    table, heights, room = part.table, part.row_heights, max(room - part.header_height, 1)
    aim = (sum(heights) + after) / math.ceil((sum(heights) + after) / room)
    labels = [labels[0] for labels, _ in table.rows]
    labels[table.n_body :] = labels[table.n_body - 1 : table.n_body] * table.n_footer
    starts, used = [0], 0.0
    for _, group in groupby(range(len(heights)), labels.__getitem__):
        rows = list(group)
        for piece in [rows] if sum(heights[row] for row in rows) <= room / 2 else [[row] for row in rows]:
            height = sum(heights[row] for row in piece)
            if used and (used + height > room or used + height / 2 > aim):
                starts.append(piece[0])
                used = 0
            used += height
    for start, end in pairwise([*starts, len(heights)]):
        yield Part(table.take_rows(start, end), part.widths)


def floats(table: Table, page: Page) -> list[list[Part]]:
    """A float cannot break, so a long or wide table becomes several. The notes go into the last."""
    room = page.lines - _CAPTION - len(wrapped(f"Table 00: {table.title} (continued)", page.width))
    notes = len(wrapped(" ".join(table.notes), page.width))
    blocks = list(_column_blocks(table, page))
    found: list[list[Part]] = [[]]
    used = 0.0
    for block in blocks:
        for part in _row_blocks(block, room, notes if block is blocks[-1] else 0):
            height = part.header_height + sum(part.row_heights)
            if used and used + height > room:
                found.append([])
                used = 0
            found[-1].append(part)
            used += height + 0.5
    if used - 0.5 + notes > room:  # The notes take the last part with them, or else stand alone.
        found.append([found[-1].pop()] if len(found[-1]) > 1 and height + notes <= room else [])
    return found
