"""Binary grey wolf optimiser (Mirjalili 2014, Emary 2016).

Equation numbers refer to Silaich and Yadav (2024), Communications on Applied Nonlinear Analysis 31(2).
"""

from math import inf

import numpy as np

from fsrun.arrays import Array
from fsrun.search.objective import Objective
from fsrun.search.options import Transfer
from fsrun.search.transfer import position_chances


class Leaders:
    """The three best distinct masks so far. A displaced leader moves down a rank."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._ranked: list[tuple[float, bytes]] = []

    def challenge(self, masks: Array) -> None:
        bar = self._ranked[2][0] if len(self._ranked) == 3 else inf
        fitness = self._objective.fitness(masks, bar)
        rivals = [(fitness[row], masks[row].tobytes()) for row in np.flatnonzero(fitness < bar)]
        self._ranked = sorted(dict.fromkeys(self._ranked + rivals), key=lambda pair: pair[0])[:3]

    @property
    def masks(self) -> Array:
        """Shaped 3 x 1 x features, to meet a whole pack at once. With under three, the best fill in."""
        bits = b"".join(mask for _, mask in (self._ranked * 3)[:3])
        return np.frombuffer(bits, dtype=bool).reshape(3, 1, -1).astype(float)


def stride(draws: Array, progress: float) -> Array:
    """A = a(2U - 1), with a falling from 2 to 0."""
    return 2 * (1 - progress) * (2 * draws - 1)


def next_chances(x: Array, leaders: Array, draws: Array, progress: float, transfer: str) -> Array:
    """Eq. 32-34, with the division by 3 that eq. 34 lacks."""
    aims = leaders - stride(draws[0], progress) * np.abs(2 * draws[1] * leaders - x)
    return position_chances(transfer, aims.sum(axis=0) / 3, x)


def gwo(
    objective: Objective, population: int, rng: np.random.Generator, *, transfer: Transfer = "s2"
) -> None:
    x = objective.random_masks(population, rng)
    leaders = Leaders(objective)
    leaders.challenge(x)
    iterations = objective.iterations(population)
    for t in range(iterations):
        draws = rng.random((2, 3, *x.shape))
        x = objective.draw(next_chances(x, leaders.masks, draws, t / iterations, transfer), rng)
        leaders.challenge(x)
