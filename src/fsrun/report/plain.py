"""Tables as CSV and as Markdown."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

from fsrun.analysis.prose.wording import fixed
from fsrun.analysis.tables.table import Entry, Table
from fsrun.printable import one_line

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
# An underscore inside a word starts nothing in Markdown.
_MARKDOWN = re.compile(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")


def _field(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return ""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"  # Or a spreadsheet would run it.
    return value


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_field, header))
    writer.writerows(map(_field, row) for row in rows)
    return text.getvalue()


def csv_bytes(text: str) -> bytes:
    """Without a byte-order mark, Excel on Windows misreads characters such as the ² of R²."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", errors="replace")


def table_csv(table: Table) -> str:
    """One header line and bare numbers, rounded as shown."""
    table = table.with_spread_columns(mean="")
    rows = ([*labels, *map(_csv_entry, entries)] for labels, entries in table.rows)
    return csv_text(table.flat_header(), rows)


def _csv_entry(entry: Entry) -> str:
    return entry.in_csv or (entry.text if entry.value is None else fixed(entry.value, entry.digits))


def _markdown(text: str) -> str:
    text = _MARKDOWN.sub(lambda match: "\\" + match[0], one_line(text))
    return re.sub(r"&(?! )", "&amp;", text).replace("<", "&lt;").replace(">", "&gt;")


def _markdown_entry(entry: Entry) -> str:
    text = _markdown(entry.text) if entry.is_words else entry.text
    return f"**{text}**" if entry.bold else text


def table_markdown(table: Table) -> str:
    """Markdown has no spans: an outer heading stands over its first column, and inner ones make bold rows."""
    table = table.abridged()
    levels = [
        [text for label, width in spans for text in [label] + [""] * (width - 1)] for spans in table.spans()
    ]
    stubs = [[""] * len(table.stubs)] * (len(levels) - 1) + [table.stubs]
    header, *inner = ([*map(_markdown, left + right)] for left, right in zip(stubs, levels, strict=True))
    lines = [header, *([text and f"**{text}**" for text in line] for line in inner)]
    for labels, entries, _ in table.sparse_rows():
        lines.append([*map(_markdown, labels), *map(_markdown_entry, entries)])
    left = [True] * len(table.stubs) + table.wordy()
    widths = [min(max(3, *map(len, column)), 40) for column in zip(*lines, strict=True)]
    sides = list(zip(widths, left, strict=True))
    lines.insert(1, [":".ljust(width, "-") if flush else ":".rjust(width, "-") for width, flush in sides])
    padded = (
        [t.ljust(w) if flush else t.rjust(w) for t, (w, flush) in zip(line, sides, strict=True)]
        for line in lines
    )
    grid = "\n".join(f"| {' | '.join(line)} |" for line in padded)
    return "\n\n".join([f"**{_markdown(table.title.strip())}**", grid, *map(_markdown, table.notes)]) + "\n"
