"""Tables as a paper on a search prints them: a row for each data set, and a column for each method."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.names import classifier_name, display_names
from fsrun.analysis.prose.rivals import other_fitness
from fsrun.analysis.prose.verdict import optimism
from fsrun.analysis.prose.wording import digits_for, fixed, in_sentence
from fsrun.analysis.statistics.fitness import with_same_fitness
from fsrun.analysis.statistics.ranks import Ranks, lower_is_better, orders_methods, rank_methods
from fsrun.analysis.statistics.series import Series, defined, group_by, mean_of
from fsrun.analysis.tables.pivot import HEADINGS, CellScores, Pivot, metric_label
from fsrun.analysis.tables.table import BLANK, Entry, Table, TableRow, number
from fsrun.config.outputs import MEASURES, Statistic, TableSpec, canonical

STATISTICS: dict[Statistic, str] = {"mean": "Mean", "sd": "SD", "best": "Best", "worst": "Worst"}
_USUAL: dict[str, list[Statistic]] = {"fitness": list(STATISTICS), "selection_ratio": ["mean"]}
_MEAN_RANK = "Mean rank"
_SUBJECTS = {
    "fitness": "Best fitness found",
    "n_features": "Number of selected features",
    "selection_ratio": "Selection ratio",
}
_MEANINGS = {
    "fitness": "Fitness is what a search minimises: its error in the training rows, with a penalty for size. "
    "It is not a test score.",
    "selection_ratio": "The selection ratio is the number of features kept, divided by the number of all.",
}


def subject_of(name: str) -> str:
    """What a table of this metric shows."""
    label = metric_label(name)
    return _SUBJECTS.get(name, label) if name in MEASURES else f"Test {in_sentence(label)}"


def setting_of(many: Sequence[Series]) -> str:
    """The classifier, split and repeats that these series share."""
    classifiers = {classifier_name(series.method) for series in many}
    shared = f", classifier {classifiers.pop()}" if len(classifiers) == 1 else ""
    repeated = f", {notes.cells_text(many)}" if len(many[0].places) > 1 else ""
    return f"Split {many[0].split}{repeated}{shared}."


def with_best_in_bold(entries: list[Entry], lowest: bool, competing: Sequence[bool]) -> list[Entry]:
    """Values that print alike are equally good."""
    shown = np.array([float(fixed(each.value or 0, each.digits) or "nan") for each in entries])
    shown[~np.array(competing)] = np.nan
    if len(defined(shown)) < 2:
        return entries
    best = np.nanmin(shown) if lowest else np.nanmax(shown)
    return [replace(entry, bold=bool(value == best)) for entry, value in zip(entries, shown, strict=True)]


def _has_units(metric: str, series: Series) -> bool:
    return metric not in MEASURES and series.metrics[canonical(metric)].has_units


def _pivot(many: Sequence[Series], spec: TableSpec, metric: str) -> Pivot:
    layout = {"rows": ["dataset"], "columns": ["method"], "metrics": [metric]}
    return Pivot(many, spec.model_copy(update=layout))


def _competing(many: Sequence[Series], metric: str, methods: Sequence[str]) -> list[bool]:
    comparable = group_by(with_same_fitness(many) if metric == "fitness" else many, "method")
    return [(method,) in comparable and orders_methods(metric, many[0]) for method in methods]


def overall_means(
    many: Sequence[Series], spec: TableSpec, metric: str, methods: Sequence[str]
) -> list[Entry]:
    """Over the data sets, for each method that has a mean on them all. Different units have no mean."""
    n_datasets, by_method = len(group_by(many, "dataset")), group_by(many, "method")
    if n_datasets > 1 and _has_units(metric, many[0]):
        return [BLANK] * len(methods)
    digits, factor = _pivot(many, spec, metric).digits[metric], 100 if metric in spec.percent else 1
    entries = []
    for method in methods:
        means = [series.mean(metric) for series in by_method[method,] if series.has_mean(metric)]
        entries.append(number(factor * mean_of(means), digits) if len(means) == n_datasets else BLANK)
    return with_best_in_bold(entries, lower_is_better(metric, many[0]), _competing(many, metric, methods))


def rank_entries(ranks: Ranks, methods: Sequence[str]) -> list[Entry]:
    by_name = {series.method.name: rank for series, rank in ranks.mean_ranks.items()}
    entries = [number(by_name.get(method, np.nan), 2) for method in methods]
    return with_best_in_bold(entries, True, [True] * len(methods))


def journal_table(
    many: Sequence[Series], spec: TableSpec, metric: str, labels: Mapping[str, str] | None = None
) -> Table | None:
    """For series of one split. `labels` chooses the methods, by name, and gives each its column's heading."""
    labels = labels or display_names(many)
    many = [
        series
        for series in many
        if series.method.name in labels and spec.reads(metric, series.data.name, series.data.task)
    ]
    valued = {series.method.name for series in many if not np.isnan(series.mean(metric))}
    labels = {name: label for name, label in labels.items() if name in valued}
    if not labels:
        return None
    return _Journal([series for series in many if series.method.name in labels], spec, metric, labels).table()


