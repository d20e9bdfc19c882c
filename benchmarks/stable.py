"""`stable` against the package `ipss`, on simulated data whose true features are known.

    python benchmarks/stable.py [--methods stable ipss_l1 ipss_gb] [--repeats 5] [--first-seed 1000]

A kept feature is false unless it was planted, however closely it correlates with a planted one.
Set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1, so that idle threads do not count as CPU time.
"""

import argparse
import warnings
from functools import partial
from itertools import product
from time import process_time

import numpy as np
import pandas as pd

ROWS, FEATURES, PLANTED, BLOCK = 200, 500, 10, 10
FALSE_SHARE = 0.1
SIGNAL_TO_NOISE = {"numbers": 2.0, "classes": 4.0}  # As variances. Classes are that number, cut at zero.
DESIGNS = ("chain", "blocks", "modules", "noise")


def simulate(design, task, seed):
    """chain: neighbours correlate at 0.5. The others have blocks of ten, within which all pairs correlate.

    blocks: at 0.8, with at most one planted feature in each. modules: at 0.5, with two. noise: with none.
    """
    rng = np.random.default_rng([seed, DESIGNS.index(design), task == "classes"])
    X = rng.normal(size=(ROWS, FEATURES))
    if design == "chain":
        for column in range(1, FEATURES):
            X[:, column] = 0.5 * X[:, column - 1] + 0.75**0.5 * X[:, column]
        planted = rng.choice(FEATURES, PLANTED, replace=False)
    else:
        shared = 0.8 if design == "blocks" else 0.5
        factors = rng.normal(size=(ROWS, FEATURES // BLOCK)).repeat(BLOCK, axis=1)
        X = shared**0.5 * factors + (1 - shared) ** 0.5 * X
        starts = BLOCK * rng.choice(FEATURES // BLOCK, PLANTED, replace=False)
        planted = starts if design == "blocks" else np.add.outer(starts[: PLANTED // 2], [0, 1]).ravel()
    y = rng.normal(size=ROWS)
    if design == "noise":
        planted = planted[:0]
    else:
        signal = X[:, planted] @ (rng.uniform(0.5, 1.5, PLANTED) * rng.choice([-1, 1], PLANTED))
        y += SIGNAL_TO_NOISE[task] ** 0.5 * signal / signal.std()
    order = rng.permutation(FEATURES)  # So that no tie is broken in favour of a planted feature.
    return X[:, order], (y > 0).astype(int) if task == "classes" else y, np.argsort(order)[planted]


def stable():
    from fsrun import StableSelector

    def select(X, y, task, seed):
        kind = "classification" if task == "classes" else "regression"
        fitted = StableSelector(FALSE_SHARE, task=kind, random_state=seed).fit(X, y)
        return fitted.get_support(indices=True), fitted.false_share_

    return select


def integrated_paths(selector):
    from ipss import ipss

    def select(X, y, task, seed):
        np.random.seed(seed)  # noqa: NPY002 (ipss draws from NumPy's global generator.)
        found = ipss(X, y, selector=selector, target_fdr=FALSE_SHARE)
        kept = found["selected_features"]
        return kept, max((found["q_values"][each] for each in kept), default=0.0)

    return select


METHODS = {
    "stable": stable,
    "ipss_l1": partial(integrated_paths, "l1"),
    "ipss_gb": partial(integrated_paths, "gb"),
}


def measure(methods, seeds):
    selectors = {name: METHODS[name]() for name in methods}
    for seed, design, task in product(seeds, DESIGNS, SIGNAL_TO_NOISE):
        X, y, planted = simulate(design, task, seed)
        for name, select in selectors.items():
            started = process_time()
            kept, stated = select(X, y, task, seed)
            seconds, true = process_time() - started, np.isin(kept, planted).sum()
            yield {
                "design": design,
                "task": task,
                "method": name,
                "seed": seed,
                "true": true,
                "false_share": (len(kept) - true) / max(1, len(kept)),
                "stated": stated,
                "empty": len(kept) == 0,
                "cpu_seconds": seconds,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["stable", "ipss_l1"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--csv", help="also write each run to this file")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    runs = pd.DataFrame(measure(args.methods, range(args.first_seed, args.first_seed + args.repeats)))
    if args.csv:
        runs.to_csv(args.csv, index=False)
    runs = runs.drop(columns="seed")
    print(runs.groupby(["design", "task", "method"]).mean().round(3).to_string())
    planted = runs[runs.design != "noise"].drop(columns=["design", "task"])
    print("\nAll designs with planted features:")
    print(planted.groupby("method").agg(["mean", "sem"]).round(3).to_string())


if __name__ == "__main__":
    main()
