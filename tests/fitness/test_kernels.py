"""Each kernel against the estimator that it stands in for."""

import numpy as np
import pytest
from sklearn.base import clone, is_regressor
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fsrun.fitness.engines import kernel_for
from fsrun.fitness.folds import Fold
from fsrun.fitness.generic import fitted
from fsrun.models.fcm import FuzzyCMeansClassifier
from fsrun.targets import class_scores

DETERMINISTIC = [KNeighborsClassifier(), LogisticRegression(), SVC()]
STUMPS = {"max_depth": 1, "max_features": None, "random_state": 0}
SEEDED = [RandomForestClassifier(20, random_state=0), MLPClassifier((20,), max_iter=30, random_state=0)]


def halves(X, y, weighted=False):
    """A fold that trains on the first half of the rows."""
    half = len(y) // 2
    weights = np.random.default_rng(0).uniform(0.2, 1, half) * (1 + (y[:half] > 0)) if weighted else None
    return Fold(X[:half].T.copy(), y[:half], weights, X[half:].T.copy(), y[half:], None)


def kernel(estimator, fold, graded=False):
    n_classes = 0 if is_regressor(estimator) else int(fold.y.max()) + 1
    return kernel_for(estimator)(estimator.get_params(), fold, n_classes, graded)


def scores(estimator, fold, columns=None):
    """The kernel's scores or values, and the estimator's."""
    columns = np.arange(len(fold.train)) if columns is None else np.array(columns)
    ours = kernel(estimator, fold, graded=True)(columns)
    with fitted(estimator, fold, columns) as (model, rows):
        if is_regressor(estimator):
            return ours, model.predict(rows)[:, None]
        return ours, class_scores(model, rows, ours.shape[1])


def agreement(estimator, fold, subsets):
    same = []
    for columns in subsets:
        with fitted(estimator, fold, columns) as (model, rows):
            same.append(kernel(estimator, fold)(columns).argmax(1) == model.predict(rows))
    return np.mean(same)


