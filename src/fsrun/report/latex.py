"""Tables in LaTeX, with booktabs rules and spanning headers."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from fsrun.analysis.tables.table import Entry, Table
from fsrun.printable import one_line

PACKAGES = r"\usepackage{booktabs,graphicx}"
_LINES_ON_A_PAGE = 42
_MOST_COLUMNS = 16
_ROOMY = 6  # Columns.
_WRAP_AT = 60  # Characters in a paragraph column.

# A bracket or a star after a line break would be read as its argument.
_ALSO = {
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "|": r"\textbar",
    "`": r"\textasciigrave",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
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


def _entry(entry: Entry) -> str:
    text = _text(entry.text)
    return text if entry.is_words else re.sub(r"(^|\} ?|, )-(?=\d)", r"\1$-$", text)


def _stacked(heading: str) -> str:
    """On two lines, so that a wide table need shrink less."""
    first, _, last = heading.rpartition(" ")
    return rf"\shortstack[r]{{{_text(first)}\\{_text(last)}}}" if first.strip() else _text(heading)


def _header(table: Table) -> Iterator[str]:
    *outer, inner = table.spans()
    for spans in outer:
        cells, rules, column = [""] * len(table.stubs), [], len(table.stubs) + 1
        for label, width in spans:
            cells.append(rf"\multicolumn{{{width}}}{{c}}{{{_text(label)}}}")
            rules.append(rf"\cmidrule(lr){{{column}-{column + width - 1}}}")
            column += width
        yield " & ".join(cells) + r" \\"
        yield " ".join(rules)
    headings = [_stacked(label) if len(inner) > _ROOMY else _text(label) for label, _ in inner]
    yield " & ".join([*map(_text, table.stubs), *headings]) + r" \\"


def _tabular(table: Table) -> Iterator[str]:
    longest = [max(len(entry.text) for entry in table.column(i)) for i in range(len(table.columns))]
    kinds = [
        "p{10cm}" if length > _WRAP_AT else "l" if wordy else "r"
        for length, wordy in zip(longest, table.wordy(), strict=True)
    ]
    yield rf"\begin{{tabular}}{{{'l' * len(table.stubs)}{''.join(kinds)}}}"
    yield r"\toprule"
    yield from _header(table)
    yield r"\midrule"
    for labels, entries, opens in table.sparse_rows():
        if opens:
            yield r"\addlinespace"
        yield " & ".join([*map(_text, labels), *map(_entry, entries)]) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}}"


def _pages(table: Table) -> Iterator[Table]:
    """A float cannot break, so a long or wide table becomes several."""
    for block in table.abridged().blocks(lambda part: len(part.columns) <= _MOST_COLUMNS):
        start, lines = 0, 0
        for position, (_, entries) in enumerate(block.rows):
            height = 1 + max(len(entry.text) for entry in entries) // _WRAP_AT
            if lines and lines + height > _LINES_ON_A_PAGE:
                yield block.take_rows(start, position)
                start, lines = position, 0
            lines += height
        yield block.take_rows(start, len(block.rows))


def _floats(table: Table) -> Iterator[str]:
    pages = list(_pages(table))
    for position, page in enumerate(pages):
        caption = [rf"\caption{{{_text(table.title)}}}", rf"\label{{tab:{table.name}}}"]
        if position:
            caption = [r"\addtocounter{table}{-1}", rf"\caption[]{{{_text(table.title)} (continued)}}"]
        notes = [r"\par\smallskip\raggedright\footnotesize", *map(_text, page.notes)]
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                r"\centering\small\setlength{\tabcolsep}{4pt}",
                *caption,
                r"\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                *_tabular(page),
                *(notes if page is pages[-1] else []),
                r"\end{table}",
            ]
        )


def table_latex(table: Table) -> str:
    return "\n".join([f"% Needs {PACKAGES}", *_floats(table)]) + "\n"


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
    body = (f"{each}\n\\clearpage" for table in tables for each in _floats(table))
    return "\n".join([*preamble, *body, r"\end{document}"]) + "\n"
