"""The quick scorers give the very numbers that the metrics give."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

from fsrun.fitness import CrossValidation
from fsrun.fitness.kernels.scoring import quick_scorer
from fsrun.metrics import METRICS, Outcome, get_metric
from fsrun.models.units import in_any_units


@pytest.mark.parametrize("rows", [12, 200, 3000])
@pytest.mark.parametrize(("classes", "positive"), [(2, 0), (2, 1), (2, None), (9, None)])
@pytest.mark.parametrize("levels", [1, 4, 10**9])
def test_auc_with_any_number_of_ties(rows, classes, positive, levels):
    rng, metric = np.random.default_rng(rows), get_metric("auc", "classification")
    truth, scores = rng.permutation(rows) % classes, rng.integers(levels, size=(rows, classes)) / levels
    outcome = Outcome(truth, truth, scores, classes, positive)
    assert quick_scorer(metric, outcome)(scores) == metric.score(outcome)


@pytest.mark.parametrize(
    "name", [name for name, each in METRICS["classification"].items() if each.from_counts]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_of_labels_with_absent_classes(name, weighted):
    rng, metric = np.random.default_rng(0), get_metric(name, "classification")
    for rows, classes in rng.integers(2, [40, 7], (30, 2)).tolist():
        truth, scores = rng.integers(classes, size=rows), rng.random((rows, classes))
        weights, positive = rng.random(rows) if weighted else None, 1 if classes == 2 else None
        outcome = Outcome(truth, scores.argmax(1), None, classes, positive, weights)
        assert quick_scorer(metric, outcome)(scores) == metric.score(outcome, metric.search_fill)


@pytest.mark.parametrize("metric", METRICS["regression"].values(), ids=METRICS["regression"])
@pytest.mark.parametrize("weighted", [False, True])
def test_errors_of_numbers(metric, weighted):
    rng = np.random.default_rng(0)
    for rows in rng.integers(2, 1000, 30):
        truth, predicted, weights = rng.random((3, rows))
        outcome = Outcome(truth, predicted, weights=weights if weighted else None)
        assert quick_scorer(metric, outcome)(predicted[:, None]) == metric.score(outcome)


@pytest.mark.parametrize(
    ("estimator", "task", "name"),
    [
        *((in_any_units("mlp", LinearRegression()), "regression", name) for name in METRICS["regression"]),
        *((GaussianNB(), "classification", name) for name in ("auc", "f1", "brier", "average_precision")),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_folds_score_as_without_kernels(table, estimator, task, name, weighted):
    X, y = table(3 if task == "classification" else 0)
    y = y if task == "classification" else 40 * y + 7
    problem = (estimator, X, y, list(KFold(3).split(X)), get_metric(name, task))
    weights = np.linspace(1, 3, len(y)) if weighted else None
    fast, slow = (CrossValidation(*problem, weights=weights, kernels=kernels) for kernels in (True, False))
    mask = np.arange(12) % 3 > 0
    assert fast.engine != "generic"
    assert fast.fold_scores(mask) == pytest.approx(slow.fold_scores(mask))