def random_subsets(width, count):
    rng = np.random.default_rng(0)
    return [np.sort(rng.permutation(width)[: rng.integers(width // 4, width)]) for _ in range(count)]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "estimator",
    [
        *DETERMINISTIC,
        KNeighborsClassifier(1),
        KNeighborsClassifier(8, p=1),
        KNeighborsClassifier(20, weights="distance", metric="manhattan"),
        LogisticRegression(C=0.01, class_weight="balanced"),
        LogisticRegression(C=100, fit_intercept=False, class_weight={0: 3}),
        SVC(kernel="linear"),
        SVC(C=30, gamma="auto", class_weight="balanced", break_ties=True),
        SVC(C=0.1, gamma=0.3, class_weight={1: 4}),
        SVC(cache_size=0.001),
    ],
    ids=str,
)
def test_predictions_agree(table, estimator, classes):
    assert agreement(estimator, halves(*table(classes, 500)), random_subsets(12, 8)) >= 0.995


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", [*DETERMINISTIC, SVC(kernel="linear")], ids=str)
def test_predictions_agree_on_wide_data(table, estimator, classes):
    assert agreement(estimator, halves(*table(classes, 200, 500)), random_subsets(500, 6)) >= 0.995


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("kind", [LogisticRegression, SVC])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_sample_weights_are_honoured(table, kind, class_weight, classes):
    fold = halves(*table(classes, 500), weighted=True)
    assert agreement(kind(class_weight=class_weight), fold, random_subsets(12, 6)) >= 0.995


@pytest.mark.parametrize(
    ("estimator", "classes", "tolerance"),
    [
        (KNeighborsClassifier(weights="distance"), 3, 1e-6),
        (KNeighborsRegressor(), 0, 1e-9),
        (KNeighborsRegressor(weights="distance", p=1), 0, 1e-5),
        (LogisticRegression(), 2, 1e-3),
        (LogisticRegression(), 3, 2e-3),
        (SVC(), 3, 2e-3),
        (SVR(), 0, 3e-3),
        (SVR(kernel="linear", C=0.3, epsilon=0.3), 0, 5e-3),
        (FuzzyCMeansClassifier(), 3, 1e-9),
        # With no shuffling, the first weights are a network's only random part.
        (MLPClassifier(max_iter=40, shuffle=False, batch_size=64, alpha=0.5, random_state=1), 2, 2e-3),
        (MLPClassifier(9, tol=0.01, n_iter_no_change=3, shuffle=False, beta_1=0.5, random_state=1), 3, 2e-3),
        (MLPClassifier((21, 7), max_iter=40, shuffle=False, batch_size=70, random_state=1), 5, 2e-3),
        (
            MLPRegressor(hidden_layer_sizes=(21, 7), tol=0.01, shuffle=False, batch_size=70, random_state=1),
            0,
            2e-3,
        ),
        # So is the choice between equally good splits in a tree, and large nodes have none.
        (DecisionTreeClassifier(max_depth=2), 2, 1e-5),
        (DecisionTreeClassifier(min_samples_leaf=0.11, class_weight="balanced"), 4, 1e-5),
        (DecisionTreeRegressor(min_samples_split=30, min_samples_leaf=5), 0, 1e-5),
        (RandomForestRegressor(3, bootstrap=False, max_depth=3), 0, 1e-5),
        (RandomForestRegressor(3, min_samples_leaf=12, max_samples=0.9, random_state=0), 0, 1e-5),
        (RandomForestClassifier(3, **STUMPS, class_weight="balanced"), 3, 1e-5),
        (RandomForestClassifier(3, **STUMPS, class_weight="balanced_subsample", max_samples=140), 3, 1e-5),
    ],
    ids=str,
)
@pytest.mark.parametrize("weighted", [False, True])
def test_scores_agree(table, estimator, classes, tolerance, weighted):
    weighted = weighted and "Neighbors" not in str(estimator)
    ours, theirs = scores(estimator, halves(*table(classes), weighted))
    assert ours == pytest.approx(theirs, abs=tolerance)


@pytest.mark.parametrize("levels", [2, 5, 40, 10_000])
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("least_leaf", [1, 7])
def test_a_full_tree_of_one_column_is_scikit_learns_however_many_values_are_tied(
    table, levels, classes, least_leaf
):
    X, y = table(classes, 800)
    X = np.round(X.argsort(0).argsort(0) * (levels - 1) / len(y))
    tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(min_samples_leaf=least_leaf)
    ours, theirs = scores(tree, halves(X, y, weighted=True), [3])
    assert ours == pytest.approx(theirs, abs=1e-5)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (RandomForestClassifier(15), 2),
        (RandomForestClassifier(15, class_weight="balanced"), 3),
        (RandomForestRegressor(10, max_features=0.3), 0),
        (RandomForestRegressor(5), 0),
        (DecisionTreeClassifier(), 3),
        (GradientBoostingClassifier(n_estimators=15, max_features="sqrt"), 2),
        (GradientBoostingClassifier(n_estimators=6, subsample=0.6, learning_rate=0.3), 3),
        (GradientBoostingRegressor(n_estimators=15, subsample=0.5), 0),
        (MLPClassifier((20,), max_iter=25, batch_size=50), 2),
        (MLPClassifier((20,), max_iter=25, batch_size=50), 3),
        (MLPRegressor(hidden_layer_sizes=20, max_iter=25, batch_size=50), 0),
    ],
    ids=str,
)
def test_scores_lie_within_the_seed_to_seed_spread(table, estimator, classes):
    fold, summaries = halves(*table(classes, 500)), []
    wanted = np.eye(classes)[fold.truth] if classes else fold.truth[:, None]
    for seed in range(20):
        both = scores(clone(estimator).set_params(random_state=seed), fold)
        summaries.append([[np.mean((one - wanted) ** 2), one[:, 0].mean()] for one in both])
    ours, theirs = np.transpose(summaries, (1, 0, 2))
    assert (np.abs(ours.mean(0) - theirs.mean(0)) < theirs.std(0, ddof=1)).all()


def test_a_forest_that_stops_for_decided_rows_is_as_accurate(table):
    fold, accuracies = halves(*table(3, 600)), []
    for seed in range(12):
        forest = RandomForestClassifier(random_state=seed)
        answers = [kernel(forest, fold, graded)(np.arange(12)) for graded in (False, True)]
        assert answers[0].sum(1) == pytest.approx(1)
        accuracies.append([np.mean(answer.argmax(1) == fold.truth) for answer in answers])
    assert np.ptp(np.mean(accuracies, axis=0)) < np.std(accuracies, axis=0)[1]


def test_tied_distances_go_by_an_order_unrelated_to_the_files():
    rng = np.random.default_rng(0)
    fold = halves(rng.integers(3, size=(200, 4)).astype(float), rng.random(200))
    distances = ((fold.valid[:, :, None] - fold.train[:, None]) ** 2).sum(0)
    order = np.random.default_rng(0).permutation(100)
    expected = fold.y[order][distances[:, order].argsort(kind="stable")[:, :5]].mean(1)
    assert kernel(KNeighborsRegressor(), fold)(np.arange(4))[:, 0] == pytest.approx(expected)


def test_a_weighted_vote_goes_wholly_to_equal_rows(table):
    X, y = table(3)
    X[200:220] = X[:20]
    ours, theirs = scores(KNeighborsClassifier(weights="distance", algorithm="kd_tree"), halves(X, y))
    assert ours == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize("estimator", DETERMINISTIC, ids=str)
def test_single_and_constant_columns(table, estimator):
    X, y = table(3, 500)
    X[:, 0] = 2.5
    singles = [np.array([column]) for column in range(1, 12)]
    assert agreement(estimator, halves(X, y), [*singles, np.arange(4), np.arange(12)]) >= 0.995


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), SVC(), DecisionTreeClassifier(), SEEDED[0]], ids=str
)
def test_only_constant_columns_give_the_commonest_class(table, estimator):
    X, y = table(3)
    assert not kernel(estimator, halves(0 * X + 2.5, y))(np.arange(2)).argmax(1).any()


