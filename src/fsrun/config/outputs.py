"""The tables and figures that a config asks for, and their checks against the grid."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from fsrun.config.errors import ConfigError
from fsrun.config.published import Row, read_published
from fsrun.errors import InputError, unknown
from fsrun.metrics import ALIASES, METRICS, Task, metric_names
from fsrun.schemas import Frozen, Place

GRID = ("dataset", "split", "method", "selector", "classifier")
DIMENSIONS = (*GRID, "repeat", "fold", "class", "metric")
# What a table can show besides the scores of test rows.
MEASURES = {
    "n_features": "Features",
    "selection_ratio": "Selection ratio",
    "fitness": "Fitness",
    "evaluations": "Evaluations",
    "search_score": "Search score",
    "oob_error": "Out-of-bag error",
    "select_seconds": "Selection time (s)",
    "fit_seconds": "Fit time (s)",
    "seconds": "Time (s)",
}
PUBLISHED_SUFFIX = "-published"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,79}")
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # No file names on Windows.
_TAKEN = ("answer", "answer-features", "cells", "comparisons", "convergence-curves", "tables", "readme")

_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Names = Annotated[list[str], _ONE_OR_MORE]
TableKind = Literal[
    "scores", "differences", "intervals", "groups", "calibration", "subgroups", "ranks", "permutations",
    "search", "classes", "features", "panels", "ranking", "ensemble", "characteristics", "data",
    "contributions", "tuning", "preprocessing", "wins", "datasets", "summary", "journal", "rivals",
    "pairwise", "sensitivity",
]  # fmt: skip
Statistic = Literal["mean", "sd", "best", "worst"]
FigureKind = Literal[
    "bars", "differences", "size", "roc", "calibration", "decision", "frequency", "convergence", "confusion",
    "boxes", "critical-difference",
]  # fmt: skip


class Output(Frozen):
    name: str
    title: str | None = None
    where: dict[str, Names] = {}  # A list also sets the order.
    metrics: Names = []
    percent: Names = []
    metric_from: dict[str, str] = {}  # The one data set that a metric is read from.
    published: str | None = None

    @property
    def layout(self) -> dict[str, list[str]]:
        """The dimensions under each of the keys that place them."""
        raise NotImplementedError

    @property
    def dimensions(self) -> list[str]:
        return [dimension for dimensions in self.layout.values() for dimension in dimensions]

    @property
    def rows_chosen(self) -> bool:
        """Whether `rows` or `x` is given. If not, it takes every dimension that varies."""
        return bool(next(iter(self.layout.values())))

    def reads(self, metric: str, dataset: str, task: Task) -> bool:
        """Whether that data set gives values of the metric here."""
        applies = metric in MEASURES or canonical(metric) in METRICS[task]
        has_classes = task == "classification" or "class" not in self.dimensions
        return applies and has_classes and self.metric_from.get(metric, dataset) == dataset

    def keeps(self, cell: dict[str, Any]) -> bool:
        return all(cell[dimension] in values for dimension, values in self.where.items())


class TableSpec(Output):
    kind: TableKind = "scores"
    rows: Names = []
    columns: Names = []
    statistics: Annotated[list[Statistic], _ONE_OR_MORE] = []
    digits: Annotated[int, Field(ge=0, le=12)] | None = None  # None suits each metric.

    @property
    def layout(self) -> dict[str, list[str]]:
        return {"rows": self.rows, "columns": self.columns}

    @property
    def key(self) -> str:
        return self.name


class FigureSpec(Output):
    kind: FigureKind = "bars"
    x: Names = []
    series: Names = []
    panels: Names = []
    each: Names = []  # A file for each value.

    @property
    def layout(self) -> dict[str, list[str]]:
        return {"x": self.x, "series": self.series, "panels": self.panels, "each": self.each}

    @property
    def key(self) -> str:
        return f"figures/{self.name}"


Spec = TableSpec | FigureSpec
Grid = list[dict[str, Any]]

_MEASURED = {"metrics", "percent", "metric_from"}
_KEYS_OF_KIND = {
    "scores": {*_MEASURED, "published", "rows", "columns"},
    "bars": {*_MEASURED, "published", "x", "series", "panels", "each"},
    "boxes": {"metrics", "percent"},
    "critical-difference": {"metrics"},
    "features": _MEASURED,
    "journal": {"metrics", "percent", "statistics"},
    "sensitivity": {"metrics", "percent"},
    "summary": {"metrics", "percent"},
    "rivals": {"metrics"},
    "pairwise": {"metrics"},
    "intervals": {"metrics"},
    "subgroups": {"metrics"},
}


def canonical(metric: str) -> str:
    return ALIASES.get(metric, metric)


def is_rate(metric: str, task: Task) -> bool:
    """Whether the metric has no units, so that it can be shown as a percentage."""
    if metric in MEASURES:
        is_score = task == "classification" and metric in ("search_score", "oob_error")
        return is_score or metric == "selection_ratio"
    return not METRICS[task][canonical(metric)].has_units


def check_outputs(
    tables: Sequence[TableSpec], figures: Sequence[FigureSpec], grid: Grid, folder: Path
) -> dict[str, list[Row]]:
    """Refuse what could not be shown. Returns each published file's rows, by its table's or figure's key."""
    published = {}
    sections: dict[str, Sequence[Spec]] = {"tables": tables, "figures": figures}
    for section, specs in sections.items():
        taken = set(_TAKEN)
        for position, spec in enumerate(specs):
            place = (section, position)
            _check_name(spec, taken, (*place, "name"))
            _check_layout(spec, place)
            cells = _check_where(spec, grid, (*place, "where"))
            tasks = _check_metrics(spec, cells, place)
            if spec.published is not None:
                try:
                    published[spec.key] = _published_rows(spec, folder / spec.published, cells, tasks)
                except InputError as error:
                    raise ConfigError((*place, "published"), str(error)) from error
    return published


