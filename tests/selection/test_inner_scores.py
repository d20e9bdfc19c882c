"""A search's own scores must mean something: in any folds, in any units, and with no copy on both sides."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV
from sklearn.metrics import make_scorer, max_error, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import fsrun
from fsrun import InputError, Preprocessor, RankSelector, WrapperSelector
from fsrun.models.calibrated import with_probabilities
from fsrun.models.registry import make_estimator


def linear(rows=40, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 6))
    return X, 2 * X[:, 1] + X[:, 4] + rng.normal(0, 0.3, rows)


@pytest.mark.parametrize("search", ["pso", "forward", "auto"])
def test_r2_with_one_target_value_in_each_fold_still_finds_the_signal(search):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(5), 12)
    X = rng.normal(size=(60, 6))
    X[:, 3] = groups + rng.normal(0, 0.2, 60)
    selector = WrapperSelector(LinearRegression(), search, 60, random_state=0).fit(X, groups * 1.5, groups)
    assert selector.get_support()[3]
    assert selector.best_score_ > 0.9


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "auc", "f1", "mcc"])
def test_a_perfect_model_scores_one_when_rows_are_left_out_singly(scoring):
    X, y = linear(20)[0], np.arange(20) % 2
    X[:, 2] += 30 * y
    selector = WrapperSelector(KNeighborsClassifier(3), "forward", 12, cv=LeaveOneOut(), scoring=scoring)
    assert selector.fit(X, y).best_score_ == 1
    assert np.flatnonzero(selector.support_).tolist() == [2]


def test_a_pooled_score_is_that_of_cross_val_predict():
    X, y = linear(30)
    selector = WrapperSelector(LogisticRegression(), "forward", 12, cv=LeaveOneOut(), scoring="auc")
    kept = selector.fit_transform(X[:, 2:], y > 0)
    chances = cross_val_predict(LogisticRegression(), kept, y > 0, cv=LeaveOneOut(), method="predict_proba")
    assert selector.best_score_ == pytest.approx(roc_auc_score(y > 0, chances[:, 1]), abs=0.01)


@pytest.mark.parametrize(
    ("estimator", "scoring"),
    [(LinearRegression(), "explained_variance"), (LogisticRegression(), "roc_auc_ovo")],
)
def test_a_scorer_that_is_undefined_in_a_fold_is_refused(estimator, scoring):
    X, y = linear()
    y = y if scoring == "explained_variance" else y > 0
    with pytest.raises(InputError, match="undefined in a fold"):
        WrapperSelector(estimator, cv=LeaveOneOut(), scoring=scoring).fit(X, y)


def test_tuning_pools_folds_in_which_the_metric_is_undefined():
    rng = np.random.default_rng(0)
    animal = np.repeat(np.arange(5), 12)
    frame = pd.DataFrame({"x": animal + rng.normal(0, 0.4, 60), "animal": animal, "y": animal * 1.5})
    method = {"name": "m", "classifier": "elastic_net", "tune": {"classifier.alpha": [50.0, 0.001]}}
    config = {"dataset": {"target": "y", "group": "animal"}, "methods": [method], "search": {"folds": 4}}
    assert fsrun.fit(config, data=frame).model.card.params == {"classifier.alpha": 0.001}


@pytest.mark.parametrize(
    "scoring",
    ["neg_mean_squared_error", "neg_median_absolute_error", make_scorer(max_error, greater_is_better=False)],
)
def test_an_error_scorer_gives_the_same_subset_in_any_units(scoring):
    X, y = linear(80)
    selector = WrapperSelector(LinearRegression(), "forward", 15, scoring=scoring, random_state=0)
    plain, small = (clone(selector).fit(X, y * factor) for factor in (1, 0.001))
    assert plain.support_[[1, 4]].all()
    assert small.support_.tolist() == plain.support_.tolist()
    expected = cross_val_score(LinearRegression(), plain.transform(X), y, cv=plain.splits_, scoring=scoring)
    assert plain.best_score_ == pytest.approx(expected.mean())


@pytest.mark.parametrize(
    "method",
    [
        {"classifier": "svm", "selector": "forward"},
        {"classifier": {"type": "rf", "params": {"n_estimators": 10}}},
        {"classifier": "dt", "selector": {"type": "rf_importance", "params": {"k": 2, "n_estimators": 10}}},
        {"classifier": {"type": "gb", "params": {"n_estimators": 30}}},
        {"classifier": {"type": "mlp", "params": {"hidden_layer_sizes": [8], "learning_rate_init": 0.05}}},
        {"classifier": {"type": "ensemble", "params": {"members": ["svm", "dt"]}}},
    ],
    ids=lambda method: str(method["classifier"])[:20],
)
def test_predictions_follow_the_targets_units(method):
    X, y = linear(100)
    config = {"dataset": {"target": "y"}, "methods": [{"name": "m", **method}], "search": {"evaluations": 12}}
    frame = pd.DataFrame(X, columns=list("abcdef"))
    for factor in (2.0**17, 2.0**-30):
        model = fsrun.fit(config, data=frame[:70].assign(y=y[:70] * factor)).model
        predicted = fsrun.predict(model, frame[70:])["prediction"].to_numpy() / factor
        assert np.mean((predicted - y[70:]) ** 2) < 0.4 * y.var()


def test_tied_neighbours_do_not_follow_the_order_of_the_rows():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 100)
    X = np.clip(rng.integers(3, size=(200, 4)) + y[:, None] * (rng.random((200, 4)) < 0.7), 0, 2)
    selector = WrapperSelector(KNeighborsClassifier(), "forward", 4, scoring="accuracy", random_state=0).fit(
        X, y
    )
    scores = cross_val_score(KNeighborsClassifier(), selector.transform(X), y, cv=selector.splits_)
    assert selector.best_score_ == pytest.approx(scores.mean())
    # Were ties given to the earlier row, one column would answer class 0 nearly always: an error of 0.5.
    assert selector.curve_[-1][1] < 0.45


def noise(rows=200, share=0.25):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, 8)), (np.arange(rows) < share * rows).astype(int)


@pytest.mark.parametrize("balance", ["oversample", "smote"])
def test_out_of_bag_error_on_noise_is_not_flattered_by_added_rows(balance):
    ranker = RankSelector(
        "rf_importance",
        options={"n_estimators": 30},
        preprocessor=Preprocessor(balance=balance),
        random_state=0,
    )
    assert ranker.fit(*noise()).oob_error_ > 0.22


def repeated_subjects():
    (X, y), groups = noise(40, 0.5), np.tile(np.arange(40), 5)
    return X[groups] + np.random.default_rng(1).normal(0, 0.01, (200, 8)), y[groups], groups


def test_out_of_bag_error_on_noise_is_not_flattered_by_groups():
    ranker = RankSelector("rf_importance", options={"n_estimators": 30}, random_state=0)
    assert ranker.fit(*repeated_subjects()).oob_error_ > 0.3


@pytest.mark.parametrize("balance", ["none", "oversample", "smote"])
def test_calibration_on_noise_is_not_made_confident_by_groups_or_added_rows(balance):
    rows = Preprocessor(balance=balance, random_state=0).prepare(
        *(repeated_subjects() if balance == "none" else noise())
    )
    model = rows.fit(with_probabilities(SVC(C=100)))
    chances = model.predict_proba(np.random.default_rng(2).normal(size=(200, 8)))[:, 1]
    assert chances.std() < 0.12


def test_ensemble_weights_and_an_estimators_own_folds_keep_groups_together():
    X, y, groups = repeated_subjects()
    rows = Preprocessor().prepare(X, y, groups)
    params = {"members": ["knn", "majority"], "combine": "weighted"}
    assert rows.fit(make_estimator("ensemble", params, "classification", 0)).weights_[0] < 0.5
    model = rows.fit(
        LogisticRegressionCV(Cs=2, l1_ratios=(0,), scoring="accuracy", use_legacy_attributes=False)
    )
    assert all(not set(groups[train]) & set(groups[test]) for train, test in model.cv)
