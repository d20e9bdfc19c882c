"""Scores gathered by the dimensions that a table or a bar chart names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fsrun.analysis.audit.possible import meanings
from fsrun.analysis.prose import notes
from fsrun.analysis.prose.wording import digits_for, in_sentence
from fsrun.analysis.statistics.comparisons import main_metric
from fsrun.analysis.statistics.series import (
    Series,
    by_target_kind,
    defined,
    group_by,
    mean_of,
    spread_of,
    telling_dimensions,
)
from fsrun.analysis.tables.table import BLANK, GAP, Entry, Table, number
from fsrun.config.outputs import GRID, MEASURES, Spec, TableSpec, canonical, is_rate
from fsrun.metrics import Metric
from fsrun.wording import count, listed

Key = tuple[str, ...]
HEADINGS = {dimension: dimension.title() for dimension in (*GRID, "repeat", "fold", "class", "metric")}
HEADINGS["dataset"] = "Data set"
PARTIAL = "†"
_ALIAS_LABELS = {"sensitivity": "Sensitivity", "ppv": "PPV"}
_USUAL_DIGITS = {"n_features": 1, "evaluations": 0, "fitness": 4}
_NOT_MEASURED = {
    "search_score": "there is no search",
    "fitness": "there is no search",
    "oob_error": "no forest ranks the features",
}


def metric_label(name: str) -> str:
    return MEASURES.get(name) or _ALIAS_LABELS.get(name) or meanings(name)[0].label


def listed_labels(names: Sequence[str]) -> str:
    first, *rest = map(metric_label, names)
    return listed([first, *map(in_sentence, rest)], 20)


def chosen(many: Sequence[Series], spec: Spec) -> list[Series]:
    """The series that `where` keeps, in the order that it lists them."""

    kept = [series for series in many if spec.keeps(series.labels)]
    return sorted(
        kept, key=lambda each: [order.index(each.labels[name]) for name, order in spec.where.items()]
    )


@dataclass
class CellScores:
    """The cells behind one number, in the units shown."""

    name: str
    factor: int  # 100 for a percentage.
    values: list[float] = field(default_factory=list)  # Of the finished cells.
    planned: int = 0
    sources: list[Series] = field(default_factory=list)

    @cached_property
    def mean(self) -> float:
        return mean_of(self.values)

    @property
    def spread(self) -> float:
        is_one_score = len(self.sources) == 1 and self.sources[0].is_pooled(self.name)
        return np.nan if is_one_score else spread_of(self.values)

    @property
    def metric(self) -> Metric | None:
        return self.sources[0].metrics.get(canonical(self.name))

    @cached_property
    def n_defined(self) -> int:
        return len(defined(self.values))

    @property
    def mark(self) -> str:
        return PARTIAL if self.n_defined < self.planned else ""


class Pivot:
    """A spec with its defaults filled in, and a sample for each combination of its dimensions."""

    def __init__(self, many: Sequence[Series], spec: Spec) -> None:
        self.spec = spec
        kept = chosen(many, spec)
        self.metrics = spec.metrics or _usual_metrics(kept)
        self.series = [each for each in kept if any(self._reads(each, name) for name in self.metrics)]
        self.layout = self._fill_layout()
        self.dimensions = [dimension for dimensions in self.layout.values() for dimension in dimensions]
        self._keyed = list(dict.fromkeys([*self.dimensions, "metric"]))
        self.samples: dict[Key, CellScores] = {}
        for series in self.series:
            for name in self.metrics:
                if self._reads(series, name):
                    self._gather(series, name)

    def _reads(self, series: Series, name: str) -> bool:
        return self.spec.reads(name, series.data.name, series.data.task)

    def _fill_layout(self) -> dict[str, list[str]]:
        layout, named = dict(self.spec.layout), self.spec.dimensions
        first, second, *_ = layout
        if not layout[first]:
            telling = telling_dimensions(self.series)
            implied = {"selector", "classifier"} if "method" in named else set()
            layout[first] = [each for each in telling if each not in {*named, *implied}]
        if "metric" not in named:
            if not layout[first]:
                layout[first] = ["metric"]
            elif len(self.metrics) > 1 or (second == "columns" and not layout[second]):
                place = "panels" if second == "series" and layout[second] else second
                layout[place] = [*layout[place], "metric"]
        return layout

    def _gather(self, series: Series, name: str) -> None:
        factor = 100 if name in self.spec.percent else 1
        classes = enumerate(series.data.classes) if "class" in self.dimensions else [(None, "")]
        finished, by_place = set(series.finished), self._places(series)
        for position, label in classes:
            read = series.cell_values if "fold" in self.dimensions else series.values
            values = (read(name, position) * factor).tolist()
            labels = {**series.labels, "metric": name, "class": label}
            for (repeat, fold), places in by_place.items():
                labels["repeat"], labels["fold"] = repeat, fold
                key = tuple(labels[dimension] for dimension in self._keyed)
                if (sample := self.samples.get(key)) is None:
                    sample = self.samples[key] = CellScores(name, factor)
                sample.planned += len(places)
                sample.values += [values[place] for place in places if place in finished]
                sample.sources.append(series)

    def _places(self, series: Series) -> dict[tuple[str, str], list[int]]:
        """The series' cells by repeat and fold, as far as those are shown."""
        by_repeat, by_fold = "repeat" in self.dimensions, "fold" in self.dimensions
        found = defaultdict(list)
        for place, (repeat, fold) in enumerate(series.places):
            found[str(repeat) if by_repeat else "", str(series.fold_name(fold)) if by_fold else ""].append(
                place
            )
        return found

    def part(self, key: Key, dimensions: Sequence[str]) -> Key:
        return tuple(key[self._keyed.index(dimension)] for dimension in dimensions)

    def levels(self, dimensions: Sequence[str]) -> list[Key]:
        """The combinations of these dimensions that have cells, in order."""
        orders = []
        for dimension in dimensions:
            seen = (self.part(key, [dimension])[0] for key in self.samples)
            values = self.metrics if dimension == "metric" else self.spec.where.get(dimension) or seen
            orders.append({value: place for place, value in enumerate(dict.fromkeys(values))})
        found = {self.part(key, dimensions) for key in self.samples}
        return sorted(found, key=lambda key: [order[value] for order, value in zip(orders, key, strict=True)])

    def arranged(self, *groups: Sequence[str]) -> dict[tuple[Key, ...], CellScores]:
        return {tuple(self.part(key, group) for group in groups): each for key, each in self.samples.items()}

    def label(self, name: str) -> str:
        return f"{metric_label(name)} (%)" if name in self.spec.percent else metric_label(name)

    def shown(self, dimensions: Sequence[str], key: Key) -> Key:
        pairs = zip(dimensions, key, strict=True)
        return tuple(self.label(value) if dimension == "metric" else value for dimension, value in pairs)

    @cached_property
    def digits(self) -> dict[str, int]:
        """The number of decimals for each metric."""
        return {name: self._digits(name) for name in self.metrics}

    def entry(self, sample: CellScores | None) -> Entry:
        if sample is None:
            return BLANK
        if not sample.values:
            return Entry(GAP, np.nan)
        return number(sample.mean, self.digits[sample.name], sample.spread, sample.mark)

    def _digits(self, name: str) -> int:
        samples = [sample for sample in self.samples.values() if sample.name == name]
        digits = self.spec.digits if isinstance(self.spec, TableSpec) else None
        if name in ("n_features", "evaluations") and all(sample.planned == 1 for sample in samples):
            return 0  # A single count has no decimals to show.
        if digits is not None:
            return digits
        if name in _USUAL_DIGITS:
            return _USUAL_DIGITS[name]
        if name in self.spec.percent:
            return 1
        if all(is_rate(name, sample.sources[0].data.task) for sample in samples):
            return 3
        return min(digits_for(sample.mean for sample in samples), 3 if "seconds" in name else 12)

    def title(self) -> str:
        if self.spec.title:
            return self.spec.title
        by = listed(HEADINGS[dimension].lower() for dimension in self.dimensions if dimension != "metric")
        what = listed_labels(self.metrics) if len(self.metrics) <= 3 else "Test scores"
        return f"{what} by {by}" if by else what

    def scope(self) -> str:
        return " ".join([*self._fixed(), *self._averaging()])

    def class_notes(self, metrics: Sequence[str]) -> list[str]:
        if "class" in self.dimensions:
            return ["Each class is scored against all other classes together."]
        return list(notes.class_notes(self.series, metrics))

    def number_notes(self) -> list[str]:
        return [self.scope(), *self.class_notes(self.metrics), *self._sources(), *self.undefined_notes()]

    def all_notes(self) -> list[str]:
        return [*self.number_notes(), *notes.gap_notes(self.series), *notes.protocol_notes(self.series)]

    def _fixed(self) -> Iterator[str]:
        """The dimensions that have one value, and so stand in no heading."""
        hidden = ["dataset", "split", *([] if "method" in self.dimensions else ["classifier", "selector"])]
        fixed = [
            f"{HEADINGS[dimension].lower()} {self.series[0].labels[dimension]}"
            for dimension in hidden
            if dimension not in self.dimensions and len(group_by(self.series, dimension)) == 1
        ]
        if fixed:
            text = ", ".join(fixed)
            yield f"{text[0].upper()}{text[1:]}."

    def _averaging(self) -> Iterator[str]:
        sizes = {sample.planned for sample in self.samples.values()}
        if sizes == {1}:
            yield "Each number comes from one test set."
            return
        pooled: dict[str, int] = defaultdict(int)
        for sample in (each for each in self.samples.values() if len(each.sources) > 1):
            for dimension in GRID:
                pooled[dimension] = max(pooled[dimension], len(group_by(sample.sources, dimension)))
        if max(pooled["selector"], pooled["classifier"]) > 1:
            del pooled["method"]
        over = [count(size, HEADINGS[dimension].lower()) for dimension, size in pooled.items() if size > 1]
        if {"repeat", "fold"} & set(self.dimensions):
            over = over or ["the repeats or folds not shown"]
        elif any(len(series.places) > 1 for series in self.series):
            over.append(notes.cells_text(self.series))
        total = f" ({count(max(sizes), 'result')})" if len(sizes) == 1 and len(over) > 1 else ""
        yield f"Mean ± standard deviation over {listed(over)}{total}."

    def _sources(self) -> Iterator[str]:
        """Which data sets each metric comes from, when that differs and no heading says it."""
        sources = defaultdict(list)
        for name in self.metrics:
            sources[listed(each.data.name for each in self.series if self._reads(each, name))].append(name)
        if len(sources) > 1 and "dataset" not in self.dimensions:
            yield ("; ".join(f"{listed_labels(names)} from {data}" for data, names in sources.items()) + ".")
        if "mae" in self.metrics and any(
            each.data.kind.has_classes and self._reads(each, "mae") for each in self.series
        ):
            yield "For a classifier, MAE is the mean of 1 minus the probability given to the true class."

    def undefined_notes(self) -> Iterator[str]:
        partial = []
        reasons = {}
        for key, sample in self.samples.items():
            if sample.n_defined < len(sample.values):
                reason = sample.metric.undefined_when if sample.metric else _NOT_MEASURED[sample.name]
                reasons[metric_label(sample.name)] = reason
            if 0 < sample.n_defined < sample.planned:
                place = ", ".join(self.shown(self._keyed, key))
                partial.append(f"{place}: {sample.n_defined} of {sample.planned}")
        for label, reason in reasons.items():
            yield f"{label} is undefined where {reason}. Such values are left blank or out of the mean."
        if partial:
            yield f"{PARTIAL} Some values are missing from this mean. {listed(partial, 8, '; ')}."


