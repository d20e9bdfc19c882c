import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from fsrun import Preprocessor, WrapperSelector
from fsrun.selection.quick_rankers import stepwise
from fsrun.selection.rankers import RankerInput
from fsrun.targets import Numbers


def chosen(estimator, X, y, **options):
    return (
        WrapperSelector(estimator, "auto", random_state=0, **options)
        .fit(X, y)
        .get_support(indices=True)
        .tolist()
    )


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
    assert stepwise(RankerInput(Preprocessor().prepare(X, y), Numbers(), 0, 8)).order.tolist() == order


@pytest.mark.parametrize("seed", range(3))
def test_finds_features_that_act_only_together(seed):
    X = np.random.default_rng(seed).normal(size=(400, 50))
    assert chosen(KNeighborsClassifier(), X, X[:, 17] * X[:, 41] > 0) == [17, 41]


def test_regression_on_an_interaction():
    X = np.random.default_rng(0).uniform(-1, 1, size=(400, 20))
    assert chosen(KNeighborsRegressor(), X, X[:, 3] * X[:, 11]) == [3, 11]


def test_the_local_search_removes_a_feature_that_the_ranking_overrates():
    rng = np.random.default_rng(0)
    a, b, noise = rng.uniform(size=(3, 1600))
    y = np.floor(a * 16) % 2 == 0
    hint = y + 4 * noise  # First in both rankings, yet it only blurs the stripes of `a` for a neighbour.
    assert chosen(KNeighborsClassifier(), np.column_stack([hint, b, a]), y) == [2]


def test_panels_hold_the_choice_and_their_own_scores(planted):
    X, y, folds = planted.drop(columns="y").to_numpy(), planted.y, TimeSeriesSplit(3)
    selector = WrapperSelector(LogisticRegression(), "auto", cv=folds).fit(X, y)
    assert list(selector.panels_) == [*range(1, 11), 12]
    assert selector.panels_[selector.support_.sum()][0].tolist() == selector.support_.tolist()
    mask, score = selector.panels_[5]
    assert mask.sum() == 5
    expected = cross_val_score(LogisticRegression(), X[:, mask], y, cv=folds, scoring="balanced_accuracy")
    assert score == pytest.approx(expected.mean())


def test_flat_data_gives_one_feature():
    assert chosen(DecisionTreeClassifier(), np.ones((30, 4)), np.arange(30) % 3) == [0]
