"""The method to use, and its score on new rows, corrected for having been picked among several.

The correction is the bootstrap of Tsamardinos, Greasidou and Borboudakis (2018): pick a method on the rows
that are drawn, and score it on the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fsrun.analysis.statistics.significance import ALPHA, FEWEST_UNITS, expanded_tail
from fsrun.arrays import Array
from fsrun.metrics import Metric, Outcome, get_metric

DRAWS = 500
AS_GOOD_AS = 0.01  # Of AUC, accuracy or R²; or, for an error, of the error of predicting the mean.
_WEIGHTS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Pick:
    chosen: int  # Positions among the candidates.
    best: int
    pooled_scores: Array
    score: float
    low: float  # NaN where there are too few rows or groups for an interval.
    high: float
    beats_chance: bool
    n_sites: int = 0  # The tested sites, if they were too few to draw, so that rows were drawn.


def pick_method(
    outcomes: Sequence[Outcome],
    complexity: Sequence[float],
    units: Array,
    metric: Metric,
    site_rows: Array | None = None,
) -> Pick:
    """`outcomes` are each method's pooled predictions for the same rows, whose row or group is in `units`.

    If the groups are sites, `site_rows` has the numbers of the rows.
    """
    units, sites = np.unique(units, return_inverse=True)[1], None
    if site_rows is not None and _are_few_mixed_sites(outcomes[0], units):
        sites, units = units, np.unique(site_rows, return_inverse=True)[1]
    offset, slope = metric.loss_line(outcomes[0].truth)

    def simplest_good(scores: Array) -> Array:
        """For scores shaped methods x draws."""
        losses = np.nan_to_num(offset + slope * scores, nan=np.inf)
        sizes = np.where(losses <= losses.min(axis=0) + AS_GOOD_AS, np.array(complexity)[:, None], np.inf)
        return np.where(sizes == sizes.min(axis=0), np.minimum(losses, 1e300), np.inf).argmin(axis=0)

    pooled = np.array([metric.score(outcome) for outcome in outcomes])
    judged = _rows_of_large_classes(outcomes[0], units)
    scores, leads = [], []
    for drawn in _draws(units):
        picks = np.zeros(len(drawn), int)
        if len(outcomes) > 1:
            picks = simplest_good(
                np.array([metric.scores(replace(each, weights=drawn)) for each in outcomes])
            )
        for number in np.unique(picks):
            rest = replace(outcomes[number], weights=(drawn[picks == number] == 0).astype(np.float32))
            scores.append(metric.scores(rest))
            shown = _take(rest if sites is None else _within_sites(rest, sites), judged)
            skill, chance = _skill(shown)
            leads.append((scores[-1] if skill == metric and shown is rest else skill.scores(shown)) - chance)
    n_judged = _limiting_units(_take(outcomes[0], judged), units[judged])
    n_units = n_judged if metric.is_row_mean else _limiting_units(outcomes[0], units)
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
    return Pick(chosen, int(best), pooled, score, float(low), float(high), beats_chance, n_sites)


def _rows_of_large_classes(outcome: Outcome, units: Array) -> Array:
    """A class too small for an interval must not hide that two or more others are told apart."""
    classes = range(outcome.n_classes)
    large = [each for each in classes if len(np.unique(units[outcome.truth == each])) >= FEWEST_UNITS]
    return np.isin(outcome.truth, large) if len(large) > 1 else np.ones(len(units), bool)


def _take(outcome: Outcome, rows: Array) -> Outcome:
    if rows.all():
        return outcome
    return replace(
        outcome,
        truth=outcome.truth[rows],
        predicted=outcome.predicted[rows],
        scores=None if outcome.scores is None else outcome.scores[rows],
        weights=None if outcome.weights is None else outcome.weights[..., rows],
    )


def _are_few_mixed_sites(outcome: Outcome, sites: Array) -> bool:
    """Where the target is the same in all rows of a group, those rows are one case and not many."""
    if _limiting_units(outcome, sites) >= FEWEST_UNITS or (outcome.n_classes and outcome.scores is None):
        return False
    is_mixed = np.array([np.ptp(outcome.truth[sites == site]) > 0 for site in range(sites.max() + 1)])
    return bool(is_mixed[sites].mean() > 0.5)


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


def _draws(units: Array) -> Iterator[Array]:
    """How often each row is drawn, a block of draws at a time. A unit's rows and repeats stay together."""
    generator, n_units = np.random.default_rng(0), int(units.max()) + 1
    block = max(1, _WEIGHTS_AT_ONCE // len(units))
    for start in range(0, DRAWS, block):
        drawn = generator.integers(n_units, size=(min(block, DRAWS - start), n_units))
        yield np.array([np.bincount(each, minlength=n_units) for each in drawn], dtype=np.float32)[:, units]


def _limiting_units(outcome: Outcome, units: Array) -> int:
    """The number of independent rows or groups, in the class that has fewest."""
    classes = np.unique(outcome.truth[: None if outcome.n_classes else 0])
    return min(
        (len(np.unique(units[outcome.truth == each])) for each in classes), default=int(units.max()) + 1
    )


def _interval(scores: Array, n_units: int) -> tuple[float, float, float]:
    scores = scores[np.isfinite(scores)]
    if len(scores) < DRAWS / 2 or n_units < FEWEST_UNITS:
        return float(scores.mean()) if len(scores) else np.nan, np.nan, np.nan
    tail = min(ALPHA / 2, expanded_tail(n_units))
    low, high = np.quantile(scores, [tail, 1 - tail])
    return float(scores.mean()), float(low), float(high)
