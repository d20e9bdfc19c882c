"""95% intervals for scores over several splits, and for scores within a part of the rows."""

from collections import defaultdict

import numpy as np

from fsrun.analysis.statistics import significance
from fsrun.analysis.statistics.risks import Estimate, Pool
from fsrun.analysis.statistics.series import Series, defined, mean_of
from fsrun.metrics import Metric


def over_splits(series: Series, metric: Metric) -> tuple[float, float]:
    """Around the mean score, by the corrected t distribution that also compares methods."""
    if not series.finished or series.mostly_undefined(metric.name):
        return np.nan, np.nan
    if series.is_pooled(metric.name):
        estimate = of_pool(Pool.of(series), metric)
        return estimate.low, estimate.high
    by_test_set = defaultdict(list)  # A split that comes up again brings no new test rows.
    for test_set, score in zip(series.test_sets, series.values(metric.name)[series.finished], strict=True):
        by_test_set[test_set].append(score)
    scores = defined([mean_of(each) for each in by_test_set.values()])
    counts = [series.n_rare_units(metric)]
    if series.test_groups:
        counts.append(len(np.unique(np.concatenate(series.test_groups))))
    n_units = min(filter(None, counts), default=None)
    found = significance.corrected_t(scores, series.mean("n_test") / series.mean("n_train"), n_units)
    ends = np.array([found.low, found.high]) - found.value + series.mean(metric.name)
    low, high = ends.clip(*metric.bounds)
    return float(low), float(high)


def of_pool(pool: Pool, metric: Metric) -> Estimate:
    """Wilson's for a proportion of independent rows, else percentiles of a bootstrap of rows or groups."""
    value, outcome = metric.score(pool.outcome), pool.outcome
    units = significance.units_of(len(pool.rows), pool.units)
    n_units = int(units.max()) + 1
    if np.isnan(value):
        return Estimate(value)
    if n_units == len(units) and (hits := significance.successes(metric, outcome)) is not None:
        return Estimate(value, *significance.wilson(int(hits.sum()), len(hits)))
    if not metric.is_row_mean:
        n_units = pool.n_limiting_units
    if n_units < significance.FEWEST_UNITS:
        return Estimate(value)
    scores = defined(significance.bootstrap(metric, [outcome], units)[0])
    if len(scores) < 2 or scores.min() == scores.max():
        return Estimate(value)
    tail = significance.expanded_tail(n_units)
    return Estimate(value, *np.quantile(scores, [tail, 1 - tail]).tolist())
