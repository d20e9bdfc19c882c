"""How often the 95% intervals of cross-validated scores cover the truth, on simulated cohorts.

The truth is the score, on 10,000 new rows, of a logistic regression that was fitted on the whole cohort.
Run `python benchmarks/intervals.py [COHORTS]`.
"""

import sys
from collections import defaultdict

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from tabulate import tabulate

from fsrun.analysis.statistics.intervals import of_pool, over_splits
from fsrun.analysis.statistics.risks import Pool
from fsrun.analysis.statistics.series import Series
from fsrun.config.experiment import Method
from fsrun.data import Dataset, summarise
from fsrun.runner.records import Cell, Predictions, Record
from fsrun.selection.settings import Recipe

RECIPE = Recipe.model_validate({"selector": {"type": "all"}, "classifier": {"type": "lr"}})
METHOD = Method(name="lr", selector="all", classifier="lr", recipe=RECIPE)
EFFECTS = np.array([1, 0.7, 0.5, 0, 0, 0])
# Rows, the true intercept, rows in a group, split and repeats.
SCENARIOS = {
    "200 rows, 32% events, 5-fold": (200, -1, 1, "5-fold", 1),
    "The same, 3 repeats": (200, -1, 1, "5-fold", 3),
    "The same, 10 repeats of 80-20": (200, -1, 1, "80-20", 10),
    "300 rows, 9% events, 10-fold": (300, -3, 1, "10-fold", 1),
    "40 groups of 5 rows, 5-fold": (200, -1, 5, "5-fold", 1),
}


def cohort(rng, n_rows, intercept, size):
    groups = np.arange(n_rows) // size
    X = 0.8 * rng.normal(size=(n_rows // size, len(EFFECTS)))[groups]
    X += 0.6 * rng.normal(size=X.shape)
    shared = rng.normal(size=n_rows // size)[groups] * (size > 1)
    y = (rng.random(n_rows) < expit(intercept + X @ EFFECTS + shared)).astype(int)
    names = tuple(map(str, range(len(EFFECTS))))
    return Dataset(
        "cohort", X, y, names, classes=("no", "yes"), positive=1, groups=groups if size > 1 else None
    )


def predicted(data, train, X):
    scores = LogisticRegression().fit(data.X[train], data.y[train]).predict_proba(X)
    return (scores[:, 1] > data.y[train].mean()).astype(int), scores


def validated(data, split, repeats):
    series = Series(summarise(data), split, METHOD, repeats)
    for repeat in range(repeats):
        for fold, (train, test) in enumerate(series.design.outer_folds(data.cohort, repeat)):
            labels, scores = predicted(data, train, data.X[test])
            record = Record(
                features=[0],
                n_train=len(train),
                rows=test.tolist(),
                groups=None if data.groups is None else data.groups[test].tolist(),
                truth=data.y[test].tolist(),
                test=Predictions(predicted=labels.tolist(), scores=scores.tolist()),
                select_seconds=0,
                fit_seconds=0,
            )
            series.add(Cell(key="", dataset=0, method=0, split=split, repeat=repeat, fold=fold), record)
    return series


def covered(data, new, split, repeats):
    """Whether each interval holds the truth; NaN where there is no interval."""
    series = validated(data, split, repeats)
    pool, metrics = Pool.of(series), series.metrics
    truth = data.kind.outcome(new.y, *predicted(data, slice(None), new.X))
    half = pool.take(data.X[pool.rows, -1] > 0)  # A feature of no effect, so the truth is nearly the same.
    intervals = {
        "AUC": ("auc", over_splits(series, metrics["auc"])),
        "Sensitivity": ("recall", over_splits(series, metrics["recall"])),
        "Intercept": ("calibration_intercept", pool.intercept()[1:]),
        "Slope": ("calibration_slope", pool.slope()[1:]),
        "Brier": ("brier", pool.brier()[1:]),
        "Subgroup AUC": ("auc", of_pool(half, metrics["auc"])[1:]),
    }
    for label, (name, (low, high)) in intervals.items():
        yield label, np.nan if np.isnan(low) else low <= metrics[name].score(truth) <= high


def main(n_cohorts=200):
    rows = []
    for label, (n_rows, intercept, size, split, repeats) in SCENARIOS.items():
        rng, hits = np.random.default_rng(0), defaultdict(list)
        new = cohort(rng, 10_000, intercept, size)
        for _ in range(n_cohorts):
            for name, hit in covered(cohort(rng, n_rows, intercept, size), new, split, repeats):
                hits[name].append(hit)
        shares = {name: f"{np.nanmean(each):.1%}" for name, each in hits.items()}
        rows.append({"Cohort": label, "Events": f"{new.y.mean():.0%}", **shares})
    print(tabulate(rows, headers="keys", tablefmt="github"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
