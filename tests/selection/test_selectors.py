import numpy as np
import pytest
from sklearn.feature_selection import RFE, SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression, LogisticRegression, lars_path
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator

from fsrun import InputError, Preprocessor, RankSelector, WrapperSelector
from fsrun.selection.registry import names_of
from fsrun.selection.selectors import Ranker, SearchSelector

RANKERS, SEARCHES = names_of(Ranker), names_of(SearchSelector)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


@pytest.fixture
def xy(planted):
    return planted.drop(columns="y"), planted.y


@pytest.mark.parametrize("search", SEARCHES)
def test_a_search_finds_the_signal_and_reports_its_subsets_own_score(search, xy):
    X, y = xy
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    selector = WrapperSelector(model, search, evaluations=300, random_state=0).fit(X, y)
    assert {"x0", "x1", "x2"} <= set(selector.get_feature_names_out())
    assert selector.n_evaluations_ <= 300
    scores = cross_val_score(model, selector.transform(X), y, cv=FOLDS, scoring="roc_auc")
    assert selector.best_score_ == pytest.approx(scores.mean())


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("budget", [1, 7, 60])
def test_any_budget_gives_a_subset_within_the_cap(search, budget, xy):
    selector = WrapperSelector(KNeighborsClassifier(), search, budget, max_features=2, random_state=0).fit(
        *xy
    )
    assert 1 <= selector.get_support().sum() <= 2
    assert selector.n_evaluations_ <= budget


@pytest.mark.parametrize(
    "scoring", ["f1_macro", "roc_auc", "neg_log_loss", make_scorer(f1_score, pos_label="ill")], ids=str
)
def test_scikit_learn_scorers(scoring, xy):
    X, y = xy
    selector = WrapperSelector(GaussianNB(), evaluations=10, scoring=scoring, random_state=0).fit(X, y)
    expected = cross_val_score(GaussianNB(), selector.transform(X), y, cv=FOLDS, scoring=scoring).mean()
    assert selector.best_score_ == pytest.approx(expected)


def test_groups_and_class_weights_by_label(xy):
    X, y = xy
    groups, model = np.arange(200) // 4, LogisticRegression(class_weight={"ill": 9, "well": 1}, tol=1e-8)
    selector = WrapperSelector(model, evaluations=10, cv=GroupKFold(4), random_state=0).fit(
        X, y, groups=groups
    )
    scores = cross_val_score(
        model, selector.transform(X), y, groups=groups, cv=GroupKFold(4), scoring="roc_auc"
    )
    assert selector.best_score_ == pytest.approx(scores.mean())


def test_forward_is_scikit_learns_and_gives_each_size(xy):
    X = xy[0]
    y = X.x0 + 0.7 * X.x5 - 0.4 * X.x9 + np.random.default_rng(0).normal(size=200)
    ours = WrapperSelector(LinearRegression(), "forward", cv=GroupKFold(3), max_features=5)
    ours.fit(X, y, groups=np.arange(200) % 3)
    folds = list(GroupKFold(3).split(X, y, np.arange(200) % 3))
    for size in (1, 3, 5):
        theirs = SequentialFeatureSelector(LinearRegression(), n_features_to_select=size, cv=folds).fit(X, y)
        assert ours.panels_[size][0].tolist() == theirs.get_support().tolist()


@pytest.mark.parametrize("search", ["forward", "auto"])
def test_wide_data_is_not_cut_by_column_order(search):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 1500))
    selector = WrapperSelector(KNeighborsClassifier(), search, random_state=0).fit(X, X[:, -1] + X[:, -2] > 0)
    assert selector.get_support()[-2:].all()
    assert selector.get_support().sum() < 10


@pytest.mark.parametrize("ranking", [name for name in RANKERS if name != "variance"])  # It reads no target.
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_ranker_finds_the_signal_whatever_k_is(ranking, task, xy):
    X, y = xy
    X = X.assign(flat=1.0)
    y = y if task == "classification" else X.x0 + X.x1 - X.x2
    few, many = (RankSelector(ranking, k, task, random_state=0).fit(X, y) for k in (3, 50))
    assert set(few.get_feature_names_out()) == {"x0", "x1", "x2"}
    assert many.order_[:3].tolist() == few.order_.tolist()
    assert many.get_support().all()


def test_rankers_agree_with_scikit_learn(xy):
    X, y = xy
    assert (RankSelector("anova", 6).fit(X, y).support_ == SelectKBest(k=6).fit(X, y).get_support()).all()
    eliminator = RFE(LogisticRegression(), n_features_to_select=6).fit(scale(X), y)
    assert (RankSelector("rfe", 6).fit(X, y).support_ == eliminator.support_).all()
    target = X.to_numpy() @ 0.6 ** np.arange(12)[::-1]
    entry = lars_path(scale(X), target - target.mean(), method="lasso")[1]
    assert RankSelector("lasso", 5, "regression").fit(X, target).order_.tolist() == entry[:5]


def test_mrmr_passes_over_a_copy():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 400))
    X, y = np.column_stack([a, a + 0.01 * noise, b]), a + 0.6 * b > 0
    assert not RankSelector("anova", 2).fit(X, y).support_[2]
    assert RankSelector("mrmr", 2).fit(X, y).support_[2]


@pytest.mark.parametrize(
    "selector",
    [RankSelector(name, 1) for name in RANKERS] + [WrapperSelector(KNeighborsClassifier(), "auto", 60)],
    ids=[*RANKERS, "auto"],
)
def test_a_category_counts_as_one_feature(selector):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=300), rng.integers(5, size=300), rng.normal(size=300)])
    selector.set_params(preprocessor=Preprocessor(categorical=[1]), random_state=0)
    assert selector.fit(X, np.isin(X[:, 1], [1, 3])).get_support().tolist() == [False, True, False]


@pytest.mark.parametrize(
    "selector",
    [
        WrapperSelector(KNeighborsClassifier(1), evaluations=12, cv=2),
        WrapperSelector(LinearRegression(), "forward", evaluations=6, cv=2),
        WrapperSelector(KNeighborsClassifier(1), "auto", evaluations=12, cv=2),
        RankSelector(k=2),
        RankSelector("mrmr", k=2, task="regression"),
    ],
    ids=["pso", "forward", "auto", "anova", "mrmr"],
)
@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(selector):
    check_estimator(selector, on_skip=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "psoo"}, "Did you mean 'pso'"),
        ({"scoring": "acuracy"}, "Did you mean 'accuracy'"),
        ({"population": 2}, "population: .* 4; found 2"),
        ({"options": {"vmx": 3}}, "Did you mean 'vmax'"),
        ({"search": "de", "options": {"cr": 2}}, "cr: should be less than or equal to 1"),
    ],
)
def test_bad_parameters(options, message, xy):
    with pytest.raises(InputError, match=message):
        WrapperSelector(GaussianNB(), **options).fit(*xy)


def test_a_selector_is_tuned_inside_a_pipeline_and_keeps_names(xy):
    selector = WrapperSelector(KNeighborsClassifier(), "forward", random_state=0)
    pipeline = make_pipeline(selector, KNeighborsClassifier()).set_output(transform="pandas")
    grid = GridSearchCV(pipeline, {"wrapperselector__max_features": [1, 3]}, cv=2).fit(*xy)
    assert grid.best_estimator_[-1].feature_names_in_.tolist() == ["x0", "x1", "x2"]
