"""Compare selectors on real data at equal budgets, by their scores on unseen rows.

python benchmarks/selectors_compared.py design --samples DIR --packages DIR

Rows are appended to --out as they finish, and those already there are not run again.
"""

import argparse
import json
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from real_data import DESIGN, FINAL, PACKAGES, read
from threadpoolctl import threadpool_limits

from fsrun.fitness import CrossValidation
from fsrun.metrics import get_metric
from fsrun.search.objective import Objective
from fsrun.selection.pipeline import refit
from fsrun.selection.problem import Selection
from fsrun.selection.registry import SELECTORS
from fsrun.selection.sample import Sample
from fsrun.selection.settings import PreprocessSettings, Recipe
from fsrun.selection.stages import Selection, SharedWork, select
from fsrun.splits import Cohort, parse_split

CLASSIFIERS = ("knn", "svm", "lr")
SWARMS = ("pso", "gwo", "hpsogwo", "de", "boa", "deboa")
SEEDS = range(42, 52)
EVALUATIONS = 1000
SMALLER_BUDGETS = {("madelon", "svm"): 100}  # With 1000, these searches alone would take two hours.
MOST_FOR_EXHAUSTIVE = 15
METRIC = get_metric("balanced_accuracy", "classification")
KEY = ["dataset", "seed", "classifier", "selector"]


def objective(training, classifier, seed):
    """The fitness that every search minimises, with no budget."""
    folds = CrossValidation(
        training.estimator(classifier, {}, seed),
        training.X,
        training.y,
        training.folds(5, seed),
        METRIC,
        preprocessor=training.preprocessor(PreprocessSettings(), seed),
    )
    return Objective(folds.losses, training.X.shape[1], 2**30)


def exhaustive(training, classifier, seed):
    search = objective(training, classifier, seed)
    for mask in np.array(list(product([False, True], repeat=search.n_features)))[:0:-1]:
        search.fitness(mask[None], search.best_fitness)
    return search.best_mask


def run_one(selector, classifier, evaluations, training, testing, seed, shared):
    recipe = Recipe(
        selector={"type": selector},
        classifier={"type": classifier},
        search={"evaluations": evaluations},
    )
    started = time.process_time()
    if selector == "exhaustive":
        selection = Selection(exhaustive(training, classifier, seed))
    else:
        selection = select(recipe.selector, recipe, training, seed, shared)
    seconds = time.process_time() - started
    fitted = refit(recipe, selection, training, seed, calibrate=False)
    small = len(selection.mask) <= MOST_FOR_EXHAUSTIVE
    return {
        "score": METRIC.score(fitted.outcome(testing)),
        "fitness": objective(training, classifier, seed).fitness(selection.mask[None])[0] if small else None,
        "seconds": seconds,
        "d": len(selection.mask),
        "features": json.dumps(np.flatnonzero(selection.mask).tolist()),
    }


def run(names, selectors, arguments):
    out = arguments.out
    out.parent.mkdir(parents=True, exist_ok=True)
    done = set(pd.read_csv(out)[KEY].itertuples(index=False, name=None)) if out.exists() else set()
    for name in names:
        data = read(name, arguments.samples, arguments.packages)
        affordable = [s for s in selectors if s != "exhaustive" or len(data.features) <= MOST_FOR_EXHAUSTIVE]
        for seed in SEEDS:
            [(train, test)] = parse_split("80-20").outer_folds(Cohort(len(data.y), data.y), seed)
            training, testing, shared = Sample.of(data, train), Sample.of(data, test), SharedWork()
            for key in product([name], [seed], CLASSIFIERS, affordable):
                if key not in done:
                    _, _, classifier, selector = key
                    evaluations = SMALLER_BUDGETS.get((name, classifier), EVALUATIONS)
                    result = run_one(selector, classifier, evaluations, training, testing, seed, shared)
                    row = pd.DataFrame([dict(zip(KEY, key, strict=True)) | result])
                    row.to_csv(out, mode="a", header=not out.exists(), index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["design", "final"])
    parser.add_argument("--samples", type=Path, required=True, help="holds the .arff and .mat files")
    parser.add_argument(
        "--packages", type=Path, required=True, help=f"pip install --no-deps --target DIR {PACKAGES}"
    )
    parser.add_argument("--out", type=Path, default=Path("build/selectors.csv"))
    parser.add_argument("--selectors", nargs="+", default=[*SELECTORS, "exhaustive"])
    parser.add_argument("--datasets", nargs="+")
    arguments = parser.parse_args()
    names = arguments.datasets or (DESIGN if arguments.half == "design" else FINAL)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        run(names, arguments.selectors, arguments)


if __name__ == "__main__":
    main()