def _check_name(spec: Spec, taken: set[str], place: Place) -> None:
    if not _NAME.fullmatch(spec.name) or _DEVICES.fullmatch(spec.name):
        raise ConfigError(
            place,
            f"{spec.name!r} cannot be a file's name. Use up to 80 letters, digits, dots, '-' and '_', "
            "and put the caption in `title`",
        )
    for name in [spec.name, *([spec.name + PUBLISHED_SUFFIX] if spec.published else [])]:
        if name.casefold() in taken:
            raise ConfigError(place, f"another output is already named {name!r}; choose another name")
        taken.add(name.casefold())


def _require(kind: str, name: str, known: Iterable[str], place: Place) -> None:
    names = list(dict.fromkeys(known))
    if name not in names:
        raise ConfigError(place, unknown(kind, name, names))


def _check_layout(spec: Spec, place: Place) -> None:
    for key in sorted(
        {*spec.layout, *_MEASURED, "published", "statistics"} - _KEYS_OF_KIND.get(spec.kind, set())
    ):
        if getattr(spec, key, None):
            raise ConfigError((*place, key), f"`{key}` has no meaning with `kind: {spec.kind}`; remove it")
    used = set()
    for key, dimensions in spec.layout.items():
        for position, dimension in enumerate(dimensions):
            _require("dimension", dimension, DIMENSIONS, (*place, key, position))
            if dimension in used:
                raise ConfigError((*place, key, position), f"{dimension!r} is used twice; keep one")
            used.add(dimension)


def _check_where(spec: Spec, grid: Grid, place: Place) -> Grid:
    for dimension, values in spec.where.items():
        _require("dimension for `where`", dimension, GRID, (*place, dimension))
        for value in values:
            _require(dimension, value, (cell[dimension] for cell in grid), (*place, dimension))
    cells = [cell for cell in grid if spec.keeps(cell)]
    if not cells:
        raise ConfigError(place, "no cell has all of these values")
    return cells


def _check_metrics(spec: Spec, cells: Grid, place: Place) -> dict[str, set[Task]]:
    """Returns the tasks that each metric is read from."""
    named = spec.metrics or [*metric_names(), *MEASURES]
    for metric, dataset in spec.metric_from.items():
        _require("metric", metric, named, (*place, "metric_from", metric))
        _require("dataset", dataset, (cell["dataset"] for cell in cells), (*place, "metric_from", metric))
    datasets = {cell["dataset"]: cell["task"] for cell in cells}
    if "class" in spec.dimensions and "classification" not in datasets.values():
        raise ConfigError(place, "`class` needs a classification data set")
    tasks = {
        metric: {task for dataset, task in datasets.items() if spec.reads(metric, dataset, task)}
        for metric in [*metric_names(), *MEASURES]
    }
    dimensions = spec.dimensions
    for position, metric in enumerate(spec.metrics):
        here = (*place, "metrics", position)
        _require("metric", metric, tasks, here)
        if metric in spec.metrics[:position]:
            raise ConfigError(here, f"{metric!r} is listed twice; keep one")
        if not tasks[metric]:
            other = next(task for task in METRICS if metric in MEASURES or canonical(metric) in METRICS[task])
            raise ConfigError(here, f"{metric!r} is a {other} metric, and no {other} cell is shown here")
        if (
            len(tasks[metric]) > 1
            and metric not in MEASURES
            and spec.rows_chosen
            and "dataset" not in dimensions
        ):
            raise ConfigError(
                here,
                f"{metric!r} means one thing for classes and another for numbers, so it cannot be averaged "
                f"over both. Show `dataset`, or pick one with `metric_from: {{{metric}: NAME}}`",
            )
    for position, metric in enumerate(spec.percent):
        _require("metric", metric, named, (*place, "percent", position))
        if not all(is_rate(metric, task) for task in tasks[metric]):
            raise ConfigError((*place, "percent", position), f"{metric!r} has units, so it is no percentage")
    return tasks


def _published_rows(spec: Spec, path: Path, cells: Grid, tasks: dict[str, set[Task]]) -> list[Row]:
    if not spec.metrics:
        raise InputError("list the `metrics` to set beside the published numbers")
    shown = [dimension for dimension in spec.dimensions if dimension != "metric"]
    if finer := [dimension for dimension in shown if dimension not in GRID]:
        raise InputError(f"published numbers cannot be matched by {finer[0]}; show that in another table")
    fractions = [
        metric
        for metric in spec.metrics
        if metric not in spec.percent and all(is_rate(metric, task) for task in tasks[metric])
    ]
    levels = [
        {dimension: cell[dimension] for dimension in GRID}
        for cell in cells
        if any(spec.reads(metric, cell["dataset"], cell["task"]) for metric in spec.metrics)
    ]
    shown = shown if spec.rows_chosen else list(GRID)
    return read_published(path, levels, shown, spec.metrics, list(tasks), fractions)
