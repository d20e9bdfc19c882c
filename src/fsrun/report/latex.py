"""Tables in LaTeX, with booktabs rules and spanning headers. A table is cut to fit a page, never shrunk."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from fsrun.analysis.tables.table import Entry, Table
from fsrun.printable import one_line
from fsrun.report.latex_layout import COLUMN, GAP, JOURNAL, OWN_PAGE, Layout, Page, pages, width_of, wrapped

PACKAGES = r"\usepackage{booktabs}"

# A bracket or a star after a line break would be read as its argument.
_ALSO = {
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "|": r"\textbar",
    "`": r"\textasciigrave",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "²": r"$^2$",
}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord(character): code for character, code in _ALSO.items()}),
        "defaults",
    ],
    unknown_char_warning=False,
)


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", _ENCODER.unicode_to_latex(one_line(text)))


def _lines(text: str, width: float, side: str, anchor: str) -> str:
    """The text, on as many lines as it needs in that width."""
    lines = list(map(_text, wrapped(text, width)))
    if len(lines) < 2:
        return _text(text)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _entry(entry: Entry, width: float) -> str:
    if entry.is_words:
        return _lines(entry.text, width, "l", "t")
    text = re.sub(r"(^|\} ?|, )-(?=\d)", r"\1$-$", _text(entry.text.removesuffix(entry.sign).strip()))
    text = text.replace("< ", "$<$").replace(r"\ensuremath{<} ", "$<$")
    if entry.sign:
        text += rf"\,${entry.sign}$"
    return rf"\textbf{{{text}}}" if entry.bold else text


def _header(table: Table, layout: Layout, sides: str) -> Iterator[str]:
    *outer, inner = table.spans()
    for spans in outer:
        cells, rules, column = [""] * len(table.stubs), [], len(table.stubs)
        for label, size in spans:
            heading = _lines(label, layout.across(column, size), "c", "b")
            cells.append(rf"\multicolumn{{{size}}}{{c}}{{{heading}}}")
            rules.append(rf"\cmidrule(lr){{{column + 1}-{column + size}}}")
            column += size
        yield " & ".join(cells) + r" \\"
        yield " ".join(rules)
    headings = [*table.stubs, *(label for label, _ in inner)]
    yield " & ".join(map(_lines, headings, layout.widths, sides, "b" * len(sides))) + r" \\"


def _tabular(table: Table, layout: Layout) -> Iterator[str]:
    n_stubs = len(table.stubs)
    sides = "l" * n_stubs + "".join("l" if wordy else "r" for wordy in table.wordy())
    yield rf"\begin{{tabular}}{{{sides}}}"
    yield r"\toprule"
    yield from _header(table, layout, sides)
    yield r"\midrule"
    for position, (labels, entries, opens) in enumerate(table.sparse_rows()):
        if opens:
            yield r"\midrule" if position == table.n_body else r"\addlinespace"
        stubs = (_lines(label, width, "l", "t") for label, width in zip(labels, layout.widths, strict=False))
        yield " & ".join([*stubs, *map(_entry, entries, layout.widths[n_stubs:])]) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _breakable(text: str) -> str:
    """A long name in a caption or a note must not run into the margin."""
    words = (wrapped(word, COLUMN / 2) if width_of(word) > COLUMN / 2 else [word] for word in text.split(" "))
    return " ".join(r"\allowbreak{}".join(map(_text, parts)) for parts in words)


def _floats(table: Table, page: Page) -> Iterator[str]:
    parts = list(pages(table.abridged(), page))
    # In a journal with two columns, a starred table spans both.
    kind = "table*" if any(layout.total > COLUMN for _, layout in parts) else "table"
    title = _breakable(table.title)
    for position, (part, layout) in enumerate(parts):
        caption = [rf"\caption{{{title}}}", rf"\label{{tab:{table.name}}}"]
        if position:
            caption = [r"\addtocounter{table}{-1}", rf"\caption[]{{{title} (continued)}}"]
        yield "\n".join(
            [
                rf"\begin{{{kind}}}[htbp]",
                rf"\centering\linespread{{1}}\footnotesize\setlength{{\tabcolsep}}{{{GAP / 2}em}}",
                *caption,
                r"\smallskip",
                *(_tabular(part, layout) if part.rows else []),
                *([r"\par\smallskip\raggedright", *map(_breakable, part.notes)] if part.notes else []),
                rf"\end{{{kind}}}",
            ]
        )


def table_latex(table: Table) -> str:
    return "\n".join([f"% Needs {PACKAGES}", *_floats(table, JOURNAL)]) + "\n"


def document_latex(tables: Sequence[Table]) -> str:
    """Every table, in a document that compiles as it stands."""
    preamble = [
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amssymb}",
        PACKAGES,
        r"\begin{document}",
    ]
    body = (f"{each}\n\\clearpage" for table in tables for each in _floats(table, OWN_PAGE))
    return "\n".join([*preamble, *body, r"\end{document}"]) + "\n"
