"""What takes a kernel, and what takes the generic way."""

import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fsrun import WrapperSelector
from fsrun.fitness import CrossValidation
from fsrun.fitness.engines import kernel_for
from fsrun.metrics import get_metric

EVERY = np.ones(12, dtype=bool)


class Contrary(KNeighborsClassifier):
    def predict(self, X):
        return 1 - super().predict(X)


def validation(estimator, X, y, metric="auc", **options):
    splits = [np.split(np.arange(len(y)), 2)]
    return CrossValidation(estimator, X, y, splits, get_metric(metric, "classification"), **options)


@pytest.mark.parametrize(
    "estimator",
    [
        Contrary(),
        KNeighborsClassifier(p=3),
        KNeighborsClassifier(metric="cosine"),
        KNeighborsClassifier(metric_params={"w": np.arange(12)}),
        KNeighborsClassifier(weights=np.exp),
        LogisticRegression(solver="liblinear"),
        LogisticRegression(solver="saga", l1_ratio=1),
        LogisticRegression(tol=0.1),
        LogisticRegression(C=np.inf),
        LogisticRegression(class_weight={0: 0}),
        SVC(kernel="poly"),
        SVC(max_iter=5),
        SVC(decision_function_shape="ovo"),
        RandomForestClassifier(criterion="entropy"),
        RandomForestClassifier(ccp_alpha=0.1),
        RandomForestClassifier(monotonic_cst=[1] * 12),
        DecisionTreeClassifier(splitter="random"),
        DecisionTreeClassifier(max_leaf_nodes=4),
        MLPClassifier(activation="tanh"),
        MLPClassifier(solver="sgd"),
        MLPClassifier(early_stopping=True),
        MLPClassifier(()),
    ],
    ids=str,
)
def test_a_parameter_that_no_kernel_implements_takes_the_generic_way(table, estimator):
    assert validation(estimator, *table()).engine == "generic"


@pytest.mark.parametrize(
    ("estimator", "factor"),
    [
        (LogisticRegression(max_iter=2), 1),
        (LogisticRegression(), 10.0 ** np.arange(-4, 8)),
        (KNeighborsClassifier(), 1e30),
        (KNeighborsClassifier(), 1e-30),
        (SVC(), 1e-30),
        (SVC(kernel="linear", C=0.02), np.array([3000] + [1] * 11)),
        (RandomForestClassifier(5, random_state=0), np.where(np.eye(300, 12), np.nan, 1)),
    ],
)
def test_what_a_kernel_cannot_finish_is_left_to_scikit_learn(table, estimator, factor):
    X, y = table()
    fast, slow = (validation(estimator, X * factor, y, kernels=kernels) for kernels in (True, False))
    assert fast.fold_scores(EVERY) == slow.fold_scores(EVERY)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVC(C=-1), "'C' parameter"),
        (KNeighborsClassifier(151, algorithm="brute"), "n_neighbors"),
        (KNeighborsClassifier(0), "n_neighbors"),
        (RandomForestClassifier(bootstrap=False, max_samples=0.5), "max_sample"),
        (LogisticRegression(class_weight={5: 1}), "class_weight"),
    ],
)
def test_a_bad_parameter_raises_scikit_learns_error(table, estimator, message):
    with pytest.raises(ValueError, match=message):
        validation(estimator, *table(), "accuracy").fold_scores(EVERY)


def test_a_kernel_is_compiled_once_and_numba_is_loaded_only_for_one(tmp_path):
    code = """
import sys
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from fsrun.fitness import compile_for, needs_compiling

print(needs_compiling(BernoulliNB()), "numba" in sys.modules, needs_compiling(KNeighborsClassifier()))
compile_for(KNeighborsClassifier())
print(needs_compiling(KNeighborsRegressor(3, weights="distance")))
"""
    options = {"env": {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}, "text": True}
    runs = [subprocess.check_output([sys.executable, "-c", code], **options).split() for _ in range(2)]
    assert runs == [["False", "False", "True", "False"], ["False"] * 4]


def test_a_changed_default_or_a_new_parameter_gets_no_kernel(monkeypatch):
    plain = LogisticRegression().get_params()
    for change in ({"l1_ratio": 0.5}, {"shrinkage": "auto"}):
        monkeypatch.setattr(LogisticRegression, "get_params", lambda self, deep=True, new=change: plain | new)
        assert kernel_for(LogisticRegression()) is None


def test_a_user_can_turn_the_kernels_off(table, monkeypatch):
    fits, fit = [], LogisticRegression.fit
    monkeypatch.setattr(LogisticRegression, "fit", lambda *args: fits.append(1) or fit(*args))
    # Three subsets and two folds, but a subset that cannot win is given up after its first fold.
    for kernels, expected in ((True, [0]), (False, [4, 5, 6])):
        WrapperSelector(LogisticRegression(), "forward", 3, cv=2, max_features=1, kernels=kernels).fit(
            *table()
        )
        assert len(fits) in expected
