"""The budget, the history and the best subset of one search. Searches only propose."""

from collections.abc import Callable, Iterable
from itertools import islice
from math import ceil, inf
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.search.transfer import bit_chances

# Masks and their loss limits, to mean losses. A mask proven worse than its limit may get inf.
Losses = Callable[[Array, Array | None], Array]

# Far below any real difference in loss, and above rounding error: ties go to fewer features.
TIE_BREAK = 1e-13


class Objective:
    """Fitness, minimised: (1 - size_weight) loss + size_weight k/d."""

    def __init__(
        self,
        losses: Losses,
        n_features: int,
        evaluations: int,
        size_weight: float = 0.01,
        max_features: int | None = None,
        d: int | None = None,  # The number of features before any narrowing to `n_features`.
    ) -> None:
        self.n_features = n_features
        self.max_features = min(max_features or n_features, n_features)
        self.budget = evaluations
        self.used = 0
        self.best_mask = np.zeros(n_features, dtype=bool)
        self.best_fitness = inf
        self.curve: list[tuple[int, float]] = []
        self._losses = losses
        self._loss_weight = 1 - size_weight
        self._feature_cost = size_weight / (d or n_features) + TIE_BREAK

    @property
    def remaining(self) -> int:
        return self.budget - self.used

    def iterations(self, cost: int) -> int:
        """How many rounds of `cost` evaluations use up the budget."""
        return ceil(self.remaining / cost)

    def masks(self, leaning: Array) -> Array:
        """The features that each row leans towards (above 0), repaired to between 1 and `max_features`."""
        masks = leaning > 0
        for row, size in enumerate(masks.sum(axis=1).tolist()):
            if not 0 < size <= self.max_features:
                kept = self.max_features if size else 1
                masks[row] = False
                masks[row, np.argpartition(-leaning[row], kept - 1)[:kept]] = True
        return masks

    def draw(self, chances: Array, rng: np.random.Generator) -> Array:
        """Masks with each bit set when a uniform draw falls below its chance."""
        return self.masks(chances - rng.random(chances.shape))

    def transfer(self, name: str, values: Array, rng: np.random.Generator, masks: Any = None) -> Array:
        """Masks from rows of real values. `s1` to `s4` set bits, and `v1` to `v4` flip those of `masks`."""
        return self.draw(bit_chances(name, np.asarray(values, dtype=float), masks), rng)

    def random_masks(self, count: int, rng: np.random.Generator) -> Array:
        return self.draw(np.full((count, self.n_features), 0.5), rng)

    def fitness(self, masks: Array, bars: Array | float | None = None) -> Array:
        """Each mask's fitness. It is inf past the budget, and may be if strictly worse than its bar.

        A bar under `best_fitness` could hide a new best.
        """
        asked, start = len(masks), self.used
        if asked > self.remaining:
            fitness = np.full(asked, inf)
            if affordable := self.remaining:
                bars = bars[:affordable] if isinstance(bars, np.ndarray) else bars
                fitness[:affordable] = self.fitness(masks[:affordable], bars)
            return fitness
        costs = masks.sum(axis=1) * self._feature_cost
        limits = None if bars is None else (bars - costs) / self._loss_weight
        fitness = self._losses(masks, limits) * self._loss_weight + costs
        self.used += asked
        for row, value in enumerate(fitness.tolist()):
            if value < self.best_fitness:
                self.best_fitness, self.best_mask = value, masks[row].copy()
                self.curve.append((start + row + 1, value))
        return fitness

    def best_flip(self, mask: Array, moves: Iterable[Any], bar: float) -> tuple[Array | None, float]:
        """The best of `mask` with each move's features flipped, and its fitness, if any is under `bar`."""
        best = None
        for move in islice(moves, self.remaining):
            trial = mask.copy()
            trial[list(move)] ^= True
            if (value := self.fitness(trial[None], bar)[0]) < bar:
                best, bar = trial, value
        return best, bar
