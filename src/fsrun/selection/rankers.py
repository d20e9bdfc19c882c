"""Rankings of columns that need no classifier. None depends on how many features will be kept."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import PositiveInt
from sklearn import config_context, feature_selection
from sklearn.base import clone
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.svm import l1_min_c

from fsrun.arrays import Array
from fsrun.models.registry import make_estimator
from fsrun.models.training import Training
from fsrun.selection.quick_rankers import standardised
from fsrun.targets import TargetKind

MRMR_LEAST_REDUNDANCY = 0.001  # Keeps the quotient finite.
LASSO_PATH = np.geomspace(1.01, 1000, 40)  # Times the weakest setting that admits a feature.
OUT_OF_BAG_FOLDS = 5
RFE_ONE_BY_ONE, RFE_SHARE = 100, 0.05  # With more columns left, each round drops that share of all.


@dataclass(frozen=True)
class Ranking:
    order: Array  # Best first.
    importance: Array  # By column or feature, not by rank.
    additive: bool = False  # The columns of a categorical feature share its importance between them.
    oob_error: float | None = None

    @classmethod
    def by(cls, importance: Array, *tie_breaks: Array, **rest: Any) -> "Ranking":
        return cls(np.lexsort([-key for key in (*tie_breaks[::-1], importance)]), importance, **rest)

    def of_features(self, owners: Array) -> "Ranking":
        """Rank features from their columns' ranking: by the sum if additive, else by the best column."""
        if self.additive:
            return Ranking.by(np.bincount(owners, self.importance), oob_error=self.oob_error)
        _, first = np.unique(owners[self.order], return_index=True)
        return Ranking(first.argsort(), self.importance[self.order[first]])


@dataclass(frozen=True)
class RankerInput:
    rows: Training
    kind: TargetKind
    seed: int
    depth: int  # Stepwise rankers order this many columns, and leave the rest to the F statistic.

    @property
    def standardised(self) -> Array:
        return standardised(self.rows.X)

    @property
    def unit_free(self) -> Training:
        """The rows with a numeric target standardised, since solvers' tolerances are absolute."""
        y = self.rows.y
        return self.rows if self.kind.has_classes else replace(self.rows, y=(y - y.mean()) / (y.std() or 1.0))

    @property
    def f_statistic(self) -> Array:
        test = feature_selection.f_classif if self.kind.has_classes else feature_selection.f_regression
        with warnings.catch_warnings(action="ignore"):  # A constant column is simply last.
            values = np.nan_to_num(test(self.rows.X, self.rows.y)[0], nan=0, posinf=1e300, neginf=1e300)
        # Rounding can leave a perfect separator's zero variance slightly negative.
        return np.where(np.ptp(self.rows.X, axis=0) > 0, np.abs(values), 0)


def anova(given: RankerInput) -> Ranking:
    return Ranking.by(given.f_statistic)


def mutual_info(given: RankerInput, *, n_neighbors: PositiveInt = 3) -> Ranking:
    from fsrun.selection.information import mutual_information  # Other rankers need not wait for numba.

    rows = given.unit_free
    information = mutual_information(rows.X, rows.y, given.kind.has_classes, n_neighbors, given.seed)
    return Ranking.by(information, given.f_statistic)


def mrmr(given: RankerInput) -> Ranking:
    """F statistic over mean absolute correlation with the columns already taken (Ding and Peng's FCQ)."""
    X, relevance = given.standardised, given.f_statistic
    redundancy, quotient = np.zeros_like(relevance), relevance
    importance, turn = np.zeros_like(relevance), np.full(len(relevance), np.inf)
    for step in range(min(given.depth, len(relevance))):
        best = np.where(np.isinf(turn), quotient, -1).argmax()
        importance[best], turn[best] = quotient[best], step
        redundancy += np.maximum(np.abs(X[:, best] @ X) / len(X), MRMR_LEAST_REDUNDANCY)
        quotient = relevance * (step + 1) / redundancy
    return Ranking(np.lexsort([-relevance, turn]), importance)


