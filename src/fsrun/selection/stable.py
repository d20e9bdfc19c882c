"""`stable`: features that subsamples keep choosing, as many as a limit on false discoveries allows.

Stability selection (Meinshausen and Bühlmann 2010) makes a short list, and decoys (Hédou et al. 2024) say
how much of it is noise. A feature is also false if it stands in for a true one that it correlates with.
No decoy does that, so `stand_ins` estimates it, and the false share adds both kinds.
"""

from dataclasses import dataclass
from math import ceil
from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.base import clone

from fsrun.arrays import Array
from fsrun.models.preprocess import Preprocessor
from fsrun.selection.problem import Problem, Selection, mask_of
from fsrun.selection.quick_rankers import standardised
from fsrun.selection.stand_ins import doubts, gains, gains_if_added, refined
from fsrun.selection.subsamples import Paths, decoys_of, subsamples_of

STABLE = "stable"
DEFAULT_FALSE_SHARE = 0.1
MOST_ROWS = 20_000
LEAST_SCREENED, MOST_SCREENED = 500, 1000  # Columns. Between these, as many as there are rows.
SHORT_LIST_DECOY_SETS, LEAST_DECOY_SETS = 5, 20
# Noise features in the short list flatter each other. So it may hold only so many of them, which may
# explain only this share of the target's variance.
MOST_NOISE_LISTED, MOST_EXPLAINED_BY_NOISE = 3, 0.12
# A feature is likelier to be noise than the decoys beyond it suggest, since it stands at their near edge.
# In simulations, this weight made the estimates match the real false shares.
DECOY_WEIGHT = 3
ROWS_PER_LISTED = 4

FalseShare = Annotated[float, Field(ge=0.01, le=0.5)]


@dataclass(frozen=True)
class Prepared:
    """The pool's columns and the targets, standardised, without what the forced features explain."""

    X: Array
    owners: Array  # For each column, its feature's place in the pool.
    targets: Array  # Rows x outputs: the number, or an indicator of each class.
    groups: Array  # Numbered from 0. Without groups, each row is its own.
    strata: Array


def stable(problem: Problem, *, false_share: FalseShare = DEFAULT_FALSE_SHARE) -> Selection:
    rng, pool = np.random.default_rng(problem.seed), problem.allowed.pool
    importance = np.where(mask_of(pool, problem.sample.X.shape[1]), 0.0, np.nan)
    nothing = Selection(pool[:0], importance=importance, false_share=0.0)
    if not len(pool):
        return nothing
    rows = _prepared(problem, rng)
    if not _strength(rows.X, rows.targets).any():
        return nothing
    columns, frequency, n_listed = _by_frequency(rows, rng)
    features, X = pool[rows.owners[columns]], rows.X[:, columns].astype(float)
    importance[features] = frequency
    members = np.sort(refined(X, rows.targets, np.arange(n_listed)))
    if not len(members):
        return nothing
    n_sets = max(LEAST_DECOY_SETS, ceil(2 / false_share))  # So that one feature alone can pass.
    risks = DECOY_WEIGHT * _noise(rows, X[:, members], n_sets, rng) + doubts(X, rows.targets, members)
    kept, estimate = longest_list(np.minimum(risks, 1), 1 / n_sets, false_share, problem.allowed.most)
    return Selection(features[members[kept]], importance=importance, false_share=estimate)


def _prepared(problem: Problem, rng: np.random.Generator) -> Prepared:
    sample = problem.sample
    if len(sample.y) > MOST_ROWS:
        sample = sample.take(np.sort(rng.choice(len(sample.y), MOST_ROWS, replace=False)))
    # Rows that balancing adds or repeats would pass for new evidence.
    preprocessor = clone(problem.preprocessor or Preprocessor(categorical=sample.categorical))
    rows = preprocessor.set_params(balance="none").prepare(sample.X, sample.y, sample.groups)
    pool = rows.restricted_to(mask_of(problem.allowed.pool, sample.X.shape[1]))
    y, labels, classify = rows.y, np.unique(rows.y), sample.kind.has_classes
    X = standardised(pool.X)
    targets = standardised(y[:, None] == labels[int(len(labels) == 2) :] if classify else y[:, None])
    if len(problem.allowed.forced):
        forced = standardised(rows.X[:, np.isin(rows.owners, problem.allowed.forced)])
        X, targets = _unexplained(X, forced), _unexplained(targets, forced)
    groups = np.arange(len(y)) if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]
    targets = targets.astype(np.float32).astype(float)  # So that no trace of the target's units is left.
    return Prepared(X.astype(np.float32), pool.owners, targets, groups, y if classify else np.zeros(len(y)))


