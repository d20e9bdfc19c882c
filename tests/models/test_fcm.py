import warnings

import numpy as np
import pytest
import skfuzzy
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from fsrun.models.fcm import FuzzyCMeansClassifier, fit_predict

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
READINGS = ["classwise", "literal"]


@pytest.fixture(scope="module")
def data():
    return make_classification(900, 6, n_informative=4, n_classes=3, weights=[0.7, 0.2], random_state=0)


def reference_centres(X, start, m, iterations):
    closeness = cdist(start, X) ** (-2 / (m - 1))
    return skfuzzy.cmeans(X.T, len(start), m, 0, iterations, init=closeness / closeness.sum(axis=0))[0]


@parametrize_with_checks([FuzzyCMeansClassifier(), FuzzyCMeansClassifier(reading="literal")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("m", [1.2, 1.5, 2, 3])
@pytest.mark.parametrize("reading", READINGS)
def test_centres_match_scikit_fuzzy_from_the_same_start(data, reading, m):
    X, y = data
    model = FuzzyCMeansClassifier(3, reading, m, tol=0, max_iter=25).fit(X, y)
    parts = [X] if reading == "literal" else [X[y == number] for number in range(3)]
    starts = np.split(model.initial_centres_, len(parts))
    expected = [reference_centres(rows, start, m, 25) for rows, start in zip(parts, starts, strict=True)]
    np.testing.assert_allclose(model.centres_, np.vstack(expected), atol=1e-4)


def test_votes_worked_out_on_paper():
    # Centres 0 and 3. The four rows belong to the first with u = 16/17, 4/5, 1/5 and 1/17.
    model = FuzzyCMeansClassifier(1).fit([[-1], [1], [2], [4]], list("aabb"))
    own, other = (16 / 17) ** 2 + 0.8**2, 0.2**2 + (1 / 17) ** 2
    share = own / (own + other)
    at_one = (0.8**2 * share + 0.2**2 * (1 - share)) / (0.8**2 + 0.2**2)
    np.testing.assert_allclose(model.centres_, [[0], [3]], atol=1e-6)
    np.testing.assert_allclose(model.predict_proba([[0], [1], [1.5]])[:, 0], [share, at_one, 0.5], rtol=1e-5)


def test_the_literal_reading_clusters_without_labels_and_answers_with_the_nearest_name(data):
    X, y = data
    model = FuzzyCMeansClassifier(4, "literal", m=1.5).fit(X, y)
    shuffled = FuzzyCMeansClassifier(4, "literal", m=1.5).fit(X, np.random.default_rng(0).permutation(y))
    np.testing.assert_allclose(model.centres_, shuffled.centres_, atol=1e-4)
    names = model.votes_.argmax(axis=1)
    assert len(set(names)) > 1
    assert (model.predict(X) == names[cdist(X, model.centres_).argmin(axis=1)]).all()


def test_several_centres_solve_a_chequerboard():
    X, corner = make_blobs(400, centers=[[0, 0], [5, 5], [0, 5], [5, 0]], cluster_std=0.5, random_state=0)
    y = corner // 2
    assert FuzzyCMeansClassifier(2).fit(X[:200], y[:200]).score(X[200:], y[200:]) == 1


@pytest.mark.parametrize("reading", READINGS)
def test_rows_on_centres_duplicates_and_a_class_with_fewer_rows_than_centres(reading):
    X = np.repeat([[0.1, 0.7], [1.3, 0.2], [5.0, 5.0]], [600, 3, 1], axis=0)
    y = np.repeat([0, 0, 1], [600, 3, 1])
    model = FuzzyCMeansClassifier(8, reading).fit(X, y)
    assert len(model.centres_) == 3
    np.testing.assert_allclose(model.predict_proba(X), np.eye(2)[y], atol=1e-9)


def test_constant_features_give_the_class_shares():
    model = FuzzyCMeansClassifier().fit(np.ones((10, 2)), [0] * 7 + [1] * 3)
    np.testing.assert_allclose(model.predict_proba([[1, 1], [1e300, -1e300]]), [[0.7, 0.3]] * 2, rtol=1e-6)


@pytest.mark.parametrize(("factor", "offset"), [(1e-60, 0), (1e60, 0), (1, 1e9)])
def test_units_and_offsets_change_nothing(data, factor, offset):
    X, y = data
    expected = FuzzyCMeansClassifier().fit(X, y).predict_proba(X)
    moved = X * factor + offset
    np.testing.assert_allclose(
        FuzzyCMeansClassifier().fit(moved, y).predict_proba(moved), expected, atol=1e-3
    )


def test_the_order_of_rows_changes_nothing(data):
    X, y = data
    forward, backward = FuzzyCMeansClassifier().fit(X, y), FuzzyCMeansClassifier().fit(X[::-1], y[::-1])
    assert (forward.centres_ == backward.centres_).all()


def test_merged_centres_are_reported_and_separate_ones_are_not():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    with pytest.warns(ConvergenceWarning, match="merged"):
        FuzzyCMeansClassifier().fit(rng.normal(size=(400, 40)), y)
    with warnings.catch_warnings(action="error"):
        FuzzyCMeansClassifier().fit(rng.normal(size=(400, 2)), y)


@pytest.mark.parametrize("reading", READINGS)
def test_the_search_gets_the_classifiers_probabilities_even_with_a_class_absent(data, reading):
    X, y = data
    X, y = np.asfortranarray(X), np.where(y == 1, 3, y)
    weights = np.random.default_rng(0).integers(0, 4, 600).astype(float)
    model = FuzzyCMeansClassifier(3, reading).fit(X[:600], y[:600], weights)
    found = fit_predict(X[:600], y[:600], X[600:], 4, model.get_params(), weights)
    np.testing.assert_allclose(found[:, [0, 2, 3]], model.predict_proba(X[600:]), atol=1e-12)
    assert found[:, 1].max() < 1e-12
