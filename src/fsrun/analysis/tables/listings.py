"""Tables that list features: selected, ranked, by panel size, and as the data hold them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.wording import digits_for
from fsrun.analysis.statistics.series import Series, mean_of, spread_of, telling_dimensions
from fsrun.analysis.tables.pivot import HEADINGS, Pivot
from fsrun.analysis.tables.table import BLANK, Entry, Table, TableRow, number
from fsrun.config.outputs import TableSpec
from fsrun.wording import listed

MOST_NAMES = 30
MOST_RANKED = 20


class Listing:
    """Builds a table whose rows start with whatever tells its series apart."""

    def __init__(self, many: Sequence[Series], spec: TableSpec) -> None:
        self.spec = spec
        self.dimensions = telling_dimensions(many)
        orders = [list(dict.fromkeys(each.labels[name] for each in many)) for name in self.dimensions]
        positions = [{value: place for place, value in enumerate(order)} for order in orders]

        def position(series: Series) -> list[int]:
            return [
                known[series.labels[name]] for known, name in zip(positions, self.dimensions, strict=True)
            ]

        self.series = sorted(many, key=position)
        self.rows: list[TableRow] = []

    def add(self, series: Series, entries: list[Entry], *labels: str) -> None:
        self.rows.append(((*(series.labels[dimension] for dimension in self.dimensions), *labels), entries))

    def digits(self, series: Series) -> int:
        """For the series' primary metric."""
        if self.spec.digits is not None:
            return self.spec.digits
        return digits_for(series.values(series.primary.name)) if series.primary.has_units else 3

    def table(
        self, title: str, columns: Sequence[str | tuple[str, ...]], remarks: Sequence[str], *stubs: str
    ) -> Table | None:
        if not self.rows:
            return None
        headings = [(column,) if isinstance(column, str) else column for column in columns]
        footnotes = [*remarks, *notes.gap_notes(self.series), *notes.protocol_notes(self.series)]
        labels = [*(HEADINGS[dimension] for dimension in self.dimensions), *stubs]
        return Table(self.spec.name, self.spec.title or title, labels, headings, self.rows, footnotes)

    def scored_by(self) -> str:
        """Names the primary metrics, with the methods that use the rarer ones."""
        usual, *others = (metric for metric, _ in Counter(each.primary for each in self.series).most_common())
        several = "dataset" in self.dimensions
        exceptions = [
            f"; {metric.label} for "
            + listed(
                each.method.name + f" on {each.data.name}" * several
                for each in self.series
                if each.primary == metric
            )
            for metric in others
        ]
        positive = notes.class_notes(self.series, [metric.name for metric in (usual, *others)])
        return " ".join([f"Scores: {usual.label}{''.join(exceptions)}.", *positive])

    def averaging(self) -> str:
        single = all(len(series.places) == 1 for series in self.series)
        text = "One test set" if single else f"Mean ± standard deviation over {notes.cells_text(self.series)}"
        return f"{text}{'' if 'split' in self.dimensions else f' ({self.series[0].split})'}."


def averaged(values: Sequence[float], digits: int) -> Entry:
    return number(mean_of(values), digits, spread_of(values))


def _names(names: Sequence[str], total: int) -> Entry:
    return Entry(", ".join(names) + (f" and {total - len(names):,} more" if total > len(names) else ""))


def features_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    selecting = [series for series in many if series.selects]
    if not selecting:
        return None
    listing = Listing(selecting, spec)
    layout = {"rows": listing.dimensions, "columns": ["metric"], "metrics": spec.metrics or ["n_features"]}
    pivot = Pivot(selecting, spec.model_copy(update=layout))
    samples = pivot.arranged(listing.dimensions, ["metric"])
    digits = {name: pivot.digits(name) for name in pivot.metrics}
    for series in listing.series:
        labels = tuple(series.labels[dimension] for dimension in listing.dimensions)
        found = (samples.get((labels, (name,))) for name in pivot.metrics)
        entries = [sample.entry(digits[sample.name]) if sample else BLANK for sample in found]
        strength = {column: total for column, (total, _) in series.ranking.items()}
        columns = sorted(series.chosen, key=lambda column: (-series.chosen[column], -strength.get(column, 0)))
        names = series.names(columns[:MOST_NAMES])
        if len(series.finished) > 1:
            names = [
                f"{name} ({series.chosen[column]})" for name, column in zip(names, columns, strict=False)
            ]
        listing.add(series, [*entries, _names(names, len(columns))])
    remarks = pivot.number_notes()
    if any(len(series.finished) > 1 for series in selecting):
        remarks.append("In brackets, the number of cells that chose the feature.")
    if any(len(series.chosen) > MOST_NAMES for series in selecting):
        remarks.append("cells.csv names every feature of every cell.")
    return listing.table("Selected features", [*map(pivot.label, pivot.metrics), "Selected"], remarks)


