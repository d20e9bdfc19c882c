"""Methods over several data sets: mean ranks, Friedman's test, and which methods are not told apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fsrun.analysis.statistics import significance
from fsrun.analysis.statistics.comparisons import main_metric
from fsrun.analysis.statistics.fitness import with_same_fitness
from fsrun.analysis.statistics.series import Series, by_target_kind, group_by
from fsrun.arrays import Array
from fsrun.config.outputs import MEASURES, canonical


def lower_is_better(name: str, series: Series) -> bool:
    if name == "search_score":
        return series.primary.lower_is_better
    return name in MEASURES or series.metrics[canonical(name)].lower_is_better


def orders_methods(name: str, series: Series) -> bool:
    """Not if the metric is for another kind of target, or can be both too high and too low."""
    metric = series.metrics.get(canonical(name))
    return name in MEASURES or (metric is not None and metric.ideal is None)


@dataclass(frozen=True)
class Ranks:
    """The methods that have a mean on every data set, in the order of the config."""

    split: str
    name: str  # Of the metric or measure.
    series: list[Series]  # One for each method, from the first data set.
    means: Array  # Data sets x methods.

    @property
    def n_datasets(self) -> int:
        return len(self.means)

    @property
    def label(self) -> str:
        return MEASURES.get(self.name) or self.series[0].metrics[canonical(self.name)].label

    @property
    def losses(self) -> Array:
        return self.means if lower_is_better(self.name, self.series[0]) else -self.means

    @cached_property
    def friedman(self) -> significance.Friedman:
        return significance.friedman(self.losses)

    @cached_property
    def mean_ranks(self) -> dict[Series, float]:
        """Best first. 1 is the best rank."""
        pairs = zip(self.series, self.friedman.mean_ranks.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: pair[1]))

    @cached_property
    def pairwise(self) -> Array:
        """Methods x methods: signed-rank p-values, after Holm's correction over all pairs."""
        first, second = np.triu_indices(len(self.series), 1)
        gaps = (self.means[:, first] - self.means[:, second]).T
        adjusted = np.full((len(self.series),) * 2, np.nan)
        adjusted[first, second] = adjusted[second, first] = significance.holm(
            [significance.signed_rank(each).p_value for each in gaps]
        )
        return adjusted

    def differ(self, one: Series, other: Series) -> bool:
        """A pair counts only if Friedman's test has found that some methods differ."""
        p_value = self.pairwise[self.series.index(one), self.series.index(other)]
        return bool(self.friedman.p_value < significance.ALPHA and p_value < significance.ALPHA)

    def is_ahead(self, one: Series, other: Series) -> bool:
        """By the pair's own test, which the other methods do not change as they do a mean rank."""
        first, second = (self.losses[:, self.series.index(each)] for each in (one, other))
        return significance.signed_rank(first - second).lean < 0

    @property
    def fewest_datasets(self) -> int:
        """With fewer, even a method that always wins cannot pass the correction for all pairs."""
        n_pairs = math.comb(len(self.series), 2)
        return math.floor(math.log2(2 * n_pairs / significance.ALPHA)) + 1

    @cached_property
    def groups(self) -> list[list[Series]]:
        """The bars of a critical-difference diagram: the longest runs of ranks in which no pair differs."""
        ordered, runs, reached = list(self.mean_ranks), [], 0
        for start in range(len(ordered)):
            end = max(reached, start + 1)
            while end < len(ordered) and not any(
                self.differ(each, ordered[end]) for each in ordered[start:end]
            ):
                end += 1
            if end > reached and end - start > 1:
                runs.append(ordered[start:end])
            reached = end
        return runs


def rank_methods(many: Sequence[Series], name: str | None = None) -> list[Ranks]:
    """For each split and kind of target: the ranks by this metric or measure, or else by the main metric."""
    found = []
    for (split,), of_split in group_by(many, "split").items():
        for alike in by_target_kind(of_split):
            ranked_by, n_datasets = name or main_metric(alike).name, len(group_by(alike, "dataset"))
            if not orders_methods(ranked_by, alike[0]):
                continue
            usable = with_same_fitness(alike) if ranked_by == "fitness" else alike
            methods = group_by([each for each in usable if each.has_mean(ranked_by)], "method").values()
            whole = [across for across in methods if len(across) == n_datasets]
            if n_datasets > 1 and len(whole) > 1:
                means = np.array([[each.mean(ranked_by) for each in across] for across in whole]).T
                found.append(Ranks(split, ranked_by, [across[0] for across in whole], means))
    return found
