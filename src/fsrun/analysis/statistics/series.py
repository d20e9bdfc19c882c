"""The cells of one data set, split and method, reduced to what reports need as the records stream by."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fsrun.analysis.statistics import significance
from fsrun.arrays import Array
from fsrun.config.experiment import Method
from fsrun.config.outputs import canonical
from fsrun.data.shuffle import ANY_SIZE
from fsrun.data.summary import DataSummary
from fsrun.metrics import Metric, Outcome
from fsrun.runner.records import Cell, Record
from fsrun.splits import parse_split

FEW_CASES = 50  # A class with fewer test rows is rare, if another class has RARE_RATIO times as many.
RARE_RATIO = 4
FEWEST_IN_GROUP = 10  # The score of fewer rows is too rough to count as one of a few in a mean.
_STORED_MEASURES = (
    "evaluations", "search_score", "oob_error", "select_seconds", "fit_seconds", "n_train", "n_dropped",
)  # fmt: skip


@dataclass
class PanelResults:
    """What the best subsets of one size gave, over the cells."""

    subsets: Counter[tuple[int, ...]] = field(default_factory=Counter)
    search_scores: list[float] = field(default_factory=list)
    test_scores: list[float] = field(default_factory=list)


class Series:
    """Arrays have a place for each planned cell, with NaN where it is unfinished."""

    def __init__(
        self, data: DataSummary, split: str, method: Method, repeats: int, same_split: bool = False
    ) -> None:
        self.data, self.split, self.method = data, split, method
        self.same_split = same_split  # The repeats are `runs`.
        self.design = parse_split(split)
        self.one_test_set = self.design.has_one_test_set(1 if same_split else repeats)
        self.metrics = data.kind.metrics
        self.primary: Metric = data.kind.metric(method.recipe.search.metric or data.default_metric)
        self.labels = {
            "dataset": data.name,
            "split": split,
            "method": method.name,
            "selector": method.selector,
            "classifier": method.classifier,
        }
        self.places: list[tuple[int, int]] = []  # Repeat and fold.
        self.finished: list[int] = []  # Positions in `places`. The next lists follow this one.
        self.subsets: list[Array] = []
        self.params: list[dict[str, Any]] = []
        self.matrices: list[Array] = []
        self.test_sets: list[bytes] = []  # Equal for cells with the same test rows.
        self.test_groups: list[Array] = []  # Empty without groups.
        self.train_counts: list[list[int]] = []  # Rows really used, by class, where the record has them.
        self._class_units: list[set[int]] = [set() for _ in data.classes]  # Test groups, else test rows.
        self.groups: Array | None = None
        self.first_key = ""  # Of its first cell. It stands for the method on this data.
        self.predictions: list[Outcome] = []
        self.test_rows: list[Array] = []
        self.units: list[Array] = []  # The group of each test row, or else its number.
        self.curves: list[Array] = []
        self.panels: dict[int, PanelResults] = defaultdict(PanelResults)
        self.panel_seconds = 0.0  # In all cells.
        self.ranking: dict[int, list[float]] = defaultdict(lambda: [0.0, 0])  # Total and count, by column.
        self.importance: dict[int, list[float]] = defaultdict(lambda: [0.0, 0])
        self.members: dict[str, dict[int, float]] = defaultdict(dict)  # Scores, by position.
        self.other_labels: dict[str, list[float]] = defaultdict(list)  # A member's share of rows, by cell.
        self.member_gaps: dict[str, list[float]] = defaultdict(list)
        self.member_widths: list[float] = []  # Each cell's mean.
        self.shuffled: dict[int, list[float]] = defaultdict(list)  # Scores, by permutation.
        self.shuffled_chance: dict[int, list[float]] = defaultdict(list)  # The `chance_level` of each.
        self._shuffled_outcomes: dict[int, list[Outcome]] = defaultdict(list)  # Where they may be pooled.
        self._measured: dict[str, list[float]] = defaultdict(list)
        self._arrays: dict[tuple[str, int | None], Array] = {}

    @property
    def outcomes(self) -> list[Outcome]:
        """The predictions of each repeat, if they are all for the same test rows."""
        return self.predictions if self.one_test_set else []

    @property
    def selects(self) -> bool:
        selector = self.method.recipe.selector
        return selector.type != "all" or selector.after is not None

    @property
    def common_panels(self) -> dict[int, PanelResults]:
        """The sizes that every split has. A mean over only some splits could not be compared with theirs."""
        most = max((len(each.search_scores) for each in self.panels.values()), default=0)
        return {size: each for size, each in sorted(self.panels.items()) if len(each.search_scores) == most}

    @property
    def has_tested_panels(self) -> bool:
        return any(each.test_scores for each in self.panels.values())

    @property
    def width(self) -> int:
        return len(self.data.features)

    @property
    def shuffle_moves_chance(self) -> bool:
        """Groups of unequal size that swap targets change the class shares, which accuracy depends on."""
        return self.primary.from_counts and any(kind in ANY_SIZE for kind in self.data.shuffles)

    def chance_level(self, matrix: Array) -> float:
        """The score if the same predictions were dealt to the same rows at random."""
        expected = np.outer(matrix.sum(axis=1), matrix.sum(axis=0)) / matrix.sum()
        return float(self.primary.score_counts(expected, self.data.positive))

    def add(self, cell: Cell, record: Record | None) -> None:
        if cell.permutation:
            if record is not None:
                outcome = record.outcome(self.data)
                self.shuffled[cell.permutation].append(self.primary.score(outcome))
                if self.design.folds_are_groups:
                    self._shuffled_outcomes[cell.permutation].append(outcome)
                if self.shuffle_moves_chance:
                    self.shuffled_chance[cell.permutation].append(self.chance_level(outcome.confusion()))
            return
        self.places.append((cell.repeat, cell.fold))
        self.first_key = self.first_key or cell.key
        if record is None:
            return
        self.finished.append(len(self.places) - 1)
        self.params.append(record.params)
        subset = np.array(record.features, dtype=np.int32)
        unchanged = self.subsets and np.array_equal(subset, self.subsets[-1])
        self.subsets.append(self.subsets[-1] if unchanged else subset)
        outcome = record.outcome(self.data)
        self.predictions.append(outcome)
        self.test_rows.append(np.array(record.rows, dtype=np.int32))
        self.units.append(
            self.test_rows[-1] if record.groups is None else np.array(record.groups, dtype=np.int32)
        )
        self.groups = None if record.groups is None else self.units[0]
        self._add_rows(record)
        self._add_measures(record)
        if outcome.n_classes:
            self.matrices.append(outcome.confusion().astype(np.int32))
        self._add_details(record)

    def _add_rows(self, record: Record) -> None:
        self.test_sets.append(hashlib.sha256(np.sort(record.rows).tobytes()).digest())
        if record.groups is not None:
            self.test_groups.append(np.unique(record.groups).astype(np.int32))
        for number, units in enumerate(self._class_units):
            if len(units) < FEW_CASES:  # Beyond this, the count is not needed.
                tested = np.asarray(record.rows if record.groups is None else record.groups)
                units.update(tested[np.asarray(record.truth) == number].tolist())
        if record.train_counts:
            self.train_counts.append(record.train_counts)

    def _add_measures(self, record: Record) -> None:
        measures = {name: getattr(record, name) for name in _STORED_MEASURES}
        measures["seconds"] = record.select_seconds + record.fit_seconds
        measures["n_features"], measures["n_test"] = len(record.features), len(record.rows)
        measures["selection_ratio"] = len(record.features) / self.width
        measures["fitness"] = record.curve[-1][1] if record.curve else None
        for name, value in measures.items():
            self._measured[name].append(np.nan if value is None else value)

    def _add_details(self, record: Record) -> None:
        if record.curve:
            self.curves.append(np.array(record.curve))
        self.panel_seconds += record.panel_seconds
        for panel in record.panels:
            results = self.panels[len(panel.features)]
            results.subsets[tuple(sorted(panel.features))] += 1
            results.search_scores.append(panel.search_score)
            if panel.test is not None:
                results.test_scores.append(self.primary.score(record.outcome(self.data, panel.test)))
        for totals, values in ((self.ranking, record.ranking), (self.importance, record.importance)):
            for column, value in zip(record.features, values, strict=False):
                if not math.isnan(value):  # A ranker does not see the features in `always`.
                    totals[column][0] += value
                    totals[column][1] += 1
        for name, made in record.members.items():
            self.members[name][self.finished[-1]] = self.primary.score(record.outcome(self.data, made))
            self.other_labels[name].append(float(np.not_equal(made.predicted, record.test.predicted).mean()))
            self.member_gaps[name].append(record.member_gaps.get(name, np.nan))
        self.member_widths.append(mean_of(record.member_widths))

    def fold_name(self, fold: int) -> str | int:
        return self.data.group_names[fold] if self.design.folds_are_groups else fold

    def is_pooled(self, name: str) -> bool:
        """Whether the folds are groups, of which some is too small or too uniform to have this score."""
        metric = self.metrics.get(canonical(name))
        if not (metric and self.design.folds_are_groups and len(self.finished) > 1):
            return False
        return (
            min(map(len, self.test_rows)) < FEWEST_IN_GROUP
            or len(defined(self.cell_values(name))) < len(self.finished)
            or metric.needs_pooling([each.truth for each in self.predictions])
        )

    def values(self, name: str, number: int | None = None) -> Array:
        """What each planned cell adds to a mean: its own value, or the score of all cells if pooled."""
        if not self.is_pooled(name):
            return self.cell_values(name, number)
        metric, outcome = self.metrics[canonical(name)], Outcome.pooled(self.predictions)
        values = np.full(len(self.places), np.nan)
        is_for_class = number is not None and metric.per_class
        values[self.finished] = metric.score(replace(outcome, positive=number) if is_for_class else outcome)
        return values

    def shuffled_mean(self, permutation: int) -> float:
        if self.is_pooled(self.primary.name):
            return self.primary.score(Outcome.pooled(self._shuffled_outcomes[permutation]))
        return mean_of(self.shuffled[permutation])

    def cell_values(self, name: str, number: int | None = None) -> Array:
        """A metric or measure for each planned cell; with `number`, for that class against the rest."""
        name = canonical(name)
        metric = self.metrics.get(name)
        number = number if metric and metric.per_class else None
        if (name, number) not in self._arrays:
            values = np.full(len(self.places), np.nan)
            if metric and metric.from_counts and self.finished:
                positive = self.data.positive if number is None else number
                values[self.finished] = metric.score_counts(np.array(self.matrices), positive)
            elif metric:
                outcomes = [each if number is None else each.for_class(number) for each in self.predictions]
                values[self.finished] = metric.score_each(outcomes)
            else:
                values[self.finished] = self._measured[name]
            self._arrays[name, number] = values
        return self._arrays[name, number]

    def mean(self, name: str) -> float:
        return mean_of(self.values(name))

    def n_rare_units(self, metric: Metric) -> int | None:
        """The test groups or rows of the rarest class, if they are so few that they limit the evidence."""
        counts = [len(units) for units in self._class_units if units]
        if not counts or min(counts) >= FEW_CASES or metric.is_row_mean:  # That weighs all rows alike.
            return None
        rows = np.sum(self.matrices, axis=(0, 2))
        is_rare = RARE_RATIO * rows[rows > 0].min() < rows.max()
        return min(counts) if is_rare or self.test_groups else None

    def n_undefined(self, name: str) -> int:
        """In how many finished cells the metric has no value."""
        return len(self.finished) - len(defined(self.values(name)))

    def mostly_undefined(self, name: str) -> bool:
        return too_few_scores(self.n_undefined(name), len(self.finished))

    def has_mean(self, name: str) -> bool:
        """Whether the mean of this metric stands for all the splits."""
        return len(self.finished) == len(self.places) and not self.mostly_undefined(name)

    @property
    def searched(self) -> bool:
        return self.mean("evaluations") > 0

    @property
    def optimism(self) -> Array:
        """How much better the search's own score was than the test score, in each cell."""
        gaps = self.values("search_score") - self.values(self.primary.name)
        return -gaps if self.primary.lower_is_better else gaps

    @property
    def stability(self) -> float:
        """Equal splits count once. On one test set all repeats count, as they show what the seed changes."""
        by_split = dict(zip(self.test_sets, self.subsets, strict=True))
        subsets = self.subsets if self.one_test_set else list(by_split.values())
        return significance.stability(np.bincount(np.concatenate(subsets)).tolist(), len(subsets), self.width)

    @cached_property
    def chosen(self) -> Counter[int]:
        """In how many cells each column was selected."""
        columns, counts = np.unique(np.concatenate([np.empty(0, int), *self.subsets]), return_counts=True)
        return Counter(dict(zip(columns.tolist(), counts.tolist(), strict=True)))

    def names(self, columns: Iterable[int]) -> list[str]:
        return [self.data.features[column].name for column in columns]


