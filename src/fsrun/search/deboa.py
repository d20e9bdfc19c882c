"""DE-BOA: each agent makes a BOA move, then a DE trial.

This is our reading of "Butterfly Optimized Feature Selection with Fuzzy C-Means Classifier for Thyroid
Prediction", Intelligent Automation & Soft Computing 35(3), doi:10.32604/iasc.2023.030335.
"""

import numpy as np

from fsrun.search.boa import Butterflies, senses
from fsrun.search.de import draw_crossover, draw_partners, trial_position
from fsrun.search.objective import Objective
from fsrun.search.options import Amount, Positive, Share, Transfer


def deboa(
    objective: Objective,
    population: int,
    rng: np.random.Generator,
    *,
    c: Positive = 0.01,
    p: Share = 0.8,
    f: Amount = 0.5,
    cr: Share = 0.5,
    transfer: Transfer = "s2",
) -> None:
    swarm = Butterflies(objective, population, rng, p, transfer)
    for modality, power in senses(c, objective.iterations(2 * population)):
        others, partners = draw_partners(population, rng), draw_partners(population, rng)
        crossed = draw_crossover(swarm.x.shape, cr, rng)
        for agent in range(population):
            swarm.fly(agent, others[agent], modality, power)
            swarm.offer(agent, trial_position(swarm.x, agent, partners[agent], crossed[agent], f))
