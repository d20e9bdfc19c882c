import numpy as np
import pytest
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import ElasticNet
from sklearn.utils.estimator_checks import parametrize_with_checks

from fsrun.models.elastic_net import ElasticNetClassifier, ElasticNetRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
INEXACT = {"check_sample_weight_equivalence_on_dense_data": "the solver is stochastic"}


@parametrize_with_checks(
    [ElasticNetClassifier(max_iter=100), ElasticNetRegressor()],
    expected_failed_checks=lambda model: INEXACT if isinstance(model, ElasticNetClassifier) else {},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_classifier_minimises_the_penalised_mean_loss():
    X, y = make_classification(200, 10, random_state=0)
    weights = 1.0 + 3 * y
    model = ElasticNetClassifier(0.05, tol=1e-9, random_state=0).fit(X, y, weights)
    coef = model.coef_[0]
    slope = np.average((model.predict_proba(X)[:, 1] - y)[:, None] * X, axis=0, weights=weights)
    assert 0 < np.count_nonzero(coef) < 10
    np.testing.assert_allclose(slope[coef != 0], -0.025 * (np.sign(coef) + coef)[coef != 0], atol=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_regressor_is_scikit_learns_on_a_standardised_target(unit):
    X, y = make_regression(100, 10, noise=10, random_state=0)
    y = (y - y.mean()) / y.std()
    expected = ElasticNet(0.01).fit(X, y).predict(X)
    np.testing.assert_allclose(ElasticNetRegressor().fit(X, y * unit).predict(X) / unit, expected, atol=1e-8)
