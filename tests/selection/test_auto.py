import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from fsrun import WrapperSelector
from fsrun.selection import extra_trees
from fsrun.selection.auto_choice import choose
from fsrun.selection.auto_rows import drawn_folds, sampled
from fsrun.selection.problem import AllowedSubsets, Problem
from fsrun.selection.quick_rankers import FoldRows, consensus, stepwise
from fsrun.selection.sample import Sample
from fsrun.splits import ByDate, KFold
from fsrun.targets import Classes

BINARY = Classes((0, 1), 1)


def large_problem(sample, metric):
    return Problem(sample, AllowedSubsets(np.arange(1)), 0, metric=BINARY.metric(metric))


def fitted(estimator, X, y, fit=None, **options):
    scoring = "r2" if np.asarray(y).dtype.kind == "f" else "auc"
    selector = WrapperSelector(estimator, "auto", random_state=0, **{"scoring": scoring, **options})
    return selector.fit(X, y, **(fit or {}))


def chosen(*arguments, **options):
    return fitted(*arguments, **options).get_support(indices=True).tolist()


def logistic(rows, width, useful, strength=2.0, intercept=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    return X, intercept + strength * X[:, useful].sum(axis=1) + rng.logistic(size=rows) > 0


def test_stepwise_is_forward_selection_by_the_ridge_objective():
    rng = np.random.default_rng(0)
    X = scale(rng.normal(size=(100, 8)) @ rng.normal(size=(8, 8)))
    y = scale(X @ rng.normal(size=8) + rng.normal(size=100))

    def objective(columns):
        model = Ridge(alpha=0.3 * 100).fit(X[:, columns], y)
        return ((y - model.predict(X[:, columns])) ** 2).sum() + 30 * (model.coef_**2).sum()

    order = []
    while len(order) < 8:
        order.append(min(set(range(8)) - set(order), key=lambda column: objective([*order, column])))
    assert stepwise(FoldRows(X, y[:, None], y > 0, np.arange(8), 0.3, 0), 0.3).tolist() == order


def test_tree_importance_is_that_of_scikit_learns_extra_trees():
    X = np.random.default_rng(0).uniform(-1, 1, size=(200, 5))
    y = scale(X[:, 0] + 2 * X[:, 1] * X[:, 2] + 0.5 * (X[:, 3] > 0))
    ours = extra_trees.importance(X.T, y[None], np.tile(np.arange(200), (400, 1)), 1, 0)
    forest = ExtraTreesRegressor(200, max_features=1, min_samples_split=4, random_state=0).fit(X, y)
    assert ours / ours.sum() == pytest.approx(forest.feature_importances_, abs=0.02)
    assert 0.7 * 200 < ours.sum() < 200  # No tree can remove more than the whole sum of squares.


def test_tree_importance_does_not_follow_the_order_of_a_sum():
    rng = np.random.default_rng(0)
    X, y, rows = rng.normal(size=(6, 300)), rng.normal(size=(1, 300)), np.tile(np.arange(300), (10, 1))
    forwards, backwards = (extra_trees.importance(X, y, each, 4, 0) for each in (rows, rows[:, ::-1]))
    assert forwards.tolist() == backwards.tolist()


def test_the_consensus_prefers_always_second_to_once_first():
    orders = [np.array(order) for order in ([0, 3, 1, 2], [1, 3, 2, 0], [2, 3, 0, 1])]
    order = consensus(orders, 5)
    assert (order[0], order[-1]) == (3, 4)


def test_a_later_ranking_must_win_by_a_standard_error():
    folds = np.array([0.1, 0.2, 0.3, 0.4])[:, None, None]  # The standard error is 0.056.
    for lead, winner in [(0.05, 0), (0.06, 1)]:
        assert choose(folds - np.array([[0], [lead]]), [1], 1, 0.01, 4) == (winner, 1)


def test_a_lucky_dip_in_a_noisy_curve_does_not_decide_the_size():
    sizes = list(range(1, 11))
    swings = np.random.default_rng(0).normal(0, 0.1, (4, 10))
    swings -= swings.mean(axis=0)
    curve = np.array([0.295, *[0.3] * 9])
    assert 3 <= choose((curve + swings)[:, None], sizes, 10, 0, 4)[1] <= 6
    assert choose((curve + swings / 100)[:, None], sizes, 10, 0, 4)[1] == 1


def test_one_wild_fold_does_not_decide_the_size():
    losses = np.tile([0.6, 0.1], (10, 1, 1))
    losses[0, 0, 1] = 1e6
    assert choose(losses, [1, 2], 2, 0.01, 5)[1] == 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("width", [30, 3000])
def test_finds_a_planted_signal(width, seed):
    useful = [4, 11, width - 1]
    kept = chosen(LogisticRegression(), *logistic(300, width, useful, seed=seed))
    assert set(useful) <= set(kept)
    assert len(kept) <= 5


@pytest.mark.parametrize("model", [LogisticRegression(), RandomForestClassifier(20)], ids=["lr", "rf"])
def test_finds_the_causes_of_an_outcome_too_rare_to_be_predicted(model):
    X, y = logistic(2000, 20, [3, 8, 15], strength=0.8, intercept=-4)
    assert y.mean() < 0.05
    kept = chosen(model, X, y)
    assert {3, 8, 15} <= set(kept)
    assert len(kept) <= 10


@pytest.mark.parametrize("seed", range(3))
def test_finds_features_that_act_only_together(seed):
    X = np.random.default_rng(seed).normal(size=(400, 50))
    assert chosen(KNeighborsClassifier(), X, X[:, 17] * X[:, 41] > 0) == [17, 41]


def test_regression_on_an_interaction():
    X = np.random.default_rng(0).uniform(-1, 1, size=(400, 20))
    assert chosen(KNeighborsRegressor(), X, X[:, 3] * X[:, 11]) == [3, 11]


def test_each_of_several_classes_keeps_its_marker():
    y = np.arange(240) % 4
    X = np.random.default_rng(0).normal(size=(240, 40))
    X[np.arange(240), 10 * y] += 2
    kept = chosen(LogisticRegression(), X, y)
    assert {0, 10, 20, 30} <= set(kept)
    assert len(kept) <= 6


@pytest.mark.parametrize("model", [LinearRegression(), KNeighborsRegressor()], ids=["lr", "knn"])
def test_a_number_gives_the_same_subset_in_any_units(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 25))
    y = X @ 0.7 ** np.arange(25) + rng.normal(0, 0.5, 120)
    kept = chosen(model, X, y, scoring="rmse")
    assert kept[:3] == [0, 1, 2]
    assert chosen(model, X, 1e-7 * y, scoring="rmse") == kept == chosen(model, X, 5e4 * y + 9, scoring="rmse")


