"""The example `algorithms` against the same study through niapy and scikit-learn. It needs the `bench` extra.

    python benchmarks/algorithms.py EMPTY_FOLDER

fsrun runs the whole example on two cores, from the config to the report. The peer runs one search on one
split of every table in full, also on two cores. Its time is multiplied by the example's searches and runs.
It makes no report.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTHONWARNINGS="ignore")

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, repeat
from time import perf_counter, process_time

from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from speed_sides import PEERS, SEARCHES, SIZE_WEIGHT

from fsrun.config.examples import FOLDER
from fsrun.config.load import load
from fsrun.models.preprocess import Preprocessor
from fsrun.selection.registry import count_searches

CONFIG = FOLDER / "algorithms.yaml"
CORES = 2


def peer_seconds(data, search, evaluations):
    """The rows are coded and scaled once, and not in each fold, which favours the peer."""
    start = process_time()
    train, test = train_test_split(range(len(data.y)), test_size=0.2, stratify=data.y, random_state=0)
    coder = Preprocessor(categorical=list(data.categories)).fit(data.X[train])
    X, y, owners, scored = coder.apply(data.X), data.y, coder.owners_, []
    known, folds = X[train], list(StratifiedKFold(5, shuffle=True, random_state=0).split(train, y[train]))

    def fitness(mask):
        if not mask.any():
            return 1.0
        accuracy = cross_val_score(KNeighborsClassifier(), known[:, mask[owners]], y[train], cv=folds).mean()
        scored.append(((1 - SIZE_WEIGHT) * (1 - accuracy) + SIZE_WEIGHT * mask.mean(), mask))
        return scored[-1][0]

    PEERS["niapy"][0](search, data.X, y, fitness, evaluations)
    kept = X[:, min(scored, key=lambda pair: pair[0])[1][owners]]
    KNeighborsClassifier().fit(kept[train], y[train]).score(kept[test], y[test])
    return process_time() - start


if __name__ == "__main__":
    start = perf_counter()
    subprocess.run(
        [sys.executable, "-m", "fsrun", "run", CONFIG, "--out", sys.argv[1], f"--jobs={CORES}"], check=True
    )
    own, loaded = perf_counter() - start, load(CONFIG)
    searches = [each.recipe for each in loaded.experiment.methods if count_searches(each.recipe)]
    with ProcessPoolExecutor(CORES) as pool:
        budget = repeat(searches[0].search.evaluations)
        part = sum(pool.map(peer_seconds, loaded.datasets, cycle(SEARCHES), budget))
    whole = part * len(searches) * loaded.experiment.repeats / CORES
    print(
        f"fsrun: {own:.0f} s. The peer's part: {part:.0f} CPU s. "
        f"Its whole study: {whole / 3600:.1f} h, {whole / own:.0f}x."
    )
