"""Which tables a study gets: those that its config names, and one of each other kind."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar, get_args

import numpy as np

from fsrun.analysis.statistics.answer import Answer, answers
from fsrun.analysis.statistics.baselines import partners
from fsrun.analysis.statistics.comparisons import Comparison, FixedTestSet, Pairs, compare_pairs
from fsrun.analysis.statistics.intervals import over_splits
from fsrun.analysis.statistics.leading import FEW_METHODS, leading
from fsrun.analysis.statistics.risks import gives_risks
from fsrun.analysis.statistics.rivals import against_rivals
from fsrun.analysis.statistics.series import Series, group_by, telling_dimensions
from fsrun.analysis.tables import contrasts, inference, listings, models, pooled, published
from fsrun.analysis.tables.answer import FEW_ANSWERS, features_of_answers
from fsrun.analysis.tables.characteristics import characteristics_table
from fsrun.analysis.tables.groups import groups_table
from fsrun.analysis.tables.paper import PAPER_KINDS, paper_tables
from fsrun.analysis.tables.pivot import CellScores, Key, Pivot, chosen, scores_table
from fsrun.analysis.tables.table import Entry, Table
from fsrun.config.outputs import PUBLISHED_SUFFIX, FigureSpec, Spec, TableKind, TableSpec
from fsrun.data.characteristics import MOST_DESCRIBED
from fsrun.metrics import Metric
from fsrun.runner.records import FinalFit, Run

SomeSpec = TypeVar("SomeSpec", TableSpec, FigureSpec)


class Catalogue:
    """The comparisons and tables of a run. Each is computed from `series` when it is first needed."""

    def __init__(self, run: Run) -> None:
        self.run, self.experiment = run, run.experiment
        self.series: list[Series] = []
        self.finals: dict[str, FinalFit] = {}
        self._owners: dict[str, str] = {}  # For a table's name, that of its spec.

    @cached_property
    def answers(self) -> list[Answer]:
        return answers(self.series, self.finals)

    @cached_property
    def _test_sets(self) -> dict[Key, FixedTestSet]:
        return {key: FixedTestSet(some) for key, some in group_by(self.series, "dataset", "split").items()}

    @cached_property
    def rivals(self) -> list[Comparison]:
        """The method that `compare` names against each rival: on test score, fitness and size."""
        return against_rivals(self.series, self.experiment.compare, self._compare_pairs)

    @cached_property
    def compared(self) -> list[Comparison]:
        """Each method against its baselines. A pair has one test, so a rival's is not made again."""
        tested = {(each.ours, each.baseline): each for each in self.rivals if not each.measure}
        families = [partners(family) for family in group_by(self.series, "dataset", "split").values()]
        for pairs in families:
            if rest := [pair for pair in pairs if pair not in tested]:
                tested |= {(each.ours, each.baseline): each for each in self._compare_pairs(rest)}
        return [tested[pair] for pairs in families for pair in pairs if pair in tested]

    @property
    def all_comparisons(self) -> list[Comparison]:
        listed = {(each.ours, each.baseline) for each in self.rivals}
        return [*(each for each in self.compared if (each.ours, each.baseline) not in listed), *self.rivals]

    def interval(self, series: Series, metric: Metric) -> tuple[float, float]:
        """The 95% interval of a mean score."""
        if not series.one_test_set:
            return over_splits(series, metric)
        return self._test_sets[series.data.name, series.split].interval(series, metric)

    def sample_interval(self, sample: CellScores) -> tuple[float, float]:
        """The same, in the sample's units, if the sample is all of one series, on one test set."""
        if not all(series.one_test_set for series in sample.sources):
            return np.nan, np.nan
        if sample.metric is None or len(sample.sources) > 1 or sample.planned < len(sample.sources[0].places):
            return np.nan, np.nan
        low, high = self.interval(sample.sources[0], sample.metric)
        return low * sample.factor, high * sample.factor

    def claims(self, pivot: Pivot) -> dict[Key, published.Claim]:
        rows = self.experiment.published.get(pivot.spec.key)
        return published.claims(pivot, rows) if rows else {}

    @cached_property
    def main_tables(self) -> list[Table]:
        return [*self.default_tables, *self.requested_tables]

    @cached_property
    def default_tables(self) -> list[Table]:
        """The tables of `compare`, or else of scores, unless the config has its own of that kind."""
        if not self.experiment.compare:
            return [self._table(spec) or _empty(spec) for spec in self._default_scores()]
        specs = unnamed(TableSpec, _MAIN_WITH_COMPARE, self.experiment.tables)
        return [table for spec in specs for table in self.tables_of(spec)]

    @cached_property
    def requested_tables(self) -> list[Table]:
        """Those that the config names, and that of any list of values for a search's parameter."""
        specs = [*unnamed(TableSpec, ["sensitivity"], self.experiment.tables), *self.experiment.tables]
        pivots = {spec.name: Pivot(self.series, spec) for spec in specs if spec.published}
        claims = {name: self.claims(pivot) for name, pivot in pivots.items()}
        tables = []
        for spec in specs:
            tables += self.tables_of(spec) or ([_empty(spec)] if spec in self.experiment.tables else [])
            if own := claims.get(spec.name):
                others = [found for name, found in claims.items() if name != spec.name]
                tables.append(published.published_table(pivots[spec.name], own, others, self.sample_interval))
        return tables

    @cached_property
    def further_tables(self) -> list[Table]:
        """A table of each other kind that the run has something for."""
        kinds = [kind for kind in get_args(TableKind)[1:] if kind not in PAPER_KINDS]
        if self.experiment.compare:  # The summary has the ranks.
            kinds = ["pairwise", *(kind for kind in kinds if kind != "ranks")]
        if max(len(data.features) for data in self.run.datasets) > MOST_DESCRIBED:
            kinds.remove("data")
        if any("class" in spec.dimensions for spec in self.experiment.tables):
            kinds.remove("classes")
        if self.experiment.compare and len(self.run.datasets) > FEW_ANSWERS:
            kinds = [kind for kind in kinds if kind not in _ABOUT_ONE_DATASET]
        specs = unnamed(TableSpec, kinds, self.experiment.tables)
        if self.experiment.compare:
            specs = [*self._default_scores(), *specs]
        return list(
            filter(None, [self.answer_table, *(each for spec in specs for each in self.tables_of(spec))])
        )

    def tables_of(self, spec: TableSpec) -> list[Table]:
        if spec.kind not in PAPER_KINDS:
            return list(filter(None, [self._table(spec)]))
        tables = []
        others = [each for each in self.experiment.tables if each != spec]
        for table in paper_tables(chosen(self.series, spec), spec, self.experiment.compare, self.rivals):
            # Suffixes can give two specs the same name for a table.
            name = _free_name(table.name, others)
            while self._owners.setdefault(name.casefold(), spec.name) != spec.name:
                name += "-2"
            tables.append(replace(table, name=name))
        return tables

    @cached_property
    def answer_table(self) -> Table | None:
        return features_of_answers(self.answers)

    def _default_scores(self) -> list[TableSpec]:
        """Classes and numbers have different metrics, so each kind of target gets its own table."""
        if any(spec.kind == "scores" for spec in self.experiment.tables):
            return []
        names: dict[str, list[str]] = {}
        for data in self.run.datasets:
            names.setdefault(data.kind.task, []).append(data.name)
        if len(names) == 1:
            return unnamed(TableSpec, ["scores"], self.experiment.tables)
        return [
            TableSpec(name=_free_name(f"scores-{task}", self.experiment.tables), where={"dataset": some})
            for task, some in names.items()
        ]

    def _table(self, spec: TableSpec) -> Table | None:
        needs = _NEEDS.get(spec.kind, lambda series: True)
        if not (many := list(filter(needs, chosen(self.series, spec)))):
            return None
        if most := _MOST_METHODS.get(spec.kind):
            datasets, listed = group_by(many, "dataset").values(), spec in self.experiment.tables
            many = [series for some in datasets for series in leading(some, self.answers, listed, most)]
        if spec.kind == "differences":
            return inference.differences_table([each for each in self.compared if each.ours in many], spec)
        if spec.kind == "intervals":
            return inference.intervals_table(many, spec, self.interval)
        if spec.kind == "wins":
            return contrasts.wins_table(many, spec, self.experiment.compare)
        if spec.kind == "preprocessing":
            return contrasts.preprocessing_table(many, spec, self._compare_pairs)
        return _TABLES[spec.kind](many, spec)

    def _compare_pairs(self, pairs: Pairs) -> list[Comparison]:
        first = pairs[0][0]
        return compare_pairs(pairs, self._test_sets[first.data.name, first.split])


