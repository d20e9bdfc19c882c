"""Tables of each method's pooled test predictions: calibration, and scores by subgroup."""

from collections.abc import Iterator, Sequence

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.statistics.intervals import of_pool
from fsrun.analysis.statistics.risks import Estimate, Pool, gives_risks
from fsrun.analysis.statistics.series import Series, subject
from fsrun.analysis.statistics.significance import FEWEST_UNITS
from fsrun.analysis.tables.listings import Listing
from fsrun.analysis.tables.pivot import metric_label
from fsrun.analysis.tables.table import BLANK, Entry, Table, interval, number
from fsrun.calibration import LEAST_RISK
from fsrun.config.outputs import TableSpec, canonical
from fsrun.wording import listed

_SIDES = ("Value", "95% interval")
_MISSING = "(missing)"
_BLANKS = f"An interval is blank if a class has fewer than {FEWEST_UNITS} rows or groups"


def _with_interval(estimate: Estimate, digits: int) -> list[Entry]:
    return [number(estimate.value, digits), interval(estimate.low, estimate.high, digits)]


def _shares(pool: Pool) -> list[Entry]:
    return [number(100 * pool.events.mean(), 1), number(100 * pool.risks.mean(), 1)]


def _pooling(many: Sequence[Series]) -> Iterator[str]:
    if all(len(series.places) == 1 for series in many):
        yield "The figures come from the test rows."
    else:
        yield f"The test predictions are pooled over {notes.cells_text(many)}. The counts take each row once."
    if any(series.data.n_groups for series in many):
        yield (
            f"An interval keeps a group's rows together. If the rows are in fewer than {FEWEST_UNITS} groups "
            "(or, with by-group, if a class is), it takes them as independent, and says nothing about other "
            "groups."
        )


def calibration_table(many: Sequence[Series], spec: TableSpec) -> Table:
    listing = Listing(many, spec)
    score_digits, line_digits = (3, 2) if spec.digits is None else (spec.digits, spec.digits)
    for series in listing.series:
        pool = Pool.of(series).within_few_groups(series.design.folds_are_groups)
        entries = [number(pool.n_rows, 0), number(pool.n_events, 0), *_shares(pool)]
        entries += _with_interval(pool.intercept(), line_digits) + _with_interval(pool.slope(), line_digits)
        listing.add(series, entries + _with_interval(pool.brier(), score_digits))
    columns = [
        ("Test rows", "All"),
        ("Test rows", "Events"),
        ("Risk (%)", "Observed"),
        ("Risk (%)", "Predicted"),
    ]
    columns += [(label, side) for label in ("Intercept", "Slope", "Brier score") for side in _SIDES]
    remarks = [
        *_pooling(many),
        *notes.class_notes(many, ["calibration_slope"]),
        "The ideal intercept is 0; below that, the risks are too high. The ideal slope is 1; below that, "
        "they are too extreme. A lower Brier score is better.",
    ]
    if any(not entry.text for _, entries in listing.rows for entry in entries):
        remarks.append(
            f"{_BLANKS}. A slope is blank if the risks of the classes do not overlap, or if the model gives "
            "every row the same risk."
        )
    if certain := [each for each in many if np.isin(Pool.of(each).risks, (0, 1)).any()]:
        remarks.append(
            f"Some risks of {listed(subject(each, many, places=False) for each in certain)} are exactly 0 or "
            f"1. They count as {LEAST_RISK:g} away from that, and a few wrong ones bring the slope near 0."
        )
    return listing.table("Calibration of the predicted risks", columns, remarks)


def _levels(series: Series) -> Iterator[tuple[str, str, Pool]]:
    pool = Pool.of(series)
    for each in series.data.subgroups:
        codes = np.array(each.codes)[pool.rows]
        for code, level in [*enumerate(each.levels), (-1, _MISSING)]:
            if (codes == code).any():
                yield (
                    each.column,
                    level,
                    pool.take(codes == code).within_few_groups(series.design.folds_are_groups),
                )


def subgroups_table(many: Sequence[Series], spec: TableSpec) -> Table:
    listing = Listing(many, spec)
    has_risks = any(map(gives_risks, many))
    usual = [series.primary.name for series in many]
    if any(series.data.positive is not None for series in many):
        usual += ["sensitivity", "specificity"]
    names = spec.metrics or list({canonical(name): name for name in usual}.values())
    for series in listing.series:
        for column, level, pool in _levels(series):
            entries = [number(pool.n_rows, 0)]
            if has_risks:
                entries += [number(pool.n_events, 0), *_shares(pool)] if gives_risks(series) else [BLANK] * 3
            for name in names:
                metric = series.metrics.get(canonical(name))
                entries += _with_interval(
                    of_pool(pool, metric) if metric else Estimate(np.nan), listing.digits(series)
                )
            listing.add(series, entries, column, level)
    columns = [("Test rows", "All")]
    if has_risks:
        columns += [("Test rows", "Events"), ("Risk (%)", "Observed"), ("Risk (%)", "Predicted")]
    columns += [(metric_label(name), side) for name in names for side in _SIDES]
    remarks = [
        *_pooling(many),
        *notes.class_notes(many, names),
        "Each model was trained on all levels together. The intervals are Wilson's for a proportion of "
        "independent rows, and otherwise from a bootstrap of rows or groups. They are not corrected for the "
        "number of subgroups.",
    ]
    if any(not entry.text for _, entries in listing.rows for entry in entries):
        remarks.append(f"{_BLANKS}, or the score never varies. A score is blank if a level lacks a class.")
    return listing.table("Test scores by subgroup", columns, remarks, "Subgroup", "Level")
