"""Tests and intervals, on plain arrays. docs/statistics.md gives the reasons for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import special, stats

from fsrun.arrays import Array
from fsrun.metrics import Metric, Outcome

ALPHA = 0.05
RESAMPLES = 1000
# With so many rows or groups an interval is narrow, and fewer resamples place its ends as closely.
MANY_UNITS, FEW_RESAMPLES = 10_000, 200
FEWEST_UNITS = 6  # For an interval. Fewer lie all on one side of the truth more than 5% of the time.
SHORT_BOOTSTRAP = f"paired bootstrap of {FEW_RESAMPLES} resamples"
SIGNED_RANK, RANK_SUM = "Wilcoxon signed-rank", "Wilcoxon rank-sum"
_WEIGHTS_AT_ONCE = 2_000_000
_TIE_DIGITS = 12  # Means that differ only beyond so many decimals are equal but for rounding.
_MOST_EXACT, _MOST_EXACT_WITH_TIES = 50, 13  # Pairs. With more, SciPy too uses the normal distribution.


@dataclass(frozen=True)
class Difference:
    """A paired difference with its 95% interval. What cannot be estimated is NaN."""

    test: str
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


def corrected_t(differences: Array, test_to_train: float, n_units: int | None = None) -> Difference:
    """Nadeau and Bengio's (2003) t test, which allows for the overlap of resampled training sets.

    Give `n_units` where the evidence lies in groups or in a few cases. Their chance likeness to each other
    shows in every repeat, so repeats then count for no more than one pass through the rows, as in k folds,
    and the units limit the degrees of freedom.
    """
    count = len(differences)
    result = Difference("corrected t", float(differences.mean()) if count else np.nan)
    if count < 2:
        return result
    weight, freedom = float(count), count - 1
    if n_units is not None:
        weight, freedom = min(count, 1 + 1 / test_to_train), min(count, n_units) - 1
    error = np.sqrt((1 / weight + test_to_train) * differences.var(ddof=1))
    return _with_error(result, error, freedom)


def _with_error(result: Difference, error: float, freedom: int, continuity: float = 0) -> Difference:
    # Equal differences leave rounding noise, which would pass for a tiny error.
    if not error > 1e-9 * abs(result.value) or freedom < 1:
        return result
    half = float((special.stdtrit(freedom, 1 - ALPHA / 2) + continuity) * error)
    p_value = float(2 * special.stdtr(freedom, min(0, continuity - abs(result.value) / error)))
    return replace(result, low=result.value - half, high=result.value + half, p_value=p_value)


@lru_cache(maxsize=4096)  # Tables and figures ask for the same intervals, and each takes a millisecond.
def wilson(hits: int, total: int) -> tuple[float, float]:
    if not total:
        return np.nan, np.nan
    low, high = stats.binomtest(hits, total).proportion_ci(1 - ALPHA, method="wilson")
    return float(low), float(high)


def mcnemar(ours: Array, theirs: Array) -> Difference:
    """The exact test of two proportions on the same rows, with Newcombe's (1998) interval from Wilson's."""
    total = len(ours)
    if not total:
        return Difference("McNemar")
    both, gained, lost = int((ours & theirs).sum()), int((ours & ~theirs).sum()), int((~ours & theirs).sum())
    p_value = min(1.0, 2 * float(special.bdtr(min(gained, lost), gained + lost, 0.5)))
    first, second = both + gained, both + lost
    excess = both * (total - first - lost) - gained * lost
    excess_corrected = max(excess - total / 2, 0) if excess > 0 else excess
    margins = first * (total - first) * second * (total - second)
    correlation = excess_corrected / margins**0.5 if margins else 0.0

    def reach(a: float, b: float) -> float:
        return max(a * a - 2 * correlation * a * b + b * b, 0) ** 0.5

    (low_1, high_1), (low_2, high_2) = wilson(first, total), wilson(second, total)
    share_1, share_2 = first / total, second / total
    value = (gained - lost) / total
    low = value - reach(share_1 - low_1, high_2 - share_2)
    high = value + reach(high_1 - share_1, share_2 - low_2)
    return Difference("McNemar", value, low, high, p_value)


def successes(metric: Metric, outcome: Outcome) -> Array | None:
    """For a metric that is a proportion of some rows, whether each of those rows counts towards it."""
    right = outcome.truth == outcome.predicted
    if metric.name == "accuracy":
        return right
    if outcome.positive is None:
        return None
    member, called = outcome.truth == outcome.positive, outcome.predicted == outcome.positive
    return {
        "recall": called[member],
        "fnr": ~called[member],
        "specificity": ~called[~member],
        "fpr": called[~member],
        "precision": member[called],
        "npv": ~member[~called],
    }.get(metric.name)


def resamples(units: Array, count: int = RESAMPLES) -> Iterator[Array]:
    """How often each row is drawn, for a block of resamples at a time. The same for every method."""
    generator, n_units = np.random.default_rng(0), int(units.max()) + 1
    count = FEW_RESAMPLES if n_units >= MANY_UNITS else count
    block = max(1, _WEIGHTS_AT_ONCE // len(units))
    for start in range(0, count, block):
        size = min(block, count - start)
        draws = generator.integers(n_units, size=(size, n_units)) + n_units * np.arange(size)[:, None]
        yield np.bincount(draws.ravel(), minlength=size * n_units).reshape(size, n_units)[:, units]


def units_of(n_rows: int, groups: Array | None) -> Array:
    """The independent unit of each row, numbered from 0: its group, or else itself."""
    return np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]


def bootstrap(metric: Metric, outcomes: Sequence[Outcome], units: Array) -> Array:
    """Scores on resamples of the units that the outcomes share, shaped outcomes x resamples."""
    blocks = [
        [metric.scores(replace(outcome, weights=weights)) for outcome in outcomes]
        for weights in resamples(units)
    ]
    return np.concatenate(blocks, axis=1)


def expanded_tail(n_units: int) -> float:
    """The tail that a percentile interval must leave out to cover 95% with few units (Hesterberg 2015)."""
    reach = np.sqrt(n_units / (n_units - 1)) * special.stdtrit(n_units - 1, 1 - ALPHA / 2)
    return float(special.ndtr(-reach))


def paired_bootstrap(value: float, resampled: Array, n_units: int, n_differing: int) -> Difference:
    """A t test with the bootstrap's standard error, given the difference on each resample."""
    result = Difference(SHORT_BOOTSTRAP if len(resampled) == FEW_RESAMPLES else "paired bootstrap", value)
    resampled = resampled[np.isfinite(resampled)]
    if len(resampled) < 2:
        return result
    # When the methods differ on only a few units, the bootstrap's p is too small. So the test uses
    # McNemar's continuity correction, and its p is never below the smallest that a sign test could give.
    result = _with_error(result, float(resampled.std(ddof=1)), n_units - 1, max(n_differing, 1) ** -0.5)
    return replace(result, p_value=float(np.maximum(result.p_value, min(1.0, 2.0 ** (1 - n_differing)))))


