"""A table of printed figures, read for the audit: metrics in columns, under spans, or in rows."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from fsrun.analysis.audit.possible import meanings
from fsrun.analysis.prose.wording import HEADER_JOIN, SPREAD
from fsrun.config.outputs import DIMENSIONS
from fsrun.config.published import Row, number_in, read_rows
from fsrun.errors import InputError
from fsrun.metrics import metric_names

SPAN = "column"  # The label that holds the heading over a group of columns.
_SPELLINGS = {
    "f1score": "f1",
    "fscore": "f1",
    "fmeasure": "f1",
    "r²": "r2",
    "acc": "accuracy",
    "aucroc": "auc",
}
_NOT_PRINTED = ("", "-", "na", "n/a")
_FIGURE = re.compile(r"(?P<number>[^%±]+?) *(?P<percent>%)? *(?P<spread>±.*)?")


@dataclass
class Line:
    """The figures that one method got on one test set."""

    labels: Row
    figures: Row = field(default_factory=dict)  # As printed, by metric.
    averaged: bool = False  # It has a spread, so it is a mean over test sets.


@dataclass
class PrintedTable:
    lines: list[Line]
    headings: Row  # By metric.
    percent: set[str]


def squeezed(text: str) -> str:
    return re.sub(r"[\s_%()-]", "", text).casefold()


def _metric(text: str) -> str | None:
    return {**{squeezed(name): name for name in metric_names()}, **_SPELLINGS}.get(squeezed(text))


def read_table(path: Path) -> PrintedTable:
    rows = read_rows(path)
    header = list(next(iter(rows.values())))
    in_rows = next((column for column in header if squeezed(column) == "metric"), None)
    numeric = [
        column for column in header if any(re.match(r"[-+.]?\d", row[column]) for row in rows.values())
    ]
    if in_rows:
        measured = [column for column in numeric if squeezed(column) not in DIMENSIONS]
    else:
        measured = [column for column in numeric if any(map(_metric, column.split(HEADER_JOIN)))]
    labels = [column for column in header if column not in (*measured, in_rows) and HEADER_JOIN not in column]
    lines: dict[object, Line] = {}
    table = PrintedTable([], {}, set())
    for number, row in rows.items():
        for column in measured:
            parts = column.split(HEADER_JOIN)
            is_spread = len(parts) > 1 and parts[-1] == SPREAD and bool(parts.pop())
            heading = (
                row[in_rows] if in_rows else parts.pop(max(i for i, p in enumerate(parts) if _metric(p)))
            )
            if (metric := _metric(heading)) is None or row[column].casefold() in _NOT_PRINTED:
                continue
            named = {label: row[label] for label in labels}
            if parts:
                named[SPAN] = HEADER_JOIN.join(parts)
            line = lines.setdefault((None if in_rows else number, *named.values()), Line(named))
            if is_spread:
                line.averaged = True
            else:
                _add_figure(table, line, metric, heading, row[column], f"{path}, line {number}")
    table.lines = [line for line in lines.values() if line.figures]
    if not table.lines:
        raise InputError(
            f"{path} has no figures under a metric's name, such as accuracy, precision or recall"
        )
    _guess_percentages(table)
    return table


def _add_figure(table: PrintedTable, line: Line, metric: str, heading: str, text: str, place: str) -> None:
    if metric in line.figures:
        raise InputError(f"{place} gives {metric} twice for one method; keep one")
    figure = _FIGURE.fullmatch(text)
    line.figures[metric] = figure["number"] if figure else text
    number_in(line.figures[metric], place)
    line.averaged |= bool(figure and figure["spread"])
    table.headings.setdefault(metric, heading)
    if "%" in heading + text:
        table.percent.add(metric)


def _guess_percentages(table: PrintedTable) -> None:
    """A rate is in percent if half its figures are above 1. Error rates, being small, follow the rest."""
    marked = bool(table.percent)
    for metric in table.headings:
        sizes = [abs(float(line.figures[metric])) for line in table.lines if metric in line.figures]
        is_rate = all(math.isfinite(bound) for each in meanings(metric) for bound in each.bounds)
        if is_rate and sum(size > 1 for size in sizes) >= len(sizes) / 2:
            table.percent.add(metric)
    if table.percent and not marked:
        table.percent |= {metric for metric in table.headings if _is_error_rate(metric)}


def _is_error_rate(name: str) -> bool:
    return all(metric.unit == "share" and metric.lower_is_better for metric in meanings(name))