def ranking_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    # A ranking seldom depends on the classifier, so it is listed once.
    alike: dict[tuple[object, ...], list[Series]] = {}
    for series in many:
        if series.ranking or series.importance:
            totals = (tuple(map(tuple, each.values())) for each in (series.ranking, series.importance))
            alike.setdefault((series.data.name, series.split, *series.chosen, *totals), []).append(series)
    if not alike:
        return None
    listing = Listing([some[0] for some in alike.values()], spec)
    sources = {"Ranker's importance": "ranking", "Mean importance in the ensemble": "importance"}
    sources = {
        label: name for label, name in sources.items() if any(getattr(s, name) for s in listing.series)
    }
    for series in listing.series:
        means = [
            {column: total / n for column, (total, n) in getattr(series, name).items()}
            for name in sources.values()
        ]
        first = next(each for each in means if each)
        top = sorted(first, key=lambda column: (-series.chosen[column], -first[column]))[:MOST_RANKED]
        digits = [digits_for(each.values()) if spec.digits is None else spec.digits for each in means]
        for rank, (column, name) in enumerate(zip(top, series.names(top), strict=True), 1):
            values = [
                number(each.get(column, np.nan), places) for each, places in zip(means, digits, strict=True)
            ]
            listing.add(series, [Entry(name), number(series.chosen[column], 0), *values], str(rank))
    remarks = [
        f"At most {MOST_RANKED} features, by the number of cells that kept them "
        f"({notes.cells_text(listing.series)}), then by their mean importance in those cells."
    ]
    for some in alike.values():
        where = "".join(
            f", {some[0].labels[name]}" for name in listing.dimensions if name in ("dataset", "split")
        )
        error = averaged(some[0].values("oob_error").tolist(), 3).text
        facts = [f"out-of-bag error {error}"] * bool(error)
        facts += [f"the same ranking serves {listed(each.method.name for each in some[1:])}"] * (
            len(some) > 1
        )
        if facts and len(remarks) <= MOST_RANKED:
            remarks.append(f"{some[0].method.name}{where}: {'; '.join(facts)}.")
    return listing.table("Ranked features", ["Feature", "Cells", *sources], remarks, "Rank")


def ensemble_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    if not (ensembles := [series for series in many if series.members]):
        return None
    listing = Listing(ensembles, spec)
    for series in listing.series:
        sign = -1 if series.primary.lower_is_better else 1
        for member, scores in series.members.items():
            alone, together = (
                np.array(list(scores.values())),
                series.values(series.primary.name)[list(scores)],
            )
            columns = (alone, together, sign * (together - alone))
            listing.add(series, [averaged(each.tolist(), listing.digits(series)) for each in columns], member)
    remarks = [f"{listing.scored_by()} {listing.averaging()}", "A gain above 0 favours the ensemble."]
    return listing.table(
        "The ensemble's gain over each member", ["Alone", "Ensemble", "Gain"], remarks, "Member"
    )


def panels_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    if not (with_panels := [series for series in many if series.panels]):
        return None
    listing = Listing(with_panels, spec)
    for series in listing.series:
        for size, results in sorted(series.panels.items()):
            subset, times = results.subsets.most_common(1)[0]
            scores = [
                averaged(each, listing.digits(series))
                for each in (results.search_scores, results.test_scores)
            ]
            names = _names(series.names(subset[:MOST_NAMES]), size)
            if len(series.finished) > 1:
                names = Entry(f"{names.text} ({times} of {results.subsets.total()})")
            listing.add(series, [*scores, names], str(size))
    remarks = [f"{listing.scored_by()} {listing.averaging()}"]
    if any(len(series.finished) > 1 for series in with_panels):
        remarks.append(
            "The subset is the commonest, with how many of the cells that reached this size chose it."
        )
    remarks.append(
        "Choose a size by its search score: a size chosen by test score would need a new test set."
    )
    return listing.table(
        "The best subset at each size", ["Search score", "Test score", "Subset"], remarks, "Size"
    )


def data_table(many: Sequence[Series], spec: TableSpec) -> Table:
    datasets = notes.datasets_of(many)
    rows = []
    for data in datasets:
        for feature in data.features:
            entries = [
                _measured(each, spec.digits) for each in (feature.minimum, feature.maximum, feature.mean)
            ]
            levels = _names(feature.levels[:8], len(feature.levels))
            labels = (data.name, feature.name)[len(datasets) == 1 :]
            rows.append((labels, [Entry(feature.kind), number(feature.missing, 0), *entries, levels]))
    columns = [
        ("Kind",),
        ("Missing",),
        ("Minimum",),
        ("Maximum",),
        ("Mean",),
        ("Categories",),
    ]
    remarks = [text for data in datasets for text in (notes.describe_data(data), *data.notes)]
    remarks += [f"The licence of {data.name} keeps its ranges out." for data in datasets if data.restricted]
    stubs = [HEADINGS["dataset"], "Feature"][len(datasets) == 1 :]
    table = Table(spec.name, spec.title or "Attributes and their ranges", stubs, columns, rows, remarks)
    return table.take([i for i in range(len(columns)) if any(entries[i].text for _, entries in rows)])


def _measured(value: float | None, digits: int | None) -> Entry:
    """By default to four significant figures, without trailing zeros."""
    if value is None:
        return BLANK
    most = digits_for([value]) + 1
    fewest = next(places for places in range(most + 1) if round(value, places) == round(value, most))
    return number(value, fewest if digits is None else digits)