@pytest.mark.parametrize("estimator", [KNeighborsClassifier(algorithm="kd_tree"), SVC(gamma=0.2)], ids=str)
def test_a_large_offset_loses_no_digits(table, estimator):
    X, y = table(2)
    near, far = (kernel(estimator, halves(X + offset, y))(np.arange(6)) for offset in (0, 1e9))
    assert far.tolist() == near.tolist()


@pytest.mark.parametrize("estimator", [*DETERMINISTIC, *SEEDED, RandomForestClassifier(5)], ids=str)
def test_an_answer_does_not_depend_on_earlier_ones(table, estimator):
    one, subsets = kernel(estimator, halves(*table(3)), graded=True), random_subsets(12, 5)
    forwards = [one(columns).tolist() for columns in subsets]
    assert [one(columns).tolist() for columns in subsets[::-1]] == forwards[::-1]


@pytest.mark.parametrize("rows", [4, 6, 30, 32, 34, 66, 130])
def test_any_number_of_rows(rows):
    fold = halves(np.random.default_rng(rows).normal(size=(rows, 3)), np.arange(rows) % 2)
    network = MLPClassifier(max_iter=5, shuffle=False, random_state=0)
    for estimator in KNeighborsClassifier(2), LogisticRegression(), network:
        ours, theirs = scores(estimator, fold)
        assert ours == pytest.approx(theirs, abs=2e-3)
    ours, theirs = scores(SVR(), fold)
    assert ours == pytest.approx(theirs, abs=3e-3)
