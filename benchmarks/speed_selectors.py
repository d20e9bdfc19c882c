"""Each built-in selector beside the same work done with another library. Both keep ten features if asked."""

import logging
from functools import partial

from sklearn import feature_selection as peer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from speed_sides import mean_seconds, peer_searches

from fsrun import RankSelector, StableSelector, WrapperSelector
from fsrun.selection.registry import SELECTORS, names_of
from fsrun.selection.selectors import Ranker, Swarm

K = 10
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
NO_WORK = ("all", "fixed")


def _prepared(*selectors):
    """fsrun's rankings fill gaps and standardise first."""
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), *selectors)
    return lambda X, y: pipeline.fit(X, y)[-1].get_support()


def _mrmr(X, y):
    import pandas as pd
    from mrmr import mrmr_classif

    mrmr_classif(pd.DataFrame(X), pd.Series(y), K, n_jobs=1, show_progress=False)


def _ipss(X, y):
    from ipss import ipss

    ipss(X, y, selector="l1", target_fdr=0.1)


def _peers(case):
    X = case.data()[0]
    step = 1 if X.shape[1] <= 100 else 0.05  # One at a time would take hours on a wide table.
    forest = RandomForestClassifier(oob_score=True, random_state=0)
    lasso = LogisticRegressionCV(
        l1_ratios=[1], solver="liblinear", scoring="accuracy", use_legacy_attributes=False, random_state=0
    )
    stepwise = peer.SequentialFeatureSelector(case.estimator, n_features_to_select=2, cv=FOLDS)
    rounds = [  # As in `rfe`: large steps down to 100 columns, and then one at a time.
        peer.RFE(LogisticRegression(), n_features_to_select=kept, step=size)
        for kept, size in [(100, step), (K, 1)]
        if kept < X.shape[1]
    ]
    return {
        "auto": ("RFECV", peer.RFECV(case.estimator, step=step, cv=FOLDS).fit),
        "stable": ("ipss", _ipss),
        "forward": ("SequentialFeatureSelector", lambda X, y: stepwise.fit(X[:, :30], y)),
        "variance": ("VarianceThreshold", _prepared(peer.VarianceThreshold())),
        "anova": ("SelectKBest", _prepared(peer.SelectKBest(k=K))),
        "mutual_info": ("SelectKBest", _prepared(peer.SelectKBest(peer.mutual_info_classif, k=K))),
        "mrmr": ("mrmr-selection", _mrmr),
        "lasso": ("SelectFromModel", _prepared(peer.SelectFromModel(lasso, max_features=K))),
        "rfe": ("RFE", _prepared(*rounds)),
        "rf_importance": ("SelectFromModel", _prepared(peer.SelectFromModel(forest, max_features=K))),
    }


def _ours(name, case):
    search = partial(WrapperSelector, case.estimator, name, cv=FOLDS, scoring="accuracy", random_state=0)
    if name == "stable":
        return StableSelector(random_state=0).fit
    if name == "forward":  # Two steps among thirty columns, so that the peer can run in full.
        return lambda X, y: search(max_features=2).fit(X[:, :30], y)
    return (RankSelector(name, K, random_state=0) if name in names_of(Ranker) else search()).fit


def _seconds(fit, X, y):
    stride = len(y) // 100
    fit(X[::stride, :40], y[::stride])  # Imports and compiling are not counted.
    return mean_seconds(lambda _: fit(X, y), [None])


def selector_races(case):
    """For each selector: fsrun's seconds, the peer's name and seconds, and whether it ran in full."""
    logging.disable()
    (X, y, _, _), peers = case.data(), _peers(case)
    (library, search), fastest = min(peer_searches(case).items(), key=lambda pair: pair[1])
    races = {}
    for name in (each for each in SELECTORS if each not in NO_WORK):
        own = _seconds(_ours(name, case), X, y)
        if name in names_of(Swarm):
            races[name] = own, f"{library} {search}", fastest, False
        else:
            races[name] = own, peers[name][0], _seconds(peers[name][1], X, y), True
    return races
