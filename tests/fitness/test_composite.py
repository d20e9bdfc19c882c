"""The kernels of ensembles and of calibrated classifiers, against the estimators."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from fsrun.errors import InputError
from fsrun.fitness import CrossValidation, compile_for, composite, needs_compiling
from fsrun.fitness.engines import kernel_for
from fsrun.metrics import get_metric
from fsrun.models.calibrated import CalibratedClassifier
from fsrun.models.preprocess import Preprocessor
from fsrun.models.registry import make_estimator
from fsrun.private_apis import fit_sigmoid

from .test_kernels import halves, kernel, random_subsets, scores

STUMP = {"type": "dt", "params": {"max_depth": 1, "min_samples_leaf": 20}}
NO_KERNEL = {"type": "sklearn.ensemble.ExtraTreesClassifier", "params": {"n_estimators": 2}}


def ensemble(classes, members=("svm", STUMP, "lr"), seed=0, **params):
    task = "classification" if classes else "regression"
    return make_estimator("ensemble", {"members": list(members), **params}, task, seed)


def both_ways(estimator, X, y, splits, metric="log_loss", **options):
    """The kernel's name, and the scores of the validation rows with and without it."""
    fast, slow = (
        CrossValidation(estimator, X, y, splits, get_metric(metric, "classification"), kernels=on, **options)
        for on in (True, False)
    )
    mask = np.arange(12) % 3 > 0
    return fast.engine, fast.outcomes(mask)[0].scores, slow.outcomes(mask)[0].scores


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"combine": "vote"},
        {"combine": "weighted", "folds": 3},
        {"combine": "weighted", "weights": [1, 0, 3]},
    ],
    ids=str,
)
@pytest.mark.parametrize("weighted", [False, True])
def test_an_ensembles_answers_agree(table, params, classes, weighted):
    X, y = table(classes)
    fold = halves(X, y if classes else 5 + 2 * y, weighted)
    ours, theirs = scores(ensemble(classes, **params), fold, range(1, 10))
    assert ours == pytest.approx(theirs, abs=5e-3)


def test_a_target_that_the_search_has_scaled_is_not_scaled_back_by_a_member(table):
    fold = replace(halves(*table(0)), target_scale=(100.0, 7.0))
    ours, theirs = scores(ensemble(0), fold)
    assert ours == pytest.approx(theirs, abs=5e-3)


@pytest.mark.parametrize("rows", ["groups", "dates", "smote", "large", "absent class", "single row"])
def test_inner_folds_are_the_estimators_own(table, rows, monkeypatch):
    X, y = table(3)
    train, options = np.arange(200), {}
    if rows in ("groups", "dates"):
        options = {rows: np.arange(len(y)) // 7}
    elif rows == "smote":
        options = {"preprocessor": Preprocessor(balance="smote", random_state=0)}
    elif rows == "large":
        monkeypatch.setattr(composite, "MOST_CELLS_KEPT", 0)
    else:
        train = np.delete(train, np.flatnonzero(y[train] == 1)[rows == "single row" :])
    model = ensemble(3, ["svm", "lr"], combine="weighted", folds=2)
    engine, ours, theirs = both_ways(model, X, y, [(train, np.arange(200, 300))], **options)
    assert engine == "ensemble"
    assert ours == pytest.approx(theirs, abs=5e-3)


def test_a_members_class_weights_keep_their_classes_when_one_is_absent(table):
    X, y = table(3)
    model = ensemble(3, ["lr", "nb"], **{"lr.class_weight": {1: 20}})
    _, ours, theirs = both_ways(model, X, y, [(np.flatnonzero(y[:200] > 0), np.arange(200, 300))])
    assert ours == pytest.approx(theirs, abs=5e-3)


@pytest.mark.parametrize("member", [NO_KERNEL, {"type": "lr", "params": {"max_iter": 2}}], ids=str)
def test_a_member_that_no_kernel_serves_is_fitted_as_usual(table, member):
    ours, theirs = scores(ensemble(2, ["svm", member]), halves(*table(2)))
    assert ours == pytest.approx(theirs, abs=5e-3)


@pytest.mark.parametrize("columns", [12, 60])
def test_svms_share_a_cache_whose_contents_do_not_matter(table, columns):
    fold, every = halves(*table(3, 300, columns)), np.arange(columns)
    first, second = (kernel(SVC(), fold, graded=True) for _ in range(2))
    expected = first(every)
    first._cache[:] = np.nan
    assert second(every).tolist() == expected.tolist()
    assert second._cache is first._cache


def test_what_is_declined():
    assert kernel_for(ensemble(2, [NO_KERNEL])) is None
    assert kernel_for(ensemble(2, ["svm", NO_KERNEL], combine="vote")) is None
    assert kernel_for(CalibratedClassifier(SVC(kernel="poly"))) is None


def test_a_member_that_takes_no_row_weights_is_named(table):
    with pytest.raises(InputError, match="'knn' takes no row weights"):
        both_ways(ensemble(2, ["lr", "knn"]), *table(2), [np.split(np.arange(300), 2)], weights=np.ones(300))


def test_an_svm_that_is_searched_on_probabilities_has_a_kernel(table):
    engine, ours, theirs = both_ways(SVC(), *table(2), [np.split(np.arange(300), 2)])
    assert engine == "calibrated"
    assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize("seed", range(30))
def test_newtons_sigmoid_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([4, 30, 1000])
    member = np.arange(rows) <= rows * rng.choice([0.02, 0.5])
    decisions = (rng.choice([0, 0.01, 1]) * rng.normal(size=rows) + rng.choice([0, 3]) * member + 1) * 4
    weights = rng.uniform(0.1, 2, rows)
    ours, theirs = (fit(decisions, member, weights) for fit in (composite._newton_sigmoid, fit_sigmoid))
    assert np.polyval(ours, decisions) == pytest.approx(np.polyval(theirs, decisions), abs=1e-3)


@pytest.mark.parametrize("classes", [0, 2])
def test_an_answer_does_not_depend_on_earlier_ones_even_without_a_seed(table, classes, monkeypatch):
    monkeypatch.setattr(composite, "MOST_CELLS_KEPT", 0)
    model = ensemble(classes, ["svm", "rf"], None, combine="weighted", **{"rf.n_estimators": 3})
    compile_for(model)
    assert not needs_compiling(model)
    one, subsets = kernel(model, halves(*table(classes))), random_subsets(12, 3)
    forwards = [one(columns).tolist() for columns in subsets]
    assert [one(columns).tolist() for columns in subsets[::-1]] == forwards[::-1]