def holm(p_values: Sequence[float]) -> Array:
    """Holm's step-down adjustment. A missing p-value stays missing and is no part of the family."""
    adjusted = np.array(p_values, dtype=float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    adjusted[order] = np.minimum(1, np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1)))
    return adjusted


@dataclass(frozen=True)
class Friedman:
    mean_ranks: Array  # 1 is best.
    statistic: float = np.nan  # Chi-squared. NaN if all methods tie on every data set.
    p_value: float = np.nan


def friedman(losses: Array) -> Friedman:
    """Friedman's test with ties allowed for, from data sets x methods."""
    ranks = stats.rankdata(losses.round(_TIE_DIGITS), axis=1)
    if not np.ptp(ranks):
        return Friedman(ranks.mean(axis=0))
    if ranks.shape[1] == 2:  # SciPy needs three methods. For two, the test compares their numbers of wins.
        result = stats.chisquare((ranks == 1).sum(axis=0))
    else:
        result = stats.friedmanchisquare(*ranks.T)
    return Friedman(ranks.mean(axis=0), float(result.statistic), float(result.pvalue))


@dataclass(frozen=True)
class RankTest:
    name: str
    p_value: float  # Two-sided.
    lean: float  # By the ranks: above 0 if the first sample is the larger, and below 0 if it is the smaller.


def signed_rank(differences: Array) -> RankTest:
    """Wilcoxon's test of paired differences, without the zeros. If all are zero, p is 1.

    The p-value is that of `scipy.stats.wilcoxon`, which takes up to a second for a small sample with ties.
    """
    rounded = differences.round(_TIE_DIGITS)
    kept = rounded[rounded != 0]
    sizes, place, counts = np.unique(abs(kept), return_inverse=True, return_counts=True)
    ranks = (2 * counts.cumsum() - counts + 1)[place]  # Doubled, so that a shared rank is a whole number.
    lean = int(ranks @ np.sign(kept))
    if not lean:
        return RankTest(SIGNED_RANK, 1.0, 0)
    if len(rounded) > (_MOST_EXACT if len(sizes) == len(rounded) else _MOST_EXACT_WITH_TIES):
        return RankTest(SIGNED_RANK, float(2 * special.ndtr(-abs(lean) / np.linalg.norm(ranks))), lean)
    chances = np.ones(1)  # Of each sum of the ranks on one side, if signs fall at random.
    for rank in ranks:
        chances = (np.append(chances, np.zeros(rank)) + np.append(np.zeros(rank), chances)) / 2
    smaller_side = (ranks.sum() - abs(lean)) // 2
    return RankTest(SIGNED_RANK, min(1.0, 2 * float(chances[: smaller_side + 1].sum())), lean)


def rank_sum(first: Array, second: Array) -> RankTest:
    """Wilcoxon's test of two independent samples, also called the Mann-Whitney U test."""
    result = stats.mannwhitneyu(first.round(_TIE_DIGITS), second.round(_TIE_DIGITS))
    lean = float(result.statistic - len(first) * len(second) / 2)
    return RankTest(RANK_SUM, float(result.pvalue) if lean else 1.0, lean)


def stability(counts: Sequence[int], n_subsets: int, width: int) -> float:
    """Nogueira et al. (2018): 1 when the subsets are all alike, about 0 when they are drawn at random."""
    if n_subsets < 2:
        return np.nan
    shares = np.array(counts) / n_subsets
    share = shares.sum() / width
    if not 0 < share < 1:
        return np.nan
    variance = n_subsets / (n_subsets - 1) * (shares * (1 - shares)).sum() / width
    return float(1 - variance / (share * (1 - share)))
