"""A study in the terminal."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from fsrun.analysis.tables.table import Table
from fsrun.report.folder import Folder
from fsrun.report.plain import printable

if TYPE_CHECKING:
    from fsrun.analysis.study import Study

MOST_ROWS = 100
_GAP = "  "
_WIDEST_STUB = 28
_NARROWEST_WORDS = 24


def show(study: "Study", console: Console) -> None:
    """The config's tables, what the reader must know, and last the verdict."""
    said: set[str] = set()
    for table in study.main_tables:
        show_table(table.abridged(MOST_ROWS), console)
        say(console, " ".join(table.notes), "dim")
        said.update(table.notes)
    folder = Folder(study.report_folder)
    drawn = [path.stem for path in folder.paths() if path.suffix == ".png"]
    empty = [
        f"Figure {spec.name} was not drawn: no finished cells have anything for kind: {spec.kind}."
        for spec in study.experiment.figures
        if not any(name.startswith(spec.name) for name in drawn)
    ]
    _section(console, "Notes", [*(note for note in study.notes if note not in said), *empty, *folder.notes()])
    shown = {table.name for table in study.main_tables}
    if more := [path.stem for path in folder.paths() if path.suffix == ".md" and path.stem not in shown]:
        say(console, f"More tables beside report.html: {', '.join(more)}.", "dim")
    _section(console, "Failed", study.failure_notes, "red")
    _section(console, "Verdict", study.verdict)


def say(console: Console, text: str, style: str = "") -> None:
    console.print(_safe(text, style), highlight=False)


def _safe(text: str, style: str = "") -> Text:
    """Text that is never markup or a control code."""
    return Text(printable(text), style)


def _section(console: Console, heading: str, lines: Iterable[str], style: str = "") -> None:
    for position, line in enumerate(lines):
        if not position:
            console.print()
            say(console, heading, f"bold {style}")
        for number, part in enumerate(_safe(line, style).wrap(console, max(console.width - 2, 10))):
            part.rstrip()
            console.print(Text("  " if number else "- ") + part)


def _widths(table: Table, width: int) -> list[int]:
    """Of the stubs and columns. Words wrap to fit; numbers never do."""
    texts = ([*labels, *(entry.text for entry in entries)] for labels, entries in table.rows)
    headings = [*table.stubs, *(column[-1] for column in table.columns)]
    widths = [
        max(1, *(cell_len(printable(text)) for text in [*heading.split(), *column]))
        for heading, *column in zip(headings, *texts, strict=True)
    ]
    n_stubs = len(table.stubs)
    widths[:n_stubs] = [min(each, _WIDEST_STUB) for each in widths[:n_stubs]]
    widest = max(range(n_stubs, len(widths)), key=widths.__getitem__)
    if table.wordy()[widest - n_stubs] and widths[widest] > _NARROWEST_WORDS:
        widths[widest] = max(_NARROWEST_WORDS, widths[widest] - max(0, _total(widths) - width))
    return widths


def _total(widths: list[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def show_table(table: Table, console: Console) -> None:
    """A table too wide for the terminal is cut between columns, so that no number is ever truncated."""
    console.print()
    say(console, table.title, "bold")
    for block in table.blocks(lambda part: _total(_widths(part, console.width)) <= console.width):
        for line, style in _lines(block, console):
            console.print(_safe(line.rstrip(), style), soft_wrap=True)


def _lines(table: Table, console: Console) -> Iterator[tuple[str, str]]:
    # rich's own tables cannot span columns.
    widths, n_stubs = _widths(table, console.width), len(table.stubs)
    sides = ["<"] * n_stubs + ["<" if wordy else ">" for wordy in table.wordy()]
    dash = "-" if console.options.ascii_only else "─"
    rule = dash * _total(widths), "dim"
    *outer, inner = table.spans()
    yield rule
    for spans in outer:
        edges = [n_stubs]
        for _, size in spans:
            edges.append(edges[-1] + size)
        spanned = [_total(widths[start:end]) for start, end in pairwise(edges)]
        indent = _total(widths[:n_stubs])
        for line in _row(
            console, ["", *(label for label, _ in spans)], [indent, *spanned], ["^"] * (1 + len(spans))
        ):
            yield line, "bold"
        yield _GAP.join([" " * indent, *(dash * each for each in spanned)]), "dim"
    for line in _row(console, [*table.stubs, *(label for label, _ in inner)], widths, sides):
        yield line, "bold"
    yield rule
    for labels, entries, _ in table.sparse_rows():
        for line in _row(console, [*labels, *(entry.text for entry in entries)], widths, sides):
            yield line, ""
    yield rule


def _row(console: Console, texts: list[str], widths: list[int], sides: list[str]) -> Iterator[str]:
    columns = []
    for text, width in zip(map(printable, texts), widths, strict=True):
        parts = (
            [text]
            if cell_len(text) <= width
            else [line.plain.rstrip() for line in Text(text).wrap(console, width)]
        )
        columns.append(parts)
    for level in range(max(map(len, columns))):
        cells = []
        for parts, width, side in zip(columns, widths, sides, strict=True):
            text = parts[level] if level < len(parts) else ""
            spare = width - cell_len(text)
            before = {"<": 0, "^": spare // 2, ">": spare}[side]
            cells.append(" " * before + text + " " * (spare - before))
        yield _GAP.join(cells)
