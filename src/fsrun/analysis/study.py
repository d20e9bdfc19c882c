"""A finished or interrupted run, read from its store."""

import hashlib
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.answer import answer_sentences
from fsrun.analysis.prose.verdict import verdict
from fsrun.analysis.statistics.series import Series
from fsrun.analysis.tables import csv_rows
from fsrun.analysis.tables.answer import ANSWER_COLUMNS, answer_rows
from fsrun.analysis.tables.catalogue import Catalogue
from fsrun.runner.records import Cell, Record, Run
from fsrun.runner.store import Store, open_store
from fsrun.wording import count, listed

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 10


class Study(Catalogue):
    """The results of a run. `fsrun.run` returns one, and `Study.load(folder)` reads one from disk.

    Parameters
    ----------
    folder : Path
        The output folder.
    run : Run
        The stored config, with a summary of each data set.

    Attributes
    ----------
    cells : DataFrame
        A row for each finished cell, as in cells.csv.
    comparisons : DataFrame
        A row for each selector and baseline, as in comparisons.csv.
    frequencies : DataFrame
        How often each method chose each feature.
    tables : dict of str to DataFrame
        Every table by name, without rounding.
    verdict : list of str
        Sentences that say whether selection helped.
    failures : dict of str to list of str
        The cells that failed, by cause.
    report_folder : Path
        Where the report's files are.

    Examples
    --------
    >>> import fsrun
    >>> study = fsrun.run({"dataset": "wdbc", "classifiers": ["nb"]}, "results/nb", jobs=0)
    >>> study.cells["n_features"].tolist(), study.failures
    ([30], {})
    """

    def __init__(self, folder: Path, run: Run) -> None:
        super().__init__(run)
        self.folder = folder
        self.report_folder = folder  # A folder below it, if a more complete report was kept there.
        self.is_latest = True  # False if the latest run had nothing to show, and this is an earlier one.
        self.finished_counts: Counter[tuple[str, str, str]] = Counter()  # By data set, split and method.
        self.n_failed = self.n_waiting = 0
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
            study.finals.update(store.final_fits())
        return study

    def _read(self, store: Store, number: int | None) -> None:
        experiment, causes = self.experiment, store.failures() if self.is_latest else {}
        splits: dict[str, int] = {}
        found: dict[tuple[int, int, int], Series] = {}
        for cell, record in store.latest_cells(number):
            key = cell.dataset, splits.setdefault(cell.split, len(splits)), cell.method
            if key not in found:
                data, method = self.run.datasets[cell.dataset], experiment.methods[cell.method]
                found[key] = Series(data, cell.split, method, experiment.repeats, experiment.same_split)
            found[key].add(cell, record)
            self._count(found[key], cell, record, causes.get(cell.key))
        self.series = [found[key] for key in sorted(found)]

    def _count(self, series: Series, cell: Cell, record: Record | None, cause: str | None) -> None:
        # The timing tells a result that was computed again from the one that the report already shows.
        self._digest.update(repr((cell.key, record.fit_seconds if record else cause)).encode())
        self.finished_counts[series.data.name, cell.split, series.method.name] += record is not None
        if record:
            self.warnings.update(record.warnings)
            self.versions.update(record.versions)
        elif cause is None:
            self.n_waiting += 1
        else:
            self.n_failed += 1
            numbers = {
                "run" if series.same_split else "repeat": cell.repeat,
                "fold": series.fold_name(cell.fold),
                "permutation": cell.permutation,
            }
            place = "".join(f", {name} {number}" for name, number in numbers.items() if number)
            self.failures.setdefault(cause, []).append(
                f"{series.method.name} ({series.data.name}, {cell.split}{place})"
            )

    def __repr__(self) -> str:
        return "\n".join(
            [
                f"Study {self.experiment.name!r} in {self.report_folder}",
                *(text for _, texts in self.answer_texts for text in texts),
                *self.verdict,
            ]
        )

    @property
    def fingerprint(self) -> str:
        """Changes whenever the config or a stored result does."""
        return self._digest.hexdigest() + repr(sorted(self.finals))

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """A row for each finished cell, as in cells.csv."""
        import pandas as pd

        lines = csv_rows.cell_lines(self.series, self.experiment.seed)
        return pd.DataFrame(lines, columns=csv_rows.cell_columns(self.series))

    @cached_property
    def comparisons(self) -> "pd.DataFrame":
        """A row for each selector and baseline, as in comparisons.csv."""
        import pandas as pd

        return pd.DataFrame(
            csv_rows.comparison_lines(self.all_comparisons), columns=csv_rows.COMPARISON_COLUMNS
        )

    @cached_property
    def frequencies(self) -> "pd.DataFrame":
        """How many cells of each selecting method chose each feature. Features never chosen have no row."""
        import pandas as pd

        rows = (
            (*series.labels.values(), series.data.features[column].name, times, len(series.finished))
            for series in self.series
            for column, times in (series.chosen.most_common() if series.selects else [])
        )
        return pd.DataFrame(rows, columns=[*self.series[0].labels, "feature", "chosen", "cells"])

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Every table by name, unrounded."""
        return {table.name: table.frame() for table in (*self.main_tables, *self.further_tables)}

    @cached_property
    def answer(self) -> "pd.DataFrame":
        """A row for each data set, as in answer.csv."""
        import pandas as pd

        return pd.DataFrame(answer_rows(self.answers), columns=ANSWER_COLUMNS)

    @property
    def answer_texts(self) -> list[tuple[str, list[str]]]:
        """A heading and the sentences of each answer."""
        several = len(self.run.datasets) > 1
        return [
            (
                f"Answer for {each.series.data.name}" if several else "Answer",
                answer_sentences(each, self.compared),
            )
            for each in self.answers
        ]

    @cached_property
    def verdict(self) -> list[str]:
        return verdict(self.series, self.compared, self.answers, self.experiment.compare, self.rivals)

    @cached_property
    def notes(self) -> list[str]:
        """What concerns the whole run: the data, then the cautions."""
        texts, datasets = [], self.run.datasets
        shared = [note for note in datasets[0].notes if all(note in data.notes for data in datasets)]
        for data in datasets:
            own = (f"{data.name}: {note}" for note in data.notes if note not in shared)
            texts += [notes.describe_data(data), *own]
        return [*texts, *shared, *self.cautions]

    @property
    def cautions(self) -> list[str]:
        """Departures from the plain protocol, advice, and the libraries' warnings."""
        warned = [f"Warning, {count(times, 'time')}: {text}" for text, times in self.warnings.most_common()]
        advice = [*notes.protocol_notes(self.series), *notes.width_advice(self.series)]
        return [*advice, *_first_of(warned, "less frequent warning")]

    @property
    def failure_notes(self) -> list[str]:
        """Failed cells, grouped by cause."""
        causes = sorted(self.failures.items(), key=lambda pair: -len(pair[1]))
        texts = [
            f"{count(len(cells), 'result')} failed: {cause.rstrip('.')}. This affects {listed(cells, 3)}."
            for cause, cells in causes
        ]
        return _first_of(texts, "less frequent cause")


def _first_of(texts: list[str], noun: str) -> list[str]:
    rest = len(texts) - _MOST_LISTED
    return texts if rest <= 0 else [*texts[:_MOST_LISTED], f"Not shown: {count(rest, noun)}."]