def lasso(given: RankerInput) -> Ranking:
    """The order in which columns enter as an L1 penalty is relaxed. Importance is the relative penalty."""
    X, y, weights = given.standardised, given.unit_free.y, given.rows.weights
    entry, size = np.zeros(X.shape[1]), np.zeros(X.shape[1])
    if given.kind.has_classes:
        labels = np.unique(y)
        targets = [y == label for label in (labels[1:] if len(labels) == 2 else labels)]
        start = min(l1_min_c(X, target, loss="log") for target in targets)
    else:
        targets, start = [y], len(y) / (np.abs(X.T @ (y - y.mean())).max() or 1)
    for ease in LASSO_PATH:
        model = (
            LogisticRegression(C=start * ease, l1_ratio=1, solver="liblinear", random_state=given.seed)
            if given.kind.has_classes
            else Lasso(alpha=1 / (start * ease))
        )
        sizes = np.max(
            [np.abs(model.fit(X, t, sample_weight=weights).coef_).ravel() for t in targets], axis=0
        )
        new = (sizes > 0) & (entry == 0)
        entry[new], size[new] = 1 / ease, sizes[new]
        if np.count_nonzero(entry) >= min(given.depth, len(entry)):
            break
    return Ranking.by(entry, size, given.f_statistic)


def rfe(given: RankerInput) -> Ranking:
    """Recursive elimination with an L2-penalised linear model. Importance is the rounds survived."""
    X, rows = given.standardised, given.unit_free
    model = LogisticRegression(max_iter=1000) if given.kind.has_classes else Ridge()
    alive, rounds = np.arange(X.shape[1]), np.zeros(X.shape[1])
    step = int(RFE_SHARE * len(alive))
    with config_context(assume_finite=True, skip_parameter_validation=True):  # Checks outlast a small fit.
        while len(alive) > 1:
            model.fit(X.take(alive, axis=1), rows.y, rows.weights)  # `take` keeps the order that it needs.
            sizes = (np.atleast_2d(model.coef_) ** 2).sum(axis=0)
            n_dropped = max(1, min(step, len(alive) - RFE_ONE_BY_ONE))
            alive = np.sort(alive[sizes.argsort(kind="stable")[n_dropped:]])
            rounds[alive] += 1
    return Ranking.by(rounds, given.f_statistic)


def rf_importance(given: RankerInput, **params: Any) -> Ranking:
    """A random forest's mean decrease in impurity, with its out-of-bag error."""
    rows = given.unit_free
    # scikit-learn's regression default tries every column at every split, which takes hours on omics data.
    settings = {"max_features": "sqrt", "oob_score": params.get("bootstrap", True), **params}
    forest = make_estimator("rf", settings, given.kind.task, given.seed)
    wanted = forest.oob_score
    rows.fit(forest.set_params(oob_score=wanted and rows.independent))
    oob_error = None
    if wanted:
        score = forest.oob_score_ if rows.independent else _score_out_of_folds(forest, rows, given)
        oob_error = float(1 - score if given.kind.has_classes else (1 - score) * given.rows.y.var())
    return Ranking.by(forest.feature_importances_, additive=True, oob_error=oob_error)


def _score_out_of_folds(forest: Any, rows: Training, given: RankerInput) -> float:
    """A row left out of a bag may have a copy or a relative in it. So each fold is a bag, for some trees."""
    part = clone(forest).set_params(n_estimators=-(-forest.n_estimators // OUT_OF_BAG_FOLDS))
    folds = list(rows.folds(OUT_OF_BAG_FOLDS, given.kind.has_classes, given.seed))
    predicted = np.concatenate([training.fit(part).predict(held_out.X) for training, held_out in folds])
    truth = np.concatenate([held_out.y for _, held_out in folds])
    return (accuracy_score if given.kind.has_classes else r2_score)(truth, predicted)
