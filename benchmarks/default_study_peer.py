"""The study of a config that `fsrun init` wrote, with scikit-learn's RFECV in place of `auto`.

    python benchmarks/default_study_peer.py CONFIG FINAL_CLASSIFIER [--estimate]

It prints a mean test AUC for each method, and writes no report. With `--estimate` it times a sample of the
fits, and prints the CPU seconds of the whole study.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler

SEED = 42  # fsrun's default, so the splits are the same.
MOST_STEPS = 100  # Up to so many features, RFECV keeps its default and drops one at a time.
TIMED_STEPS = 6
auc = get_scorer("roc_auc")


def models(config):
    """Each classifier, and the cheaper one that selects for it. Both keep any `max_samples`."""
    entry = config["classifiers"][1]
    forest = RandomForestClassifier(**entry.get("params", {}), random_state=SEED)
    small = clone(forest).set_params(n_estimators=entry["search_params"]["n_estimators"])
    return {"lr": (LogisticRegression(), LogisticRegression()), "rf": (forest, small)}


def splits(config, y):
    for seed in range(SEED, SEED + config["repeats"]):
        if config["splits"] == ["80-20"]:
            yield train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=seed)
        else:
            yield from StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y)


def scaled(X, train, test):
    scaler = StandardScaler().fit(X[train])
    return scaler.transform(X[train]), scaler.transform(X[test])


def selector(model, config, width):
    folds = StratifiedKFold(config["search"]["folds"], shuffle=True, random_state=SEED)
    return RFECV(model, step=max(1, width // MOST_STEPS), cv=folds, scoring=auc)


def run(config, X, y, final):
    scores = []
    for train, test in splits(config, y):
        training, testing = scaled(X, train, test)
        for name, (model, small) in models(config).items():
            chosen = selector(small, config, X.shape[1]).fit(training, y[train]).support_
            for method, kept in {"all": slice(None), "rfecv": chosen}.items():
                fitted = clone(model).fit(training[:, kept], y[train])
                scores.append((f"{method}+{name}", auc(fitted, testing[:, kept], y[test])))
    selector(models(config)[final][1], config, X.shape[1]).fit(StandardScaler().fit_transform(X), y)
    return pd.DataFrame(scores).groupby(0)[1].mean().round(4).to_dict()


def estimate(config, X, y, final):
    """Left out, in the peer's favour: RFECV's last elimination on all its rows, and the fit of its choice."""
    seconds, outer = time.process_time(), list(splits(config, y))
    train, test = outer[0]
    training, testing = scaled(X, train, test)
    for name, (model, small) in models(config).items():
        started = time.process_time()
        auc(clone(model).fit(training, y[train]), testing, y[test])
        seconds += len(outer) * (time.process_time() - started)
        selections = len(outer) + (name == final)
        seconds += selections * selection_seconds(selector(small, config, X.shape[1]), training, y[train])
    return seconds


def selection_seconds(rfecv, X, y):
    """Time a few of the steps in one fold, on the features that are left by then, and interpolate."""
    train, valid = next(rfecv.cv.split(X, y))
    training, held_out, best_first = X[train], X[valid], np.arange(X.shape[1])
    widths = np.r_[1, np.arange(X.shape[1], 1, -rfecv.step)[::-1]]
    timed, seconds = widths[np.linspace(0, len(widths) - 1, TIMED_STEPS).round().astype(int)], []
    for width in timed[::-1]:
        started, kept = time.process_time(), np.sort(best_first[:width])
        model = clone(rfecv.estimator).fit(training[:, kept], y[train])
        importance = abs(model.coef_[0]) if hasattr(model, "coef_") else model.feature_importances_
        auc(model, held_out[:, kept], y[valid])
        seconds.append(time.process_time() - started)
        best_first = kept[np.argsort(-importance)]
    return rfecv.cv.n_splits * np.interp(widths, timed, seconds[::-1]).sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("final", choices=["lr", "rf"], help="the classifier that also selects on all rows")
    parser.add_argument("--estimate", action="store_true")
    options = parser.parse_args()
    config = yaml.safe_load(options.config.read_text(encoding="utf-8"))
    table = pd.read_csv(options.config.parent / config["dataset"]["path"])
    # fsrun numbers the classes in the order that they appear.
    y = pd.factorize(table.pop(config["dataset"]["target"]))[0]
    print((estimate if options.estimate else run)(config, table.to_numpy(), y, options.final))


if __name__ == "__main__":
    main()
