"""The method that `compare` names, against each rival: on test score, fitness and size."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from fsrun.analysis.statistics import significance
from fsrun.analysis.statistics.comparisons import Comparison, Pairs
from fsrun.analysis.statistics.fitness import fitness_function
from fsrun.analysis.statistics.series import Series, by_target_kind, group_by, mean_of
from fsrun.analysis.statistics.significance import Difference
from fsrun.arrays import Array

Key = TypeVar("Key")


def without_other_values(many: Sequence[Series], compare: str | None) -> list[Series]:
    """If `compare` names a selector with a list of values, only the first of them faces the rivals."""
    return [
        each
        for each in many
        if not (each.method.variation and each.method.variation.of == compare)
        or each.method.is_named(compare)
    ]


def like_with_like(many: Sequence[Series], compare: str | None) -> list[list[Series]]:
    """What is compared over the data sets: one split, one kind of target and, if crossed, one classifier."""
    return [
        group
        for of_split in group_by(without_other_values(many, compare), "split").values()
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


def _means_by(series: Series, name: str, keys: Sequence[Key]) -> dict[Key, float]:
    """`keys` has one for each finished cell."""
    values: dict[Key, list[float]] = {}
    for key, value in zip(keys, series.cell_values(name)[series.finished].tolist(), strict=True):
        if math.isfinite(value):
            values.setdefault(key, []).append(value)
    return {key: mean_of(some) for key, some in values.items()}


def _repeats_one_split(series: Series) -> bool:
    """Whether several runs all had the same test rows."""
    repeats, folds = zip(*series.places, strict=True)
    return len({repeats[each] for each in series.finished}) > 1 and len(set(series.test_sets)) <= len(
        set(folds)
    )


def _whole_runs(series: Series, name: str) -> Array:
    """The mean of each run over its folds."""
    repeats = [series.places[position][0] for position in series.finished]
    n_folds, sizes = len({fold for _, fold in series.places}), Counter(repeats)
    return np.array([mean for run, mean in _means_by(series, name, repeats).items() if sizes[run] == n_folds])


def _rank_test(name: str, ours: Series, rival: Series) -> Comparison:
    """Splits pair the runs. Runs on one split differ only by their seeds, which pair nothing."""
    first, second = (_means_by(each, name, each.test_sets) for each in (ours, rival))
    gaps = np.array([first[test_set] - second[test_set] for test_set in first if test_set in second])
    n_values = len(gaps)
    runs = [_whole_runs(each, name) for each in (ours, rival) if _repeats_one_split(each)]
    if len(runs) == 2 and all(map(len, runs)):
        test, n_values = significance.rank_sum(*runs), min(map(len, runs))
    elif len(gaps) > 1:
        test = significance.signed_rank(gaps)
    else:
        test = significance.RankTest(significance.SIGNED_RANK, np.nan, 0)
    difference = Difference(test.name, mean_of(gaps), p_value=test.p_value)
    return Comparison(ours, rival, difference, n_values, n_splits=n_values, measure=name, lean=test.lean)
