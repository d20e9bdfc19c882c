"""Tables that list features: selected, ranked, by panel size, and as the data hold them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.wording import digits_for, in_sentence
from fsrun.analysis.statistics.series import Series, mean_of, spread_of, subject, telling_dimensions
from fsrun.analysis.tables.pivot import HEADINGS, Pivot
from fsrun.analysis.tables.table import BLANK, Entry, Table, TableRow, number
from fsrun.arrays import Array
from fsrun.config.outputs import TableSpec
from fsrun.wording import listed

MOST_NAMES, MOST_NAMES_OVER_SPLITS = 30, 5
MOST_RANKED = 20
_IMPORTANCES = {"Ranker's importance": "ranking", "Mean importance in the ensemble": "importance"}


class Listing:
    """Builds a table whose rows start with whatever tells its series apart."""

    def __init__(self, many: Sequence[Series], spec: TableSpec) -> None:
        self.spec = spec
        self.dimensions = telling_dimensions(many)
        orders = {name: list(dict.fromkeys(each.labels[name] for each in many)) for name in self.dimensions}
        self.series = sorted(
            many, key=lambda each: [orders[name].index(each.labels[name]) for name in orders]
        )
        self.rows: list[TableRow] = []
        self.hidden: set[str] = set()  # The headings of columns to leave out.

    def add(self, series: Series, entries: list[Entry], *labels: str) -> None:
        self.rows.append(((*(series.labels[dimension] for dimension in self.dimensions), *labels), entries))

    def digits(self, series: Series) -> int:
        """For the series' primary metric."""
        if self.spec.digits is not None:
            return self.spec.digits
        return digits_for(series.values(series.primary.name)) if series.primary.has_units else 3

    def table(
        self, title: str, columns: Sequence[str | tuple[str, ...]], remarks: Sequence[str], *stubs: str
    ) -> Table:
        headings = [(column,) if isinstance(column, str) else column for column in columns]
        footnotes = [*remarks, *notes.gap_notes(self.series), *notes.protocol_notes(self.series)]
        labels = [*(HEADINGS[dimension] for dimension in self.dimensions), *stubs]
        table = Table(self.spec.name, self.spec.title or title, labels, headings, self.rows, footnotes)
        return table.take([place for place, column in enumerate(columns) if column not in self.hidden])

    def scored_by(self) -> str:
        """Names the primary metrics, with the methods that use the rarer ones."""
        usual, *others = (metric for metric, _ in Counter(each.primary for each in self.series).most_common())
        text = f"The score is {in_sentence(usual.label)}"
        for metric in others:
            users = (subject(each, self.series) for each in self.series if each.primary == metric)
            text += f"; it is {in_sentence(metric.label)} for {listed(users)}"
        positive = notes.class_notes(self.series, [metric.name for metric in (usual, *others)])
        return " ".join([f"{text}.", *positive])

    def score_note(self) -> str:
        return f"{self.scored_by()} {self.averaging()}"

    def scores(self, series: Series, *columns: Sequence[float] | Array) -> list[Entry]:
        """The mean and standard deviation of each column of scores on the series' primary metric."""
        if series.is_pooled(series.primary.name):
            return [number(mean_of(values), self.digits(series)) for values in columns]
        return [averaged(values, self.digits(series)) for values in columns]

    def averaging(self) -> str:
        single = all(len(series.places) == 1 for series in self.series)
        text = "One test set" if single else f"Mean ± standard deviation over {notes.cells_text(self.series)}"
        return f"{text}{'' if 'split' in self.dimensions else f' ({self.series[0].split})'}."


def averaged(values: Sequence[float] | Array, digits: int) -> Entry:
    return number(mean_of(values), digits, spread_of(values))


def _names(names: Sequence[str], total: int) -> Entry:
    return Entry(", ".join(names) + (f" and {total - len(names):,} more" if total > len(names) else ""))


def _most_names(series: Series) -> int:
    """One split has one list. Over many, the lists add up to more names than anyone can read."""
    return MOST_NAMES if len(series.finished) == 1 else MOST_NAMES_OVER_SPLITS


def features_table(many: Sequence[Series], spec: TableSpec) -> Table:
    listing = Listing(many, spec)
    layout = {"rows": listing.dimensions, "columns": ["metric"], "metrics": spec.metrics or ["n_features"]}
    pivot = Pivot(many, spec.model_copy(update=layout))
    samples = pivot.arranged(listing.dimensions, ["metric"])
    for series in listing.series:
        labels = tuple(series.labels[dimension] for dimension in listing.dimensions)
        entries = [pivot.entry(samples.get((labels, (name,)))) for name in pivot.metrics]
        strength = {column: total for column, (total, _) in series.ranking.items()}
        columns = sorted(series.chosen, key=lambda column: (-series.chosen[column], -strength.get(column, 0)))
        names = series.names(columns[: _most_names(series)])
        if len(series.finished) > 1:
            shares = (series.chosen[column] / len(series.finished) for column in columns)
            names = [f"{name} ({share:.0%})" for name, share in zip(names, shares, strict=False)]
        listing.add(series, [*entries, _names(names, len(columns))])
    remarks = pivot.number_notes()
    if any(len(series.finished) > 1 for series in many):
        remarks.append("These are the most often chosen features, with the share of splits that chose each.")
    if any(len(series.chosen) > _most_names(series) for series in many):
        remarks.append("cells.csv lists all the features chosen in each split.")
    return listing.table("Selected features", [*map(pivot.label, pivot.metrics), "Selected"], remarks)


