from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn import metrics as sk

from fsrun.errors import InputError
from fsrun.metrics import METRICS, Outcome, get_metric
from fsrun.targets import Classes


def score(name, outcome, **options):
    return get_metric(name, "classification" if outcome.n_classes else "regression").score(outcome, **options)


def slope(events, risks):
    return sm.Logit(events, sm.add_constant(logit(risks))).fit(disp=0).params[1]


def intercept(events, risks):
    return sm.GLM(events, np.ones(len(risks)), sm.families.Binomial(), offset=logit(risks)).fit().params[0]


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
        "brier": sk.brier_score_loss(truth, scores),
        "log_loss": sk.log_loss(truth, scores),
        "average_precision": averaged(sk.average_precision_score, lambda c: scores[:, c]),
        "calibration_slope": averaged(slope, lambda c: scores[:, c]),
        "calibration_intercept": averaged(intercept, lambda c: scores[:, c]),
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


RISK_METRICS = ["brier", "log_loss", "average_precision", "calibration_slope", "calibration_intercept"]


def of_risks(truth, risks):
    risks = np.asarray(risks, float)
    return Outcome(
        np.asarray(truth, int), (risks > 0.5).astype(int), np.column_stack([1 - risks, risks]), 2, 1
    )


@pytest.mark.parametrize("name", RISK_METRICS)
def test_a_weight_counts_as_so_many_copies_of_the_row(name):
    rng = np.random.default_rng(0)
    risks = rng.integers(1, 20, 80) / 20
    truth, weights = rng.random(80) < risks, rng.integers(3, size=(4, 80))
    expected = [score(name, of_risks(truth.repeat(each), risks.repeat(each))) for each in weights]
    metric, outcome = get_metric(name, "classification"), of_risks(truth, risks)
    assert metric.scores(replace(outcome, weights=weights)) == pytest.approx(expected)
    assert metric.score(replace(outcome, weights=weights[0] / 7)) == pytest.approx(expected[0])


def test_calibration_finds_a_planted_fault_however_large():
    rng = np.random.default_rng(0)
    logits = rng.normal(-2, 1, 20_000)
    truth = rng.random(len(logits)) < expit(logits)
    assert score("calibration_slope", of_risks(truth, expit(4 * logits))) == pytest.approx(0.25, abs=0.02)
    assert score("calibration_intercept", of_risks(truth, expit(logits + 12))) == pytest.approx(-12, abs=0.1)


def test_risks_that_separate_the_classes_have_no_slope_and_certain_risks_have_one():
    assert np.isnan(score("calibration_slope", of_risks([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.9])))
    assert np.isnan(score("calibration_slope", of_risks([0, 1, 0, 1], [0.3] * 4)))
    assert np.isnan(score("calibration_intercept", of_risks([0, 0], [0.1, 0.2])))
    certain = of_risks([0, 0, 0, 1, 0, 1, 1, 1], [0, 0, 0, 0, 1, 1, 1, 1])
    assert score("calibration_slope", certain) == pytest.approx(np.log(3) / logit(1 - 1e-10))
    assert score("log_loss", certain) == pytest.approx(sk.log_loss(certain.truth, certain.scores))


@pytest.mark.parametrize("name", ["brier", "log_loss"])
def test_giving_everyone_the_prevalence_has_loss_one_however_rare_the_class(name):
    truth = (np.arange(200) < 4).astype(int)
    offset, factor = get_metric(name, "classification").loss_line(truth)
    assert offset + factor * score(name, of_risks(truth, [0.02] * 200)) == pytest.approx(1)


def test_a_metric_with_an_ideal_value_cannot_guide_a_search():
    with pytest.raises(InputError, match=r"best at 1.*brier"):
        Classes(("a", "b"), 1).metric("calibration_slope")


@pytest.mark.parametrize("name", RISK_METRICS)
def test_scoring_test_sets_together_changes_no_score(name):
    rng = np.random.default_rng(0)
    outcomes = [of_risks(rng.random(size) < 0.4, rng.random(size)) for size in (30, 31, 30, 1, 31, 30)]
    expected = [score(name, outcome) for outcome in outcomes]
    assert get_metric(name, "classification").score_each(outcomes) == pytest.approx(expected, nan_ok=True)
