"""Tables of what the fitted models were like: tuned values, contributions and ensemble members."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.wording import digits_for
from fsrun.analysis.statistics.series import Series, subject
from fsrun.analysis.tables.listings import MOST_RANKED, Listing, averaged
from fsrun.analysis.tables.table import BLANK, Entry, Table, number
from fsrun.arrays import Array
from fsrun.config.outputs import TableSpec
from fsrun.wording import listed

FURTHER_RANKS = (50, 100, 300, 1000, 3000)


def tuning_table(many: Sequence[Series], spec: TableSpec) -> Table:
    listing, at_an_end = Listing(many, spec), []
    for series in listing.series:
        for name, values in series.method.recipe.tune.items():
            times = Counter(repr(params.get(name)) for params in series.params)
            texts = (f"{value} ({times[repr(value)]})" for value in values)
            listing.add(series, [Entry(", ".join(texts))], name)
            if any(2 * times[repr(value)] > len(series.params) > 1 for value in _ends(values)):
                at_an_end.append(f"{name} of {subject(series, many)}")
    remarks = ["Each value is followed by the number of splits whose inner folds chose it."]
    if at_an_end:
        remarks.append(
            f"Most splits chose the smallest or the largest value for {listed(at_an_end)}. If the setting "
            "can go further, a wider range may do better."
        )
    return listing.table("Values chosen by tuning", ["Values tried"], remarks, "Setting")


def _ends(values: list[Any]) -> list[Any]:
    """Of two values, one must be at an end, so that says nothing."""
    is_range = len(values) > 2 and all(isinstance(value, int | float) for value in values)
    return [min(values), max(values)] if is_range else []


def importance_totals(series: Series) -> dict[int, list[float]]:
    """The importances that are shares of a whole: an ensemble's, or else a ranking forest's."""
    if series.importance or series.method.recipe.selector.type != "rf_importance":
        return series.importance
    return series.ranking


def _contributions(series: Series) -> Array:
    shares = np.zeros(series.width)
    for column, (total, _) in importance_totals(series).items():
        shares[column] = 100 * total / len(series.finished)
    return shares


def contributions_table(many: Sequence[Series], spec: TableSpec) -> Table:
    # A forest's ranking does not depend on the classifier, so it is listed once.
    alike: dict[tuple[str, str, bytes], Series] = {}
    for series in many:
        alike.setdefault((series.data.name, series.split, _contributions(series).tobytes()), series)
    listing, digits = Listing(list(alike.values()), spec), 2 if spec.digits is None else spec.digits
    for series in listing.series:
        shares = _contributions(series)
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        totals = shares[order].cumsum()
        for rank in sorted({*range(1, MOST_RANKED + 1), *FURTHER_RANKS, len(order)}):
            if 0 < rank <= len(order):
                column = order[rank - 1]
                entries = [number(shares[column], digits), number(totals[rank - 1], digits)]
                listing.add(series, [Entry(series.names([column])[0]), *entries], str(rank))
    remarks = [
        "A feature's contribution is its share of all importance, averaged over "
        f"{notes.cells_text(listing.series)}. It counts as 0 in a split that did not keep it. The cumulative "
        "contribution includes all better ranks, also those that are not shown.",
        "For an ensemble, the importance is the mean of its members'. Otherwise it is the ranking forest's, "
        "and what is missing from 100% belongs to features that were left out.",
    ]
    columns = ["Feature", "Contribution (%)", "Cumulative (%)"]
    return listing.table("What each feature contributes", columns, remarks, "Rank")


def ensemble_table(many: Sequence[Series], spec: TableSpec) -> Table:
    listing, widths = Listing(many, spec), []
    for series in listing.series:
        sign, has_classes = -1 if series.primary.lower_is_better else 1, series.data.kind.has_classes
        digits = 3 if has_classes else digits_for(series.member_widths)
        for member, scores in series.members.items():
            alone = np.array(list(scores.values()))
            together = series.cell_values(series.primary.name)[list(scores)]
            entries = listing.scores(series, alone, together, sign * (together - alone))
            entries.append(averaged(100 * np.array(series.other_labels[member]), 1) if has_classes else BLANK)
            listing.add(series, [*entries, averaged(series.member_gaps[member], digits)], member)
        if width := averaged(series.member_widths, digits).text:
            widths.append(f"{width} wide for {subject(series, many)}")
    remarks = [
        listing.score_note(),
        "A gain above 0 means that the ensemble did better than that member alone.",
        "The distance is the mean absolute difference between the member's answer and the ensemble's on the "
        "test rows. For classes it is a difference in probability.",
    ]
    if widths:
        remarks.append(
            f"On average, a prediction's agreement interval is {listed(widths)}. It shows only how far the "
            "members agree, and is not a confidence interval for the true value or risk."
        )
    columns = ["Alone", "Ensemble", "Gain", "Other label (%)", "Distance"]
    if not any(series.data.kind.has_classes for series in many):
        listing.hidden.add("Other label (%)")
    return listing.table("The ensemble against each member", columns, remarks, "Member")