def _usual_metrics(many: Sequence[Series]) -> list[str]:
    kinds = by_target_kind(many)
    names = [name for some in kinds for name in (main_metric(some).name, *some[0].data.kind.usual_metrics)]
    if len(kinds) > 1:  # One column must not mix two metrics that share a name, as the two MAEs do.
        names = [name for name in names if len(meanings(name)) == 1]
    return list(dict.fromkeys([*names, "n_features"]))


def scores_table(many: Sequence[Series], spec: TableSpec) -> Table:
    pivot = Pivot(many, spec)
    down, across = pivot.layout["rows"], pivot.layout["columns"]
    samples, columns = pivot.arranged(down, across), pivot.levels(across)
    rows = [
        (pivot.shown(down, row) or ("",), [pivot.entry(samples.get((row, column))) for column in columns])
        for row in pivot.levels(down)
    ]
    headings = [pivot.shown(across, column) or ("Value",) for column in columns]
    unnamed = [] if "metric" in pivot.dimensions else [pivot.label(pivot.metrics[0]) + "."]
    stubs = [HEADINGS[dimension] for dimension in down] or [""]
    first, *rest = pivot.all_notes()
    return Table(spec.name, pivot.title(), stubs, headings, rows, [" ".join([*unnamed, first]), *rest])
