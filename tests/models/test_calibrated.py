import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

from fsrun.models.calibrated import with_probabilities


@pytest.mark.parametrize("estimator", [LogisticRegression(), Ridge(), KNeighborsRegressor()])
def test_estimators_that_need_no_calibration_are_returned_as_they_are(estimator):
    assert with_probabilities(estimator) is estimator


@pytest.mark.parametrize("plain", [SVC, RidgeClassifier])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_labels_are_the_plain_estimators_and_probabilities_are_scikit_learns(plain, n_classes):
    X, y = make_classification(300, n_informative=4, n_classes=n_classes, flip_y=0.2, random_state=0)
    weights = np.where(y[:150] == 0, 4.0, 1.0)
    model = with_probabilities(plain()).fit(X[:150], y[:150], sample_weight=weights)
    bare = plain().fit(X[:150], y[:150], sample_weight=weights)
    reference = CalibratedClassifierCV(plain(), ensemble=False).fit(X[:150], y[:150], sample_weight=weights)
    assert (model.predict(X[150:]) == bare.predict(X[150:])).all()
    assert (reference.predict(X[150:]) != bare.predict(X[150:])).any()
    np.testing.assert_allclose(model.predict_proba(X[150:]), reference.predict_proba(X[150:]))


@pytest.mark.parametrize("counts", [(10, 1), (10, 2), (8, 3, 1), (1, 1)])
def test_classes_of_few_rows(counts):
    y = np.repeat(list("abc"[: len(counts)]), counts)
    X = np.random.default_rng(0).normal(size=(len(y), 3))
    probabilities = with_probabilities(SVC()).fit(X, y).predict_proba(X)
    assert probabilities.shape == (len(y), len(counts))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("seed", range(8))
def test_probabilities_rank_rows_as_the_decision_function_does_even_on_noise(seed):
    X, y = np.random.default_rng(seed).normal(size=(60, 5)), np.arange(60) % 2
    model = with_probabilities(SVC()).fit(X[:30], y[:30])
    expected = roc_auc_score(y[30:], model.estimator_.decision_function(X[30:]))
    assert roc_auc_score(y[30:], model.predict_proba(X[30:])[:, 1]) == pytest.approx(expected)
