"""What a selector is given, and what it gives back."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.fitness import CrossValidation
from fsrun.models.preprocess import Preprocessor
from fsrun.search.objective import Objective
from fsrun.selection.rankers import RankerInput
from fsrun.selection.sample import Sample
from fsrun.selection.settings import SearchSettings
from fsrun.splits import Rows


@dataclass(frozen=True)
class AllowedSubsets:
    """A selector may return from 1 to `most` of the features in `pool`.

    The `forced` features are in every subset. They are no part of the pool or the cap, so a selector need
    not know of them: `Problem.scorer` adds them to each subset, and `with_forced` to the result.
    """

    pool: Array  # Column numbers, ascending.
    cap: int | None = None
    forced: Array = field(default_factory=lambda: np.zeros(0, dtype=int))

    @classmethod
    def among(cls, candidates: Array, max_features: int | None, always: Any) -> Self:
        """`max_features` counts the features in `always` too."""
        forced = np.unique(np.asarray(always, dtype=int))
        if max_features is not None and max_features < len(forced):
            raise InputError(
                f"`always` names {len(forced)} features, so `max_features` must be at least {len(forced)}"
            )
        cap = None if max_features is None else max_features - len(forced)
        return cls(np.setdiff1d(candidates, forced), cap, forced)

    @property
    def most(self) -> int:
        return len(self.pool) if self.cap is None else min(self.cap, len(self.pool))


@dataclass(frozen=True)
class Selection:
    """Features are column numbers of the whole table. A ranker lists them best first."""

    features: Array
    score: float | None = None  # A search's own score of this subset.
    evaluations: int = 0
    curve: list[tuple[int, float]] = field(default_factory=list)
    panels: list[tuple[Array, float]] = field(default_factory=list)  # Best features and score, by size.
    importance: Array | None = None  # A ranker's, for every column.
    oob_error: float | None = None
    false_share: float | None = None  # The estimated share of false features, if the selector has one.


@dataclass(frozen=True)
class Problem:
    """Training rows, a model and a metric to judge subsets by, and a budget."""

    sample: Sample
    allowed: AllowedSubsets
    seed: int
    preprocessor: Preprocessor | None = None
    estimator: Any = None
    metric: Any = None  # A Metric, or a scikit-learn scorer.
    budget: SearchSettings = field(default_factory=SearchSettings)
    fixed_splits: list[Rows] | None = None  # A user's own inner folds.
    frame: Any = None  # The table as given, for an estimator that encodes its own columns.

    def splits(self, draw: int = 0) -> list[Rows]:
        """Inner folds. Each draw gives new ones, or none if they are fixed or can only repeat."""
        if self.fixed_splits is not None:
            return [] if draw else self.fixed_splits
        draws = [
            self.sample.folds(self.budget.folds, (self.seed + 1000 * n) % 2**32) for n in range(draw + 1)
        ]
        *earlier, last = ({np.sort(test).tobytes() for _, test in folds} for folds in draws)
        return [] if last in earlier else draws[-1]

    def fitness_splits(self) -> list[Rows]:
        """What a search scores its subsets on: the inner folds, or one inner hold-out."""
        sample, share = self.sample, self.budget.holdout
        seed = self.seed if sample.split_seed is None else sample.split_seed
        if share is None:
            return replace(self, seed=seed).splits()
        splits = sample.design.inner_hold_out(sample.cohort, share, seed)
        if not splits or np.ptp(sample.y[splits[0][1]]) == 0:
            raise InputError(
                f"with `holdout: {share:g}`, all rows on one side of the inner split have the same target. "
                "Change the share, or remove it to use folds"
            )
        return splits

    def scorer(self, pool: Array, splits: list[Rows]) -> CrossValidation:
        """Cross-validated scores of masks over `pool`, each with the forced features added."""
        sample = self.sample
        return CrossValidation(
            self.estimator,
            sample.X,
            sample.y,
            splits,
            self.metric,
            pool=pool,
            forced=self.allowed.forced,
            preprocessor=self.preprocessor,
            positive=sample.kind.positive,
            groups=sample.groups,
            dates=sample.dates,
            weights=sample.weights,
            frame=self.frame,
            kernels=self.budget.kernels,
        )

    def objective(self, scorer: CrossValidation, kind: type[Objective] = Objective) -> Objective:
        budget, allowed = self.budget, self.allowed
        return kind(
            scorer.losses,
            scorer.n_features,
            budget.evaluations,
            budget.size_weight,
            allowed.cap,
            len(allowed.pool),
        )

    def ranker_input(self, rows: Array | None = None, depth: int = 0) -> RankerInput:
        """The prepared columns of the pool, for all rows or for some."""
        sample = self.sample if rows is None else self.sample.take(rows)
        preprocessor = clone(self.preprocessor or Preprocessor(categorical=sample.categorical))
        prepared = preprocessor.prepare(sample.X, sample.y, sample.groups, sample.weights, sample.dates)
        pool = mask_of(self.allowed.pool, sample.X.shape[1])
        return RankerInput(prepared.restricted_to(pool), sample.kind, self.seed, depth)


def mask_of(features: Any, n_features: int) -> Array:
    mask = np.zeros(n_features, dtype=bool)
    mask[features] = True
    return mask
