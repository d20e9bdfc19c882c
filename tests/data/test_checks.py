import numpy as np
import pandas as pd
import pytest

from fsrun.data.checks.splittable import require_splittable
from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.splits import Cohort, k_folds, parse_split

RNG = np.random.default_rng(1)
SCATTERED = RNG.choice(np.arange(900, 450_000), 60, replace=False)


def with_first(frame, name, values):
    return pd.DataFrame({name: values}).join(frame)


def test_what_is_dropped_is_reported(read, clinic):
    data = read(clinic.assign(same=3, void=np.nan, y=clinic.y.mask(clinic.index == 5)))
    assert data.X.shape == (59, 5)
    assert data.notes == (
        "Dropped 1 row of table.csv with no 'y': line 7.",
        "Dropped 1 empty column: 'void'.",
        "Dropped 1 constant column: 'same'.",
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", SCATTERED),
        ("PatientID", SCATTERED),
        ("Sample no.", SCATTERED),
        ("n", RNG.permutation(60)),
        ("who", [f"P{n}" for n in range(60)]),
    ],
)
def test_an_id_is_left_out_unless_asked_for(read, clinic, name, values):
    frame = with_first(clinic, name, values)
    assert read(frame).digest == read(clinic).digest
    assert read(frame).id_column == name
    assert read(frame, keep=name).features[0] == name


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("platelets", SCATTERED),
        ("lipid", SCATTERED),
        ("ID1", SCATTERED),
        ("mitotic index", SCATTERED % 40),
        ("case", SCATTERED % 2),
        ("years", np.sort(SCATTERED % 50)),
        ("id", SCATTERED / 7),
    ],
)
def test_a_measurement_is_not_taken_for_an_id(read, clinic, name, values):
    assert read(with_first(clinic, name, values)).X[:, 0] == pytest.approx(values)


def test_a_doubtful_id_is_left_to_the_config(read, clinic):
    text = with_first(clinic, "x", SCATTERED).to_csv(index=False, header=False)
    with pytest.raises(InputError, match=r"`id: column 1`.*`keep: \[column 1\]`"):
        read(text, target=7)
    assert read(text, target=7, id=1).X.shape[1] == 5
    assert read(text, target=7, keep=1).X.shape[1] == 6


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", np.arange(60) // 2),
        ("who", [f"P{n // 2}" for n in range(60)]),
        ("id", ["p1", *(f"P{n}" for n in range(1, 60))]),
    ],
)
def test_a_repeated_id_needs_a_group(read, clinic, name, values):
    frame = with_first(clinic, name, values)
    with pytest.raises(InputError, match=f"`group: {name}`"):
        read(frame)
    data = read(frame, group=name)
    assert data.groups[0] == data.groups[1] != data.groups[2]
    assert name not in data.features


def test_a_copy_of_the_target_stops_the_run(read, clinic):
    for copy in (clinic.y.str[0], (clinic.y == "ill").astype(float).mask(clinic.index == 3)):
        with pytest.raises(InputError, match=r"drop: \[leak\]"):
            read(clinic.assign(leak=copy))
    with pytest.raises(InputError, match=r"drop: \[leak\]"):
        read(clinic.assign(leak=-np.log(clinic.pressure)), target="pressure")
    assert "strong" in read(clinic.assign(strong=(clinic.y == "ill") + clinic.age / 1000)).features


def test_copies_of_rows(read, clinic):
    assert "Kept 3 copies" in read(pd.concat([clinic, clinic[2:5]])).notes[0]
    many = pd.concat([clinic, clinic[2:6]])
    with pytest.raises(InputError, match=r"lines 62, 63, 64 and 65.*duplicates: drop"):
        read(many)
    assert read(many, duplicates="drop").digest == read(clinic).digest
    assert len(read(many, duplicates="keep").y) == 64


def test_the_task_follows_the_target(read, clinic):
    assert read(clinic, target="pressure").kind.task == "regression"
    assert read(clinic.assign(y=np.arange(60) % 4)).classes == ("0", "1", "2", "3")
    with pytest.raises(InputError, match="task: classification"):
        read(clinic, target="age")
    cut = read(clinic, target="age", cut={"value": 50})
    assert (cut.classes[cut.positive], cut.y.tolist()) == ("high", clinic.age.tolist())
    with pytest.raises(InputError, match="one side empty"):
        read(clinic, target="age", cut={"value": 500})


@pytest.mark.parametrize(
    ("common", "rare", "stated", "positive"),
    [
        ("1", "0", None, "1"),
        ("Yes", "No", None, "Yes"),
        ("a", "b", None, "b"),
        ("TRUE", "FALSE", False, "FALSE"),
        ("1.0", "2.0", 2, "2"),
    ],
)
def test_the_positive_class(read, clinic, common, rare, stated, positive):
    data = read(clinic.assign(y=[common, common, rare] * 20), positive=stated)
    assert data.classes[data.positive] == positive


def test_a_test_file_decides_nothing(read, clinic, tmp_path):
    main, test = clinic[:40].assign(same=1), clinic[40:].assign(same=range(20), extra="x", pressure=np.nan)
    test.loc[41, "smoker"] = "aaa"
    test[test.columns[::-1]].to_csv(tmp_path / "test.csv", index=False)
    alone, both = read(main), read(main, test="test.csv")
    assert (both.features, both.categories, both.n_external) == (alone.features, alone.categories, 20)
    assert np.array_equal(both.X[:40], alone.X, equal_nan=True)
    assert both.X[40:, 0].tolist() == test.age.tolist()
    assert [both.classes[n] for n in both.y[40:]] == test.y.tolist()
    assert np.isnan(both.X[41, 4])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(sex="F"), "never 'F'"),
        (lambda f: f.assign(y="dead"), r"drop_classes: \[dead\]"),
        (lambda f: f.drop(columns=["age", "crp"]), "lacks 2 columns"),
        (lambda f: f.assign(ward=0), "group '0' is also in"),
    ],
)
def test_a_test_file_must_fit(read, clinic, tmp_path, change, message):
    clinic = clinic.assign(ward=np.arange(60) // 4)
    change(clinic[40:]).to_csv(tmp_path / "test.csv", index=False)
    with pytest.raises(InputError, match=message):
        read(clinic[:40], test="test.csv", group="ward")


def test_a_rare_class_can_be_left_out(read, clinic):
    frame = clinic.assign(y=clinic.y.mask(clinic.index < 2, "odd"))
    assert read(frame, drop_classes="Odd").digest == read(clinic[2:]).digest


@pytest.mark.parametrize("name", ["90-10", "80-20", "50-50", "2-fold", "5-fold"])
def test_the_smallest_class_allowed_is_tested_and_learnt_in_every_fold(name):
    split = parse_split(name)
    for rare in range(1, 20):
        y = np.repeat([0, 1], [53, rare])
        try:
            require_splittable(Dataset("d", y[:, None], y, ("x",), classes=("a", "b")), split, 5)
            break
        except InputError:
            continue
    assert rare <= 10
    for train, test in split.outer_folds(Cohort(len(y), y, None), 0):
        assert y[test].any()
        assert all(y[train][inner].any() for inner, _ in k_folds(5, Cohort(len(train), y[train]), 0))
