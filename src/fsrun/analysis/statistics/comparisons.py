"""Each method against its baselines, and scores against chance."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsrun.analysis.statistics import significance
from fsrun.analysis.statistics.baselines import BaselineKind, other_differences
from fsrun.analysis.statistics.series import (
    Series,
    defined,
    mean_of,
    too_few_scores,
)
from fsrun.analysis.statistics.significance import ALPHA, Difference
from fsrun.arrays import Array
from fsrun.metrics import Metric, Outcome, get_metric

_ROWS_DEPEND_ON_METHOD = ("precision", "npv")
WITH_OTHER_CHANGES = "with other changes"
Pairs = list[tuple[Series, Series]]


@dataclass(frozen=True)
class Comparison:
    ours: Series
    baseline: Series
    difference: Difference  # Ours minus the baseline's, on our primary metric.
    n_pairs: int  # Distinct test sets on which both methods have a score.
    n_groups: int | None = None  # In those test sets.
    n_rare_units: int | None = None  # Of the rarest class, where they limit the evidence.
    n_splits: int = 1  # That both methods finished, equal ones included.
    n_undefined: int = 0  # Those of them in which a score is undefined.
    mcnemar_p: float = np.nan  # Of accuracy, whatever the primary metric.
    p_adjusted: float = np.nan
    measure: str | None = None  # What the difference is in, if not the primary metric. Less of it is better.
    lean: float | None = None  # The direction that a test of ranks found, which the mean may not share.

    @property
    def metric_name(self) -> str:
        return self.measure or self.ours.primary.name

    @property
    def against(self) -> BaselineKind:
        return BaselineKind.of(self.baseline)

    @cached_property
    def also_differs_in(self) -> list[str]:
        return other_differences(self.ours, self.baseline)

    @property
    def largest_loss(self) -> float:
        """The unfavourable end of the difference's interval, as an amount lost."""
        return self.difference.high if self.ours.primary.lower_is_better else -self.difference.low

    @property
    def mostly_undefined(self) -> bool:
        return too_few_scores(self.n_undefined, self.n_splits)

    @property
    def result(self) -> str:
        """How the method did against its baseline, whatever the cause."""
        if np.isnan(self.p_adjusted):
            return "no test"
        if self.p_adjusted >= ALPHA:
            return "no detectable difference"
        is_lower = (self.difference.value if self.lean is None else self.lean) < 0
        return "better" if is_lower == bool(self.measure or self.ours.primary.lower_is_better) else "worse"

    @property
    def finding(self) -> str:
        """The result, marked if something other than the selector could have caused it."""
        if self.also_differs_in and self.result != "no test":
            return f"{self.result}, {WITH_OTHER_CHANGES}"
        return self.result


class FixedTestSet:
    """The methods that share one fixed set of test rows."""

    def __init__(self, many: Sequence[Series]) -> None:
        self._many = [series for series in many if series.outcomes]
        self._resampled: dict[str, dict[Series, Array]] = {}

    @cached_property
    def units(self) -> Array:
        return significance.units_of(len(self._many[0].outcomes[0].truth), self._many[0].groups)

    @property
    def n_groups(self) -> int | None:
        return None if self._many[0].groups is None else int(self.units.max()) + 1

    def resampled(self, series: Series, metric: Metric) -> Array:
        """The series' score on each bootstrap resample, averaged over its repeats."""
        if metric.name not in self._resampled:
            outcomes = [outcome for each in self._many for outcome in each.outcomes]
            scores = iter(significance.bootstrap(metric, outcomes, self.units))
            self._resampled[metric.name] = {
                each: np.mean([next(scores) for _ in each.outcomes], axis=0) for each in self._many
            }
        return self._resampled[metric.name][series]

    def _successes(self, series: Series, metric: Metric) -> Array | None:
        """None unless the metric is a proportion of independent rows, under one set of predictions."""
        first = series.outcomes[0]
        alike = all(np.array_equal(first.predicted, other.predicted) for other in series.outcomes[1:])
        if not (alike and first.n_classes and self.units.max() + 1 == len(self.units)):
            return None
        return significance.successes(metric, first)

    def interval(self, series: Series, metric: Metric) -> tuple[float, float]:
        """Wilson's 95% interval for a proportion, else the bootstrap's percentiles."""
        if not series.outcomes or np.isnan(series.mean(metric.name)):
            return np.nan, np.nan
        if (hits := self._successes(series, metric)) is not None:
            return significance.wilson(int(hits.sum()), len(hits))
        scores = defined(self.resampled(series, metric))
        if len(scores) < 2 or scores.min() == scores.max():  # A perfect score is not a certain one.
            return np.nan, np.nan
        tail = ALPHA / 2
        if n_units := _fewest(self.n_groups, series.n_rare_units(metric)):
            if n_units < significance.FEWEST_UNITS:
                return np.nan, np.nan
            tail = significance.expanded_tail(n_units)
        low, high = np.quantile(scores, [tail, 1 - tail])
        return float(low), float(high)

    def mcnemar(self, ours: Series, baseline: Series, metric: Metric) -> Difference | None:
        first, second = self._successes(ours, metric), self._successes(baseline, metric)
        if first is None or second is None or metric.name in _ROWS_DEPEND_ON_METHOD:
            return None
        return significance.mcnemar(first, second)

    def compare(self, ours: Series, baseline: Series) -> Comparison:
        metric = ours.primary
        difference = self.mcnemar(ours, baseline, metric) or self._bootstrap(ours, baseline, metric)
        right = self.mcnemar(ours, baseline, get_metric("accuracy", "classification"))
        n_rare_units = ours.n_rare_units(metric) if difference.test != "McNemar" else None
        mcnemar_p = right.p_value if right else np.nan
        return Comparison(ours, baseline, difference, 1, self.n_groups, n_rare_units, mcnemar_p=mcnemar_p)

    def _bootstrap(self, ours: Series, baseline: Series, metric: Metric) -> Difference:
        differs = np.full(len(self.units), metric.needs_scores)
        for outcome in (*ours.outcomes, *baseline.outcomes):
            differs |= outcome.predicted != ours.outcomes[0].predicted
        # A few cases that happen to agree show the bootstrap no spread, so their number limits the test.
        n_units = ours.n_rare_units(metric) or int(self.units.max()) + 1
        return significance.paired_bootstrap(
            ours.mean(metric.name) - baseline.mean(metric.name),
            self.resampled(ours, metric) - self.resampled(baseline, metric),
            n_units,
            min(n_units, len(np.unique(self.units[differs]))),
        )


