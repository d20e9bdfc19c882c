"""A study in the terminal."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise, zip_longest
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from fsrun.analysis.prose.notes import describe_data
from fsrun.analysis.tables.answer import FEW_ANSWERS, features_of_answers, overview_of_answers
from fsrun.analysis.tables.catalogue import unnamed
from fsrun.analysis.tables.table import Entry, Table
from fsrun.config.outputs import TableSpec
from fsrun.printable import one_line
from fsrun.report.folder import Folder

if TYPE_CHECKING:
    from fsrun.analysis.study import Study

MOST_ROWS = 100
MOST_UNLISTED_ROWS = 40
MOST_FEATURES = 10
_FAMILY = re.compile(r"^(journal|rivals|pairwise)-.*")  # Each has a table for every metric.
_GAP = "  "
_WIDEST_STUB = 28
_NARROWEST_WORDS = 24


def show(study: "Study", console: Console) -> None:
    """The answer, the config's tables, what the reader must know, and last the verdict."""
    first = overview_of_answers(study.answers)
    for heading, sentences in [] if first else study.answer_texts:
        _section(console, heading, sentences)
    if len(study.answers) == 1:
        first = features_of_answers(study.answers, most_substitutes=1)
    if first:
        first = first.abridged(MOST_FEATURES if len(study.answers) == 1 else MOST_ROWS)
        show_table(first, console)
        console.print(styled(" ".join(first.notes), "dim"))
    said: set[str] = set()
    tables = _tables_to_show(study)
    for table in tables:
        show_table(table.abridged(MOST_ROWS), console)
        console.print(styled(" ".join(table.notes), "dim"))
        said.update(table.notes)
    folder = Folder(study.report_folder)
    drawn = [path.stem for path in folder.paths() if path.suffix == ".png"]
    empty = [
        f"Figure {spec.name} was not drawn, because the run has no results for kind: {spec.kind}."
        for spec in study.experiment.figures
        if not any(name.startswith(spec.name) for name in drawn)
    ]
    _section(
        console,
        "Notes",
        [*(note for note in _notes_to_show(study) if note not in said), *empty, *folder.notes()],
    )
    shown = {table.name for table in tables}
    if more := [path.stem for path in folder.paths() if path.suffix == ".md" and path.stem not in shown]:
        names = dict.fromkeys(_FAMILY.sub(r"\1-*", name) for name in more)
        console.print(styled(f"More tables are in the output folder: {', '.join(names)}.", "dim"))
    _section(console, "Failed", study.failure_notes, "red")
    _section(console, "Verdict", study.verdict)


def _tables_to_show(study: "Study") -> list[Table]:
    """Those that the config lists. A summary stands for the tables of `compare`, and for very many scores."""
    n_rows = sum(len(table.rows) for table in study.default_tables)
    if not (study.experiment.compare or (len(study.run.datasets) > 1 and n_rows > MOST_UNLISTED_ROWS)):
        return study.main_tables
    specs = unnamed(TableSpec, ["summary"], study.experiment.tables)
    # Without the rows of Friedman's test, which the verdict gives, a summary fits 80 columns.
    summaries = [each.take_rows(0, each.n_body) for spec in specs for each in study.tables_of(spec)]
    return [*summaries, *study.requested_tables]


def _notes_to_show(study: "Study") -> list[str]:
    """The plain facts of many data sets are left to the report."""
    datasets = study.run.datasets
    facts = set(map(describe_data, datasets)) if len(datasets) > FEW_ANSWERS else set()
    return [note for note in study.notes if note not in facts]


def styled(text: str, style: str = "") -> Text:
    """Text that the terminal will not read as markup or as a control code."""
    return Text(one_line(text), style)


def _section(console: Console, heading: str, lines: list[str], style: str = "") -> None:
    if lines:
        console.print()
        console.print(styled(heading, f"bold {style}"))
    for line in lines:
        for number, part in enumerate(styled(line, style).wrap(console, max(console.width - 2, 10))):
            part.rstrip()
            console.print(Text("  " if number else "- ") + part)


