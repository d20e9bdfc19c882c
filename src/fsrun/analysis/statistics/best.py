"""The method to use, and its score on new rows, corrected for having been picked among several.

The correction is the bootstrap of Tsamardinos, Greasidou and Borboudakis (2018): pick a method on the rows
that are drawn, and score it on the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from fsrun.analysis.statistics.risks import Pool
from fsrun.analysis.statistics.significance import ALPHA, FEWEST_UNITS, expanded_tail, resamples, units_of
from fsrun.arrays import Array
from fsrun.metrics import Metric, Outcome, get_metric

DRAWS = 500
AS_GOOD_AS = 0.01  # Of AUC, accuracy or R²; or, for an error, of the error of predicting the mean.


@dataclass(frozen=True)
class Pick:
    chosen: int  # Positions among the candidates.
    best: int
    pooled_scores: Array
    score: float
    low: float  # NaN where there are too few rows or groups for an interval.
    high: float
    beats_chance: bool
    n_draws: int
    n_sites: int = 0  # The tested sites, if they were too few to draw, so that rows were drawn.


def pick_method(
    pools: Sequence[Pool], complexity: Sequence[float], metric: Metric, are_sites: bool = False
) -> Pick:
    """`pools` are each method's predictions for the same rows. `are_sites` says what their groups are."""
    outcomes, pool, sites = [each.outcome for each in pools], pools[0], None
    if are_sites and (by_rows := pool.within_few_groups(are_sites)) is not pool and _sites_are_mixed(pool):
        sites, pool = units_of(len(pool.rows), pool.units), by_rows
    offset, slope = metric.loss_line(outcomes[0].truth)

    def simplest_good(scores: Array) -> Array:
        """For scores shaped methods x draws."""
        losses = np.nan_to_num(offset + slope * scores, nan=np.inf)
        sizes = np.where(losses <= losses.min(axis=0) + AS_GOOD_AS, np.array(complexity)[:, None], np.inf)
        return np.where(sizes == sizes.min(axis=0), np.minimum(losses, 1e300), np.inf).argmin(axis=0)

    judged = _rows_of_large_classes(pool)

    @cache
    def against_chance(number: int) -> Outcome:
        """A method's predictions, as they must beat a guess."""
        outcome = outcomes[number] if sites is None else _within_sites(outcomes[number], sites)
        return outcome if judged.all() else replace(pool, outcome=outcome).take(judged).outcome

    pooled = np.array([metric.score(outcome) for outcome in outcomes])
    skill, chance = _skill(against_chance(0))
    scores, leads = [], []
    for counts in resamples(units_of(len(pool.rows), pool.units), DRAWS):
        drawn, picks = counts.astype(np.float32), np.zeros(len(counts), int)
        if len(outcomes) > 1:
            picks = simplest_good(
                np.array([metric.scores(replace(each, weights=drawn)) for each in outcomes])
            )
        for number in np.unique(picks).tolist():
            rest = (drawn[picks == number] == 0).astype(np.float32)
            scores.append(metric.scores(replace(outcomes[number], weights=rest)))
            if skill == metric and against_chance(number) is outcomes[number]:
                leads.append(scores[-1] - chance)
            else:
                leads.append(skill.scores(replace(against_chance(number), weights=rest[:, judged])) - chance)
    n_judged = pool.take(judged).n_limiting_units
    n_units = n_judged if metric.is_row_mean else pool.n_limiting_units
    score, low, high = _interval(np.concatenate(scores), n_units)
    if len(outcomes) == 1:  # No choice to correct for, and R² is too low in the few rows that a draw leaves.
        score = float(pooled[0])
    if outcomes[0].n_classes:  # One more case on the wrong side costs this much, even after a perfect score.
        low = np.maximum(np.minimum(low, score - 1 / n_units), metric.bounds[0])
        high = np.minimum(np.maximum(high, score + 1 / n_units), metric.bounds[1])
    best = np.nan_to_num(slope * pooled, nan=np.inf).argmin()
    beats_chance = bool(_interval(np.concatenate(leads), n_judged)[1] > 0)
    chosen = int(simplest_good(pooled[:, None])[0])
    n_sites = 0 if sites is None else int(sites.max()) + 1
    n_draws = sum(map(len, scores))
    return Pick(chosen, int(best), pooled, score, float(low), float(high), beats_chance, n_draws, n_sites)


def _rows_of_large_classes(pool: Pool) -> Array:
    """A class too small for an interval must not hide that two or more others are told apart."""
    large = [number for number, count in pool.units_by_class.items() if count >= FEWEST_UNITS]
    return np.isin(pool.outcome.truth, large) if len(large) > 1 else np.ones(len(pool.rows), bool)


def _sites_are_mixed(pool: Pool) -> bool:
    """Where the target is the same in all rows of a group, those rows are one case and not many."""
    outcome = pool.outcome
    if outcome.n_classes and outcome.scores is None:  # Labels cannot be ranked within a site.
        return False
    return bool((pd.Series(outcome.truth).groupby(pool.units).transform("nunique") > 1).mean() > 0.5)


def _within_sites(outcome: Outcome, sites: Array) -> Outcome:
    """Without the differences between sites, since a few sites can be put in the right order by luck."""

    def centred(values: Array) -> Array:
        return values - (np.bincount(sites, values) / np.bincount(sites))[sites]

    if outcome.scores is None:
        return replace(outcome, truth=centred(outcome.truth), predicted=centred(outcome.predicted))
    ranks = pd.DataFrame(outcome.scores).groupby(sites).rank(pct=True).to_numpy()
    return replace(outcome, scores=np.column_stack([centred(column) for column in ranks.T]))


def _skill(outcome: Outcome) -> tuple[Metric, float]:
    """A metric whose value for a guess is known, whatever the class shares, and that value."""
    if not outcome.n_classes:
        return get_metric("r2", "regression"), 0.0
    if outcome.scores is None:
        return get_metric("balanced_accuracy", "classification"), 1 / outcome.tested_classes().sum()
    return get_metric("auc", "classification"), 0.5


def _interval(scores: Array, n_units: int) -> tuple[float, float, float]:
    n_draws, scores = len(scores), scores[np.isfinite(scores)]
    if len(scores) < n_draws / 2 or n_units < FEWEST_UNITS:
        return float(scores.mean()) if len(scores) else np.nan, np.nan, np.nan
    tail = min(ALPHA / 2, expanded_tail(n_units))
    low, high = np.quantile(scores, [tail, 1 - tail])
    return float(scores.mean()), float(low), float(high)
