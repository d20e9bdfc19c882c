"""A finished or interrupted run, read from its store."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import numpy as np

from fsrun.analysis import evidence, listings, notes, published
from fsrun.analysis.comparisons import Comparison, FixedTestSet, compare
from fsrun.analysis.pivot import Key, Pivot, Sample, chosen, scores_table
from fsrun.analysis.series import Series, group_by, telling_dimensions
from fsrun.analysis.table import Entry, Table
from fsrun.analysis.verdict import verdict
from fsrun.analysis.wording import count, listed
from fsrun.config.outputs import PUBLISHED_SUFFIX, FigureSpec, Spec, TableKind, TableSpec
from fsrun.metrics import METRICS, Metric
from fsrun.runner.records import Cell, Record, Run
from fsrun.runner.store import Store, open_store
from fsrun.splits import Split

if TYPE_CHECKING:
    import pandas as pd

Line = dict[str, Any]
SomeSpec = TypeVar("SomeSpec", TableSpec, FigureSpec)

COMPARISON_COLUMNS = [
    "selector", "classifier", "split", "baseline", "metric", "difference", "ci_low", "ci_high", "p_value",
    "p_adjusted", "dataset", "method", "baseline_method", "test", "n_pairs", "mcnemar_p", "finding",
]  # fmt: skip
_CELL_MEASURES = ["n_features", "evaluations", "search_score", "select_seconds", "fit_seconds"]
_MOST_LISTED = 10
_MOST_DESCRIBED = 200  # Features. Wider data get a table of attributes only if the config asks.


class Study:
    """The results of a run: `cells`, `comparisons` and `tables` as data frames, and the `verdict`."""

    def __init__(self, folder: Path, run: Run) -> None:
        self.folder, self.run, self.experiment = folder, run, run.experiment
        self.series: list[Series] = []
        self.failures: dict[str, list[str]] = {}  # The cells that failed, by cause.
        self.unfinished = 0  # Cells that neither finished nor failed.
        self.warnings: Counter[str] = Counter()
        self.versions: dict[str, str] = {}
        self._digest = hashlib.sha256(run.model_dump_json().encode())

    @classmethod
    def load(cls, folder: str | Path) -> "Study":
        """Read the latest run in an output folder, one record at a time."""
        with open_store(Path(folder)) as store:
            study = cls(Path(folder), store.latest_run())
            study._read(store)
        return study

    def _read(self, store: Store) -> None:
        experiment, causes = self.experiment, store.failures()
        specs: list[Spec] = [*experiment.tables, *experiment.figures]
        by_class = any("class" in spec.dimensions for spec in specs)
        splits: dict[str, int] = {}
        found: dict[tuple[int, int, int], Series] = {}
        for cell, record in store.latest_cells():
            key = cell.dataset, splits.setdefault(cell.split, len(splits)), cell.method
            if key not in found:
                single = experiment.repeats == 1 and Split.parse(cell.split).folds == 1
                found[key] = Series(
                    self.run.datasets[cell.dataset], cell.split, experiment.methods[cell.method], single
                )
            found[key].add(cell, record, by_class)
            self._count(found[key], cell, record, causes.get(cell.key))
        self.series = [found[key] for key in sorted(found)]

    def _count(self, series: Series, cell: Cell, record: Record | None, cause: str | None) -> None:
        # With its timings, a record computed afresh differs from the one that a committed report shows.
        self._digest.update(repr((cell.key, record.fit_seconds if record else cause)).encode())
        if record:
            self.warnings.update(record.warnings)
            self.versions.update(record.versions)
        elif cause is None:
            self.unfinished += 1
        else:
            numbers = {"repeat": cell.repeat, "fold": cell.fold, "permutation": cell.permutation}
            place = "".join(f", {name} {number}" for name, number in numbers.items() if number)
            self.failures.setdefault(cause, []).append(
                f"{series.method.name} ({series.data.name}, {cell.split}{place})"
            )

    def __repr__(self) -> str:
        return "\n".join([f"Study {self.experiment.name!r} in {self.folder}", *self.verdict])

    @property
    def fingerprint(self) -> str:
        """Changes whenever the config or a stored result does."""
        return self._digest.hexdigest()

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """A row for each finished cell, as in cells.csv."""
        import pandas as pd

        return pd.DataFrame(self.cell_lines(), columns=self.cell_columns)

    @cached_property
    def comparisons(self) -> "pd.DataFrame":
        """A row for each selector and baseline, as in comparisons.csv."""
        import pandas as pd

        return pd.DataFrame(self.comparison_lines(), columns=COMPARISON_COLUMNS)

    @cached_property
    def frequencies(self) -> "pd.DataFrame":
        """How many cells of each selecting method chose each feature. Features never chosen have no row."""
        import pandas as pd

        lines = (
            {
                **series.labels,
                "feature": series.data.features[column].name,
                "chosen": times,
                "cells": len(series.finished),
            }
            for series in self.series
            for column, times in (series.chosen.most_common() if series.selects else [])
        )
        return pd.DataFrame(lines, columns=[*self.series[0].labels, "feature", "chosen", "cells"])

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Every table by name, unrounded."""
        return {table.name: table.frame() for table in (*self.main_tables, *self.further_tables)}

    @cached_property
    def verdict(self) -> list[str]:
        return verdict(self.series, self.compared)

    @cached_property
    def notes(self) -> list[str]:
        """What concerns the whole run: the data, then the cautions."""
        several = len(self.run.datasets) > 1
        about_data = [
            text
            for data in self.run.datasets
            for text in (
                notes.describe_data(data),
                *(f"{data.name}: " * several + note for note in data.notes),
            )
        ]
        return [*about_data, *self.cautions]

    @property
    def cautions(self) -> list[str]:
        """Departures from the plain protocol, advice, and the libraries' warnings."""
        warned = [f"Warning, {count(times, 'time')}: {text}" for text, times in self.warnings.most_common()]
        return [
            *notes.protocol_notes(self.series),
            *notes.width_advice(self.series),
            *_first_of(warned, "rarer warning"),
        ]

    @property
    def failure_notes(self) -> list[str]:
        """Failed cells, grouped by cause."""
        causes = sorted(self.failures.items(), key=lambda pair: -len(pair[1]))
        lines = [
            f"{count(len(cells), 'cell')} failed: {cause.rstrip('.')}. In {listed(cells, 3)}."
            for cause, cells in causes
        ]
        return _first_of(lines, "rarer cause")

    @property
    def cell_columns(self) -> list[str]:
        metrics = [name for task in METRICS if task in self._tasks for name in METRICS[task]]
        places = ["dataset", "split", "repeat", "fold", "method", "selector", "classifier", "seed"]
        return [*places, "params", "features", *_CELL_MEASURES, *dict.fromkeys(metrics)]

    @property
    def _tasks(self) -> list[str]:
        return list(dict.fromkeys(data.task for data in self.run.datasets))

    def cell_lines(self) -> Iterator[Line]:
        for some in group_by(self.series, "dataset").values():
            quoted = np.array(
                [json.dumps(each.name, ensure_ascii=False) for each in some[0].data.features], object
            )
            for series in some:
                names = [*_CELL_MEASURES, *METRICS[series.data.task]]
                values = {name: series.values(name).tolist() for name in names}
                for position, subset, params in zip(
                    series.finished, series.subsets, series.params, strict=True
                ):
                    repeat, fold = series.places[position]
                    yield {
                        **series.labels,
                        "repeat": repeat,
                        "fold": fold,
                        "seed": self.experiment.seed + repeat,
                        "params": json.dumps(params, ensure_ascii=False),
                        "features": f"[{', '.join(quoted[subset].tolist())}]",
                        **{name: values[name][position] for name in names},
                        "n_features": len(subset),
                        "evaluations": int(values["evaluations"][position]),
                    }

    def comparison_lines(self) -> Iterator[Line]:
        for each in self.compared:
            yield {
                **each.ours.labels,
                "baseline": each.baseline.method.selector,
                "baseline_method": each.baseline.method.name,
                "metric": each.ours.primary.name,
                "difference": each.difference.value,
                "ci_low": each.difference.low,
                "ci_high": each.difference.high,
                "p_value": each.difference.p_value,
                "p_adjusted": each.p_adjusted,
                "test": each.difference.test,
                "n_pairs": each.n_pairs,
                "mcnemar_p": each.mcnemar_p,
                "finding": each.finding,
            }

    @cached_property
    def _families(self) -> dict[Key, tuple[list[Series], FixedTestSet]]:
        return {
            key: (some, FixedTestSet(some)) for key, some in group_by(self.series, "dataset", "split").items()
        }

    @cached_property
    def compared(self) -> list[Comparison]:
        return [each for family, test_set in self._families.values() for each in compare(family, test_set)]

    def interval(self, series: Series, metric: Metric) -> tuple[float, float]:
        """The 95% interval of a score on one test set."""
        return self._families[series.data.name, series.split][1].interval(series, metric)

    def sample_interval(self, sample: Sample) -> tuple[float, float]:
        """The same, in the sample's units, if the sample is all of one series."""
        if sample.metric is None or len(sample.sources) > 1 or sample.planned < len(sample.sources[0].places):
            return np.nan, np.nan
        low, high = self.interval(sample.sources[0], sample.metric)
        return low * sample.factor, high * sample.factor

    def claims(self, pivot: Pivot) -> dict[Key, published.Claim]:
        rows = self.experiment.published.get(pivot.spec.key)
        return published.claims(pivot, rows) if rows else {}

    @cached_property
    def main_tables(self) -> list[Table]:
        """The tables that the config names, after a default table of scores if it names none."""
        specs = list(self.experiment.tables)
        if not any(spec.kind == "scores" for spec in specs):
            specs = [*self._default_scores(), *specs]
        pivots = {spec.name: Pivot(self.series, spec) for spec in specs if spec.published}
        claims = {name: self.claims(pivot) for name, pivot in pivots.items()}
        tables = []
        for spec in specs:
            tables.append(self._table(spec) or _empty(spec))
            if claims.get(spec.name):
                others = [found for name, found in claims.items() if name != spec.name]
                tables.append(
                    published.published_table(
                        pivots[spec.name], claims[spec.name], others, self.sample_interval
                    )
                )
        return tables

    @cached_property
    def further_tables(self) -> list[Table]:
        """A table of each other kind that the run has something for."""
        specs = unnamed(TableSpec, get_args(TableKind)[1:], self.experiment.tables)
        if max(len(data.features) for data in self.run.datasets) > _MOST_DESCRIBED:
            specs = [spec for spec in specs if spec.kind != "data"]
        if any("class" in spec.dimensions for spec in self.experiment.tables):
            specs = [spec for spec in specs if spec.kind != "classes"]
        return [table for spec in specs if (table := self._table(spec))]

    def _default_scores(self) -> list[TableSpec]:
        (spec,) = unnamed(TableSpec, ["scores"], self.experiment.tables)
        if len(self._tasks) == 1:
            return [spec]
        return [
            TableSpec(
                name=free_name(f"scores-{task}", self.experiment.tables),
                where={"dataset": [data.name for data in self.run.datasets if data.task == task]},
            )
            for task in self._tasks
        ]

    def _table(self, spec: TableSpec) -> Table | None:
        many = chosen(self.series, spec)
        if spec.kind == "differences":
            return evidence.differences_table(
                [each for each in self.compared if spec.keeps(each.ours.labels)], spec
            )
        if spec.kind == "intervals":
            return evidence.intervals_table(many, spec, self.interval)
        return _TABLES[spec.kind](many, spec)


