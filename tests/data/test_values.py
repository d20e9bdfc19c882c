"""What cells mean: dates, codes, limits, ticks, spellings, missing-value codes and the positive class."""

import numpy as np
import pandas as pd
import pytest

import fsrun
from fsrun.config.load import load
from fsrun.data import DataSpec
from fsrun.errors import InputError


@pytest.fixture
def started(tmp_path, monkeypatch):
    """What `init` says about a table, and the data set that its config gives."""
    monkeypatch.chdir(tmp_path)

    def started(frame, target="y"):
        frame.to_csv("t.csv", index=False)
        return fsrun.init("t.csv", target, overwrite=True).description(), load("t.yaml").datasets[0]

    return started


def texts(data, name):
    column = data.features.index(name)
    return [data.categories[column][int(code)] for code in data.X[:, column]]


def test_common_spellings_of_a_class_stop_and_rare_ones_are_reported(read, clinic):
    frame = clinic.assign(y=["aa", "Aa", "AA", "bb"] * 15)
    with pytest.raises(InputError, match=r"'aa', 'Aa' and 'AA'.*`match_case: true`.*`match_case: false`"):
        read(frame)
    assert len(read(frame, match_case=True).classes) == 4
    assert read(frame, match_case=False).classes == ("aa", "bb")
    assert "'well' and 'WELL'" in read(clinic.assign(y=clinic.y.mask(clinic.index == 2, "WELL"))).notes[0]


def test_codes_stay_text(read, clinic):
    codes, wards = ["250.1", "250.10", "38", "038"] * 15, [f"1.{n % 12}" for n in range(60)]
    data = read(clinic.assign(icd=codes, ward=wards), categorical="icd", group="ward", keep="icd")
    assert texts(data, "icd") == codes
    assert len(set(data.groups)) == 12


def test_a_code_that_lost_its_zeros_is_found_in_a_test_file(read, clinic, tmp_path):
    clinic[40:].assign(icd=[38, 2.5] * 10).to_csv(tmp_path / "test.csv", index=False)
    data = read(clinic[:40].assign(icd=["038", "2.50"] * 20), categorical="icd", test="test.csv")
    assert texts(data, "icd") == ["038", "2.50"] * 30


def scores(n_rows=300):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    values = np.minimum(rng.geometric(np.where(y, 0.3, 0.9)[:, None], (n_rows, 9)), 10)
    return pd.DataFrame(values).add_prefix("x").assign(y=y)


def test_different_patients_with_equal_scores_are_kept(read, started):
    frame = scores().assign(patient_id=[f"P{n}" for n in range(300)])
    assert frame.drop(columns="patient_id").duplicated().mean() > 0.25
    assert len(read(frame).y) == len(started(frame)[1].y) == len(started(scores())[1].y) == 300
    assert len(read(pd.concat([frame, frame[:5]]), duplicates="drop").y) == 300


def test_true_copies_are_found_despite_row_numbers_or_new_ids(read, clinic, started):
    twice = pd.concat([scores()] * 2, ignore_index=True)
    with pytest.raises(InputError, match="copies"):
        read(twice.to_csv())
    measured = pd.concat([clinic, clinic[:20]]).assign(patient_id=[f"P{n}" for n in range(80)])
    assert len(started(measured)[1].y) == 60


@pytest.mark.parametrize("tick", ["x", "Yes", 1, "✓", "fever"])
def test_a_tick_or_a_blank_is_a_feature(read, clinic, tick):
    ticked = np.arange(60) % 4 == 0
    data = read(clinic.assign(fever=pd.Series([tick] * 60).where(ticked)))
    assert data.X[:, -1].tolist() == ticked.tolist()


@pytest.mark.parametrize("code", [-200, 999, -99, -9, 9999])
def test_init_finds_a_missing_value_code(started, clinic, code):
    gaps = clinic.index % 15 == 0
    said, data = started(clinic.assign(pressure=clinic.pressure.mask(gaps, code)))
    assert f"{code} fills 4 cells of 'pressure'" in said
    assert np.isnan(data.X[:, 2]).tolist() == gaps.tolist()


def test_a_code_in_one_column_is_a_value_in_another(started, clinic):
    frame = clinic.assign(pain=np.resize([0, 1, 2, 3, 99], 60), weight=np.resize([70, 99, 85, 110], 60))
    data = started(frame)[1]
    assert np.isnan(data.X[:, -2:]).sum(axis=0).tolist() == [12, 0]
    assert "code" not in started(clinic.assign(age=clinic.age.mask(clinic.index < 3, 99)))[0]


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%b %d, %Y", "%Y%m%d", "%Y-%m-%d %H:%M"],
)
@pytest.mark.parametrize("n_days", [5, 60])
def test_dates_are_left_out(read, clinic, form, n_days):
    dates = np.resize(pd.date_range("2024-01-20", periods=n_days).strftime(form), 60)
    data = read(clinic.assign(visit=dates))
    assert (data.digest, data.notes) == (read(clinic).digest, ("Left out as a date: 'visit'.",))


def test_day_numbers_are_dates_only_under_such_a_name(read, clinic):
    days = 45_000 + np.arange(60) % 7 * 30
    assert read(clinic.assign(visit_date=days, candidates=days)).features[5:] == ("candidates",)