def test_keeps_everything_when_everything_helps():
    assert len(chosen(LogisticRegression(), *logistic(800, 23, slice(None), strength=1))) == 23


@pytest.mark.parametrize("evaluations", [1, 2, 5, 9, 30, 200])
@pytest.mark.parametrize("most", [None, 1, 4])
def test_respects_the_budget_the_cap_and_the_pool(evaluations, most):
    fits, (X, y) = [], logistic(80, 14, slice(None))

    def scoring(model, X, y):
        fits.append(hasattr(model, "theta_"))
        return model.score(X, y)

    pool = list(range(1, 14, 2))
    options = {"evaluations": evaluations, "max_features": most, "scoring": scoring, "cv": 2}
    selector = fitted(GaussianNB(), X, y, {"candidates": pool}, **options)
    assert 0 < sum(fits) <= 2 * selector.n_evaluations_ <= 2 * evaluations
    assert set(selector.get_support(indices=True)) <= set(pool)
    assert 1 <= min(selector.panels_) <= selector.support_.sum() <= max(selector.panels_) <= (most or 7)


def test_held_out_rows_do_not_rank_their_own_features():
    # Ranked on all rows, the best 200 of these noise columns would score an AUC near 1, and be kept.
    sizes = []
    for seed in range(4):
        X, y = logistic(60, 3000, [0], strength=4, seed=seed)
        sizes.append(len(chosen(LogisticRegression(), X, y)))
    assert np.median(sizes) <= 5


