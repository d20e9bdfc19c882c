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
from searches_compared import objective
from speed_sides import PEERS, POPULATION

from fsrun.search.gwo import gwo
from fsrun.search.pso import pso
from fsrun.selection.sample import Sample

EVALUATIONS, SEEDS = 1000, range(42, 72)
OURS = {"pso": pso, "gwo": gwo}


def best_fitness(library, search, rows, seed):
    goal = objective(rows, "knn", seed)
    goal.budget = EVALUATIONS

    def fitness(mask):
        return min(1.0, goal.fitness(mask[None])[0]) if mask.any() else 1.0

    if library == "fsrun":
        OURS[search](goal, POPULATION, np.random.default_rng(seed))
    else:
        PEERS[library][0](search, rows.X, rows.y, fitness, EVALUATIONS, seed)
    return goal.best_fitness


if __name__ == "__main__":
    logging.disable()
    results = {}
    for name in ("wdbc", "wine", "heart", "sonar", "colon"):
        data = read(name, Path(sys.argv[1]), Path())
        rows = Sample.of(data, np.arange(len(data.y)))
        for search, library in product(OURS, ["fsrun", *PEERS]):
            found = pd.Series([100 * best_fitness(library, search, rows, seed) for seed in SEEDS])
            results.setdefault(f"{search}, {library}", {})[name] = f"{found.mean():.2f} ± {found.sem():.2f}"
    print(pd.DataFrame(results).to_markdown())
