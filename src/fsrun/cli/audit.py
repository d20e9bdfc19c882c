"""`fsrun audit`."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fsrun.errors import InputError, unknown
from fsrun.output_files import write
from fsrun.wording import count, listed

if TYPE_CHECKING:
    from fsrun.analysis.audit.check import Audited, Population
    from fsrun.analysis.audit.printed import PrintedTable

_MOST_IN_A_CLASS = 1_000_000
_RESULT_COLUMNS = ["possible", "reason", "checked_against", "tp", "fn", "fp", "tn"]


def audit(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE.csv", help="A row for each result, a column for each metric.")
    ],
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="The built-in data set that the table is about.")
    ] = None,
    positive: Annotated[str | None, typer.Option(metavar="CLASS", help="Its positive class.")] = None,
    class_counts: Annotated[
        str | None, typer.Option(metavar="POS,NEG", help="The number of positives and negatives in all rows.")
    ] = None,
    test_counts: Annotated[
        str | None, typer.Option(metavar="POS,NEG", help="The same numbers for the one test set.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="80-20", help="The split, if the table has no column for it.")
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="POINTS", help="How far off a figure may be.  [default: 1 in its last digit]"),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write every row's result.")] = None,
) -> None:
    """Check whether any confusion matrix can give the figures in each row of a published table."""
    from fsrun.analysis.audit import check as auditing
    from fsrun.analysis.audit.printed import read_table

    if tolerance is not None and not 0 <= tolerance <= 100:
        raise InputError("--tolerance is in percentage points, from 0 to 100")
    printed = read_table(table)
    results = auditing.audit(
        printed, _population(dataset, positive, class_counts, test_counts, split), tolerance
    )
    if out is not None:
        _write(out, table, printed, results)
    _show(printed, results, tolerance)


def _population(
    dataset: str | None, positive: str | None, whole: str | None, test: str | None, split: str | None
) -> "Population":
    from fsrun.analysis.audit.check import Population
    from fsrun.splits import parse_split

    if sum(source is not None for source in (dataset, whole, test)) > 1:
        raise InputError("give only one of --dataset, --class-counts and --test-counts")
    if positive is not None and dataset is None:
        raise InputError("--positive goes with --dataset; with counts, put the positives first")
    if split is not None and dataset is None and whole is None:
        raise InputError("--split goes with --dataset or --class-counts")
    usual = None if split is None else parse_split(split)
    if (counts := test if whole is None else whole) is not None:
        return Population(_counts(counts), positive=0, is_test_set=whole is None, split=usual)
    if dataset is None:
        return Population()
    from fsrun import data

    if dataset not in data.BUILT_IN:
        raise InputError(f"{unknown('data set', dataset, data.BUILT_IN)} For other data, give --class-counts")
    summary = data.summarise(data.load(data.DataSpec(name=dataset, positive=positive), Path()))
    return Population(
        tuple(summary.class_counts), tuple(summary.classes), summary.positive, False, usual, dataset
    )


def _counts(text: str) -> tuple[int, ...]:
    parts = [part.strip() for part in text.split(",")]
    if len(parts) != 2 or not all(
        part.isdecimal() and len(part) < 9 and 0 < int(part) <= _MOST_IN_A_CLASS for part in parts
    ):
        raise InputError(
            f"{text!r} is not two counts from 1 to {_MOST_IN_A_CLASS:,}. Write them like 357,212"
        )
    return tuple(map(int, parts))


def _nearest(printed: "PrintedTable", result: "Audited", metric: str) -> str:
    from fsrun.analysis.prose.wording import decimals, fixed

    value = result.finding.nearest.get(metric, math.nan) * (100 if metric in printed.percent else 1)
    return fixed(
        value, max(decimals(result.line.figures.get(metric, "0")), 2 if metric in printed.percent else 4)
    )


def _labels(results: Sequence["Audited"]) -> list[str]:
    return list(dict.fromkeys(column for result in results for column in result.line.labels))


def _write(out: Path, source: Path, printed: "PrintedTable", results: Sequence["Audited"]) -> None:
    from fsrun.report.plain import csv_bytes, csv_text

    nearest = [f"nearest_{metric}" for metric in printed.headings]
    labels = [column for column in _labels(results) if column not in (*_RESULT_COLUMNS, *nearest)]
    rows = (
        [
            *map(result.line.labels.get, labels),
            *map(result.line.figures.get, printed.headings),
            result.finding.possible,
            "; ".join(result.finding.reasons),
            result.basis,
            *(result.finding.matrix or [""] * 4),
            *(_nearest(printed, result, metric) for metric in printed.headings),
        ]
        for result in results
    )
    text = csv_text([*labels, *printed.headings.values(), *_RESULT_COLUMNS, *nearest], rows)
    if out.exists() and (out.samefile(source) or not _is_an_audit(out)):
        raise InputError(f"{out} already exists and is not an earlier audit. Choose another file for --out")
    write(out, csv_bytes(text), overwrite=True)


def _is_an_audit(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        header = file.readline(100_000)
        return not header or ",".join(_RESULT_COLUMNS).encode() in header
    return False


def _show(printed: "PrintedTable", results: Sequence["Audited"], tolerance: float | None) -> None:
    from rich.console import Console

    from fsrun.analysis.tables.table import Entry, Table
    from fsrun.cli.show import show_table, styled

    console = Console()
    failed = [result for result in results if not result.finding.possible]
    if failed:
        labels = _labels(failed)[:6] or [""]
        sides = ["Printed", "Nearest"] if any(result.listed for result in failed) else ["Printed"]
        columns = [(heading, side) for heading in printed.headings.values() for side in sides]
        rows = []
        for result in failed:
            texts = [
                (result.line.figures.get(name, ""), _nearest(printed, result, name))
                for name in printed.headings
            ]
            entries = [Entry(text, math.nan) for pair in texts for text in pair[: len(sides)]]
            rows.append((tuple(result.line.labels.get(column, "") for column in labels), entries))
        show_table(Table("audit", "Rows that are not possible", labels, columns, rows), console)
        reasons = Counter(reason for each in failed for reason in each.finding.reasons)
        for reason, times in reasons.most_common(12):
            console.print(styled(f"{count(times, 'row')}: {reason}."))
        console.print()
    bases = [f"{basis} ({times})" for basis, times in Counter(result.basis for result in results).items()]
    console.print(styled(f"Checked against: {listed(bases, 8, '; ')}.", "dim"))
    if any(result.listed for result in failed):
        causes = "Such a row can come from a misprint, a mean over runs or classes, or another test set."
        console.print(styled(causes, "dim"))
    within = "one unit of the last digit" if tolerance is None else f"{tolerance:g} points"
    console.print(
        styled(f"{len(failed):,} of {count(len(results), 'row')} not possible, to within {within}.", "bold")
    )
