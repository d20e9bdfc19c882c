"""Tuning shares work between candidates, and must choose as if it shared none."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_circles, make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fsrun.models.calibrated import CalibratedClassifier
from fsrun.models.gram_svm import GramSVC, faster_on
from fsrun.selection.pipeline import fit_recipe, refit
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe
from fsrun.selection.stages import SharedWork, select
from fsrun.selection.tuning import fold_outcomes
from fsrun.targets import Classes, Numbers

TWO = Classes((0, 1), 1)


def recipe_of(classifier, params, tune, **rest):
    settings = {"selector": {"type": "anova"}, "classifier": {"type": classifier, "params": params}}
    return Recipe.model_validate(settings | {"tune": tune} | rest)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"kernel": "linear", "C": 0.01},
        {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto"},
        {"kernel": "sigmoid", "gamma": 0.001, "class_weight": "balanced"},
    ],
)
def test_a_kernel_matrix_gives_the_svms_own_decisions(params):
    X, y = make_classification(90, 200, n_informative=5, n_classes=3, class_sep=4, scale=2.0, random_state=0)
    svm, weights = SVC(tol=1e-7, **params), np.linspace(0.5, 2, 60)
    fast = faster_on(X, svm).fit(X[:60], y[:60], weights)
    svm.fit(X[:60], y[:60], weights)
    assert isinstance(fast, GramSVC)
    np.testing.assert_allclose(fast.decision_function(X[60:]), svm.decision_function(X[60:]), atol=1e-5)
    assert (fast.predict(X[60:]) == svm.predict(X[60:])).all()
    ours = CalibratedClassifier(svm).fit(X[:60], y[:60])
    theirs = CalibratedClassifierCV(svm, ensemble=False).fit(X[:60], y[:60])
    np.testing.assert_allclose(ours.predict_proba(X[60:]), theirs.predict_proba(X[60:]), atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "combine", "balance"),
    [
        (TWO, "mean", "none"),
        (TWO, "vote", "smote"),
        (TWO, "weighted", "weights"),
        (Numbers(), "vote", "none"),
    ],
)
def test_shared_members_predict_as_ensembles_fitted_afresh(kind, combine, balance):
    X, y = make_classification(70, 210, weights=[0.65], random_state=0)
    sample = Sample(X, y if kind.has_classes else X[:, 0] + y, kind)
    training, held_out = sample.take(np.arange(50)), sample.take(np.arange(50, 70))
    recipe = recipe_of(
        "ensemble",
        {"members": ["svm", "dt"], "combine": combine, "folds": 2, "svm.tol": 1e-7},
        {"classifier.svm.kernel": ["rbf", "linear"], "selector.k": [5, 200]},
        preprocess={"balance": balance},
    )
    variants = [recipe.tuned(values) for values in recipe.candidates()]
    found = dict(fold_outcomes(variants, training, held_out, 0, SharedWork()))
    for place, variant in enumerate(variants):
        plain = refit(variant, select(variant, training, 0, SharedWork()), training, 0).outcome(held_out)
        np.testing.assert_allclose(found[place].predicted, plain.predicted)
        if kind.has_classes:
            np.testing.assert_allclose(found[place].scores, plain.scores, atol=1e-4)


def test_a_member_is_fitted_once_for_each_set_of_columns(monkeypatch):
    widths, fit = [], GaussianNB.fit
    monkeypatch.setattr(GaussianNB, "fit", lambda self, X, y: widths.append(X.shape[1]) or fit(self, X, y))
    tune = {"classifier.lr.C": [0.1, 1, 10], "selector.k": [2, 4]}
    recipe = recipe_of("ensemble", {"members": ["nb", "lr"]}, tune, search={"folds": 2})
    fit_recipe(recipe, Sample(*make_classification(40, 6, random_state=0), TWO), 0)
    assert sorted(widths[:-1]) == [2, 2, 4, 4]


@pytest.mark.parametrize("rings", [True, False])
def test_the_kernel_is_the_one_that_a_grid_search_chooses(rings):
    X, y = make_circles(90, noise=0.1, factor=0.4, random_state=0)
    y = y if rings else (X.sum(axis=1) > 0).astype(int)
    sample, kernels = Sample(X, y, TWO), ["poly", "linear", "rbf"]
    recipe = recipe_of("svm", {}, {"classifier.kernel": kernels}, search={"metric": "accuracy"})
    grid = GridSearchCV(
        make_pipeline(StandardScaler(), SVC()), {"svc__kernel": kernels}, cv=sample.folds(5, 0)
    )
    chosen = fit_recipe(recipe, sample, 0).params["classifier.kernel"]
    assert chosen == grid.fit(X, y).best_params_["svc__kernel"] == ("rbf" if rings else "linear")
