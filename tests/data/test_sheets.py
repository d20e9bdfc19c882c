"""A matrix with its sample sheet: a validation cohort, covariates and several targets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import fsrun
from fsrun.config.load import load
from fsrun.data import sources
from fsrun.errors import InputError

N = 40


def cohort(seed, n_genes=120):
    rng = np.random.default_rng(seed)
    ids = [f"s{seed}x{n}" for n in range(N)]
    matrix = pd.DataFrame(rng.lognormal(3, 1, (N, n_genes)).round(2)).add_prefix("IL-")
    matrix.insert(0, "sample", ids)
    age = rng.normal(60, 10, N).round(1)
    sheet = pd.DataFrame({"sample": ids, "age": age, "batch": rng.choice(["a", "b"], N)})
    return matrix, sheet.assign(weight=rng.normal(70, 9, N), y=age + rng.normal(0, 3, N))


@pytest.fixture
def study(tmp_path):
    """Write two cohorts, with each sheet in reverse order, and give the config."""

    def study(matrix=lambda f: f, sheet=lambda f: f, own_sheet=lambda f: f, n_genes=120, **keys):
        (X, y), (test_X, test_y) = cohort(1, n_genes), cohort(2, n_genes)
        files = {"path": X, "response": own_sheet(y)[::-1], "test": matrix(test_X)}
        files["test_response"] = sheet(test_y)[::-1]
        for key, frame in files.items():
            frame.to_csv(tmp_path / f"{key}.csv", index=False)
        dataset = {key: str(tmp_path / f"{key}.csv") for key in files} | {"target": "y"} | keys
        return {"dataset": dataset, "selectors": ["all"], "classifiers": ["lr"]}

    return study


def test_the_study_uses_the_features_of_both_cohorts(study):
    (data,) = load(
        study(lambda f: f.drop(columns=["IL-3", "IL-50"]).iloc[:, [0, *range(118, 0, -1)]])
    ).datasets
    both = pd.concat([cohort(1)[0], cohort(2)[0]]).drop(columns=["sample", "IL-3", "IL-50"])
    assert data.features == tuple(both)
    assert np.array_equal(data.X, both)
    assert any("lacks 2 columns" in note and "uses the 118" in note for note in data.notes)


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (lambda f: f.iloc[:, :31], {}, "lacks 90 columns.*common_features: true"),
        (lambda f: f.rename(columns={"IL-6": "IL.6"}), {}, "spell 'IL-6' as 'IL.6'"),
        (lambda f: f.rename(columns={"IL-6": "LI-6"}), {"n_genes": 12}, r"has 'LI-6'.*drop: \[IL-6\]"),
        (lambda f: f.drop(columns="IL-6"), {"always": ["IL-6"]}, "(?s)'IL-6'.*must have it"),
        (lambda f: f.rename(columns=lambda c: c.replace("IL", "P")), {"common_features": True}, "same names"),
    ],
)
def test_a_doubtful_mismatch_stops(study, change, keys, message):
    with pytest.raises(InputError, match=message):
        load(study(change, **keys))


def test_a_small_validation_panel_is_used_on_request(study):
    (data,) = load(study(lambda f: f.iloc[:, :31], common_features=True)).datasets
    assert data.X.shape == (2 * N, 30)


def test_covariates_follow_the_ids_in_both_cohorts(study):
    (data,) = load(study(covariates=["Age", "batch"], always=["age"])).datasets
    sheets = pd.concat([cohort(1)[1], cohort(2)[1]])
    assert data.features[119:] == ("IL-119", "age", "batch")
    assert (data.covariates, data.always, data.categories) == ((120, 121), (120,), {121: ("a", "b")})
    assert np.array_equal(data.X[:, 120:], np.c_[sheets["age"], sheets["batch"] == "b"])
    older = study(own_sheet=lambda f: f.assign(age=f["age"] + 1), covariates=["age", "batch"], always=["age"])
    assert load(older).datasets[0].digest != data.digest


def test_a_covariate_may_be_in_the_main_file(read, clinic):
    plain, marked = read(clinic), read(clinic, covariates=["pressure"])
    assert marked.features == plain.features
    assert marked.covariates == (2,)


def test_a_sheet_keeps_its_own_notation(read, tmp_path):
    matrix, sheet = cohort(1, 5)
    sheet.loc[3, "age"] = -9
    sheet.to_csv(tmp_path / "sheet.csv", index=False, sep=";", decimal=",")
    data = read(matrix, response={"path": "sheet.csv", "missing_values": [-9]}, covariates=["age"])
    assert np.array_equal(data.X[:, -1], sheet["age"].replace(-9, np.nan), equal_nan=True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"covariates": ["wieght"]}, "response.csv.*'wieght'.*weight"),
        ({"covariates": ["y"]}, "cannot also be the `target`"),
        ({"always": ["weight"]}, "list it in `covariates`"),
        ({"always": ["batch"]}, "list it in `covariates`"),
        ({"sheet": lambda f: f.drop(columns="age")}, "(?s)'age'.*must have it"),
        ({"sheet": lambda f: f.assign(age=f["age"] * 12)}, "'age' seems to be on another scale"),
        ({"own_sheet": lambda f: f.assign(age=["old", *f["age"][1:]])}, "response.csv, line 41, 'age'"),
        ({"own_sheet": lambda f: f.assign(age=f["y"])}, "'age' gives the target"),
    ],
)
def test_a_faulty_covariate_stops(study, keys, message):
    with pytest.raises(InputError, match=message):
        load(study(**{"covariates": ["age"]} | keys))


def two_drugs():
    frame = cohort(1, 6)[0]
    noise = np.random.default_rng(0).normal(0, 0.2, (2, N))
    frame["IC50_A"], frame["IC50_B"] = np.log(frame["IL-0"]).to_numpy() + noise
    frame.loc[:2, "IC50_A"] = frame.loc[30:34, "IC50_B"] = np.nan
    return frame


@pytest.mark.parametrize("in_sheet", [False, True])
def test_no_target_is_a_feature_and_each_keeps_its_rows(tmp_path, monkeypatch, in_sheet):
    frame, drugs, read_files = two_drugs(), ["IC50_A", "IC50_B"], []
    dataset = {"path": tmp_path / "drugs.csv", "target": drugs}
    frame.drop(columns=drugs if in_sheet else []).to_csv(dataset["path"], index=False)
    if in_sheet:
        dataset["response"] = tmp_path / "sheet.csv"
        frame[["sample", *drugs]].to_csv(dataset["response"], index=False)
    read_table = sources.read_table
    monkeypatch.setattr(sources, "read_table", lambda *given: read_files.append(1) or read_table(*given))
    loaded = load({"dataset": dataset, "classifiers": ["lr"]})
    assert len(read_files) == 1 + in_sheet
    for data, drug in zip(loaded.datasets, drugs, strict=True):
        rows = frame.dropna(subset=drug)
        assert (data.name, data.features) == (f"drugs {drug}", tuple(frame.filter(like="IL-")))
        assert np.allclose(data.y, rows[drug])
        assert np.array_equal(data.X, rows.filter(like="IL-"))
    assert [data.flow[0].dropped for data in loaded.datasets] == [{"no_target": 3}, {"no_target": 5}]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": ["IC50_A", "IC50_A"]}, "twice"),
        ({"target": ["IC50_B", "last"]}, "'IC50_B' twice"),
        ({"target": ["IC50_A", "IC50_C"]}, "IC50_C"),
        ({"target": []}, "add `target"),
        ({"target": ["IC50_A", "IC50_B"], "always": ["IC50_B"]}, "not a feature"),
    ],
)
def test_a_faulty_list_of_targets_stops(keys, message):
    with pytest.raises(InputError, match=message):
        load({"dataset": keys, "classifiers": ["lr"]}, frame=two_drugs())


def test_a_model_predicts_from_raw_counts_and_their_sheet(study, tmp_path):
    config = study(
        own_sheet=lambda f: f.assign(age=[-9, *f["age"][1:]]), n_genes=8, covariates=["age", "batch"]
    )
    config["dataset"]["response"] = {"path": config["dataset"]["response"], "missing_values": [-9]}
    config["selectors"] = [{"type": "fixed", "params": {"features": ["IL-1", "age", "batch"]}}]
    fsrun.fit(config | {"preprocess": {"transform": "cpm"}}, tmp_path / "model.skops")
    matrix, sheet = cohort(2, 8)

    def predict(data, **keys):
        return fsrun.predict(tmp_path / "model.skops", data, **keys)

    result = predict(tmp_path / "test.csv", response=tmp_path / "test_response.csv")
    assert list(result["sample"]) == list(matrix["sample"])
    assert r2_score(sheet["y"], result["prediction"]) > 0.7
    assert np.allclose(predict(matrix.merge(sheet))["prediction"], result["prediction"])
    coded = sheet.assign(age=[-9, *sheet["age"][1:]])
    for gaps in (predict(matrix, response=coded[::-1]), predict(matrix.merge(coded))):
        assert list(gaps["missing features"]) == [1] + [0] * (N - 1)
    for given, message in [
        (None, "--response FILE"),
        (sheet[1:], "no row"),
        (sheet.drop(columns="age"), "'age'"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(matrix, response=given)


def test_init_and_fit_with_several_targets(tmp_path):
    two_drugs().to_csv(tmp_path / "drugs.csv", index=False)
    proposal = fsrun.init(tmp_path / "drugs.csv", ["IC50_A", "last"], tmp_path / "drugs.yaml")
    assert "  target: [IC50_A, IC50_B]\n" in proposal.text
    card = fsrun.fit(proposal.path, method="all+lr", dataset="IC50_B").model.card
    assert (card.target, card.n_rows, len(card.features)) == ("IC50_B", N - 5, 6)