def _fewest(*counts: int | None) -> int | None:
    return min((count for count in counts if count is not None), default=None)


def _compare_pooled(ours: Series, baseline: Series) -> Comparison:
    """The predictions for all groups as one test set, from which the bootstrap draws whole groups."""
    metric, n_groups = ours.primary, len(ours.finished)
    first, second = (Outcome.pooled(each.predictions) for each in (ours, baseline))
    units = np.repeat(np.arange(n_groups), [len(rows) for rows in ours.test_rows])
    scores = significance.bootstrap(metric, [first, second], units)
    n_units = ours.n_rare_units(metric) or n_groups
    n_differing = len(np.unique(units[(first.predicted != second.predicted) | metric.needs_scores]))
    difference = significance.paired_bootstrap(
        metric.score(first) - metric.score(second), scores[0] - scores[1], n_units, min(n_units, n_differing)
    )
    return Comparison(ours, baseline, difference, n_groups, n_groups, ours.n_rare_units(metric), n_groups)


def _compare_resampled(ours: Series, baseline: Series) -> Comparison:
    name = ours.primary.name
    if (ours.is_pooled(name) or baseline.is_pooled(name)) and ours.finished == baseline.finished:
        return _compare_pooled(ours, baseline)
    differences = ours.cell_values(name) - baseline.cell_values(name)
    n_splits = len(set(ours.finished) & set(baseline.finished))
    n_undefined = n_splits - len(defined(differences))
    scored = [cell for cell, place in enumerate(ours.finished) if np.isfinite(differences[place])]
    if too_few_scores(n_undefined, n_splits):
        scored = []
    # A split that comes up again brings no new test rows, so it counts once.
    by_test_set = defaultdict(list)
    for cell in scored:
        by_test_set[ours.test_sets[cell]].append(differences[ours.finished[cell]])
    distinct = np.array([mean_of(values) for values in by_test_set.values()])
    # A method may have dropped training rows, and the smaller training set is the safer one.
    test_to_train = ours.mean("n_test") / min(ours.mean("n_train"), baseline.mean("n_train"))
    n_groups = None
    if ours.test_groups and scored:
        n_groups = len(np.unique(np.concatenate([ours.test_groups[cell] for cell in scored])))
    n_rare_units = ours.n_rare_units(ours.primary) if scored else None
    difference = significance.corrected_t(distinct, test_to_train, _fewest(n_groups, n_rare_units))
    return Comparison(
        ours, baseline, difference, len(distinct), n_groups, n_rare_units, n_splits, n_undefined
    )


def compare_pairs(pairs: Pairs, test_set: FixedTestSet) -> list[Comparison]:
    """Pairs of one data set and split, which make one family for Holm's correction."""
    found = [
        test_set.compare(ours, baseline) if ours.one_test_set else _compare_resampled(ours, baseline)
        for ours, baseline in pairs
        if ours.finished and baseline.finished
    ]
    adjusted = significance.holm([each.difference.p_value for each in found])
    return [replace(each, p_adjusted=float(p)) for each, p in zip(found, adjusted, strict=True)]


def main_metric(many: Sequence[Series]) -> Metric:
    """The primary metric of most of these series."""
    return Counter(series.primary for series in many).most_common(1)[0][0]


def permutation_test(series: Series) -> tuple[Array, float]:
    """The mean score under each finished shuffle of the target, and the chance of ours among them."""
    means = {
        number: series.shuffled_mean(number)
        for number, scores in series.shuffled.items()
        if len(scores) == len(series.places)
    }
    null, observed = defined(list(means.values())), series.mean(series.primary.name)
    if not len(null) or not series.has_mean(series.primary.name):
        return null, np.nan
    gaps = null - observed
    if series.shuffle_moves_chance:
        levels = [
            mean_of(series.shuffled_chance[number]) for number, mean in means.items() if np.isfinite(mean)
        ]
        gaps -= np.array(levels) - mean_of([series.chance_level(matrix) for matrix in series.matrices])
    gaps = (-gaps if series.primary.lower_is_better else gaps).round(12)
    return null, float((1 + (gaps >= 0).sum()) / (1 + len(null)))
