"""A finished or interrupted run, read from its store."""

import hashlib
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.verdict import verdict
from fsrun.analysis.prose.wording import count, listed
from fsrun.analysis.statistics.comparisons import Comparison, FixedTestSet, compare
from fsrun.analysis.statistics.series import Series, group_by
from fsrun.analysis.tables import catalogue, csv_rows, published
from fsrun.analysis.tables.pivot import CellScores, Key, Pivot
from fsrun.analysis.tables.table import Table
from fsrun.config.outputs import Spec
from fsrun.metrics import Metric
from fsrun.runner.records import Cell, Record, Run
from fsrun.runner.store import Store, open_store

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 10


class Study:
    """The results of a run: `cells`, `comparisons` and `tables` as data frames, and the `verdict`."""

    def __init__(self, folder: Path, run: Run) -> None:
        self.folder, self.run, self.experiment = folder, run, run.experiment
        self.report_folder = folder  # A folder below it, if a more complete report was kept there.
        self.is_latest = True  # False if the latest run had nothing to show, and this is an earlier one.
        self.finished_counts: Counter[tuple[str, str, str]] = Counter()  # By data set, split and method.
        self.n_failed = self.n_waiting = 0
        self.series: list[Series] = []
        self.failures: dict[str, list[str]] = {}  # The cells that failed, by cause.
        self.warnings: Counter[str] = Counter()
        self.versions: dict[str, str] = {}
        self._digest = hashlib.sha256(run.model_dump_json().encode())

    @classmethod
    def load(cls, folder: str | Path, number: int | None = None) -> "Study":
        """Read the latest run in an output folder, or the run with this number, one record at a time."""
        with open_store(Path(folder)) as store:
            study = cls(Path(folder), store.latest_run(number))
            study.is_latest = number in (None, store.latest())
            study._read(store, number)
        return study

    def _read(self, store: Store, number: int | None) -> None:
        experiment, causes = self.experiment, store.failures() if self.is_latest else {}
        specs: list[Spec] = [*experiment.tables, *experiment.figures]
        by_class = any("class" in spec.dimensions for spec in specs)
        splits: dict[str, int] = {}
        found: dict[tuple[int, int, int], Series] = {}
        for cell, record in store.latest_cells(number):
            key = cell.dataset, splits.setdefault(cell.split, len(splits)), cell.method
            if key not in found:
                found[key] = Series(
                    self.run.datasets[cell.dataset],
                    cell.split,
                    experiment.methods[cell.method],
                    experiment.repeats,
                )
            found[key].add(cell, record, by_class)
            self._count(found[key], cell, record, causes.get(cell.key))
        self.series = [found[key] for key in sorted(found)]

    def _count(self, series: Series, cell: Cell, record: Record | None, cause: str | None) -> None:
        # With its timings, a record computed afresh differs from the one that a committed report shows.
        self._digest.update(repr((cell.key, record.fit_seconds if record else cause)).encode())
        self.finished_counts[series.data.name, cell.split, series.method.name] += record is not None
        if record:
            self.warnings.update(record.warnings)
            self.versions.update(record.versions)
        elif cause is None:
            self.n_waiting += 1
        else:
            self.n_failed += 1
            numbers = {"repeat": cell.repeat, "fold": cell.fold, "permutation": cell.permutation}
            place = "".join(f", {name} {number}" for name, number in numbers.items() if number)
            self.failures.setdefault(cause, []).append(
                f"{series.method.name} ({series.data.name}, {cell.split}{place})"
            )

    def __repr__(self) -> str:
        return "\n".join([f"Study {self.experiment.name!r} in {self.report_folder}", *self.verdict])

    @property
    def fingerprint(self) -> str:
        """Changes whenever the config or a stored result does."""
        return self._digest.hexdigest()

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """A row for each finished cell, as in cells.csv."""
        import pandas as pd

        return pd.DataFrame(
            csv_rows.cell_lines(self.series, self.experiment.seed), columns=csv_rows.cell_columns(self.series)
        )

    @cached_property
    def comparisons(self) -> "pd.DataFrame":
        """A row for each selector and baseline, as in comparisons.csv."""
        import pandas as pd

        return pd.DataFrame(csv_rows.comparison_lines(self.compared), columns=csv_rows.COMPARISON_COLUMNS)

    @cached_property
    def frequencies(self) -> "pd.DataFrame":
        """How many cells of each selecting method chose each feature. Features never chosen have no row."""
        import pandas as pd

        rows = (
            {
                **series.labels,
                "feature": series.data.features[column].name,
                "chosen": times,
                "cells": len(series.finished),
            }
            for series in self.series
            for column, times in (series.chosen.most_common() if series.selects else [])
        )
        return pd.DataFrame(rows, columns=[*self.series[0].labels, "feature", "chosen", "cells"])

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
        texts = [
            f"{count(len(cells), 'cell')} failed: {cause.rstrip('.')}. In {listed(cells, 3)}."
            for cause, cells in causes
        ]
        return _first_of(texts, "rarer cause")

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

    def sample_interval(self, sample: CellScores) -> tuple[float, float]:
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
        return catalogue.main_tables(self)

    @cached_property
    def further_tables(self) -> list[Table]:
        return catalogue.further_tables(self)


def _first_of(texts: list[str], noun: str) -> list[str]:
    rest = len(texts) - _MOST_LISTED
    return texts if rest <= 0 else [*texts[:_MOST_LISTED], f"And {count(rest, noun)}."]