def too_few_scores(n_undefined: int, n_splits: int) -> bool:
    """Scores are not missing at random, so a mean is trusted only if most splits have one."""
    return 2 * n_undefined >= n_splits > 0


def defined(values: Sequence[float] | Array) -> Array:
    values = np.asarray(values, dtype=float)
    return values[np.isfinite(values)]


def _finite(values: Sequence[float] | Array) -> list[float]:
    # Most samples hold a value or two, on which NumPy's calls would cost more than the sums.
    return list(filter(math.isfinite, values))


def mean_of(values: Sequence[float] | Array) -> float:
    kept = _finite(values)
    return math.fsum(kept) / len(kept) if kept else np.nan


def spread_of(values: Sequence[float] | Array) -> float:
    kept = _finite(values)
    return float(np.std(kept, ddof=1)) if len(kept) > 1 else np.nan


def subject(series: Series, many: Sequence[Series], places: bool = True) -> str:
    """The shortest name that tells a series from the others."""
    method = series.method
    name = method.name
    if name == f"{method.selector}+{method.classifier}":
        alone = all(other.method.classifier == method.classifier for other in many)
        name = method.selector if alone else f"{method.selector} with {method.classifier}"
    for dimension, word in (("dataset", "on"), ("split", "at")):
        if places and any(other.labels[dimension] != series.labels[dimension] for other in many):
            name += f" {word} {series.labels[dimension]}"
    return name


def group_by(many: Iterable[Series], *dimensions: str) -> dict[tuple[str, ...], list[Series]]:
    groups = defaultdict(list)
    for series in many:
        groups[tuple(series.labels[dimension] for dimension in dimensions)].append(series)
    return dict(groups)


def by_target_kind(many: Sequence[Series]) -> list[list[Series]]:
    """The series whose target has classes, and those whose target is a number, in the order given."""
    kinds = dict.fromkeys(series.data.kind.task for series in many)
    return [[series for series in many if series.data.kind.task == kind] for kind in kinds]


def fullest_split(many: Sequence[Series]) -> list[Series]:
    """The series of the split that tested most rows."""
    splits = group_by(many, "split").values()
    return max(splits, key=lambda some: sum(np.nansum(series.values("n_test")) for series in some))


def telling_dimensions(many: Sequence[Series]) -> list[str]:
    """The dimensions that tell these series apart, and always at least the method."""
    crossed = all(each.method.name == f"{each.method.selector}+{each.method.classifier}" for each in many)
    dimensions = [dimension for dimension in ("dataset", "split") if len(group_by(many, dimension)) > 1]
    return [*dimensions, *(["classifier", "selector"] if crossed else ["method"])]
