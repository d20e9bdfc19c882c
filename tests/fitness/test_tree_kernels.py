"""Trees on numbers and gradient boosting, against scikit-learn."""

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from fsrun.fitness import CrossValidation, compile_for, needs_compiling
from fsrun.fitness.engines import kernel_for
from fsrun.fitness.folds import Fold
from fsrun.metrics import get_metric

from .test_kernels import agreement, halves, kernel, random_subsets, scores


def boosting(classes, **params):
    return (GradientBoostingClassifier if classes else GradientBoostingRegressor)(**params)


def awkward_columns(rng, rows):
    """Continuous, few values, rare ones, rare zeros, mostly at a floor, mostly at a ceiling, and constant."""
    X = rng.normal(size=(7, rows))
    columns = X[0], X[1].round(), X[2] > 1, X[3] < 1, X[4].clip(0.5), X[5].clip(None, -0.5), 0 * X[6]
    return np.column_stack(columns)[:, rng.permutation(7)[: rng.integers(1, 8)]].astype(float)


@pytest.mark.parametrize("seed", range(40))
def test_training_rows_get_scikit_learns_answers_on_awkward_columns(seed):
    """Two splits that tie part the training rows alike, so their answers have no random part."""
    rng = np.random.default_rng(seed)
    rows = rng.choice([2, 3, 5, 16, 17, 64, 257, 1025, 1500])
    X = awkward_columns(rng, rows)
    y = X.sum(axis=1) + rng.normal(size=rows)
    weights = rng.uniform(0.1, 3, rows) if seed % 2 else None
    limits = {"max_depth": rng.integers(1, 6), "min_samples_leaf": rng.choice([1, 1, 4])}
    fold = Fold(X.T.copy(), y, weights, X.T.copy(), y, None)
    for estimator in DecisionTreeRegressor(**limits), GradientBoostingRegressor(n_estimators=5, **limits):
        ours, theirs = scores(estimator, fold)
        assert ours == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(
    "params",
    [
        {"n_estimators": 40, "max_depth": 1, "learning_rate": 0.5, "min_samples_leaf": 10},
        {"n_estimators": 15, "min_samples_leaf": 20},
        {"n_estimators": 5, "max_depth": None, "min_samples_leaf": 0.1, "min_samples_split": 70},
    ],
    ids=str,
)
def test_boosting_with_large_leaves_gives_scikit_learns_scores(table, params, classes):
    """Unequal weights and large leaves rule out ties, which each side settles at random."""
    ours, theirs = scores(boosting(classes, **params), halves(*table(classes, 500), weighted=True))
    assert ours == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_boosting_predicts_nearly_the_same_classes_where_splits_tie(table, classes):
    """scikit-learn's rounding settles many ties, and the same way for every seed."""
    estimator = boosting(classes, n_estimators=30, random_state=0)
    assert agreement(estimator, halves(*table(classes, 500)), random_subsets(12, 5)) >= 0.98


def test_columns_that_tie_are_chosen_equally_often():
    y = np.random.default_rng(0).normal(size=8)
    train = np.array([np.arange(8.0), -np.arange(8.0), np.arange(8.0) ** 2])
    # Each validation row is the last training row in one column, and the first in the others.
    valid = np.where(np.eye(3), train[:, -1:], train[:, :1])
    forest = RandomForestRegressor(900, bootstrap=False, max_depth=1, random_state=0)
    answers = kernel(forest, Fold(train, y + 50 * (train[0] > 3), None, valid, y[:3], None))(np.arange(3))
    assert answers[:, 0] / 50 == pytest.approx(1 / 3, abs=0.06)


@pytest.mark.parametrize("column", [[0, 1, 1, 2, 2, 3], [0, 0, 1, 1, 1, 2], [0, 1, 1, 1, 2, 2]], ids=str)
def test_the_lowest_of_a_columns_equal_cuts_wins(column):
    X = np.array([column], dtype=float)
    ends = (X[0] == 0) | (X[0] == X.max())
    weights = 1 / np.bincount(column)[column]
    fold = Fold(X, ends * 1.0, weights, X, X[0], None)
    for seed in range(8):
        answers = kernel(DecisionTreeRegressor(max_depth=1, random_state=seed), fold)(np.arange(1))[:, 0]
        assert answers[0] == pytest.approx(1)
        assert np.ptp(answers[X[0] > 0]) == 0


@pytest.mark.parametrize("rate", [0.1, 1.0])
def test_boosting_stays_right_once_the_classes_are_fully_apart(table, rate):
    X, y = table(2)
    X[:, 0] += 20 * y
    ours, theirs = scores(boosting(2, learning_rate=rate), halves(X, y), [0, 1, 2])
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_equal_odds_give_the_second_class():
    fold, estimator = halves(np.ones((16, 1)), np.arange(16) % 2), boosting(2)
    theirs = estimator.fit(fold.train.T, fold.y).predict(fold.valid.T)
    assert kernel(estimator, fold)(np.arange(1)).argmax(1).tolist() == theirs.tolist() == [1] * 8


def test_boosting_that_overflows_is_left_to_scikit_learn(table):
    assert kernel(boosting(0, learning_rate=50), halves(*table(0)))(np.arange(12)) is None


@pytest.mark.parametrize("metric", ["accuracy", "auc", "log_loss"])
def test_boosting_scores_a_fold_that_lacks_a_class_and_has_rows_without_weight(table, metric):
    X, y = table(4)
    rows, estimator = np.arange(len(y)), boosting(4, n_estimators=10, max_depth=1)
    splits = [(rows[(rows < 200) & (y != 1)], rows[200:])]
    fast, slow = (
        CrossValidation(
            estimator, X, y, splits, get_metric(metric, "classification"), weights=rows % 3.0, kernels=kernels
        )
        for kernels in (True, False)
    )
    assert fast.engine == "gb"
    assert fast.score(np.ones(12, bool)) == pytest.approx(slow.score(np.ones(12, bool)), abs=1e-4)


@pytest.mark.parametrize(
    "estimator",
    [
        boosting(2, loss="exponential"),
        boosting(0, loss="huber"),
        boosting(0, init="zero"),
        boosting(0, init=LinearRegression()),
        boosting(2, n_iter_no_change=3),
        boosting(2, max_leaf_nodes=4),
        boosting(2, ccp_alpha=0.01),
    ],
    ids=str,
)
def test_boosting_declines_what_it_does_not_implement(estimator):
    assert kernel_for(estimator) is None


@pytest.mark.parametrize("estimator", [RandomForestRegressor(5), boosting(0, subsample=0.5)], ids=str)
def test_an_answer_does_not_depend_on_earlier_ones(table, estimator):
    compile_for(estimator)
    assert not needs_compiling(estimator)
    one, subsets = kernel(estimator, halves(*table(0))), random_subsets(12, 5)
    forwards = [one(columns).tolist() for columns in subsets]
    assert [one(columns).tolist() for columns in subsets[::-1]] == forwards[::-1]
