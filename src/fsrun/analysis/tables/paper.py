"""The tables of a paper on a search. A spec gives one for each metric, split and classifier."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fsrun.analysis.prose.names import classifier_name
from fsrun.analysis.statistics.comparisons import Comparison, main_metric
from fsrun.analysis.statistics.rivals import like_with_like
from fsrun.analysis.statistics.series import Series
from fsrun.analysis.tables.journal import datasets_table, journal_table
from fsrun.analysis.tables.rivals import pairwise_table, rivals_table, summary_table
from fsrun.analysis.tables.sensitivity import sensitivity_table, varied_selectors
from fsrun.analysis.tables.table import Table
from fsrun.config.outputs import TableSpec

PAPER_KINDS = ("datasets", "summary", "journal", "rivals", "pairwise", "sensitivity")


def paper_tables(
    many: Sequence[Series], spec: TableSpec, compare: str | None, rivals: Sequence[Comparison]
) -> list[Table]:
    if spec.kind == "datasets":
        return [datasets_table(many, spec)]
    if spec.kind == "sensitivity":
        groups = [some for group in like_with_like(many, None) for some in varied_selectors(group).values()]
    else:
        groups = like_with_like(many, compare)
    settings = [_settings(group) for group in groups]
    varying = [len(set(values)) > 1 for values in zip(*settings, strict=True)]
    tables: dict[str, Table] = {}
    for group, setting in zip(groups, settings, strict=True):
        own = [value for value, varies in zip(setting, varying, strict=True) if varies and value]
        for metric, table in _of_group(group, spec, compare, rivals):
            if table:
                parts = filter(None, [spec.name, metric, *(_for_file(value) for value in own)])
                name = "-".join(parts)
                name += f"-{len(tables) + 1}" if name in tables else ""
                title = f"{table.title} ({', '.join(own)})" if own else table.title
                tables[name] = replace(table, name=name, title=title)
    return list(tables.values())


def _settings(group: Sequence[Series]) -> tuple[str, str, str]:
    classifiers = {classifier_name(series.method) for series in group}
    return group[0].data.task, classifiers.pop() if len(classifiers) == 1 else "", group[0].split


def _for_file(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:30]


def _of_group(
    group: Sequence[Series], spec: TableSpec, compare: str | None, rivals: Sequence[Comparison]
) -> Iterator[tuple[str, Table | None]]:
    """Each table, after the metric or the selector that its name needs."""
    score = main_metric([each for each in group if each.method.is_named(compare)] or group).name
    usual = [score, "fitness", "n_features", *(["selection_ratio"] if spec.kind == "journal" else [])]
    data = group[0].data
    metrics = [name for name in spec.metrics or usual if spec.reads(name, data.name, data.task)]
    if spec.kind == "summary":
        yield "", summary_table(group, spec, metrics, rivals)
        return
    if spec.kind == "sensitivity":
        ((name, _),) = varied_selectors(group)
        yield _for_file(name), sensitivity_table(group, spec, name, metrics)
        return
    for metric in metrics:
        suffix = "" if len(spec.metrics) == 1 else metric
        if spec.kind == "journal":
            yield suffix, journal_table(group, spec, metric)
        elif spec.kind == "rivals":
            yield suffix, rivals_table(group, spec, metric, rivals)
        else:
            yield suffix, pairwise_table(group, spec, metric)
