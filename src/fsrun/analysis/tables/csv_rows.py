"""The rows of cells.csv and comparisons.csv."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fsrun.analysis.statistics.comparisons import Comparison
from fsrun.analysis.statistics.convergence import checkpoints, mean_curve
from fsrun.analysis.statistics.series import Series, group_by

Line = dict[str, Any]

COMPARISON_COLUMNS = [
    "selector", "classifier", "split", "baseline", "metric", "difference", "ci_low", "ci_high", "p_value",
    "p_adjusted", "dataset", "method", "baseline_method", "test", "n_pairs", "mcnemar_p", "finding",
    "also_differs_in", "n_groups",
]  # fmt: skip
_CELL_MEASURES = ["n_features", "evaluations", "search_score", "select_seconds", "fit_seconds"]
_OF_SEARCH = ["fitness", "selection_ratio"]
CURVE_COLUMNS = ["dataset", "split", "method", "selector", "classifier", "evaluations", "fitness", "n_runs"]


def cell_columns(many: Sequence[Series]) -> list[str]:
    kinds = sorted({series.data.kind.task: series.metrics for series in many}.items())
    metrics = [name for _, known in kinds for name in known]
    places = ["dataset", "split", "repeat", "fold", "method", "selector", "classifier", "seed"]
    return [*places, "params", "features", *_CELL_MEASURES, *dict.fromkeys(metrics), "n_train", *_OF_SEARCH]


def cell_lines(many: Sequence[Series], seed: int) -> Iterator[Line]:
    for some in group_by(many, "dataset").values():
        # Each name is quoted once, though thousands of cells may list it.
        quoted = np.array(
            [json.dumps(each.name, ensure_ascii=False) for each in some[0].data.features], object
        )
        for series in some:
            names = [*_CELL_MEASURES, *series.metrics, *_OF_SEARCH]
            values = {name: series.cell_values(name).tolist() for name in names}
            n_train = series.values("n_train")
            for position, subset, params in zip(series.finished, series.subsets, series.params, strict=True):
                repeat, fold = series.places[position]
                yield {
                    **series.labels,
                    "repeat": repeat,
                    "fold": series.fold_name(fold),
                    "seed": seed + repeat,
                    "params": json.dumps(params, ensure_ascii=False),
                    "features": f"[{', '.join(quoted[subset].tolist())}]",
                    **{name: each[position] for name, each in values.items()},
                    "n_features": len(subset),
                    "evaluations": int(values["evaluations"][position]),
                    "n_train": int(n_train[position]),
                }


def curve_lines(many: Sequence[Series]) -> Iterator[Line]:
    """The searches of one data set and split share their numbers of evaluations."""
    for searches in group_by([each for each in many if each.curves], "dataset", "split").values():
        spent = checkpoints(searches)
        for series in searches:
            for evaluations, fitness in zip(spent.tolist(), mean_curve(series, spent).tolist(), strict=True):
                if not math.isnan(fitness):
                    point = {"evaluations": evaluations, "fitness": fitness, "n_runs": len(series.curves)}
                    yield series.labels | point


def comparison_lines(comparisons: Sequence[Comparison]) -> Iterator[Line]:
    for each in comparisons:
        yield {
            **each.ours.labels,
            "baseline": each.baseline.method.selector,
            "baseline_method": each.baseline.method.name,
            "metric": each.metric_name,
            "difference": each.difference.value,
            "ci_low": each.difference.low,
            "ci_high": each.difference.high,
            "p_value": each.difference.p_value,
            "p_adjusted": each.p_adjusted,
            "test": each.difference.test,
            "n_pairs": each.n_pairs,
            "mcnemar_p": each.mcnemar_p,
            "finding": each.finding,
            "also_differs_in": "; ".join(each.also_differs_in),
            "n_groups": each.n_groups,
        }
