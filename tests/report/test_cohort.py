"""Table 1, subgroups and each row's predictions, from a cohort whose rows the test knows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint
from tableone import TableOne
from typer.testing import CliRunner

import fsrun
from fsrun import data
from fsrun.analysis import Study
from fsrun.cli import app
from fsrun.config.examples import write_example
from fsrun.errors import InputError
from fsrun.report.predictions import write_predictions


def patients(n, seed):
    rng = np.random.default_rng(seed)
    age = rng.normal(60 + 3 * seed, 12, n).round(1)
    frame = {
        "patient": [f"P{seed}-{number:03}" for number in rng.permutation(n)],
        "age": age,
        "crp": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(2, 1, n).round(2)),
        "smoker": rng.integers(2, size=n),
        "stage": rng.choice(["I", "II", "III", None], n),
        "site": rng.choice(["north", "south", "west"][: 2 + seed], n),
        "death": np.where(rng.random(n) < expit((age - 68) / 8), "dead", "alive"),
    }
    return pd.DataFrame(frame)


OWN, EXTERNAL = patients(240, 0), patients(120, 1)
SPEC = {"path": "own.csv", "test": "external.csv", "target": "death", "positive": "dead", "drop": ["site"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    unlabelled = patients(3, 2).assign(death=None, site="north")  # They shift every later row.
    pd.concat([unlabelled, OWN]).to_csv(folder / "own.csv", index=False)
    EXTERNAL.to_csv(folder / "external.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def study(folder):
    files = {key: str(folder / SPEC[key]) for key in ("path", "test")}
    dataset = {**SPEC, **files, "subgroups": ["site", "age", "stage"]}
    config = {
        "dataset": dataset,
        "selectors": ["all"],
        "classifiers": ["lr"],
        "splits": ["3-fold", "test-file"],
    }
    return fsrun.run(config, folder / "out", jobs=0)


@pytest.fixture(scope="module")
def predictions(study, folder):
    result = CliRunner().invoke(app, ["report", str(study.folder), "--predictions", str(folder / "rows.csv")])
    assert result.exit_code == 0, result.output
    rows = pd.read_csv(folder / "rows.csv")
    return rows.merge(pd.concat([OWN, EXTERNAL]), left_on="id", right_on="patient", validate="1:1")


@pytest.mark.parametrize(("cohort", "frame"), [("Development", OWN), ("Validation", EXTERNAL)])
def test_table_1_matches_tableone_for_each_cohort(study, cohort, frame):
    ours = study.tables["characteristics"][cohort]
    options = {
        "groupby": "death",
        "nonnormal": ["crp"],
        "include_null": False,
        "decimals": {"age": 1, "crp": 2},
    }
    theirs = TableOne(frame, ["age", "crp", "smoker", "stage"], ["smoker", "stage"], **options).tableone
    theirs = theirs["Grouped by death"].rename(columns={"Overall": "All"})
    theirs.index = [(name.replace("Q1,Q3", "IQR"), level) for name, level in theirs.index]
    assert list(ours.iloc[0, :3]) == list(theirs.iloc[0][ours.columns[:3]])
    shown = [row for row in ours.index[1:] if not row[0].startswith("site")]
    assert len(shown) == 6
    for row in shown:
        *figures, missing = ours.loc[[row]].iloc[0]
        expected = theirs.loc[[row], ours.columns[:3]].iloc[0]
        assert [each.replace(", ", ",") for each in figures] == list(expected)
        assert missing == ("" if row[1].startswith("II") else frame[row[0].split(",")[0]].isna().sum())


def test_the_test_file_is_not_pooled_with_the_rest(study):
    summary = study.run.datasets[0]
    assert dict(zip(summary.classes, summary.class_counts, strict=True)) == dict(OWN.death.value_counts())
    assert dict(zip(summary.classes, summary.external_counts, strict=True)) == dict(
        EXTERNAL.death.value_counts()
    )
    assert study.tables["data"].loc["age", "Mean"] == pytest.approx(OWN.age.mean())
    assert study.tables["data"].loc["crp", "Missing"] == OWN.crp.isna().sum()


def test_restricted_data_show_no_row(study, folder):
    dataset = data.load(data.DataSpec(**SPEC), folder)
    summary = data.summarise(replace(dataset, restricted=True))
    assert summary.ids == []
    assert "median" not in {variable.form for variable in summary.characteristics.variables}
    with pytest.raises(InputError, match="licence"):
        write_predictions(
            Study(folder, study.run.model_copy(update={"datasets": [summary]})), folder / "no", False
        )
    assert not (folder / "no").exists()


def test_each_prediction_has_its_patients_id(study, predictions):
    assert len(predictions) == len(OWN) + len(EXTERNAL)
    assert list(predictions.truth) == list(predictions.death)
    assert list(predictions.prediction == "dead") == list(predictions["probability dead"] > 0.5)
    for (split, fold), rows in predictions.groupby(["split", "fold"]):
        cell = study.cells[(study.cells.split == split) & (study.cells.fold == fold)]
        assert cell.auc.item() == pytest.approx(roc_auc_score(rows.death == "dead", rows["probability dead"]))


@pytest.mark.parametrize("split", ["3-fold", "test-file"])
def test_subgroup_scores_are_those_of_the_patients_in_each_level(study, predictions, split):
    rows, cut = predictions[predictions.split == split], OWN.age.median()
    levels = {
        "site": rows.site,
        "stage": rows.stage.fillna("(missing)"),
        "age": np.where(rows.age > cut, f"above {cut:g}", f"up to {cut:g}"),
    }
    expected = {(name, level): part for name in levels for level, part in rows.groupby(levels[name])}
    table = study.tables["subgroups"].loc[split].droplevel([0, 1])
    assert set(table.index) == set(expected)
    for key, part in expected.items():
        ours, died, risks = table.loc[[key]].iloc[0], part.death == "dead", part["probability dead"]
        assert list(ours["Test rows"]) == [len(part), died.sum()]
        assert ours["AUC", "Value"] == pytest.approx(roc_auc_score(died, risks))
        assert ours["Risk (%)", "Predicted"] == pytest.approx(100 * risks.mean())
        low, high = proportion_confint((risks[died] > 0.5).sum(), died.sum(), method="wilson")
        assert ours["Sensitivity", "95% interval"] == f"[{low:.3f}, {high:.3f}]"


def test_no_report_file_holds_an_id_and_no_file_is_lost(study, folder, predictions):
    for path in study.folder.rglob("*.*"):
        assert path.name.startswith("store") or b"P0-" not in path.read_bytes()
    for name, overwrite in (("own.csv", False), ("out/store.sqlite", True), ("out/cells.csv", True)):
        with pytest.raises(InputError, match=r"already exists|named twice"):
            write_predictions(study, folder / name, overwrite)


def test_rows_without_an_id_are_named_by_their_line(folder):
    dataset = data.load(data.DataSpec(**{**SPEC, "drop": ["patient"], "test": None}), folder)
    assert list(dataset.ids[:2]) == ["line 5", "line 6"]


@pytest.mark.parametrize(
    ("column", "message"),
    [("death", "the target"), ("sight", "Did you mean 'site'"), ("patient", "360 different")],
)
def test_a_column_that_makes_no_subgroups_is_refused(folder, column, message):
    with pytest.raises(InputError, match=message):
        data.load(data.DataSpec(**SPEC, subgroups=column), folder)


def test_a_stated_id_keeps_its_leading_zeros(tmp_path):
    ids = [name.removeprefix("P0-") for name in OWN.patient]
    OWN.assign(patient=ids).to_csv(tmp_path / "own.csv", index=False)
    assert list(data.load(data.DataSpec(path="own.csv", target="death", id="patient"), tmp_path).ids) == ids


def test_a_store_without_ids_gives_row_numbers(stores, tmp_path):
    write_predictions(stores.study([stores.method("all")], splits=["2-fold"]), tmp_path / "rows.csv", False)
    assert list(pd.read_csv(tmp_path / "rows.csv").id) == list(range(1, 81))


def test_the_clinical_example_is_a_valid_config(tmp_path):
    write_example("clinical", tmp_path / "clinical.yaml")
    assert fsrun.plan(tmp_path / "clinical.yaml", tmp_path / "out").cells.sum() == 30
