"""Counts and intensities: what `init` writes for them, and depth that goes with the target."""

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.metrics import roc_auc_score

import fsrun
from fsrun.config.load import load
from fsrun.data.checks.counts import kind_of_values
from fsrun.data.dataset import Dataset
from fsrun.models.transforms import transformed

ROWS = 80
CASES = np.arange(ROWS) % 2 == 1


def counts(typical=30, case_depth=0.25, spread=1.5):
    """No gene has anything to do with the labels."""
    rng = np.random.default_rng(0)
    depth = np.where(CASES, case_depth, 1) * rng.lognormal(0, 0.2, ROWS)
    means = rng.lognormal(np.log(typical), spread, 300) * rng.gamma(5, 0.2, (ROWS, 300))
    return rng.poisson(means * depth[:, None])


def table(X):
    return pd.DataFrame(X).add_prefix("g").assign(y=np.where(CASES, "case", "control"))


def proposed(X, folder):
    table(X).to_csv(folder / "genes.csv", index=False)
    return fsrun.init(folder / "genes.csv", "y", folder / "genes.yaml")


def study(**keys):
    return {"dataset": {"target": "y"}, "classifiers": ["lr"]} | keys


def test_only_counts_and_intensities_are_recognised():
    rng = np.random.default_rng(0)
    logs = rng.normal(rng.normal(9, 2, 200), 0.7, (ROWS, 200))
    laboratory = rng.normal(np.geomspace(5, 250_000, 25), np.geomspace(1, 50_000, 25), (ROWS, 25))
    tables = {
        "counts": [counts(2), counts(3000, 1), counts(50, spread=0)],
        "intensities": [2**logs, np.where(logs < 6, np.nan, 2**logs), np.rint(2 ** (logs + 14))],
        None: [
            logs,
            2**logs - 100,
            np.log2(1 + counts()),
            load_breast_cancer().data,
            load_digits().data,
            np.minimum(counts(), 255),
            rng.binomial(2, 0.3, (ROWS, 3000)),
            rng.poisson(rng.lognormal(-4, 2, 500), (ROWS, 500)),
            np.hstack([abs(laboratory.round()), rng.integers(0, 2, (ROWS, 15))]),
        ],
    }
    for kind, many in tables.items():
        found = [kind_of_values(Dataset("table", X.astype(float), np.zeros(len(X)), ())) for X in many]
        assert found == [kind] * len(many)


@pytest.mark.parametrize(("X", "transform"), [(counts(case_depth=1), "cpm"), (counts(300) + 0.25, "log")])
def test_init_writes_the_transform(X, transform, tmp_path):
    proposal = proposed(X, tmp_path)
    assert yaml.safe_load(proposal.text)["preprocess"] == {"transform": transform}
    assert f"transform: {transform}" in proposal.description()


def test_depth_does_not_predict_random_labels_after_init(tmp_path):
    steps = yaml.safe_load(proposed(counts(3), tmp_path).text)["preprocess"]
    new = table(counts(3)).iloc[ROWS // 2 :]

    def auc(classifier, preprocess):
        config = study(classifiers=[classifier], preprocess=preprocess)
        model = fsrun.fit(config, data=table(counts(3)).iloc[: ROWS // 2]).model
        return roc_auc_score(new.y == "case", fsrun.predict(model, new)["probability case"])

    assert auc("lr", {"transform": "cpm"}) > 0.9
    assert auc("lr", steps) < 0.7
    assert auc({"type": "rf", "params": {"n_estimators": 20}}, steps) < 0.7


def test_unequal_depth_stops_a_run_until_the_config_decides():
    X = counts()
    median = np.median(X[CASES].sum(axis=1))
    with pytest.raises(fsrun.InputError, match=f"{median:,.0f} for 'case'.*rarefy: {X.sum(axis=1).min()}"):
        load(study(), frame=table(X))
    with pytest.raises(fsrun.InputError, match="for its high values"):
        load(study(), frame=table(X).assign(y=CASES + np.sin(np.arange(ROWS)) / 3))
    (decided,) = load(study(preprocess={"transform": "none"}), frame=table(X)).datasets
    assert "depth" in decided.notes[-1]
    assert not load(study(), frame=table(counts(case_depth=1))).datasets[0].notes
    with pytest.raises(fsrun.InputError, match="needs `transform"):
        load(study(preprocess={"rarefy": 100}), frame=table(X))


def test_rarefying_keeps_the_stated_number_of_each_rows_own_reads():
    X = np.vstack([counts()[:3], np.ones(300), np.full(300, 1e8)])
    kept = np.rint(2 ** transformed("log", X, np.arange(300), 1000) - 1)
    assert kept.sum(axis=1).tolist() == [1000, 1000, 1000, 300, 1000]
    assert (kept <= X).all()


def test_a_saved_model_draws_the_same_reads_in_any_order_of_columns():
    frame, steps = table(counts()), {"transform": "cpm", "rarefy": 2000}
    fixed = {"type": "fixed", "params": {"features": ["g7", "g200"]}}
    model = fsrun.fit(study(selectors=[fixed], preprocess=steps), data=frame).model
    X = transformed("cpm", counts().astype(float), np.arange(300), 2000)[:, [7, 200]]
    expected = model.estimator.predict_proba(model.preprocessor.apply(X))
    found = fsrun.predict(model, frame.iloc[::-1, ::-1]).filter(like="probability")
    np.testing.assert_allclose(np.sort(found.to_numpy()[::-1]), np.sort(expected))