def _unexplained(columns: Array, by: Array) -> Array:
    rest = columns - by @ np.linalg.lstsq(by, columns, rcond=None)[0]
    return standardised(rest * (rest.std(axis=0) > 1e-6))  # A copy leaves only rounding errors.


def _strength(X: Array, targets: Array) -> Array:
    return ((targets.T.astype(X.dtype) @ X) ** 2).sum(axis=0)


def _by_frequency(rows: Prepared, rng: np.random.Generator) -> tuple[Array, Array, int]:
    """A column of each feature, most often chosen first; their frequencies; and the short list's length."""
    X, targets = rows.X, rows.targets
    strength = _strength(X, targets)
    least = np.sort(strength)[::-1][np.clip(len(X), LEAST_SCREENED, MOST_SCREENED) :].max(initial=0)
    passed = np.flatnonzero(strength >= least)
    paths = Paths.fitted(X[:, passed], targets, subsamples_of(rows.groups, rows.strata, rng))
    best = _best_of_each_feature(paths.own_frequency, rows.owners[passed])
    frequency, decoy_frequency = paths.own_frequency[best], []
    for _ in range(SHORT_LIST_DECOY_SETS):
        decoys = decoys_of(X, rows.groups, rng)
        decoy_frequency.append(paths.frequency(decoys[:, _strength(decoys, targets) >= least]))
    noise = _at_or_above(np.concatenate(decoy_frequency), frequency) / SHORT_LIST_DECOY_SETS
    explained_by_one = 2 * np.log(X.shape[1] + 1) / len(X)  # By the luckiest of that many noise columns.
    allowed = min(MOST_NOISE_LISTED, MOST_EXPLAINED_BY_NOISE / explained_by_one)
    n_listed = np.count_nonzero((noise <= allowed) & (frequency > 0))
    return passed[best], frequency, min(int(n_listed), len(X) // ROWS_PER_LISTED)


def _best_of_each_feature(values: Array, owners: Array) -> Array:
    """Columns, from the highest value down. A category has several, and only its best is given."""
    order = np.argsort(-values, kind="stable")
    return order[np.sort(np.unique(owners[order], return_index=True)[1])]


def _noise(rows: Prepared, listed: Array, n_sets: int, rng: np.random.Generator) -> Array:
    """For each listed column, how many noise columns are expected to add as much to the list as it does."""
    own, matched = gains(listed, rows.targets), np.zeros(listed.shape[1])
    for _ in range(n_sets):
        matched += _at_or_above(
            gains_if_added(decoys_of(rows.X, rows.groups, rng), listed, rows.targets), own
        )
    return matched / n_sets


def _at_or_above(values: Array, thresholds: Array) -> Array:
    return len(values) - np.sort(values).searchsorted(thresholds)


def longest_list(risks: Array, margin: float, false_share: float, most: int) -> tuple[Array, float]:
    """The places of the longest list whose estimated false share is within the limit, and that estimate.

    `risks` are the probabilities of being false. `margin` is added once, since the decoys are only a sample.
    """
    surest = np.argsort(risks.round(3), kind="stable")[:most]
    shares = (margin + risks[surest].cumsum()) / np.arange(1, len(surest) + 1)
    size = np.flatnonzero(shares <= false_share).max(initial=-1) + 1
    return np.sort(surest[:size]), float(shares[size - 1]) if size else 0.0
