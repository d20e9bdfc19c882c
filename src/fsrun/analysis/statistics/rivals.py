"""The method that `compare` names, against each rival: on test score, fitness and size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from fsrun.analysis.statistics import significance
from fsrun.analysis.statistics.comparisons import Comparison
from fsrun.analysis.statistics.fitness import fitness_function
from fsrun.analysis.statistics.series import Series, by_target_kind, group_by, mean_of
from fsrun.analysis.statistics.significance import Difference
from fsrun.arrays import Array

Pairs = list[tuple[Series, Series]]


def like_with_like(many: Sequence[Series], compare: str | None) -> list[list[Series]]:
    """What is compared over the data sets: one split, one kind of target and, if crossed, one classifier."""
    return [
        group
        for of_split in group_by(many, "split").values()
        for alike in by_target_kind(of_split)
        for group in _by_classifier(alike, compare)
    ]


def _by_classifier(many: list[Series], compare: str | None) -> list[list[Series]]:
    """Methods that each bring their own classifier stay together."""
    groups = group_by(many, "classifier")
    with_rivals = {key for key, some in groups.items() if len(group_by(some, "method")) > 1}
    ours = set(group_by([each for each in many if each.method.is_named(compare)], "classifier"))
    return (
        list(groups.values()) if len(ours) > 1 or (len(with_rivals) > 1 and ours <= with_rivals) else [many]
    )


def against_rivals(
    many: Sequence[Series], compare: str | None, test_scores: Callable[[Pairs], list[Comparison]]
) -> list[Comparison]:
    """The rivals of one data set and measure, within `like_with_like`, are a family for Holm's correction."""
    found = []
    for group in like_with_like(many, compare):
        for family in group_by([each for each in group if each.finished], "dataset").values():
            ours = next((each for each in family if each.method.is_named(compare)), None)
            if ours and (pairs := [(ours, rival) for rival in family if rival is not ours]):
                found += test_scores(pairs)
                found += _test_measure("fitness", [pair for pair in pairs if _share_fitness(*pair)])
                found += _test_measure("n_features", pairs)
    return found


def _share_fitness(ours: Series, rival: Series) -> bool:
    return bool(ours.curves and rival.curves) and fitness_function(ours) == fitness_function(rival)


def _test_measure(name: str, pairs: Pairs) -> Iterator[Comparison]:
    found = [_rank_test(name, *pair) for pair in pairs]
    adjusted = significance.holm([each.difference.p_value for each in found])
    return (replace(each, p_adjusted=float(p)) for each, p in zip(found, adjusted, strict=True))


def _runs_by_split(series: Series, name: str) -> dict[bytes, Array]:
    runs: dict[bytes, list[float]] = {}
    for test_set, value in zip(series.test_sets, series.cell_values(name)[series.finished], strict=True):
        if np.isfinite(value):
            runs.setdefault(test_set, []).append(value)
    return {test_set: np.array(values) for test_set, values in runs.items()}


def _rank_test(name: str, ours: Series, rival: Series) -> Comparison:
    """Splits pair the runs. Several runs on the only split differ by their seeds, which pair nothing."""
    first, second = _runs_by_split(ours, name), _runs_by_split(rival, name)
    shared = [test_set for test_set in first if test_set in second]
    gaps = np.array([first[each].mean() - second[each].mean() for each in shared])
    result, lean = Difference(significance.SIGNED_RANK, mean_of(gaps)), None
    if len(shared) > 1 or (shared and len(first[shared[0]]) + len(second[shared[0]]) > 2):
        test = (
            significance.signed_rank(gaps)
            if len(shared) > 1
            else significance.rank_sum(first[shared[0]], second[shared[0]])
        )
        result, lean = replace(result, test=test.name, p_value=test.p_value), test.lean
    return Comparison(ours, rival, result, len(shared), n_splits=len(shared), measure=name, lean=lean)
