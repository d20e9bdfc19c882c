import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.datasets import make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from fsrun.errors import InputError
from fsrun.models.bayes_net import BayesNetClassifier, BayesNetRegressor


@parametrize_with_checks([BayesNetClassifier(), BayesNetRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_one_parent_gives_the_strongest_spanning_tree():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    X = rng.normal(size=(200, 9)) @ rng.normal(size=(9, 9)) + 5 * y[:, None]
    within = np.vstack([X[y == c] - X[y == c].mean(axis=0) for c in (0, 1)])
    tree = minimum_spanning_tree(np.triu(2 - np.abs(np.corrcoef(within.T)), 1))
    edges = BayesNetClassifier().fit(X, y).edges_
    assert set(map(frozenset, edges)) == set(map(frozenset, zip(*tree.nonzero(), strict=True)))


def test_a_full_network_is_linear_discriminant_analysis():
    X, y = make_classification(
        200, 6, n_informative=4, n_redundant=0, n_classes=3, weights=[0.6, 0.3], random_state=0
    )
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X)
    np.testing.assert_allclose(BayesNetClassifier(5, 1e-12).fit(X, y).predict_proba(X), expected, atol=1e-6)


def test_a_full_network_is_least_squares():
    X, y = make_regression(100, 5, noise=50, bias=30, random_state=0)
    expected = LinearRegression().fit(X + 3, y).predict(X + 3)
    np.testing.assert_allclose(BayesNetRegressor(4, 1e-12).fit(X + 3, y).predict(X + 3), expected, atol=1e-4)


def test_it_uses_a_dependency_that_naive_bayes_cannot():
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    shared = rng.normal(size=1000) * 3
    X = np.column_stack([shared, shared + 2 * y + rng.normal(size=1000) * 0.3])
    assert GaussianNB().fit(X[:500], y[:500]).score(X[500:], y[500:]) < 0.7
    assert BayesNetClassifier().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.98


def test_constant_copied_and_perfect_columns():
    y = np.arange(30) % 2
    noise = np.random.default_rng(0).normal(size=30)
    X = np.column_stack([np.full(30, 0.1), noise, noise, y])
    model = BayesNetClassifier(3).fit(X, y)
    assert model.score(X, y) == 1
    assert not model.coef_[:, 0].any()


def test_very_wide_data_are_refused():
    with pytest.raises(InputError, match="rank them first"):
        BayesNetClassifier().fit(np.zeros((4, 10_001)), [0, 1, 0, 1])