def test_a_limit_stands_for_the_value(read, clinic):
    written = ["<-2" if v < -2 else "> 1" if v > 1 else v for v in clinic.crp]
    data = read(clinic.assign(crp=written))
    assert np.array_equal(data.X[:, 3], clinic.crp.clip(-2, 1), equal_nan=True)
    assert "as the value itself, in 'crp'" in data.notes[0]
    assert (
        read(clinic.assign(crp=written), target="crp").y.tolist() == clinic.crp.clip(-2, 1).dropna().tolist()
    )
    bands = ["<40", "40-60", ">60", ">60"] * 15
    assert texts(read(clinic.assign(band=bands)), "band") == bands


def test_a_value_below_an_unstated_limit_is_not_made_missing(read, clinic):
    frame = clinic.assign(crp=clinic.crp.astype(object).fillna("<LOD"))
    with pytest.raises(InputError, match=r'`recode: \{crp: \{"<LOD": NUMBER}}`') as refusal:
        read(frame)
    assert "missing_values" not in str(refusal.value)
    assert read(frame, recode={"crp": {"<LOD": 0.1}}).X[:, 3].tolist() == clinic.crp.fillna(0.1).tolist()


@pytest.mark.parametrize("spellings", [["Yes", "No", "Y", "N"], ["'1'", "'0'"], ["TRUE", "no", "yes", "F"]])
def test_spellings_of_yes_and_no(read, clinic, spellings):
    data = read(clinic.assign(y=np.resize(spellings, 60)))
    assert (len(data.classes), (data.y == data.positive).tolist()) == (2, [True, False] * 30)


@pytest.mark.parametrize(
    ("disease", "other"),
    [
        ("CD", "no"),
        ("tumor", "normal"),
        ("Tumor", "Healthy"),
        ("M", "B"),
        ("abnormal", "normal"),
        ("AD", "non-AD"),
        ("case", "control"),
        ("Liver tumour", "Liver non-tumour"),
        ("melanoma", "naevus"),
    ],
)
def test_the_disease_is_positive_although_it_is_common(read, clinic, disease, other):
    data = read(clinic.assign(y=[other, disease, disease] * 20))
    assert data.classes[data.positive] == disease


def test_recode(read, clinic):
    changes = {"smoker": {"never": 0, "once": 1, "Still": 2}, "y": {"I": "early", "II": "early", "x": None}}
    data = read(clinic.assign(y=["I", "II", "III", "x"] * 15), recode=changes)
    assert (data.classes, np.bincount(data.y).tolist()) == (("early", "III"), [30, 15])
    assert (
        data.X[:, 4].tolist()
        == clinic.smoker.map({"never": 0, "once": 1, "still": 2})[clinic.index % 4 < 3].tolist()
    )
    for wrong, message in (({"y": {"il": "a"}}, "Did you mean 'ill'"), ({"yy": {}}, "Did you mean 'y'")):
        with pytest.raises(InputError, match=message):
            read(clinic, recode=wrong)


def test_all_problems_are_reported_at_once(read, clinic):
    frame = clinic.astype(object)
    frame.loc[3, "age"], frame.loc[5, "crp"], frame.loc[7, "y"] = "old", "high", "NA"
    with pytest.raises(InputError, match=r"(?s)3 problems.*line 9, 'y'.*line 5, 'age'.*line 7, 'crp'"):
        read(frame)
    with pytest.raises(InputError, match=r"(?s)2 problems.*'remark' holds 30.*'leak' gives"):
        read(clinic.assign(leak=clinic.y.str[0], remark=[f"text {'ab' * (n % 30)}" for n in range(60)]))


def test_predict_reads_values_as_training_did(clinic, tmp_path):
    frame = clinic.assign(
        fever=np.resize(["x", "", "", ""], 60), icd=np.resize(["38", "038", "5", "5", "5"], 60)
    )
    frame.assign(crp=frame.crp.astype(object).fillna("<0.5")).to_csv(tmp_path / "t.csv", index=False)
    keys = {"categorical": "icd", "recode": {"smoker": {"once": "still"}}}
    dataset = {"path": tmp_path / "t.csv", "target": "y", **keys}
    config = {"dataset": dataset, "selectors": ["all"], "classifiers": ["lr"]}
    model, X = fsrun.fit(config).model, load(config).datasets[0].X
    expected = model.estimator.predict_proba(model.preprocessor.apply(X))[:, 0]
    assert fsrun.predict(model, tmp_path / "t.csv")["probability well"].tolist() == pytest.approx(expected)
    header, *lines = (tmp_path / "t.csv").read_text().splitlines()
    for row in (1, 4):  # Alone, a row shows neither that 038 is a code nor that the column holds ticks.
        (tmp_path / "one.csv").write_text(f"{header}\n{lines[row]}\n")
        assert fsrun.predict(model, tmp_path / "one.csv")["probability well"][0] == pytest.approx(
            expected[row]
        )


def test_a_spec_survives_being_stored():
    for keys in ({"name": "wdbc"}, {"path": "a", "target": "y", "response": "b", "recode": {"y": {1: None}}}):
        spec = DataSpec(**keys)
        assert DataSpec.model_validate_json(spec.model_dump_json()) == spec
    assert DataSpec(name="wdbc", match_case=False, response=None).response == ()
