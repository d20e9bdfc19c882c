"""Each row's test predictions. No other output shows single rows, so this is written only on request."""

from collections.abc import Iterator
from pathlib import Path

from fsrun import output_files
from fsrun.analysis.statistics.series import Series
from fsrun.analysis.study import Study
from fsrun.errors import InputError
from fsrun.report import plain
from fsrun.report.folder import Folder
from fsrun.runner.store import FILE_NAME

COLUMNS = ["dataset", "split", "repeat", "fold", "method", "id", "truth", "prediction"]


def write_predictions(study: Study, path: Path, overwrite: bool) -> None:
    output_files.require_free(path, overwrite, study.folder / FILE_NAME, *Folder(study.folder).paths())
    for data in study.run.datasets:
        if data.restricted:
            raise InputError(f"the licence of {data.name} forbids passing on the values of its rows")
    classes = list(dict.fromkeys(label for data in study.run.datasets for label in data.classes))
    lines = (line for series in study.series for line in _lines(series, classes))
    text = plain.csv_text([*COLUMNS, *(f"probability {label}" for label in classes)], lines)
    output_files.write(path, plain.csv_bytes(text), overwrite)


def _lines(series: Series, classes: list[str]) -> Iterator[list[object]]:
    data = series.data
    places = [data.classes.index(label) if label in data.classes else None for label in classes]
    for position, rows, outcome in zip(series.finished, series.test_rows, series.predictions, strict=True):
        repeat, fold = series.places[position]
        cell = [data.name, series.split, repeat, series.fold_name(fold), series.method.name]
        for place in rows.argsort().tolist():
            row = int(rows[place])
            values = [outcome.truth[place].item(), outcome.predicted[place].item()]
            risks = [] if outcome.scores is None else outcome.scores[place].tolist()
            yield [
                *cell,
                data.ids[row] if data.ids else row + 1,
                *(data.classes[value] if data.classes else value for value in values),
                *(risks[number] if risks and number is not None else "" for number in places),
            ]
