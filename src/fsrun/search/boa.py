"""Butterfly optimisation (Arora and Singh 2019) in our binary form.

Equation numbers refer to "Butterfly Optimized Feature Selection with Fuzzy C-Means Classifier for Thyroid
Prediction", Intelligent Automation & Soft Computing 35(3), doi:10.32604/iasc.2023.030335.
"""

from collections.abc import Iterator
from math import pi, sin

import numpy as np

from fsrun.arrays import Array
from fsrun.search.de import draw_partners
from fsrun.search.objective import Objective
from fsrun.search.options import Positive, Share, Transfer
from fsrun.search.transfer import bit_chances, flips

# A position is its mask, coded -4 or +4. Left continuous, it drifts to the origin and loses to random search.
CODE = 4.0


def coded(masks: Array) -> Array:
    return np.where(masks, CODE, -CODE)


def senses(c: float, iterations: int) -> Iterator[tuple[float, float]]:
    """Each iteration's sensory modality c and power a (eq. 9)."""
    for t in range(iterations):
        yield c, 0.1 + 0.2 * sin(pi / 2 * (t / iterations) ** 2)
        c += 0.025 / (c * iterations)


def flight(x: Array, towards: Array, away: Array, r: float, fitness: float, c: float, a: float) -> Array:
    """Eq. 7 with the best and the agent itself; eq. 8 with two others."""
    fragrance = c * abs(fitness) ** a  # Eq. 6.
    return x + fragrance * (r**2 * towards - away)


class Butterflies:
    def __init__(
        self, objective: Objective, population: int, rng: np.random.Generator, p: float, transfer: str
    ) -> None:
        self._objective, self._rng, self._p, self._transfer = objective, rng, p, transfer
        masks = objective.random_masks(population, rng)
        self.x, self.fitness = coded(masks), objective.fitness(masks).tolist()

    def fly(self, agent: int, others: list[int], c: float, a: float) -> None:
        x = self.x
        switch, r = self._rng.random(2).tolist()
        if switch < self._p:
            towards, away = coded(self._objective.best_mask), x[agent]
        else:
            towards, away = x[others[0]], x[others[1]]
        self.offer(agent, flight(x[agent], towards, away, r, self.fitness[agent], c, a))

    def offer(self, agent: int, position: Array) -> None:
        """Draw a mask at `position`, and keep it if it is no worse."""
        x = self.x[agent]
        # A V shape reads the step, on the scale of 0 to 1 as in the other searches.
        values = (position.clip(-CODE, CODE) - x) / (2 * CODE) if flips(self._transfer) else position
        mask = self._objective.draw(bit_chances(self._transfer, values, x > 0)[None], self._rng)
        [value] = self._objective.fitness(mask, self.fitness[agent]).tolist()
        if value <= self.fitness[agent]:
            self.x[agent], self.fitness[agent] = coded(mask[0]), value


def boa(
    objective: Objective,
    population: int,
    rng: np.random.Generator,
    *,
    c: Positive = 0.01,
    p: Share = 0.8,
    transfer: Transfer = "s2",
) -> None:
    swarm = Butterflies(objective, population, rng, p, transfer)
    for modality, power in senses(c, objective.iterations(population)):
        for agent, others in enumerate(draw_partners(population, rng)):
            swarm.fly(agent, others, modality, power)