class _Journal:
    def __init__(self, many: list[Series], spec: TableSpec, metric: str, labels: dict[str, str]) -> None:
        self.many, self.spec, self.metric, self.labels = many, spec, metric, labels
        self.pivot = _pivot(many, spec, metric)
        samples = self.pivot.arranged(["dataset"], ["method"])
        self.samples = {
            data.name: [samples.get(((data.name,), (method,))) for method in labels]
            for data in notes.datasets_of(many)
        }
        self.lowest = lower_is_better(metric, many[0])
        self.competing = _competing(many, metric, list(labels))
        varies = any(np.isfinite(sample.spread) for sample in samples.values())
        self.statistics = spec.statistics or (_USUAL.get(metric, ["mean", "sd"]) if varies else ["mean"])

    def table(self) -> Table:
        rows: list[TableRow] = [
            ((data.display_name, STATISTICS[statistic]), self._row(self.samples[data.name], statistic))
            for data in notes.datasets_of(self.many)
            for statistic in self.statistics
        ]
        footer = [row for row in self._footer() if len(self.samples) > 1 and any(e.text for e in row[1])]
        stubs = [HEADINGS["dataset"], "Statistic"]
        if self.statistics == ["mean"]:
            stubs, rows = stubs[:1], [(labels[:1], entries) for labels, entries in rows]
        rows += [((label, "")[: len(stubs)], entries) for label, entries in footer]
        percent = " (%)" if self.metric in self.spec.percent else ""
        title = self.spec.title or f"{subject_of(self.metric)}{percent} on each data set"
        columns = [(label,) for label in self.labels.values()]
        return Table(self.spec.name, title, stubs, columns, rows, list(self._notes(footer)), len(footer))

    def _row(self, samples: list[CellScores | None], statistic: Statistic) -> list[Entry]:
        digits = self.pivot.digits[self.metric]
        if (
            _has_units(self.metric, self.many[0]) and self.spec.digits is None
        ):  # Each target has its own scale.
            digits = digits_for(sample.mean for sample in samples if sample)
        entries = [self._entry(sample, statistic, digits) for sample in samples]
        return entries if statistic == "sd" else with_best_in_bold(entries, self.lowest, self.competing)

    def _entry(self, sample: CellScores | None, statistic: Statistic, digits: int) -> Entry:
        if sample is None or not sample.n_defined:
            return self.pivot.entry(sample)
        ends = np.sort(defined(sample.values))[[0, -1] if self.lowest else [-1, 0]]
        value = {"mean": sample.mean, "sd": sample.spread, "best": ends[0], "worst": ends[1]}[statistic]
        return number(float(value), digits, mark=sample.mark)

    def _footer(self) -> Iterator[tuple[str, list[Entry]]]:
        yield "Mean", overall_means(self.many, self.spec, self.metric, list(self.labels))
        for ranks in rank_methods(self.many, self.metric):
            yield _MEAN_RANK, rank_entries(ranks, list(self.labels))

    def _notes(self, footer: Sequence[tuple[str, list[Entry]]]) -> Iterator[str]:
        yield setting_of(self.many)
        if self.metric in _MEANINGS:
            yield _MEANINGS[self.metric]
        if sum(self.competing) > 1:
            yield f"Bold marks the {'lowest' if self.lowest else 'highest'} value, and is not a test."
        if "sd" in self.statistics:
            yield "SD is the standard deviation."
        if self.statistics != ["mean"] and any(fold for _, fold in self.many[0].places):
            yield "Each fold counts as one value."
        if footer:
            ranked = " Rank 1 is best." if footer[-1][0] == _MEAN_RANK else ""
            yield f"The last {'rows are' if len(footer) > 1 else 'row is'} over all data sets.{ranked}"
        if self.metric == "fitness":
            yield from other_fitness(self.many, self.labels)
            yield from optimism(self.many)
        yield from self.pivot.class_notes([self.metric])
        yield from self.pivot.undefined_notes()
        yield from notes.gap_notes(self.many)
        yield from notes.protocol_notes(self.many, [self.metric])


def datasets_table(many: Sequence[Series], spec: TableSpec) -> Table:
    rows: list[TableRow] = []
    for data in notes.datasets_of(many):
        classes = len(data.classes) or np.nan
        sizes = (data.n_rows, len(data.features), classes, data.n_groups or np.nan, data.n_external or np.nan)
        rows.append(((data.display_name,), [number(size, 0) for size in sizes]))
    columns = [(heading,) for heading in ("Rows", "Features", "Classes", "Groups", "Rows of a test file")]
    remarks = ["The counts are of the rows and features that the study used."]
    table = Table(spec.name, spec.title or "The data sets", [HEADINGS["dataset"]], columns, rows, remarks)
    return table.take([i for i in range(len(columns)) if any(entry.text for entry in table.column(i))])
