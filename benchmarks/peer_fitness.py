"""The fitness that our `pso` and `gwo` reach beside niapy's and zoofs', on one objective and budget.

python benchmarks/peer_fitness.py SAMPLES_DIR    (needs the bench extra)
"""

import logging
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from real_data import read
from selectors_compared import SEEDS, objective
from speed_sides import PEERS, POPULATION

from fsrun.search.gwo import gwo
from fsrun.search.pso import pso
from fsrun.selection.problem import Problem

EVALUATIONS = 1000
OURS = {"pso": pso, "gwo": gwo}


def best_fitness(library, search, rows, seed):
    goal = objective(rows, "knn", seed)
    goal.budget = EVALUATIONS

    def fitness(mask):
        return min(1.0, goal.fitness(mask[None])[0]) if mask.any() else 1.0

    if library == "fsrun":
        OURS[search](goal, POPULATION, np.random.default_rng(seed))
    else:
        PEERS[library][0](search, rows.X, rows.y, fitness, EVALUATIONS)
    return goal.best_fitness


if __name__ == "__main__":
    logging.disable()
    results = []
    for name in ("wdbc", "wine", "heart", "sonar", "colon"):
        data = read(name, Path(sys.argv[1]), Path())
        rows = Problem.of(data, np.arange(len(data.y)))
        for search, library in product(OURS, ["fsrun", *PEERS]):
            mean = np.mean([best_fitness(library, search, rows, seed) for seed in SEEDS])
            results.append({"dataset": name, "column": f"{search}, {library}", "fitness": mean})
    table = pd.DataFrame(results).pivot_table("fitness", "dataset", "column", sort=False)
    print(table.to_markdown(floatfmt=".4f"))