def _widths(table: Table, width: int) -> list[int]:
    """Of the stubs and columns. Words wrap to fit; numbers never do."""
    headings = [*table.stubs, *(column[-1] for column in table.columns)]
    widths = [
        max(1, *(cell_len(one_line(text)) for text in [*heading.split(), *column]))
        for heading, *column in zip(headings, *table.texts(), strict=True)
    ]
    n_stubs = len(table.stubs)
    widths[:n_stubs] = [min(each, _WIDEST_STUB) for each in widths[:n_stubs]]
    for spans in table.spans()[:-1]:  # No word of an outer heading is broken either.
        start = n_stubs
        for label, size in spans:
            longest = max(map(cell_len, one_line(label).split()), default=0)
            widths[start] += max(0, min(longest, _WIDEST_STUB) - _total(widths[start : start + size]))
            start += size
    widest = max(range(n_stubs, len(widths)), key=widths.__getitem__)
    if table.wordy()[widest - n_stubs] and widths[widest] > _NARROWEST_WORDS:
        widths[widest] = max(_NARROWEST_WORDS, widths[widest] - max(0, _total(widths) - width))
    return widths


def _total(widths: list[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def show_table(table: Table, console: Console) -> None:
    """A table too wide for the terminal is cut between columns, so that no number is ever truncated."""
    console.print()
    console.print(styled(table.title, "bold"))
    for block in table.blocks(lambda part: _total(_widths(part, console.width)) <= console.width):
        for line in _lines(block, console):
            line.rstrip()
            console.print(line, soft_wrap=True)


def _lines(table: Table, console: Console) -> Iterator[Text]:
    # rich's own tables cannot span columns.
    widths, n_stubs = _widths(table, console.width), len(table.stubs)
    sides = ["<"] * n_stubs + ["<" if wordy else ">" for wordy in table.wordy()]
    dash = "-" if console.options.ascii_only else "─"
    rule = styled(dash * _total(widths), "dim")
    *outer, inner = table.spans()
    yield rule
    for spans in outer:
        labels, sizes = zip(*spans, strict=True)
        edges = accumulate(sizes, initial=n_stubs)
        spanned = [_total(widths[start:end]) for start, end in pairwise(edges)]
        indent = _total(widths[:n_stubs])
        for line in _row(console, ["", *labels], [indent, *spanned], ["^"] * (1 + len(spans))):
            yield styled(line, "bold")
        yield styled(_GAP.join([" " * indent, *(dash * each for each in spanned)]), "dim")
    for line in _row(console, [*table.stubs, *(label for label, _ in inner)], widths, sides):
        yield styled(line, "bold")
    yield rule
    for position, (stubs, entries, _) in enumerate(table.sparse_rows()):
        if 0 < position == table.n_body:
            yield rule
        for line in _row(console, [*stubs, *(entry.text for entry in entries)], widths, sides):
            yield _with_bold(line, entries, widths)
    yield rule


def _with_bold(line: str, entries: list[Entry], widths: list[int]) -> Text:
    """Places are counted from the end, since a label may have characters that take two."""
    text, end = styled(line), len(line)
    for entry, width in zip(reversed(entries), reversed(widths), strict=False):
        if entry.bold:
            text.stylize("bold", end - width, end)
        end -= width + len(_GAP)
    return text


def _row(console: Console, texts: list[str], widths: list[int], sides: list[str]) -> Iterator[str]:
    """The lines of one row. A text that is too long for its column is wrapped."""
    columns = [
        [text]
        if cell_len(text) <= width
        else [line.plain.rstrip() for line in Text(text).wrap(console, width)]
        for text, width in zip(map(one_line, texts), widths, strict=True)
    ]
    for line in zip_longest(*columns, fillvalue=""):
        yield _GAP.join(map(_padded, line, widths, sides))


def _padded(text: str, width: int, side: str) -> str:
    # Some characters take two places in the terminal, or none.
    return f"{text:{side}{max(1, width + len(text) - cell_len(text))}}"
