"""Published numbers beside ours."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fsrun.analysis.audit import possible
from fsrun.analysis.audit.possible import Printed
from fsrun.analysis.prose.wording import decimals
from fsrun.analysis.statistics.series import Series, defined
from fsrun.analysis.tables.pivot import HEADINGS, CellScores, Key, Pivot
from fsrun.analysis.tables.table import BLANK, Entry, Table, number
from fsrun.config.outputs import GRID, MEASURES, PUBLISHED_SUFFIX, is_rate
from fsrun.config.published import Row
from fsrun.wording import count, listed

MATCHED, WITHIN, OUTSIDE, DIFFERENT, IMPOSSIBLE = MARKS = (
    "matched", "within spread", "outside spread", "different", "not possible",
)  # fmt: skip
CLOSE = 0.0002  # Two hundredths of a point: papers cut digits as well as round them.

Spread = Callable[[CellScores], tuple[float, float]]


@dataclass(frozen=True)
class Claim:
    """A published number and the cells that answer it."""

    text: str
    sample: CellScores

    @property
    def value(self) -> float:
        return float(self.text)

    def reach(self, units: float) -> float:
        """So many units of the last printed digit, or CLOSE if that is more."""
        rate = is_rate(self.sample.name, self.sample.sources[0].data.task)
        return max(units * possible.last_digit(self.text), CLOSE * self.sample.factor if rate else 0)

    @property
    def printed(self) -> Printed:
        return Printed(self.value / self.sample.factor, self.reach(1) / self.sample.factor)


Claims = dict[Key, Claim]


def claims(pivot: Pivot, rows: Sequence[Row]) -> Claims:
    """The published number of each sample that has one, by the sample's key."""
    keys = [column for column in rows[0] if column in GRID]
    by_labels = {tuple(row[key] for key in keys): row for row in rows}
    found = {}
    for key, sample in pivot.samples.items():
        row = by_labels.get(tuple(sample.sources[0].labels[key] for key in keys), {})
        if row.get(sample.name):
            found[key] = Claim(row[sample.name], sample)
    return found


def _method_rows(found: Claims) -> dict[tuple[Series, ...], dict[str, Printed]]:
    rows: dict[tuple[Series, ...], dict[str, Printed]] = {}
    for claim in found.values():
        if claim.sample.name not in MEASURES:
            rows.setdefault(tuple(claim.sample.sources), {})[claim.sample.name] = claim.printed
    return rows


def _findings(found: Claims, others: Sequence[Claims]) -> dict[tuple[Series, ...], possible.Finding]:
    """Audit each published row, with what the paper's other tables add to it without contradiction."""
    elsewhere = [_method_rows(other) for other in others]
    findings = {}
    for sources, row in _method_rows(found).items():
        for extra in (rows.get(sources, {}) for rows in elsewhere):
            if all(row[name].value == each.value for name, each in extra.items() if name in row):
                row = {**extra, **row}
        series, counts, n_rows = sources[0], None, None
        if len(sources) == 1 and len(series.places) == 1 and series.matrices:
            sizes = series.matrices[0].sum(axis=1)
            n_rows = int(sizes.sum())
            if series.data.positive is not None:
                counts = int(sizes[series.data.positive]), n_rows - int(sizes[series.data.positive])
        findings[sources] = possible.check(row, counts, n_rows)
    return findings


def _mark(claim: Claim, finding: possible.Finding, spread: Spread) -> str:
    gap = abs(claim.sample.mean - claim.value)
    if gap <= claim.reach(0.5) + 1e-9:
        return MATCHED
    if any(claim.sample.name in involved for involved in finding.reasons.values()):
        return IMPOSSIBLE
    if np.isnan(gap):
        return ""
    values = defined(claim.sample.values)
    low, high = (values.min(), values.max()) if len(values) > 1 else spread(claim.sample)
    if np.isnan(low):
        return DIFFERENT
    return WITHIN if low - claim.reach(0.5) <= claim.value <= high + claim.reach(0.5) else OUTSIDE


def published_table(pivot: Pivot, found: Claims, others: Sequence[Claims], spread: Spread) -> Table:
    """`spread` gives the interval of a sample that has one value."""
    findings = _findings(found, others)
    down = [dimension for dimension in pivot.dimensions if dimension != "metric"]
    metrics = [name for name in pivot.metrics if any(each.sample.name == name for each in found.values())]
    samples = pivot.arranged(down, ["metric"])
    answered = {(pivot.part(key, down), claim.sample.name): claim for key, claim in found.items()}
    marks: Counter[str] = Counter()
    rows = []
    for labels in pivot.levels(down):
        entries = []
        for name in metrics:
            sample, claim = samples.get((labels, (name,))), answered.get((labels, name))
            theirs, mark = BLANK, ""
            if claim:
                theirs = number(claim.value, decimals(claim.text))
                mark = _mark(claim, findings.get(tuple(claim.sample.sources), possible.Finding()), spread)
                marks[mark] += 1
            entries += [theirs, pivot.entry(sample), Entry(mark)]
        rows.append((labels or ("",), entries))
    columns = [(pivot.label(name), side) for name in metrics for side in ("Published", "Ours", "Mark")]
    stubs = [HEADINGS[dimension] for dimension in down] or [""]
    notes = [*_legend(marks, found, list(findings.values())), *pivot.all_notes()]
    title = f"{pivot.title().rstrip('.')}: published numbers beside ours"
    return Table(pivot.spec.name + PUBLISHED_SUFFIX, title, stubs, columns, rows, notes)


def _legend(marks: Counter[str], found: Claims, findings: Sequence[possible.Finding]) -> Iterator[str]:
    tally = ", ".join(f"{marks[mark]} {mark}" for mark in MARKS if marks[mark])
    yield f"Of {count(len(found), 'published number')}: {tally or 'we have no results to compare yet'}."
    meanings = ["Matched means that our number rounds to the published one, or is within 0.02 points."]
    if marks[WITHIN] or marks[OUTSIDE]:
        kinds = {
            "the range of our results"
            if claim.sample.n_defined > 1
            else "the 95% interval on our one test set"
            for claim in found.values()
        }
        meanings.append(f"The spread is {' or '.join(sorted(kinds))}.")
    if marks[DIFFERENT]:
        meanings.append("Different means that the numbers differ and we have no spread to judge the gap by.")
    yield " ".join(meanings)
    if marks[IMPOSSIBLE]:
        reasons = [
            "no confusion matrix on a test set like ours gives them" if "matrix" in reason else reason
            for finding in findings
            for reason in finding.reasons
        ]
        yield (
            f"Not possible: in {count(sum(not each.possible for each in findings), 'row')} the published "
            f"figures, in this or another table, cannot all be true: {listed(reasons, 4, '; ')}. "
            "One misprint is enough for that."
        )
