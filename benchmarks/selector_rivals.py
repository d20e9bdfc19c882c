"""Selectors from other libraries, for selectors_compared.py. They need the bench extra.

Each is given the training rows as fsrun prepares them, and a category is kept if any of its columns is.
"""

import numpy as np
from real_data import WIDE
from sklearn.feature_selection import RFECV
from sklearn.linear_model import ElasticNetCV
from sklearn.metrics import log_loss

L1_RATIO = 0.5
PENALTIES = 15


def rfecv(rows, training, classifier, seed):
    """With the method's own model. A forest is slow, so it has fewer trees, steps and folds."""
    params, steps, folds = ({"n_estimators": 20}, 10, 3) if classifier == "rf" else ({}, 20, 5)
    if classifier == "rf":
        params["max_features"] = "sqrt"
    search = RFECV(
        training.estimator(classifier, params, seed),
        step=-(-rows.X.shape[1] // steps),
        cv=training.folds(folds, seed),
        scoring="roc_auc_ovr" if training.kind.has_classes else "r2",
    )
    return search.fit(rows.X, rows.y).support_


def boruta(rows, training, _, seed):
    """Confirmed and tentative columns, or the best one if there are none."""
    from boruta import BorutaPy

    forest = training.estimator("rf", {"max_depth": 5, "max_features": "sqrt"}, seed)
    trees = 250 if rows.X.shape[1] >= WIDE else 50
    found = BorutaPy(forest, n_estimators=trees, max_iter=20, random_state=seed).fit(rows.X, rows.y)
    kept = found.support_ | found.support_weak_
    return kept if kept.any() else np.arange(len(kept)) == found.ranking_.argmin()


def elastic_net(rows, training, held_out, seed):
    """The columns that it uses, and its own predictions. The penalty is the best in five folds."""
    folds = training.folds(5, seed)
    weakest = 0.01 if rows.X.shape[1] >= WIDE else 0.001
    if not training.kind.has_classes:
        spread = rows.y.std()
        model = ElasticNetCV(l1_ratio=L1_RATIO, eps=weakest, alphas=PENALTIES, cv=folds)
        model.fit(rows.X, rows.y / spread)
        return model.coef_ != 0, model.predict(held_out) * spread, None
    labels = np.arange(len(training.kind.labels))
    targets = rows.y == labels[int(len(labels) == 2) :, None]
    strongest = (
        np.abs((targets - targets.mean(axis=1, keepdims=True)) @ rows.X).max() / len(rows.y) / L1_RATIO
    )
    penalties = strongest * np.geomspace(0.9, weakest, PENALTIES)
    losses = sum(
        np.array(
            [
                log_loss(rows.y[valid], scores, labels=labels)
                for _, scores in _logistic_path(rows.X[train], targets[:, train], penalties, rows.X[valid])
            ]
        )
        for train, valid in folds
    )
    *_, (used, scores) = _logistic_path(rows.X, targets, penalties[: losses.argmin() + 1], held_out)
    return used, scores.argmax(axis=1), scores


def _logistic_path(X, targets, penalties, held_out):
    """Each class against the rest. scikit-learn's solver for this takes hours to converge on wide tables."""
    from scipy.special import expit
    from skglm.datafits import Logistic
    from skglm.penalties import L1_plus_L2
    from skglm.solvers import ProxNewton

    X, weights = np.asfortranarray(X), np.zeros((len(targets), X.shape[1] + 1))
    for penalty in penalties:
        for target, w in zip(targets, weights, strict=True):
            start = (w.copy(), X @ w[:-1] + w[-1])
            w[:] = ProxNewton(tol=1e-4).solve(
                X, 2.0 * target - 1, Logistic(), L1_plus_L2(penalty, L1_RATIO), *start
            )[0]
        scores = expit(held_out @ weights[:, :-1].T + weights[:, -1])
        scores = np.hstack([1 - scores, scores]) if len(targets) == 1 else scores
        yield weights[:, :-1].any(axis=0), scores / scores.sum(axis=1, keepdims=True)
