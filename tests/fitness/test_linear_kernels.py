"""The kernels of linear and Bayesian models against their estimators, on awkward tables too."""

import numpy as np
import pytest
from numba.core import event
from sklearn.base import is_regressor
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor

from fsrun import WrapperSelector
from fsrun.fitness.engines import compile_for, kernel_for
from fsrun.models.bayes_net import BayesNetClassifier, BayesNetRegressor
from fsrun.models.elastic_net import ElasticNetClassifier, ElasticNetRegressor

from .test_kernels import halves, kernel, random_subsets, scores

EXACT = [
    LinearRegression(),
    LinearRegression(fit_intercept=False),
    Ridge(),
    Ridge(30, fit_intercept=False, solver="svd"),
    RidgeClassifier(0.1, class_weight="balanced"),
    GaussianNB(),
    GaussianNB(var_smoothing=0.1),
    BayesNetClassifier(),
    BayesNetClassifier(max_parents=0),
    BayesNetRegressor(shrinkage=0.2),
]
DESCENTS = [
    ElasticNetRegressor(),
    ElasticNetRegressor(0.1, l1_ratio=0),
    ElasticNet(0.1, l1_ratio=0.2, fit_intercept=False),
    Lasso(0.05),
]


def awkward(seed, estimator, rows, columns):
    """Copies, sums, a constant, a one-hot category, one that training never saw, and unequal units."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    y = X[:, :3].sum(1) + rng.normal(size=rows)
    X *= 10 ** rng.uniform(-0.5, 0.5, columns)
    X += rng.normal(size=columns)
    X[:, 3], X[:, 4], X[:, 5] = X[:, 0], X[:, 1] - 2 * X[:, 2], 0.1
    X[:, 6:10] = np.eye(4)[np.append(rng.integers(3, size=rows - 2), [3, 3])]
    X[1] = X[0]
    if not is_regressor(estimator):
        y = y.argsort().argsort() * (2 + seed % 3) // rows
    return halves(X, y, weighted=seed % 2)


@pytest.mark.parametrize("shape", [(200, 14), (60, 50), (60, 300)], ids=str)
@pytest.mark.parametrize("estimator", EXACT, ids=str)
def test_scores_agree_on_awkward_tables(estimator, shape):
    for seed in range(6):
        fold = awkward(seed, estimator, *shape)
        for columns in [None, [0], range(10), *random_subsets(shape[1], 3)]:
            ours, theirs = scores(estimator, fold, columns)
            assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize("estimator", EXACT, ids=str)
def test_scores_agree_closely_on_plain_tables(table, estimator):
    ours, theirs = scores(estimator, halves(*table(0 if is_regressor(estimator) else 3, 2200)))
    assert ours == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("shape", [(200, 14), (60, 50), (60, 300)], ids=str)
@pytest.mark.parametrize("estimator", DESCENTS, ids=str)
def test_coordinate_descent_agrees_on_awkward_tables(estimator, shape):
    for seed in range(4):
        fold = awkward(seed, estimator, *shape)
        for columns in [None, [0], [5], range(10), *random_subsets(shape[1], 2)]:
            ours, theirs = scores(estimator, fold, columns)
            assert np.abs(ours - theirs).mean() < 0.01 * fold.y.std()


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
@pytest.mark.parametrize("sweeps", [2, 1000])
def test_coordinate_descent_ends_where_the_estimator_does_in_any_units(table, unit, sweeps):
    X, y = table(0)
    ours, theirs = scores(ElasticNetRegressor(max_iter=sweeps), halves(X.cumsum(1), y * unit, weighted=True))
    assert ours / unit == pytest.approx(theirs / unit, abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("shape", "settings", "tolerance"),
    [
        ((300, 12), {}, 3e-3),
        ((300, 12), {"alpha": 0.05, "l1_ratio": 1}, 3e-3),
        ((60, 200), {"max_iter": 300}, 0.01),  # SAGA stops far from the optimum.
    ],
    ids=str,
)
def test_the_elastic_net_on_classes_ends_where_saga_does(seed, shape, settings, tolerance):
    estimator = ElasticNetClassifier(random_state=0, **settings)
    ours, theirs = scores(estimator, awkward(seed, estimator, *shape))
    assert np.abs(ours - theirs).mean() < tolerance


def test_the_elastic_net_on_unscaled_columns_is_as_unfinished_as_saga():
    fold = halves(*load_breast_cancer(return_X_y=True))
    ours, theirs = scores(ElasticNetClassifier(random_state=0), fold, range(0, 30, 3))
    assert ours == pytest.approx(theirs, abs=0.02)


@pytest.mark.parametrize("estimator", [*EXACT, *DESCENTS, ElasticNetClassifier()], ids=str)
def test_an_answer_does_not_depend_on_earlier_ones(estimator):
    one, subsets = kernel(estimator, awkward(1, estimator, 60, 50), graded=True), random_subsets(50, 5)
    forwards = [one(columns).tolist() for columns in subsets]
    assert [one(columns).tolist() for columns in subsets[::-1]] == forwards[::-1]


@pytest.mark.parametrize("shape", [(200, 6), (20, 40)])
def test_least_squares_is_right_or_silent_at_any_distance_from_the_cut_of_singular_values(shape):
    rng, silent = np.random.default_rng(0), []
    for power in range(12):
        X = rng.normal(size=shape)
        y = X[:, 0] + X[:, 1]
        X[:, 1:] *= 10.0**-power
        ours, theirs = scores(LinearRegression(), halves(X, y))
        if ours is None:
            silent.append(power)
        else:
            assert ours == pytest.approx(theirs, abs=3e-3)
    assert {6} <= set(silent) <= {5, 6, 7}


def test_only_constant_columns_give_the_mean_or_no_answer(table):
    X, y = table(0)
    assert kernel(LinearRegression(), halves(0 * X + 0.1, y))(np.arange(2)) == pytest.approx(y[:150].mean())
    assert kernel(GaussianNB(), halves(0 * X + 0.1, (y > 0) * 1))(np.arange(2)) is None


def test_naive_bayes_takes_given_priors(table):
    ours, theirs = scores(GaussianNB(priors=[0.1, 0.2, 0.7]), halves(*table(3)))
    assert ours == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(positive=True),
        LinearRegression(tol=0.1),
        Ridge(0),
        Ridge(np.ones(1)),
        Ridge(solver="sag"),
        Lasso(positive=True),
        Lasso(selection="random"),
        ElasticNet(0),
        ElasticNetRegressor(tol=0.1),
        ElasticNetClassifier(max_iter=5),
        BayesNetClassifier(max_parents=2),
        MLPRegressor(loss="poisson"),
    ],
    ids=str,
)
def test_other_parameters_get_no_kernel(estimator):
    assert kernel_for(estimator) is None


@pytest.mark.parametrize("estimator", EXACT[:5], ids=str)
def test_large_problems_agree_at_any_conditioning(estimator):
    rng = np.random.default_rng(0)
    for noise in np.geomspace(0.01, 3, 16):
        rows, columns = 2 * rng.integers(33, 90), rng.integers(32, 150)
        X = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, columns)) + noise * rng.normal(
            size=(rows, columns)
        )
        y = X[:, 0] / X[:, 0].std() + rng.normal(size=rows)
        y = y if is_regressor(estimator) else y.argsort().argsort() * 3 // rows
        ours, theirs = scores(estimator, halves(X, y, weighted=rows % 4))
        assert ours == pytest.approx(theirs, abs=2e-3 * theirs.std())


@pytest.mark.parametrize("estimator", [Ridge(), Lasso(0.1), GaussianNB(), ElasticNetClassifier()], ids=str)
def test_nothing_is_left_to_compile_after_compile_for(table, estimator):
    compile_for(estimator)
    X, y = table(0 if is_regressor(estimator) else 3, 90, 150)
    with event.install_recorder("numba:compile") as compilations:
        for width in 10, 80, 150:
            WrapperSelector(estimator, "pso", 10, cv=2, random_state=0).fit(X[:, :width], y)
    assert not compilations.buffer
