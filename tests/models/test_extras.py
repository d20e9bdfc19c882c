"""XGBoost and the networks."""

import sys

import numpy as np
import pytest
import skops.io
import xgboost
from sklearn.datasets import make_classification, make_regression
from sklearn.utils.estimator_checks import parametrize_with_checks

from fsrun.errors import InputError
from fsrun.models.boosting import XGBoostClassifier, XGBoostRegressor
from fsrun.models.neural import CNNClassifier, RNNRegressor
from fsrun.models.registry import make_estimator


@parametrize_with_checks([XGBoostClassifier(10), XGBoostRegressor(10)])
def test_xgboost_passes_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_xgboost_gives_the_librarys_probabilities_for_any_labels(n_classes):
    X, y = make_classification(120, 6, n_informative=4, n_classes=n_classes, random_state=0)
    params = {"n_estimators": 10, "subsample": 0.7, "max_depth": 3, "random_state": 4}
    expected = xgboost.XGBClassifier(**params, n_jobs=1).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(
        XGBoostClassifier(**params).fit(X, 2 * y + 5).predict_proba(X), expected, atol=1e-6
    )


def test_xgboost_gives_the_librarys_numbers():
    X, y = make_regression(120, 4, noise=10, bias=50, random_state=0)
    expected = xgboost.XGBRegressor(n_estimators=10, max_depth=2, n_jobs=1).fit(X, y).predict(X)
    np.testing.assert_allclose(XGBoostRegressor(10, max_depth=2).fit(X, y).predict(X), expected, atol=1e-3)


@pytest.fixture(scope="module")
def planted():
    """No linear model can predict this target."""
    X = np.random.default_rng(0).normal(size=(900, 5))
    return X, X[:, 0] * X[:, 1]


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("kind", ["xgboost", "cnn", "rnn"])
def test_they_learn_an_interaction_repeat_exactly_and_can_be_saved(planted, kind, task):
    X, product = planted
    y = np.where(product > 0, "up", "down") if task == "classification" else 1000 + 50 * product
    params = {} if kind == "xgboost" else {"alpha": 0, "learning_rate": 0.01, "max_epochs": 20}
    model, again = (make_estimator(kind, params, task, 0).fit(X[:700], y[:700]) for _ in range(2))
    assert model.score(X[700:], y[700:]) > 0.8
    saved = skops.io.dumps(model)
    loaded = skops.io.loads(saved, trusted=[type(model)])
    assert (loaded.predict(X) == again.predict(X)).all()


def test_row_weights_and_seeds_reach_a_network(planted):
    X, y = planted[0], np.arange(900) % 2
    shares = [
        CNNClassifier(learning_rate=0.01, max_epochs=5, random_state=seed)
        .fit(X, y, 1 + 8 * y)
        .predict_proba(X)[:, 1]
        .mean()
        for seed in (0, 1)
    ]
    assert shares == pytest.approx([0.9, 0.9], abs=0.04)
    assert shares[0] != shares[1]


def test_a_network_stops_early_on_noise(planted):
    noise = np.random.default_rng(1).normal(size=200)
    model = RNNRegressor(alpha=0, learning_rate=0.01, random_state=0).fit(planted[0][:200], noise)
    assert model.score(planted[0][:200], noise) < 0.2


@pytest.mark.parametrize(
    ("kind", "library", "extra"), [("xgboost", "xgboost", "xgboost"), ("cnn", "equinox", "neural")]
)
def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch, kind, library, extra):
    monkeypatch.setitem(sys.modules, library, None)
    for module in ("boosting", "neural", "networks"):
        monkeypatch.delitem(sys.modules, f"fsrun.models.{module}")
    with pytest.raises(InputError, match=rf"pip install '\.\[{extra}\]'"):
        make_estimator(kind, {}, "classification", 0)
