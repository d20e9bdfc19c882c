"""What `predict` gives back for new rows: their index, labels' type, scale, notation and number."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import fsrun
from fsrun.cli import app
from fsrun.data import BUILT_IN
from fsrun.deploy.model import Model
from fsrun.errors import InputError

FAR = "far outside training"


def cohort(n=120, seed=0):
    rng = np.random.default_rng(seed)
    albumin = rng.uniform(2, 4.6, n).round(3)
    return pd.DataFrame(
        {
            "albumin": albumin,
            "platelets": (rng.lognormal(0, 0.4, n) * 9000).round(),
            "crp": rng.lognormal(2, 1.2, n).round(2),
            "y": (albumin + rng.normal(0, 0.2, n) < 3).astype(int),
        }
    )


def config(preprocess=(), **keys):
    methods = {"selectors": ["all"], "classifiers": ["lr"], "preprocess": dict(preprocess)}
    return {"dataset": {"target": "y", **keys}, **methods}


def fit(frame, out=None, preprocess=(), **keys):
    return fsrun.fit(config(preprocess, **keys), out, data=frame).model


def fit_file(path, **keys):
    return fsrun.fit(config(path=str(path), **keys)).model


def risks(model, data, **keys):
    return fsrun.predict(model, data, **keys)["probability 1"].tolist()


@pytest.fixture(scope="module")
def model():
    return fit(cohort())


INDEXES = {
    "shuffled": pd.Index(np.random.default_rng(0).permutation(40)),
    "named": pd.Index([f"P{n}" for n in range(40)], name="patient_id"),
    "repeated": pd.Index([5, 3] * 20),
    "two levels": pd.MultiIndex.from_product([range(20, 0, -1), ["a", "b"]], names=["ward", None]),
    "equal names": pd.MultiIndex.from_product([range(20), ["a", "b"]], names=["key", "key"]),
    "dates": pd.date_range("2020-01-01", periods=40, name="day"),
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_predictions_can_be_assigned_to_the_frame(model, index):
    new = cohort(40, seed=1).set_axis(index)
    result = fsrun.predict(model, new)
    pd.testing.assert_index_equal(result.index, index, exact=True)
    new["p"] = result["prediction"]
    assert (new.p == new.y).mean() > 0.85


LABELS = {
    "int": lambda y: y,
    "bool": lambda y: y.astype(bool),
    "float": lambda y: y.astype(float),
    "halves": lambda y: y + 0.5,
    "nullable": lambda y: y.astype("Int64"),
    "digits as text": lambda y: y.astype(str),
    "category": lambda y: (2 * y - 1).astype("category"),
    "float category": lambda y: y.astype(float).astype("category"),
    "text category": lambda y: y.map({0: "well", 1: "ill"}).astype("category"),
}


@pytest.mark.parametrize("labelled", LABELS.values(), ids=LABELS)
def test_labels_keep_their_type_in_a_saved_model(labelled, tmp_path):
    frame = cohort().assign(y=lambda rows: labelled(rows.y))
    fit(frame, tmp_path / "m.skops")
    predicted = fsrun.predict(tmp_path / "m.skops", frame).prediction
    assert type(predicted.tolist()[0]) is type(frame.y.tolist()[0])
    assert (predicted == frame.y).mean() > 0.85


@pytest.mark.parametrize("labels", [("0", "1"), ("FALSE", "TRUE"), ("0.5", "1.5"), ("no", "yes")])
def test_a_files_labels_come_back_as_pandas_reads_them(labels, tmp_path):
    path = tmp_path / "a.csv"
    cohort().assign(y=lambda rows: np.array(labels)[rows.y]).to_csv(path, index=False)
    predicted = fsrun.predict(fit_file(path), path, tmp_path / "out.csv").prediction
    assert predicted.dtype == pd.read_csv(path).y.dtype
    assert set(pd.read_csv(tmp_path / "out.csv", dtype=str).prediction) == set(labels)


def test_a_far_value_is_flagged_in_its_row(model):
    new = cohort(12, seed=1)
    assert FAR not in fsrun.predict(model, new)
    new.loc[3, "albumin"], new.loc[7, ["albumin", "platelets"]] = 35, [0.3, 9]
    result = fsrun.predict(model, new)
    assert result[FAR].tolist() == [""] * 3 + ["albumin"] + [""] * 3 + ["albumin; platelets"] + [""] * 4
    assert "rows 4 and 8" in result.attrs["notes"][0]
    assert fsrun.predict(model, new[3:4])[FAR].tolist() == ["albumin"]


RESCALED = [
    ("albumin", lambda values: values * 10),
    ("albumin", lambda values: values / 10),
    ("platelets", lambda values: values / 1000),
    ("platelets", np.log),
    ("crp", lambda values: values * 1000),
]


@pytest.mark.parametrize(("column", "change"), RESCALED)
def test_a_column_on_another_scale_stops_unless_it_is_as_meant(model, column, change, tmp_path):
    new = cohort(30, seed=1)
    new[column] = change(new[column])
    with pytest.raises(InputError, match=rf"'{column}' seems to be on another .*same_scale: \[{column}\]"):
        fsrun.predict(model, new, tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
    for accepted in (column, [column.upper()], "all", True):
        assert (fsrun.predict(model, new, same_scale=accepted)[FAR] == column).mean() > 0.5


def test_one_extreme_training_value_does_not_hide_another_unit():
    frame = cohort()
    frame.loc[0, "albumin"] = 46
    with pytest.raises(InputError, match="'albumin' seems"):
        fsrun.predict(fit(frame), cohort(30, seed=1).eval("albumin = albumin * 10"))


def test_another_cohort_is_not_another_scale(model):
    for seed in range(20):
        sicker = cohort(3 + 5 * seed, seed).eval("albumin = albumin - 1").eval("crp = crp * 4")
        assert len(fsrun.predict(model, sicker)) == len(sicker)


@pytest.mark.parametrize("scale", ["standard", "minmax", "symmetric"])
def test_a_model_without_ranges_checks_by_its_scaling(scale):
    frame = cohort(300).assign(rare=[1] + [0] * 299)
    model = fit(frame, preprocess={"scale": scale})
    model = replace(model, card=model.card.model_copy(update={"ranges": None}))
    assert FAR not in fsrun.predict(model, frame.drop(index=frame.crp.nlargest(3).index))
    with pytest.raises(InputError, match=r"'albumin' seems.* to [0-9.]+\. Use"):
        fsrun.predict(model, frame.assign(albumin=frame.albumin * 10))


def test_a_released_model_checks_the_scale(tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name("models") / "format-1.zip") as archive:
        name = next(name for name in archive.namelist() if "lr" in name and name.endswith(".skops"))
        archive.extractall(tmp_path, ["new.csv", name])
    model, new = Model.load(tmp_path / name), pd.read_csv(tmp_path / "new.csv")
    column = next(name for name in model.card.features if name not in model.card.levels)
    with pytest.raises(InputError, match="another scale"):
        fsrun.predict(model, new.assign(**{column: new[column] * 1000}))


def test_a_model_of_restricted_data_holds_no_ranges(monkeypatch):
    study = {"dataset": "wdbc", "selectors": ["all"], "classifiers": ["lr"]}
    assert fsrun.fit(study).model.card.ranges[1][0] == 28.11
    monkeypatch.setitem(BUILT_IN, "wdbc", replace(BUILT_IN["wdbc"], restricted=True))
    model = fsrun.fit(study).model
    assert model.card.ranges is None
    with pytest.raises(InputError, match="another scale") as refusal:
        fsrun.predict(model, pd.DataFrame(1e6, range(5), model.card.features))
    assert "in training from" not in str(refusal.value)


def test_fit_reports_the_rows_and_events_that_it_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = cohort()
    frame.loc[30:, "crp"] = np.nan
    frame.to_csv("a.csv", index=False)
    Path("a.yaml").write_text(
        "dataset: {path: a.csv, target: y}\nselectors: [all]\nclassifiers: [lr]\n"
        "preprocess: {missing: drop}\n"
    )
    output = CliRunner().invoke(app, ["fit", "a.yaml"]).output
    assert "on 30 rows" in output
    assert f"{frame.y[:30].sum()} of class 1" in output
    assert "left out 90 rows of 120" in output

    frame.eval("albumin = albumin * 10").to_csv("new.csv", index=False)
    command = ["predict", "a.skops", "new.csv"]
    assert CliRunner().invoke(app, command).exit_code != 0
    assert CliRunner().invoke(app, [*command, "--set", "same_scale: [albumin]"]).exit_code == 0


def write(frame, path, encoding="utf-8", decimal=".", thousands="", samples_in="rows"):
    marks = str.maketrans({".": decimal, ",": thousands})
    cells = frame.map(lambda value: f"{value:,}".removesuffix(".0").translate(marks))
    cells = cells.rename(columns={"crp": "crp µg"}).set_axis([f"S{n}" for n in range(len(cells))])
    cells = cells.T if samples_in == "columns" else cells
    cells.to_csv(path, sep=";" if decimal == "," else ",", encoding=encoding, index_label="id")
    return path


FORMS = [
    {"decimal": ",", "thousands": "."},
    {"decimal": ","},
    {"thousands": ","},
    {"encoding": "utf-16"},
    {"encoding": "cp1252"},
    {"samples_in": "columns"},
    {"encoding": "utf-16", "decimal": ",", "thousands": ".", "samples_in": "columns"},
]


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_a_new_file_may_be_plain_or_like_the_training_file(form, tmp_path):
    model = fit_file(write(cohort(), tmp_path / "train.csv", **form), **form)
    for new in (cohort(9, seed=1), pd.DataFrame({"albumin": [3.614], "platelets": [9120], "crp": [7]})):
        expected = risks(model, new.rename(columns={"crp": "crp µg"}))
        assert risks(model, write(new, tmp_path / "plain.csv")) == pytest.approx(expected)
        assert risks(model, write(new, tmp_path / "like.csv", **form)) == pytest.approx(expected)
        pd.read_csv(tmp_path / "plain.csv").to_excel(tmp_path / "plain.xlsx", index=False)
        assert risks(model, tmp_path / "plain.xlsx") == pytest.approx(expected)


def test_the_training_range_tells_what_a_lone_point_means(tmp_path):
    form, new = {"decimal": ",", "thousands": "."}, tmp_path / "new.csv"
    model = fit_file(write(cohort()[["albumin", "platelets", "y"]], tmp_path / "a.csv", **form), **form)
    for line, values in (("3;9.120", [3, 9120]), ("3.614;9120", [3.614, 9120])):
        new.write_text(f"albumin;platelets\n{line}\n")
        assert risks(model, new) == risks(model, pd.DataFrame([values], columns=["albumin", "platelets"]))
    new.write_text("albumin;platelets\n3;90.120\n")
    with pytest.raises(InputError, match=r"'90\.120' may mark decimals, or thousands"):
        fsrun.predict(model, new)
    new.write_text("albumin;platelets\n3,5;9.120\n3,1;many\n")
    with pytest.raises(InputError, match=r"line 3, 'platelets': 'many' is not a number\."):
        fsrun.predict(model, new)


@pytest.mark.parametrize("stated", [",", None])
def test_a_missing_value_code_holds_in_either_notation(tmp_path, stated):
    path = write(cohort()[["albumin", "y"]].round(2), tmp_path / "a.csv", decimal=",")
    model = fit_file(path, decimal=stated, duplicates="keep", missing_values=["99,9"])
    for text in ("albumin\n3,5\n99,9\n", "albumin\n3.5\n99.9\n"):
        path.write_text(text)
        assert fsrun.predict(model, path)["missing features"].tolist() == [0, 1]


@pytest.fixture(scope="module")
def models(model):
    return {1: fit(cohort()[["albumin", "y"]]), 3: model}


@settings(max_examples=40)
@given(
    empty=st.lists(st.booleans(), min_size=2, max_size=8).filter(lambda flags: not all(flags)),
    width=st.sampled_from([1, 3]),
    ids=st.sampled_from([None, "P{}", "#{}", "00{}", "Case no {}"]),
    form=st.sampled_from(["comma", "semicolon", "tab", "xlsx"]),
)
def test_a_row_comes_out_for_each_row_in(models, tmp_path_factory, empty, width, ids, form):
    new = cohort(len(empty), seed=1).iloc[:, :width].copy()
    new.loc[empty] = np.nan
    if ids:
        new.insert(0, "patient_id", [ids.format(n) for n in range(len(new))])
    path = tmp_path_factory.mktemp("rows") / ("new.xlsx" if form == "xlsx" else "new.csv")
    if form == "xlsx":
        new.to_excel(path, index=False)
    else:
        new.to_csv(path, index=False, sep={"comma": ",", "semicolon": ";", "tab": "\t"}[form])
    result = fsrun.predict(models[width], path, decimal=".")
    assert result["probability 1"].tolist() == pytest.approx(risks(models[width], new))
    assert not ids or result.patient_id.tolist() == new.patient_id.tolist()


@pytest.mark.parametrize(
    ("width", "text", "lines"),
    [
        (1, "albumin\n\n3.1\n\n4.2\n\n", [2, 3, 4, 5, 6]),
        (3, "albumin,platelets,crp\n\n3.1,9000,4\n\n,,\n\n", [3, 5]),
        (
            3,
            "Ward 4,,\n,,\nalbumin,platelets,crp\n,,\n3,9000,4\n4,9000,5\n,,\nSource: lab,,\n,,\n",
            [4, 5, 6],
        ),
        (3, 'albumin,platelets,crp,note\n3,9000,4,"a\n,,,\nb"\n,,,\n4,9000,5,c\n', [2, 5, 6]),
        (3, "albumin,platelets,crp\n3,9000,4\nNA,,\n", [2, 3]),
    ],
)
def test_which_lines_are_rows(models, tmp_path, width, text, lines):
    (tmp_path / "new.csv").write_text(text)
    result = fsrun.predict(models[width], tmp_path / "new.csv")
    assert result.line.tolist() == lines
    assert any("No feature has a value" in note for note in result.attrs["notes"])


def test_empty_rows_are_kept_with_no_header_and_in_columns(model, tmp_path):
    path = tmp_path / "a.csv"
    cohort().set_axis([f"P{n}" for n in range(120)]).to_csv(path, header=False)
    unnamed = fit_file(path, target=5)
    for first in (",,,,", "P0,,,,"):
        path.write_text(f"{first}\nP1,3.1,9000,4,\nP2,4.1,8000,5,\nP3,,,,\n")
        assert fsrun.predict(unnamed, path)["missing features"].tolist() == [3, 0, 0, 3]
    path.write_text("id,A,B,,D\nalbumin,,3.1,,\nplatelets,,9000,,\ncrp,,4,,\n")
    assert fsrun.predict(model, path, samples_in="columns")["missing features"].tolist() == [3, 0, 3, 3]


def test_a_last_line_with_only_an_id_is_not_taken_for_a_remark(model, tmp_path):
    (tmp_path / "new.csv").write_text("id,albumin,platelets,crp\nP1,3,9000,4\nP2,4,9000,4\nP3\n")
    with pytest.raises(InputError, match=r"line 4: .*ragged"):
        fsrun.predict(model, tmp_path / "new.csv")
    assert fsrun.predict(model, tmp_path / "new.csv", ragged=True).id.tolist() == ["P1", "P2", "P3"]


def test_stray_quotation_marks_cannot_swallow_rows(model, tmp_path):
    (tmp_path / "new.csv").write_text('albumin,platelets,crp,ward\n3,9000,4,A\n4,9000,4,"\n2,9000,4,"\n')
    with pytest.raises(InputError, match="line 3: a quotation mark is not closed until line 4"):
        fsrun.predict(model, tmp_path / "new.csv")
