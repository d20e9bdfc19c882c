import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from fsrun.errors import InputError
from fsrun.models.ensemble import EnsembleClassifier, EnsembleRegressor
from fsrun.models.importance import importance_shares
from fsrun.models.registry import make_estimator

STUMP = {"type": "dt", "params": {"max_depth": 1}}


@pytest.fixture(scope="module")
def data():
    X, y = make_classification(300, 6, n_informative=3, flip_y=0.2, random_state=0)
    return X[:150], np.array(["no", "yes"])[y[:150]], X[150:]


@parametrize_with_checks(
    [EnsembleClassifier(["nb", "lr"]), EnsembleRegressor(["majority", "lr"], "weighted", (1, 9))]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("combine", "voting", "weights"),
    [("vote", "hard", None), ("mean", "soft", None), ("weighted", "soft", [5, 1, 2])],
)
def test_classes_are_combined_as_scikit_learn_combines_them(data, combine, voting, weights):
    X, y, new = data
    members = [("knn", KNeighborsClassifier()), ("nb", GaussianNB()), ("lr", LogisticRegression())]
    reference = VotingClassifier(members, voting=voting, weights=weights).fit(X, y)
    model = EnsembleClassifier(["knn", "nb", "lr"], combine, weights).fit(X, y)
    assert (model.predict(new) == reference.predict(new)).all()
    if voting == "soft":
        np.testing.assert_allclose(model.predict_proba(new), reference.predict_proba(new))


def test_a_tied_vote_goes_to_the_more_probable_class(data):
    X, y, new = data
    vote, mean = (EnsembleClassifier(["knn", "lr"], how).fit(X, y) for how in ("vote", "mean"))
    first, second = (member.predict(new) for member in vote.named_estimators_.values())
    assert set(vote.predict(new)[first != second]) == {"no", "yes"}
    assert (vote.predict(new) == mean.predict(new)).all()


def test_numbers_are_combined_by_mean_or_median():
    X, y = make_regression(60, 3, noise=5, random_state=0)
    svm = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
    members = [("knn", KNeighborsRegressor()), ("svm", svm), ("lr", LinearRegression())]
    reference = VotingRegressor(members).fit(X, y)
    names = [name for name, _ in members]
    np.testing.assert_allclose(EnsembleRegressor(names).fit(X, y).predict(X), reference.predict(X))
    median = np.median(reference.transform(X), axis=1)
    np.testing.assert_allclose(EnsembleRegressor(names, "vote").fit(X, y).predict(X), median)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_cross_validated_weights_are_not_fooled_by_a_member_that_memorises(task):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 8))
    y = X.sum(axis=1) + rng.normal(size=300)
    model = make_estimator("ensemble", {"members": ["dt", "lr"], "combine": "weighted"}, task, 0)
    model.fit(X, y > 0 if task == "classification" else y)
    assert model.weights_.sum() == pytest.approx(1)
    assert model.weights_[1] > 0.85


def test_members_are_tuned_by_name_seeded_and_cloned(data):
    X, y, new = data
    members = ["svm", {"type": "rf", "name": "small", "params": {"n_estimators": 3}}, STUMP]
    params = {"members": members, "svm.C": 7, "small.max_depth": 2, "dt.random_state": 1}
    model = clone(make_estimator("ensemble", params, "classification", 5)).fit(X, y)
    small = model.named_estimators_["small"]
    assert (small.n_estimators, small.max_depth, small.random_state) == (3, 2, 5)
    assert model.named_estimators_["dt"].random_state == 1
    assert (model.named_estimators_["svm"].predict(new) == SVC(C=7).fit(X, y).predict(new)).all()
    assert members[1]["params"] == {"n_estimators": 3}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"members": ["svn"]}, "Did you mean 'svm'"),
        ({"members": ["lr", "lr"]}, "`name` of its own"),
        ({"members": [{"type": "lr", "C": 1}]}, "type, name, params"),
        ({"members": [{"type": "svm", "params": {"gama": 1}}]}, "Did you mean 'gamma'"),
        ({"members": []}, "at least one member"),
        ({"smv.C": 1}, "Did you mean 'svm'"),
        ({"svm.gama": 1}, "Did you mean 'svm.gamma'"),
        ({"weights": [1, 2, 3]}, "need `combine: weighted`"),
        ({"combine": "weighted", "weights": [1, 2]}, "needs 3 `weights`"),
        ({"members": ["knn"]}, "'knn' takes no row weights"),
    ],
)
def test_bad_settings_are_named(data, params, message):
    X, y, _ = data
    with pytest.raises(InputError, match=message):
        make_estimator("ensemble", params, "classification", 0).fit(X, y, sample_weight=np.ones(len(y)))


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("members", [["svm"], ["knn"], ["lr"], ["dt"], ["svm", "knn", "lr", "dt"]])
def test_importance_finds_the_planted_columns(task, members):
    X = np.random.default_rng(0).normal(size=(200, 36))
    X[:, [3, 34]] *= 2
    y = X[:, 3] - X[:, 34]
    model = make_estimator("ensemble", {"members": members}, task, 0)
    shares = model.fit(X, y > 0 if task == "classification" else y).averaged_importance(X)
    assert set(shares.argsort()[-2:]) == {3, 34}
    assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid"])
def test_an_svms_importance_is_its_numerical_gradient(n_classes, kernel):
    X, y = make_classification(80, 5, n_informative=3, n_classes=n_classes, random_state=0)
    svm = SVC(kernel=kernel, coef0=0.3, decision_function_shape="ovo").fit(X, y)
    slopes = [
        np.abs(svm.decision_function(X + h) - svm.decision_function(X - h)).sum() for h in np.eye(5) * 1e-5
    ]
    expected = slopes * X.std(axis=0)
    np.testing.assert_allclose(importance_shares(svm, X), expected / expected.sum(), rtol=1e-5)
