"""Time FuzzyCMeansClassifier against scikit-fuzzy on the thyroid data: python benchmarks/fcm.py

Both start from the same centres and run the same number of iterations on one thread. Ours is timed
through `fit`, so its time also covers the checks, choosing the start and counting the votes.
"""

import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import skfuzzy
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from fsrun import FuzzyCMeansClassifier, Preprocessor
from fsrun.data import DataSpec, load

CASES = [("literal", 1), ("classwise", 4), ("classwise", 8), ("classwise", 16), ("classwise", 32)]
ASSAYS = ["TSH", "T3", "TT4", "T4U", "FTI"]
ROUNDS = 5


def fastest(work):
    times = []
    for _ in range(ROUNDS):
        begun = time.process_time()
        result = work()
        times.append(time.process_time() - begun)
    return min(times), result


def memberships(rows, centres):
    closeness = 1 / np.maximum(cdist(centres, rows, "sqeuclidean"), 1e-30)
    return closeness / closeness.sum(axis=0)


def compare(X, y, reading, n_centres):
    # A class that settles early would stop early, so both sides run as long as the slowest class needs.
    iterations = FuzzyCMeansClassifier(n_centres, reading).fit(X, y).n_iter_
    model = FuzzyCMeansClassifier(n_centres, reading, tol=0, max_iter=iterations)
    ours, _ = fastest(partial(model.fit, X, y))
    parts = [X] if reading == "literal" else [X[y == label] for label in model.classes_]
    starts = np.split(model.initial_centres_, len(parts))
    jobs = [
        partial(skfuzzy.cmeans, rows.T, len(start), 2, 0, iterations, init=memberships(rows, start))
        for rows, start in zip(parts, starts, strict=True)
    ]
    theirs, centres = fastest(lambda: np.vstack([job()[0] for job in jobs]))
    gap = np.abs(centres - model.centres_).max()
    return [X.shape[1], reading, len(centres), iterations, 1000 * ours, 1000 * theirs, theirs / ours, gap]


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    data = load(DataSpec(name="thyroid"), Path())
    X = Preprocessor(scale="minmax", categorical=list(data.categories)).fit_transform(data.X)
    tables = [X, X[:, [data.features.index(name) for name in ASSAYS]]]
    with threadpool_limits(1):
        rows = [compare(table, data.y, *case) for table in tables for case in CASES]
    headers = [
        "Features",
        "Reading",
        "Centres",
        "Iterations",
        "fsrun, ms",
        "scikit-fuzzy, ms",
        "Ratio",
        "Largest gap",
    ]
    print(tabulate(rows, headers, "github", floatfmt=[*[".1f"] * 7, ".0e"]))


if __name__ == "__main__":
    main()
