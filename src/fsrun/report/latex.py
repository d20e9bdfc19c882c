"""Tables in LaTeX, with booktabs rules and spanning headers. A table is cut to fit a page, never shrunk."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from fsrun.analysis.tables.table import Entry, Table
from fsrun.printable import one_line
from fsrun.report import latex_layout as layout
from fsrun.report.latex_layout import COLUMN, Page, Part, width_of, wrapped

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


def _ems(length: float) -> str:
    return f"{length:.2f}em".removeprefix("0")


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
    text = text.replace(f"{_text('<')} ", "$<$")
    if entry.sign:
        text += rf"\,${entry.sign}$"
    return rf"\textbf{{{text}}}" if entry.bold else text


def _header(part: Part, sides: str) -> Iterator[str]:
    *outer, inner = part.table.spans()
    for spans in outer:
        cells, rules = [""] * len(part.table.stubs), []
        for label, start, size, width in part.spanned(spans):
            cells.append(rf"\multicolumn{{{size}}}{{c}}{{{_lines(label, width, 'c', 'b')}}}")
            rules.append(rf"\cmidrule(lr){{{start + 1}-{start + size}}}")
        yield " & ".join(cells) + r" \\"
        yield " ".join(rules)
    headings = [*part.table.stubs, *(label for label, _ in inner)]
    yield " & ".join(map(_lines, headings, part.widths, sides, "b" * len(sides))) + r" \\"


def _tabular(part: Part, room: float) -> Iterator[str]:
    table, n_stubs = part.table, len(part.table.stubs)
    sides = "l" * n_stubs + "".join("l" if wordy else "r" for wordy in table.wordy())
    yield rf"\par\medskip\setlength{{\tabcolsep}}{{{_ems(part.gap(room) / 2)}}}"
    yield rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}"
    yield r"\toprule"
    yield from _header(part, sides)
    yield r"\midrule"
    for position, (labels, entries, opens) in enumerate(table.sparse_rows()):
        if opens:
            yield r"\midrule" if position == table.n_body else rf"\addlinespace[{_ems(layout.BLOCK_SPACE)}]"
        stubs = (_lines(label, width, "l", "t") for label, width in zip(labels, part.widths, strict=False))
        yield " & ".join([*stubs, *map(_entry, entries, part.widths[n_stubs:])]) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _breakable(text: str) -> str:
    """A long name in a caption or a note must not run into the margin."""
    words = (wrapped(word, COLUMN / 2) if width_of(word) > COLUMN / 2 else [word] for word in text.split(" "))
    return " ".join(r"\allowbreak{}".join(map(_text, parts)) for parts in words)


def _floats(whole: Table, page: Page) -> Iterator[str]:
    table = whole.abridged()
    floats, title = layout.floats(table, page), _breakable(table.title)
    # In a journal with two columns, a starred table spans both.
    is_wide = any(layout.total(part.widths) > COLUMN for parts in floats for part in parts)
    kind, room = ("table*", page.width) if is_wide else ("table", COLUMN)
    for position, parts in enumerate(floats):
        caption = [rf"\caption{{{title}}}", rf"\label{{tab:{table.name}}}"]
        if position:
            caption = [r"\addtocounter{table}{-1}", rf"\caption[]{{{title} (continued)}}"]
        notes = [r"\par\smallskip\raggedright", *map(_breakable, table.notes)]
        yield "\n".join(
            [
                rf"\begin{{{kind}}}[htbp]",
                r"\centering\linespread{1}\footnotesize",
                *caption,
                *(line for part in parts for line in _tabular(part, room)),
                *(notes if parts is floats[-1] else []),
                rf"\end{{{kind}}}",
            ]
        )


def table_latex(table: Table) -> str:
    return "\n".join([f"% Needs {PACKAGES}", *_floats(table, layout.JOURNAL)]) + "\n"


def document_latex(tables: Sequence[Table]) -> str:
    """Every table, in a document that compiles as it stands."""
    preamble = [
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage[textwidth=18cm,vmargin=2cm]{geometry}",
        r"\usepackage{amssymb}",
        PACKAGES,
        r"\begin{document}",
    ]
    body = (f"{each}\n\\clearpage" for table in tables for each in _floats(table, layout.OWN_PAGE))
    return "\n".join([*preamble, *body, r"\end{document}"]) + "\n"
