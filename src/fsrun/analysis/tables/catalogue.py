"""Which tables a study gets: those that its config names, and one of each other kind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar, get_args

from fsrun.analysis.statistics.series import Series, telling_dimensions
from fsrun.analysis.tables import inference, listings, published
from fsrun.analysis.tables.pivot import Pivot, chosen, scores_table
from fsrun.analysis.tables.table import Entry, Table
from fsrun.config.outputs import PUBLISHED_SUFFIX, FigureSpec, Spec, TableKind, TableSpec

if TYPE_CHECKING:
    from fsrun.analysis.study import Study

SomeSpec = TypeVar("SomeSpec", TableSpec, FigureSpec)

_MOST_DESCRIBED = 200  # Features. Wider data get a table of attributes only if the config asks.


def main_tables(study: "Study") -> list[Table]:
    """The tables that the config names, after a default table of scores if it names none."""
    specs = list(study.experiment.tables)
    if not any(spec.kind == "scores" for spec in specs):
        specs = [*_default_scores(study), *specs]
    pivots = {spec.name: Pivot(study.series, spec) for spec in specs if spec.published}
    claims = {name: study.claims(pivot) for name, pivot in pivots.items()}
    tables = []
    for spec in specs:
        tables.append(_table(study, spec) or _empty(spec))
        if claims.get(spec.name):
            others = [found for name, found in claims.items() if name != spec.name]
            tables.append(
                published.published_table(pivots[spec.name], claims[spec.name], others, study.sample_interval)
            )
    return tables


def further_tables(study: "Study") -> list[Table]:
    """A table of each other kind that the run has something for."""
    specs = unnamed(TableSpec, get_args(TableKind)[1:], study.experiment.tables)
    if max(len(data.features) for data in study.run.datasets) > _MOST_DESCRIBED:
        specs = [spec for spec in specs if spec.kind != "data"]
    if any("class" in spec.dimensions for spec in study.experiment.tables):
        specs = [spec for spec in specs if spec.kind != "classes"]
    return [table for spec in specs if (table := _table(study, spec))]


def _default_scores(study: "Study") -> list[TableSpec]:
    tasks = dict.fromkeys(data.task for data in study.run.datasets)
    if len(tasks) == 1:
        return unnamed(TableSpec, ["scores"], study.experiment.tables)
    return [
        TableSpec(
            name=_free_name(f"scores-{task}", study.experiment.tables),
            where={"dataset": [data.name for data in study.run.datasets if data.task == task]},
        )
        for task in tasks
    ]


def _table(study: "Study", spec: TableSpec) -> Table | None:
    many = chosen(study.series, spec)
    if spec.kind == "differences":
        return inference.differences_table(
            [each for each in study.compared if spec.keeps(each.ours.labels)], spec
        )
    if spec.kind == "intervals":
        return inference.intervals_table(many, spec, study.interval)
    return _TABLES[spec.kind](many, spec)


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
    "ranks": inference.ranks_table,
    "permutations": inference.permutations_table,
    "search": inference.search_table,
    "classes": _classes_table,
    "features": listings.features_table,
    "panels": listings.panels_table,
    "ranking": listings.ranking_table,
    "ensemble": listings.ensemble_table,
    "data": listings.data_table,
}


def _empty(spec: TableSpec) -> Table:
    rows: list[tuple[tuple[str, ...], list[Entry]]] = [
        (("",), [Entry(f"No finished cell has anything for kind: {spec.kind}.")])
    ]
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
