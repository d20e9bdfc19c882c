import numpy as np
import pandas as pd
import pytest
from scipy.stats import sem
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from typer.testing import CliRunner

import fsrun
from fsrun.cli import app
from fsrun.errors import InputError
from fsrun.models.agreement import agreement

X, Y = make_classification(90, 4, weights=[0.8], flip_y=0.1, random_state=0)
FRAME = pd.DataFrame(X).add_prefix("x")


def fitted(members, y, out=None, **preprocess):
    config = {
        "dataset": {"target": "y"},
        "classifiers": [{"type": "ensemble", "params": {"members": members}}],
        "preprocess": {"scale": "none", **preprocess},
    }
    return fsrun.fit(config, out, data=FRAME.assign(y=y)).model


def test_the_command_writes_the_interval_of_members_fitted_by_hand(tmp_path):
    model = fitted(["lr", "nb", "knn"], Y, tmp_path / "m.skops")
    FRAME.to_csv(tmp_path / "new.csv", index=False)
    paths = [str(tmp_path / name) for name in ("m.skops", "new.csv", "out.csv")]
    result = CliRunner().invoke(app, ["predict", *paths[:2], "--out", paths[2], "--interval"])
    assert "only how far they agree" in " ".join(result.output.split())
    members = (LogisticRegression(), GaussianNB(), KNeighborsClassifier())
    risks = np.array([member.fit(X, Y).predict_proba(X)[:, 1] for member in members])
    written = pd.read_csv(paths[2])
    for side, sign in (("low", -1), ("high", 1)):
        expected = np.clip(risks.mean(axis=0) + sign * 1.96 * sem(risks), 0, 1)
        np.testing.assert_allclose(written[f"agreement {side} 1"], expected, atol=1e-6)
    gaps = agreement(model.estimator, X, 2).gaps
    np.testing.assert_allclose(list(gaps.values()), np.abs(risks - risks.mean(axis=0)).mean(axis=1))


def test_the_interval_of_a_number_is_in_its_units():
    y = 100 * np.sin(X[:, 0]) + 7 * X[:, 1] ** 2
    answers = [member.fit(X, y).predict(X) for member in (LinearRegression(), KNeighborsRegressor())]
    result = fsrun.predict(fitted(["lr", "knn"], y), FRAME, interval=True)
    np.testing.assert_allclose(result["agreement high"] - result["prediction"], 1.96 * sem(answers))
    np.testing.assert_allclose(result["prediction"] - result["agreement low"], 1.96 * sem(answers))


def test_equal_members_give_no_width_around_a_corrected_risk():
    model = fitted(["lr", {"type": "lr", "name": "twin"}], Y, balance="weights")
    result = fsrun.predict(model, FRAME, interval=True)
    for side in ("low", "high"):
        np.testing.assert_allclose(result[f"agreement {side} 1"], result["probability 1"])
    assert agreement(model.estimator, X, 2).gaps == pytest.approx({"lr": 0, "twin": 0})


def test_one_model_has_no_interval():
    with pytest.raises(InputError, match="not an ensemble of two or more"):
        fsrun.predict(fitted(["lr"], Y), FRAME, interval=True)