def ranking_table(many: Sequence[Series], spec: TableSpec) -> Table:
    # A ranking seldom depends on the classifier, so it is listed once.
    alike: dict[tuple[object, ...], list[Series]] = {}
    for series in many:
        totals = (tuple(map(tuple, each.values())) for each in (series.ranking, series.importance))
        alike.setdefault((series.data.name, series.split, *series.chosen, *totals), []).append(series)
    listing = Listing([some[0] for some in alike.values()], spec)
    sources = {label: name for label, name in _IMPORTANCES.items() if any(getattr(s, name) for s in many)}
    for series in listing.series:
        means = [
            {column: total / n for column, (total, n) in getattr(series, name).items()}
            for name in sources.values()
        ]
        first = next(each for each in means if each)
        top = sorted(first, key=lambda column: (-series.chosen[column], -first[column]))[:MOST_RANKED]
        digits = [digits_for(each.values()) if spec.digits is None else spec.digits for each in means]
        for rank, (column, name) in enumerate(zip(top, series.names(top), strict=True), 1):
            values = map(number, [each.get(column, np.nan) for each in means], digits)
            listing.add(series, [Entry(name), number(series.chosen[column], 0), *values], str(rank))
    remarks = [
        f"At most {MOST_RANKED} features are shown, ordered by the number of splits that kept them "
        f"({notes.cells_text(listing.series)}), then by their mean importance in those splits."
    ]
    for some in alike.values():
        name = subject(some[0], many)
        if error := averaged(some[0].values("oob_error"), 3).text:
            remarks.append(f"The forest of {name} had an out-of-bag error of {error}.")
        if len(some) > 1:
            remarks.append(
                f"The ranking of {name} is also that of {listed(s.method.name for s in some[1:])}."
            )
    remarks = remarks[: 2 * MOST_RANKED + 1]
    return listing.table("Ranked features", ["Feature", "Splits", *sources], remarks, "Rank")


def panels_table(many: Sequence[Series], spec: TableSpec) -> Table:
    listing = Listing(many, spec)
    for series in listing.series:
        smaller: tuple[int, ...] = ()
        for size, results in series.common_panels.items():
            subset = results.subsets.most_common(1)[0][0]
            scores = listing.scores(series, results.search_scores, results.test_scores)
            new_first, smaller = sorted(subset, key=smaller.__contains__), subset
            listing.add(
                series, [*scores, _names(series.names(new_first[: _most_names(series)]), size)], str(size)
            )
    remarks = [listing.score_note()]
    if any(len(series.finished) > 1 for series in many):
        remarks.append(
            "The most common subset is shown, starting with the features that the smaller one lacks."
        )
    remarks.append("Choose a size by its search score. Choosing by test score needs a new test set.")
    if untested := [subject(each, many) for each in many if not each.has_tested_panels]:
        remarks.append(
            f"There are no test scores for {listed(untested)}, because the config turns 'test_panels' off."
        )
    if len(untested) == len(many):
        listing.hidden.add("Test score")
    if (seconds := sum(series.panel_seconds for series in many)) >= 1:
        remarks.append(f"Testing the subsets took {seconds:,.0f} s in all, which no other time includes.")
    return listing.table(
        "The best subset at each size", ["Search score", "Test score", "Subset"], remarks, "Size"
    )


def data_table(many: Sequence[Series], spec: TableSpec) -> Table:
    datasets = notes.datasets_of(many)
    rows = []
    for data in datasets:
        for feature in data.features:
            measured = (feature.minimum, feature.maximum, feature.mean)
            entries = [_measured(each, spec.digits) for each in measured]
            levels = _names(feature.levels[:8], len(feature.levels))
            labels = (data.name, feature.name)[len(datasets) == 1 :]
            rows.append((labels, [Entry(feature.kind), number(feature.missing, 0), *entries, levels]))
    columns = [(heading,) for heading in ("Kind", "Missing", "Minimum", "Maximum", "Mean", "Categories")]
    remarks = [text for data in datasets for text in (notes.describe_data(data), *data.notes)]
    remarks += [
        f"The licence of {data.name} forbids showing its ranges." for data in datasets if data.restricted
    ]
    remarks += [
        f"The figures of {data.name} {'include' if data.pools_test_file else 'leave out'} its test file."
        for data in datasets
        if data.n_external
    ]
    stubs = [HEADINGS["dataset"], "Feature"][len(datasets) == 1 :]
    table = Table(spec.name, spec.title or "Attributes and their ranges", stubs, columns, rows, remarks)
    return table.take([i for i in range(len(columns)) if any(entry.text for entry in table.column(i))])


def _measured(value: float | None, digits: int | None) -> Entry:
    """By default to four significant figures, without trailing zeros."""
    if value is None:
        return BLANK
    most = digits_for([value]) + 1
    fewest = next(places for places in range(most + 1) if round(value, places) == round(value, most))
    return number(value, fewest if digits is None else digits)
