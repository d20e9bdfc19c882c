"""Thresholds come from training rows only, and risks refer to the real share of cases."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import fsrun
from fsrun.models.decision import choose_threshold
from fsrun.selection.deciding import with_decision
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe
from fsrun.targets import Classes


def cohort(rows, seed, intercept=-3.6):
    """About one row in twenty is a case."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    return frame.assign(
        y=np.where(rng.random(rows) < expit(intercept + frame.a + 0.7 * frame.b), "ill", "well")
    )


def trained(frame, classifier="lr", **config):
    config = {"dataset": {"target": "y", "positive": "ill"}, "classifiers": [classifier], **config}
    return fsrun.fit(config, data=frame).model


def test_thresholds_worked_on_paper():
    risks, is_case = np.array([0.9, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1]), np.array([1, 0, 1, 1, 0, 0, 0], bool)
    assert choose_threshold(risks, is_case, None, None) == pytest.approx(0.35)  # All cases, one control.
    assert choose_threshold(risks, is_case, 0.6, None) == pytest.approx(0.5)
    assert choose_threshold(risks, is_case, None, 1.0) == pytest.approx(0.8)


@pytest.mark.parametrize("threshold", [0.1, "youden", {"sensitivity": 0.9}, {"specificity": 0.9}])
def test_a_saved_model_keeps_its_threshold_and_meets_its_goal_on_new_rows(threshold, tmp_path):
    (tmp_path / "m.skops").write_bytes((model := trained(cohort(3000, 0), threshold=threshold)).to_bytes())
    new = cohort(6000, 1)
    result = fsrun.predict(tmp_path / "m.skops", new)
    called, ill = result.prediction == "ill", new.y == "ill"
    assert (called == (result["probability ill"] >= model.card.decision_threshold)).all()
    rates = {"sensitivity": called[ill].mean(), "specificity": 1 - called[~ill].mean()}
    assert min(rates.values()) > 0.3
    for name, goal in threshold.items() if isinstance(threshold, dict) else ():
        assert rates[name] == pytest.approx(goal, abs=0.06)


def test_test_rows_have_no_say_in_the_threshold(tmp_path):
    cohort(300, 0).to_csv(tmp_path / "train.csv", index=False)
    found = []
    for seed in (1, 2):
        cohort(200, seed, intercept=-seed).to_csv(tmp_path / "test.csv", index=False)
        data = {
            "path": tmp_path / "train.csv",
            "test": tmp_path / "test.csv",
            "target": "y",
            "positive": "ill",
        }
        model = fsrun.fit({"dataset": data, "classifiers": ["lr"], "threshold": "youden"}).model
        found.append(model.card.decision_threshold)
    assert found[0] == found[1] < 0.3


def test_youden_predicts_each_of_several_classes():
    frame = cohort(600, 0, intercept=-3)
    frame.loc[(frame.c > 0) & (frame.y == "well") & (frame.index % 2 == 0), "y"] = "other"
    plain, balanced = (
        fsrun.predict(trained(frame, threshold=rule), frame).prediction for rule in (None, "youden")
    )
    ill = frame.y == "ill"
    assert (plain[ill] == "ill").mean() < 0.3 < 0.5 < (balanced[ill] == "ill").mean()


FOREST = {"type": "rf", "params": {"n_estimators": 15}}


@pytest.mark.parametrize(
    ("classifier", "balance"),
    [
        *(("lr", balance) for balance in ("none", "weights", "oversample", "undersample", "smote")),
        (FOREST, "undersample"),
        ("knn", "smote"),
        ("dt", "undersample"),
        ("svm", "undersample"),
        ({"type": "lr", "params": {"class_weight": "balanced"}}, "none"),
    ],
)
def test_mean_risk_is_the_real_share_of_cases_under_any_balancing(classifier, balance):
    frame, new = cohort(3000, 0), cohort(4000, 1)
    model = trained(frame, classifier, preprocess={"balance": balance})
    result = fsrun.predict(model, new)
    assert result["probability ill"].mean() == pytest.approx((frame.y == "ill").mean(), abs=0.01)
    assert (
        (result.prediction == "ill") == (result["probability ill"] >= model.card.decision_threshold)
    ).all()


@pytest.mark.parametrize(
    ("threshold", "target", "message"),
    [
        (1.5, "y", "write a probability"),
        ({"sensitivty": 0.9}, "y", "Did you mean 'sensitivity'"),
        ({"sensitivity": 0.9, "specificity": 0.9}, "y", "write a probability"),
        ("youden", "d", "this target is a number"),
    ],
)
def test_a_bad_threshold_is_refused(threshold, target, message):
    with pytest.raises(fsrun.InputError, match=message):
        fsrun.fit(
            {"dataset": {"target": target}, "classifiers": ["lr"], "threshold": threshold},
            data=cohort(200, 0),
        )


@pytest.mark.parametrize(("n_cases", "n_folds"), [(500, 5), (2500, 2), (5000, 1)])
def test_a_threshold_is_learnt_on_as_many_folds_as_hold_out_a_thousand_cases(n_cases, n_folds):
    y = (np.arange(15_000) < n_cases).astype(int)
    sample = Sample(y[:, None] + np.random.default_rng(0).normal(size=(len(y), 1)), y, Classes((0, 1), 1))
    recipe = Recipe(selector={"type": "all"}, classifier={"type": "lr"}, threshold="youden")
    model, held_out = LogisticRegression().fit(sample.X, y), []

    def refit(training, testing):
        held_out.append(len(testing.y))
        return model, testing.X

    threshold = with_decision(model, recipe, sample, 0, refit).cutoffs[1]
    assert held_out == [3000] * n_folds
    assert threshold == pytest.approx(y.mean(), rel=0.25)  # Youden's best cut of true risks is their mean.
