"""The tables, models and options that speed.py times."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fsrun.data import DataSpec, load
from fsrun.models import registry
from fsrun.models.preprocess import Preprocessor

MODELS = {
    "KNN": KNeighborsClassifier(),
    "LR": LogisticRegression(),
    "SVM": SVC(),
    "RF": RandomForestClassifier(random_state=0),
    "MLP": MLPClassifier(random_state=0),
}

# Rows, columns, and each model's budget of evaluations. With 0, one fit stands for the search.
SHAPES = {
    "wdbc": (569, 30, (1000, 1000, 1000, 1000, 1000)),
    "thyroid": (7658, 21, (1000, 1000, 200, 100, 20)),
    "colon": (62, 2000, (1000, 1000, 1000, 1000, 200)),
    "madelon": (2600, 500, (500, 1000, 100, 30, 20)),
    "gdsc": (915, 5778, (300, 300, 100, 30, 20)),
    "tall": (50_000, 50, (20, 500, 0, 0, 0)),
    "wide": (200, 50_000, (300, 100, 100, 50, 20)),
}


@dataclass(frozen=True)
class Case:
    """One estimator on one table, as both sides are given it."""

    estimator: Any
    table: Any = "wdbc"  # A shape's name, or rows and columns to generate.
    evaluations: int = 1000
    samples: Path | None = None
    scoring: str = "accuracy"
    twist: str = ""  # "smote", "categories", "groups", "regression", "number" or "hold-out".

    def data(self):
        """Standardised columns, the target, the splits and the columns that hold categories."""
        X, y = _table(self.table, self.samples)
        splitter, groups, categorical = StratifiedKFold(5, shuffle=True, random_state=0), None, []
        if self.twist == "categories":
            X, categorical = X.copy(), list(range(0, X.shape[1], 3))
            X[:, categorical] = np.digitize(X[:, categorical], [-0.6, 0, 0.6])
        elif self.twist == "groups":
            splitter, groups = GroupKFold(5), np.arange(len(y)) // 4
        elif self.twist == "regression":
            X, y, splitter = X[:, 1:], X[:, 0] + y, KFold(5, shuffle=True, random_state=0)
        elif self.twist == "number":
            noise = np.random.default_rng(0).normal(size=len(y))
            y, splitter = X[:, 2:8].sum(axis=1) + 2 * y + noise, KFold(5, shuffle=True, random_state=0)
        splits = list(splitter.split(X, y, groups))
        return X, y, splits[:1] if self.twist == "hold-out" else splits, categorical


OPTIONS = {
    "Linear SVM": Case(SVC(kernel="linear")),
    "Weighted KNN": Case(KNeighborsClassifier(weights="distance")),
    "Manhattan KNN": Case(KNeighborsClassifier(p=1)),
    "SVM with class weights": Case(SVC(class_weight="balanced")),
    "LR with SMOTE": Case(LogisticRegression(), twist="smote"),
    "LR with 10 categorical columns": Case(LogisticRegression(), twist="categories"),
    "SVM with groups": Case(SVC(), twist="groups"),
    "SVM searched on AUC": Case(SVC(), scoring="roc_auc"),
    "LR searched on F1": Case(LogisticRegression(), scoring="f1"),
    "KNN searched on kappa": Case(KNeighborsClassifier(), scoring="kappa"),
    "Decision tree": Case(DecisionTreeClassifier(random_state=0)),
    "KNN regression": Case(KNeighborsRegressor(), scoring="r2", twist="regression"),
    "Forest regression": Case(
        RandomForestRegressor(random_state=0), evaluations=100, scoring="r2", twist="regression"
    ),
}


UNSEEN = {"ionosphere": "ionosphere", "3,000 x 60": (3000, 60)}  # No kernel was tuned on these.
# These differ from the peer only in the fits that a search saves, so the peer runs in full, and on one table.
NO_KERNEL = ("xgboost", "cnn", "rnn")
# Evaluations on each of those tables, where 1000 would take minutes.
BUDGETS = {
    **dict.fromkeys(["svm", "dt", "fcm", "bayes_net"], (1000, 200)),
    **dict.fromkeys(["rf", "gb", "mlp", "elastic_net", "ensemble"], (200, 30)),
    **dict.fromkeys(NO_KERNEL, (50,)),
}


def built_in_models():
    """Each model that a config can name, and ridge regression: its name, target, table and case."""
    estimators = {}
    for kind, entry in registry.MODELS.items():
        estimators[kind, "classes"] = registry.make_estimator(kind, {}, "classification", 0)
        if entry.regressor and kind not in NO_KERNEL:
            estimators[kind, "numbers"] = registry.make_estimator(kind, {}, "regression", 0)
    for (kind, target), estimator in (estimators | {("ridge", "numbers"): Ridge()}).items():
        scoring, twist = ("accuracy", "") if target == "classes" else ("r2", "number")
        for (label, table), budget in zip(UNSEEN.items(), BUDGETS.get(kind, (1000, 1000)), strict=False):
            yield kind, target, label, Case(estimator, table, budget, scoring=scoring, twist=twist)


def source(name, samples):
    """Where a shape's table comes from: "built in", a file, or None if it is generated."""
    if name in ("wdbc", "thyroid", "gdsc", "sonar", "ionosphere"):
        return "built in"
    return path if samples and (path := samples / f"{name}.mat").exists() else None


@lru_cache(1)
def _table(name, samples):
    origin = source(name, samples)
    if origin == "built in":
        data = load(DataSpec(name=name), Path())
        y = data.y if data.cut is None else (data.y >= data.cut.threshold(data.y)).astype(int)
        return Preprocessor().fit_transform(data.X), y
    if origin:
        matrices = loadmat(origin)
        return scale(matrices["X"].astype(float)), (matrices["Y"].ravel() > 0).astype(int)
    rows, columns = SHAPES[name][:2] if name in SHAPES else name
    X, y = make_classification(rows, columns, n_informative=10, n_redundant=columns // 10, random_state=0)
    return scale(X, copy=False), y