def _first_of(lines: list[str], noun: str) -> list[str]:
    rest = len(lines) - _MOST_LISTED
    return lines if rest <= 0 else [*lines[:_MOST_LISTED], f"And {count(rest, noun)}."]


def _classes_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    if not (several := [series for series in many if len(series.data.classes) > 2]):
        return None
    layout = {
        "title": spec.title or "Test scores for each class",
        "rows": [*telling_dimensions(several), "class"],
        "metrics": ["precision", "recall", "specificity", "f1"],
    }
    return scores_table(several, spec.model_copy(update=layout))


_TABLES = {
    "scores": scores_table,
    "ranks": evidence.ranks_table,
    "permutations": evidence.permutations_table,
    "search": evidence.search_table,
    "classes": _classes_table,
    "features": listings.features_table,
    "panels": listings.panels_table,
    "ranking": listings.ranking_table,
    "ensemble": listings.ensemble_table,
    "data": listings.data_table,
}


def _empty(spec: TableSpec) -> Table:
    rows: list[tuple[tuple[str, ...], list[Entry]]] = [
        (("",), [Entry(f"No finished cell has anything for `kind: {spec.kind}`.")])
    ]
    return Table(spec.name, spec.title or spec.name, [""], [("Note",)], rows)


def free_name(name: str, named: Sequence[Spec]) -> str:
    taken = {(spec.name + suffix).casefold() for spec in named for suffix in ("", PUBLISHED_SUFFIX)}
    while name.casefold() in taken:
        name += "-default"
    return name


def unnamed(model: type[SomeSpec], kinds: Sequence[str], named: Sequence[SomeSpec]) -> list[SomeSpec]:
    """A spec for each of these kinds that the config does not name."""
    kinds = [kind for kind in kinds if all(spec.kind != kind for spec in named)]
    return [model.model_validate({"name": free_name(kind, named), "kind": kind}) for kind in kinds]