def test_rows_without_weight_do_not_rank_features():
    X = np.random.default_rng(0).normal(size=(400, 12))
    counted = np.arange(400) % 4 == 0
    y = np.where(counted, X[:, 5], X[:, 9]) > 0
    assert chosen(LogisticRegression(), X, y, {"sample_weight": counted.astype(float)}) == [5]


def test_a_near_copy_of_a_forced_feature_is_not_ranked_first():
    age, marker, error, noise = np.random.default_rng(0).normal(size=(4, 200))
    X, y = np.column_stack([age, age + 0.1 * error, marker]), 3 * age + marker + noise
    assert chosen(LinearRegression(), X, y, always=[0], max_features=2) == [0, 2]


def test_plentiful_rows_are_sampled():
    sizes, (X, y) = [], logistic(30_000, 4, [1, 2])

    def scoring(model, X, y):
        if hasattr(model, "theta_"):
            sizes.append(model.class_count_.sum())
        return model.score(X, y)

    assert chosen(GaussianNB(), X, y, scoring=scoring) == [1, 2]
    assert 7800 < min(sizes) <= max(sizes) < 8200


@pytest.mark.parametrize(("metric", "counts"), [("auc", [9900, 1000]), ("brier", [99_000, 1000])])
def test_a_sample_keeps_the_rare_class_and_thins_the_other_only_for_auc(metric, counts):
    y = (np.arange(100_000) % 100 == 0).astype(int)
    problem = large_problem(Sample(np.zeros((len(y), 1)), y, BINARY), metric)
    assert np.bincount(sampled(problem, drawn_folds(problem))[0].sample.y).tolist() == counts


@pytest.mark.parametrize("design", [KFold(), ByDate()])
def test_a_sample_keeps_groups_apart_and_dates_in_order(design):
    rows = np.arange(40_000)
    sample = Sample(rows[:, None] * 1.0, rows % 2, BINARY, groups=rows // 40, dates=rows, design=design)
    problem = large_problem(sample, "auc")
    problem, (folds,) = sampled(problem, drawn_folds(problem))
    assert len(problem.sample.y) == 10_000
    for train, valid in ([problem.sample.X[side, 0] for side in fold] for fold in folds):
        assert not set(train // 40) & set(valid // 40)
        assert train.max() < valid.min() or not design.orders_rows


def test_a_small_fold_of_the_users_own_is_not_sampled_away():
    rows = np.arange(100_000)
    problem = large_problem(Sample(rows[:, None] * 1.0, rows % 2, BINARY), "auc")
    problem, [[(train, valid)]] = sampled(problem, [[(rows[60:], rows[:60])]])
    assert problem.sample.X[valid, 0].tolist() == list(range(60))
    assert len(train) <= 10_000


def test_panels_hold_the_choice_and_their_own_scores(planted):
    X, y, folds = planted.drop(columns="y").to_numpy(), planted.y, TimeSeriesSplit(3)
    selector = fitted(LogisticRegression(), X, y, cv=folds, scoring="balanced_accuracy")
    assert list(selector.panels_) == sorted({1, 2, 3, 5, 10, selector.support_.sum()})
    assert selector.panels_[selector.support_.sum()][0].tolist() == selector.support_.tolist()
    mask, score = selector.panels_[5]
    assert mask.sum() == 5
    expected = cross_val_score(LogisticRegression(), X[:, mask], y, cv=folds, scoring="balanced_accuracy")
    assert score == pytest.approx(expected.mean())


def test_flat_data_gives_one_feature():
    assert chosen(DecisionTreeClassifier(), np.ones((30, 4)), np.arange(30) % 3) == [0]
