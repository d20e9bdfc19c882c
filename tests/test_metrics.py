import numpy as np
import pytest
from sklearn import metrics as sk

from fsrun.errors import InputError
from fsrun.metrics import METRICS, Outcome, get_metric


def score(name, outcome, **options):
    return get_metric(name, "classification" if outcome.n_classes else "regression").score(outcome, **options)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("k", "positive"), [(2, 0), (2, 1), (3, None), (5, None)])
def test_classification_metrics_match_scikit_learn(k, positive, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(k, size=150)
    scores = rng.integers(1, 5, size=(150, k)) + 2.0 * np.eye(k)[truth]  # Few values, so many ties.
    scores /= scores.sum(axis=1, keepdims=True)
    predicted = scores.argmax(axis=1)
    classes = range(k) if positive is None else [positive]

    def averaged(function, values, flip=False):
        return np.mean([function((truth == c) ^ flip, values(c)) for c in classes])

    expected = {
        "accuracy": sk.accuracy_score(truth, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, predicted),
        "precision": averaged(sk.precision_score, lambda c: predicted == c),
        "recall": averaged(sk.recall_score, lambda c: predicted == c),
        "f1": averaged(sk.f1_score, lambda c: predicted == c),
        "specificity": averaged(sk.recall_score, lambda c: predicted != c, flip=True),
        "npv": averaged(sk.precision_score, lambda c: predicted != c, flip=True),
        "kappa": sk.cohen_kappa_score(truth, predicted),
        "mcc": sk.matthews_corrcoef(truth, predicted),
        "auc": averaged(sk.roc_auc_score, lambda c: scores[:, c]),
        "mae": np.abs(np.eye(k)[truth] - scores).sum(axis=1).mean() / 2,
    }
    expected |= {"fnr": 1 - expected["recall"], "fpr": 1 - expected["specificity"]}
    outcome = Outcome(truth, predicted, scores, k, positive)
    assert {name: score(name, outcome) for name in METRICS["classification"]} == pytest.approx(expected)


def test_regression_metrics_match_scikit_learn():
    truth, predicted = np.random.default_rng(0).normal(size=(2, 50))
    references = {
        "mae": sk.mean_absolute_error,
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "r2": sk.r2_score,
    }
    for name in METRICS["regression"]:
        assert score(name, Outcome(truth, predicted)) == pytest.approx(references[name](truth, predicted))


def test_a_class_that_is_never_predicted():
    # The matrix is [[3, 1, 0], [0, 2, 0], [1, 1, 0]].
    outcome = Outcome(np.array([0, 0, 0, 0, 1, 1, 2, 2]), np.array([0, 0, 0, 1, 1, 1, 0, 1]), n_classes=3)
    assert np.isnan(score("precision", outcome))
    assert np.isnan(score("precision", outcome.for_class(2)))
    assert score("precision", outcome.for_class(0)) == 3 / 4
    assert score("precision", outcome, fill=0) == pytest.approx((3 / 4 + 2 / 4 + 0) / 3)
    assert score("recall", outcome) == pytest.approx((3 / 4 + 1 + 0) / 3)
    assert score("f1", outcome) == pytest.approx((6 / 8 + 4 / 6 + 0) / 3)
    assert score("npv", outcome) == pytest.approx((3 / 4 + 4 / 4 + 6 / 8) / 3)
    assert score("fpr", outcome) == pytest.approx((1 / 4 + 2 / 6 + 0) / 3)
    assert score("kappa", outcome) == pytest.approx((5 / 8 - 24 / 64) / (1 - 24 / 64))
    assert np.isnan(score("auc", outcome))


@pytest.mark.parametrize("name", ["mae", "mse", "rmse", "r2"])
def test_predicting_the_mean_has_loss_one_in_any_units(name):
    metric = get_metric(name, "regression")
    y = np.random.default_rng(1).normal(5000, 300, size=40)
    offset, slope = metric.loss_line(y)
    assert offset + slope * metric.score(Outcome(y, np.full(40, y.mean()))) == pytest.approx(1)
    assert offset + slope * metric.score(Outcome(y, y)) == pytest.approx(0)


def test_aliases_and_near_misses():
    assert get_metric("sensitivity", "classification").name == "recall"
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        get_metric("acuracy", "classification")