def _classes_table(many: Sequence[Series], spec: TableSpec) -> Table:
    layout = {
        "title": spec.title or "Test scores for each class",
        "rows": [*telling_dimensions(many), "class"],
        "metrics": ["precision", "recall", "specificity", "f1"],
    }
    return scores_table(many, spec.model_copy(update=layout))


_MAIN_WITH_COMPARE = ("datasets", "summary", "journal", "rivals")
_ABOUT_ONE_DATASET = ("calibration", "classes", "characteristics", "data")
_MOST_METHODS = {"calibration": FEW_METHODS, "subgroups": 1}  # Unless the config lists the table.
# What a series must have to appear in a table of that kind.
_NEEDS: dict[str, Callable[[Series], object]] = {
    "intervals": lambda series: series.finished,
    "calibration": gives_risks,
    "subgroups": lambda series: series.finished and series.data.subgroups,
    "groups": lambda series: series.design.folds_are_groups and series.finished,
    "permutations": lambda series: series.shuffled,
    "search": lambda series: series.selects and series.finished,
    "classes": lambda series: len(series.data.classes) > 2,
    "features": lambda series: series.selects,
    "panels": lambda series: series.panels,
    "ranking": lambda series: series.ranking or series.importance,
    "ensemble": lambda series: series.members,
    "contributions": models.importance_totals,
    "tuning": lambda series: series.method.recipe.tune and series.finished,
}
_TABLES = {
    "scores": scores_table,
    "calibration": pooled.calibration_table,
    "subgroups": pooled.subgroups_table,
    "groups": groups_table,
    "ranks": inference.ranks_table,
    "permutations": inference.permutations_table,
    "search": inference.search_table,
    "classes": _classes_table,
    "features": listings.features_table,
    "panels": listings.panels_table,
    "ranking": listings.ranking_table,
    "ensemble": models.ensemble_table,
    "characteristics": characteristics_table,
    "contributions": models.contributions_table,
    "tuning": models.tuning_table,
    "data": listings.data_table,
}


def _empty(spec: TableSpec) -> Table:
    rows = [(("",), [Entry(f"The run has no results for a table of kind: {spec.kind}.")])]
    return Table(spec.name, spec.title or spec.name, [""], [("Note",)], rows)


def _free_name(name: str, named: Sequence[Spec]) -> str:
    taken = {(spec.name + suffix).casefold() for spec in named for suffix in ("", PUBLISHED_SUFFIX)}
    while name.casefold() in taken:
        name += "-default"
    return name


def unnamed(model: type[SomeSpec], kinds: Sequence[str], named: Sequence[SomeSpec]) -> list[SomeSpec]:
    """A spec for each of these kinds that the config does not name."""
    kinds = [kind for kind in kinds if all(spec.kind != kind for spec in named)]
    return [model.model_validate({"name": _free_name(kind, named), "kind": kind}) for kind in kinds]
