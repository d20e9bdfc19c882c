"""What another library's optimiser sees of the objective, and what ends its run."""

from math import ceil, inf
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.search.objective import Objective
from fsrun.search.transfer import flips, position_chances

# A run has stalled after this much work without an evaluation. Counts, unlike times, can be repeated.
MOST_IDLE_ITERATIONS = 100
MOST_IDLE_DRAWS = 100_000
MORE_DRAWS_A_BIT = 100  # For each feature of each agent.


def planned_iterations(evaluations: int, population: int) -> int:
    """Those after the first population, if each costs one evaluation an agent."""
    return max(ceil(evaluations / population) - 1, 1)


class Stop(BaseException):
    """Ends a run from inside the optimiser. It is no Exception, since some optimisers catch those."""


class _Watched(np.random.Generator):
    """Breaks the endless loops in which an optimiser draws until, say, two parents differ."""

    draws_left = 0

    def __getattribute__(self, name: str) -> Any:
        if hasattr(np.random.Generator, name) and not name.startswith("_"):
            self.draws_left -= 1
            if self.draws_left < 0:
                raise Stop
        return super().__getattribute__(name)


class Box:
    """The objective as a function of one position in [0, 1]^d, for one run of an optimiser."""

    def __init__(
        self, objective: Objective, population: int, rng: np.random.Generator, transfer: str | None
    ) -> None:
        self.n_features, self.evaluations = objective.n_features, objective.remaining
        self.model_error: Exception | None = None
        self.seed = int(rng.integers(2**32))
        self.generator = _Watched(np.random.PCG64(self.seed))  # For the optimiser's own draws.
        self._most_draws = MOST_IDLE_DRAWS + MORE_DRAWS_A_BIT * population * self.n_features
        self.generator.draws_left = self._most_draws
        self.iterations = planned_iterations(objective.budget, population)
        self._objective, self._rng, self._transfer = objective, rng, transfer
        self._best_position, self._best_fitness = np.full(self.n_features, 0.5), inf
        self._used_at: list[int] = []  # At the start of each iteration.

    def fitness(self, position: Any) -> float:
        position = np.asarray(position, dtype=float).reshape(self.n_features)
        position = np.fmin(np.fmax(position, 0), 1)  # Unlike `clip`, this takes NaN as 0.
        masks = self._masks(position[None])
        try:
            [value] = self._objective.fitness(masks).tolist()
        except Exception as error:
            self.model_error = error
            raise Stop from error
        if not self._objective.remaining:
            raise Stop
        self.generator.draws_left = self._most_draws
        if value < self._best_fitness:
            self._best_position, self._best_fitness = position, value
        return value

    def _masks(self, positions: Array) -> Array:
        objective = self._objective
        if self._transfer is None:
            return objective.masks(positions - 0.5)
        if flips(self._transfer):  # We cannot tell which agent asks, so the step is from the best position.
            steps = positions - self._best_position
            return objective.transfer(self._transfer, steps, self._rng, objective.best_mask)
        return objective.draw(position_chances(self._transfer, positions, objective.best_mask), self._rng)

    def begin_iteration(self) -> int:
        """How many iterations the run will have in all, at the cost of those so far.

        Optimisers shrink their steps towards the last iteration, which should be where the budget ends.
        """
        done, used = len(self._used_at), self._objective.used
        self._used_at.append(used)
        if done >= MOST_IDLE_ITERATIONS and self._used_at[done - MOST_IDLE_ITERATIONS] == used:
            raise Stop
        spent = used - self._used_at[0]
        return (
            done + ceil(self._objective.remaining * done / spent) if spent else max(self.iterations, done + 1)
        )
