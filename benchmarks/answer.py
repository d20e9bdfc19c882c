"""How often the answer says that noise beats chance, and how often its interval covers the true score.

Each study draws a fresh table, tests eight methods on it, and passes their predictions through the code that
picks a run's answer. The chosen method is then fitted on all rows, and its true score is measured on 4,000
new rows. The methods are ridge regression and nearest neighbours on the top 2, 5, 15 or all features, written
in NumPy for speed.

    python benchmarks/answer.py [--studies 300] [--seed 0]
"""

import argparse
from itertools import product

import numpy as np
from scipy.special import expit
from tabulate import tabulate

from fsrun.analysis.statistics.best import pick_method
from fsrun.analysis.statistics.risks import Pool
from fsrun.metrics import Outcome
from fsrun.splits import Cohort, parse_split
from fsrun.targets import Classes, Numbers

# Rows, features, share of cases (None for a numeric target), rows in a group, split, repeats.
SETTINGS = {
    "200 rows": (200, 30, 0.4, 1, "5-fold", 2),
    "50 rows, 500 features": (50, 500, 0.5, 1, "5-fold", 2),
    "300 rows, 15 cases": (300, 30, 0.05, 1, "5-fold", 2),
    "30 groups of 6 rows": (180, 30, 0.5, 6, "5-fold", 2),
    "200 rows, one 80-20 split": (200, 30, 0.4, 1, "80-20", 1),
    "150 rows, numeric": (150, 30, None, 1, "5-fold", 2),
}
METHODS = list(product(("linear", "neighbours"), (2, 5, 15, None)))
EFFECTS = np.array([1.0, 0.8, 0.6, 0.4, 0.3])


def draw(rng, n_rows, n_features, share, group_size, signal):
    n_units = n_rows // group_size
    y = (
        rng.normal(size=n_units)
        if share is None
        else rng.permutation(np.arange(n_units) < share * n_units) * 1
    )
    X = rng.normal(size=(n_units, n_features))
    X[:, : len(EFFECTS)] += signal * (0.5 if share is None else 1) * np.outer(y, EFFECTS)
    groups = np.repeat(np.arange(n_units), group_size)
    return (
        X[groups] + (0.5 * rng.normal(size=(len(groups), n_features)) if group_size > 1 else 0),
        y[groups],
        groups,
    )


def predict(method, X, y, new, kind):
    model, size = method
    centre, target = X.mean(axis=0), y - y.mean()
    links = (X - centre).T @ target
    kept = np.argsort(-np.abs(links))[:size]
    X, new = (X - centre)[:, kept], (new - centre)[:, kept]
    if model == "linear":
        weights = (
            X.T @ np.linalg.solve(X @ X.T + len(kept) * np.eye(len(X)), target)
            if len(kept) > len(X)
            else np.linalg.solve(X.T @ X + len(kept) * np.eye(len(kept)), links[kept])
        )
        values = y.mean() + new @ weights
    else:
        values = y[np.argpartition((X**2).sum(axis=1) - 2 * new @ X.T, 9, axis=1)[:, :9]].mean(axis=1)
    if not kind.has_classes:
        return values, None
    risks = expit(4 * (values - 0.5))
    return risks > 0.5, np.column_stack([1 - risks, risks])


def study(seed, setting, signal):
    *shape, split, repeats = setting
    rng, kind = np.random.default_rng(seed), Numbers() if shape[2] is None else Classes(("well", "ill"), 1)
    X, y, groups = draw(rng, *shape, signal)
    cohort = Cohort(len(y), kind.strata(y), groups if shape[3] > 1 else None)
    folds = [
        fold for repeat in range(repeats) for fold in parse_split(split).outer_folds(cohort, seed + repeat)
    ]
    outcomes = [
        Outcome.pooled(
            [kind.outcome(y[test], *predict(m, X[train], y[train], X[test], kind)) for train, test in folds]
        )
        for m in METHODS
    ]
    complexity = [(size or shape[1]) * (1 if model == "linear" else 2) for model, size in METHODS]
    metric = kind.metric(None)
    rows = np.concatenate([test for _, test in folds])
    pick = pick_method([Pool(each, rows, groups[rows]) for each in outcomes], complexity, metric)
    new_X, new_y, _ = draw(rng, 4000, *shape[1:], signal)
    true = metric.score(kind.outcome(new_y, *predict(METHODS[pick.chosen], X, y, new_X, kind)))
    return (
        pick.beats_chance,
        pick.low <= true <= pick.high,
        pick.score - true,
        pick.pooled_scores[pick.best] - true,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--studies", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + 10 * arguments.studies, 10)
    rows = []
    for name, setting in SETTINGS.items():
        noise, signal = (
            100 * np.mean([study(seed, setting, size) for seed in seeds], axis=0) for size in (0, 1)
        )
        rows.append([name, noise[0], signal[0], noise[1], signal[1], *noise[2:], *signal[2:]])
    headers = [
        "Study", "Noise beats chance (%)", "Signal beats chance (%)",
        "Covered, noise (%)", "Covered, signal (%)",
        "Bias, noise", "Uncorrected", "Bias, signal", "Uncorrected",
    ]  # fmt: skip
    print(tabulate(rows, headers, "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
