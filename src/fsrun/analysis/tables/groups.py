"""The score in each group, such as each hospital, when that group was left out of training."""

from collections.abc import Sequence

from fsrun.analysis.statistics.series import Series
from fsrun.analysis.tables.listings import Listing
from fsrun.analysis.tables.table import BLANK, Table, number
from fsrun.config.outputs import TableSpec
from fsrun.metrics import Outcome

MOST_GROUPS = 50


def groups_table(many: Sequence[Series], spec: TableSpec) -> Table:
    listing = Listing(many, spec)
    for series in listing.series:
        names = (series.fold_name(series.places[place][1]) for place in series.finished)
        parts = list(zip(map(str, names), series.predictions, strict=True))[:MOST_GROUPS]
        for name, outcome in [*parts, ("All groups together", Outcome.pooled(series.predictions))]:
            positive = series.data.positive
            cases = BLANK if positive is None else number((outcome.truth == positive).sum(), 0)
            score = number(series.primary.score(outcome), listing.digits(series))
            listing.add(series, [number(len(outcome.truth), 0), cases, score], name)
    if all(series.data.positive is None for series in many):
        listing.hidden.add("Positive rows")
    remarks = [
        f"{listing.scored_by()} Each group was predicted by a model that was trained on the other groups. "
        "A group has no score if the metric is undefined there, as when all its rows are of one class."
    ]
    if any(len(series.finished) > MOST_GROUPS for series in many):
        remarks.append(f"The first {MOST_GROUPS} groups are shown, and cells.csv has them all.")
    return listing.table("Test score in each group", ["Rows", "Positive rows", "Score"], remarks, "Group")
