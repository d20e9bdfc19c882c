"""Leaks that a table hides, each planted in made-up data, and honest tables that look like them."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import fsrun
from fsrun.config.load import load
from fsrun.errors import InputError

SUBJECT = np.repeat(np.arange(30), 4)
VISIT = np.tile(np.arange(4), 30)


def visits(seed=0, noise=0.4):
    """Four rows for each of 30 subjects, whose class is a coin toss."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 6))[SUBJECT] + rng.normal(0, noise, (120, 6))
    return pd.DataFrame(X.round(3)).add_prefix("x").assign(y=rng.choice(["ill", "well"], 30)[SUBJECT])


def people(n=120, width=6, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, width)).round(3)).add_prefix("x")
    return frame.assign(y=rng.permutation(np.resize(["ill", "well"], n)))


def keeps_together(groups, subjects):
    return groups is not None and pd.Series(groups).groupby(np.asarray(subjects)).nunique().max() == 1


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Run `init` on a frame, with any further files. Gives its proposal and the data as configured."""
    monkeypatch.chdir(tmp_path)

    def start(frame, target="y", **keys):
        frame.to_csv("table.csv", index=False)
        for key in ("test", "response"):
            if key in keys:
                keys[key].to_csv(f"{key}.csv", index=False)
                keys[key] = f"{key}.csv"
        proposal = fsrun.init("table.csv", target, overwrite=True, **keys)
        return proposal, load(proposal.path).datasets[0]

    return start


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("idnum", 101 + SUBJECT),
        ("Hospital Number", 530_000 + SUBJECT * 37 % 101),
        ("q", SUBJECT * 7919 % 1009),
        ("tag", [f"k{n}" for n in SUBJECT]),
    ],
)
def test_a_subject_is_found_under_any_name(read, start, name, values):
    frame = visits().assign(**{name: values}).sample(frac=1, random_state=0)
    with pytest.raises(InputError, match=f"lines .*`group: {name}`"):
        read(frame)
    proposal, data = start(frame)
    assert keeps_together(data.groups, frame[name])
    assert f"Wrote `group: {name}`" in proposal.description()
    assert read(frame, drop=name).groups is None
    assert name in read(frame, keep=name).features


def test_a_few_subjects_who_keep_their_class_are_grouped_not_dropped(start):
    frame = pd.concat(
        [visits(noise=1)[:48].assign(q=SUBJECT[:48] * 7 % 13, y=SUBJECT[:48] % 2)] * 5, ignore_index=True
    )
    frame.iloc[:, :6] += np.random.default_rng(1).normal(0, 0.7, (240, 6))
    assert keeps_together(start(frame)[1].groups, frame.q)


def test_a_subject_is_found_from_the_measurements_that_never_change(start):
    rng = np.random.default_rng(0)
    fixed = {name: rng.integers(20, 200, 30)[SUBJECT] for name in ("age", "height", "weight")}
    frame = people(width=30).assign(**fixed, q=SUBJECT + 1, y=visits().y)
    assert "`group: q`" in start(frame)[0].choices[0]


@pytest.mark.parametrize(
    "form",
    [
        "S{s:02}_{v}",
        "{v}-S{s}",
        "lab.{s}.{v}.x",
        "r{n}/P{s}/{v}",
        "P{s}V{v}",
        "V{v}P{s}",
        "P{s}{letter}",
        "TCGA-{letter}-{s:04}_{v} b",
        "1{s:02}{v}",
    ],
)
def test_a_subject_is_found_inside_an_id(read, start, form):
    ids = [form.format(s=s, v=v, n=4 * s + v, letter="abcd"[v]) for s, v in zip(SUBJECT, VISIT, strict=True)]
    frame = visits().assign(sample_id=ids)
    with pytest.raises(InputError, match="`group: sample_id` and `group_pattern: "):
        read(frame)
    assert start(frame)[1].groups.tolist() == SUBJECT.tolist()
    assert read(frame, drop="sample_id").groups is None


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("(.+)-", "line 2.*finds no group in 'S0_0'"), ("(", "not a regular"), ("S", "round brackets")],
)
def test_a_wrong_pattern_is_explained(read, pattern, message):
    frame = visits().assign(name=[f"S{s}_{v}" for s, v in zip(SUBJECT, VISIT, strict=True)])
    with pytest.raises(ValueError, match=message):
        read(frame, group="name", group_pattern=pattern)


@pytest.mark.parametrize(("name", "noise"), [("patient_id", 9), ("source", 0.4)])
def test_a_subject_is_found_in_the_response_file(read, start, name, noise):
    frame = visits(noise=noise).assign(sample=[f"S{n}" for n in range(120)])
    sheet = frame[["sample", "y"]].assign(**{name: [f"P{s}" for s in SUBJECT]}, batch_id=VISIT)[::-1]
    matrix = frame.drop(columns="y")
    _, data = start(matrix, response=sheet, id="sample")
    assert data.groups.tolist() == SUBJECT.tolist()
    assert len(data.features) == 6
    with pytest.raises(InputError, match=f"response.csv.*`group: {name}`"):
        read(matrix, response="response.csv", id="sample")
    assert read(matrix, response="response.csv", id="sample", drop=name).groups is None


@pytest.mark.parametrize("clinic", [SUBJECT // 2, SUBJECT // 5, np.arange(120) % 13])
@pytest.mark.parametrize(("name", "noise"), [("patient_id", 9), ("q", 0.4)])
@pytest.mark.parametrize("keys", [{}, {"group": "clinic_id"}])
def test_no_patient_is_on_both_sides_whatever_the_clinic(start, clinic, name, noise, keys):
    frame = visits(noise=noise).assign(y=people().y, clinic_id=clinic, **{name: SUBJECT})
    assert keeps_together(start(frame, **keys)[1].groups, SUBJECT)


def test_init_says_what_it_chose_before_it_stopped(start):
    with pytest.raises(InputError, match=r"(?s)'ill' has 2.*Wrote `group: patient_id`"):
        start(visits().assign(patient_id=SUBJECT, y=np.where(SUBJECT < 2, "ill", "well")))


def test_sites_and_batches_in_the_response_file_are_not_subjects(start):
    rng = np.random.default_rng(0)
    batch = np.arange(120) // 8
    frame = people(width=50).assign(sample=[f"B{b}_{n}" for n, b in enumerate(batch)])
    frame.iloc[:, :50] += rng.normal(0, 0.6, (15, 50))[batch]
    sheet = frame[["sample", "y"]].assign(q=batch, age=rng.integers(20, 80, 120), site_id=batch % 3)
    assert start(frame.drop(columns="y"), response=sheet, id="sample")[0].choices == []


def test_related_subjects_stay_together(start):
    family = np.random.default_rng(1).normal(0, 2, (15, 6))[SUBJECT // 2]
    frame = visits().assign(patient_id=SUBJECT, kin=SUBJECT // 2)
    frame.iloc[:, :6] += family
    assert keeps_together(start(frame)[1].groups, SUBJECT // 2)


@pytest.mark.parametrize(
    ("name", "form"), [("patient_id", "P{s}"), ("sample_id", "P{s}_{v}"), ("q", "{scattered}")]
)
def test_a_test_file_holds_other_subjects(read, start, name, form):
    ids = [form.format(s=s, v=v, scattered=s * 7919 % 1009) for s, v in zip(SUBJECT, VISIT, strict=True)]
    frame = visits().assign(**{name: ids})
    main, test = frame[(VISIT == 0) & (SUBJECT < 25)], frame[VISIT == 1]
    assert start(main, test=test)[1].n_external == 5
    with pytest.raises(InputError, match=f"test.csv, line 2, '{name}'.*also in table.csv"):
        read(main, test="test.csv")
    assert read(main, test="test.csv", shared_subjects="keep").n_external == 30
    proposal, data = start(main, test=test[:25])
    assert data.n_external == 0
    assert "Left out `test`" in proposal.description()


def test_each_file_may_count_its_own_rows(start):
    proposal, data = start(people().assign(id=range(120)), test=people(seed=1).assign(id=range(120)))
    assert (proposal.choices, data.n_external) == ([], 120)


RNG = np.random.default_rng(2)
AMOUNT = RNG.normal(50, 10, 120).round(2)
KIND = RNG.integers(0, 6, 120)
ILL = KIND % 2 == 1


@pytest.mark.parametrize(
    ("leak", "y"),
    [
        (np.array(list("abcdef"))[KIND], ILL),
        (KIND, KIND % 3),
        (KIND, np.array([3.5, 1.2, 3.5, 8.1, 0.4, 1.2])[KIND]),
        (AMOUNT, AMOUNT > 55),
        (AMOUNT, np.digitize(AMOUNT, [45, 55])),
        (AMOUNT, abs(AMOUNT - 50) > 10),
        (AMOUNT, (AMOUNT / 3).round(1)),
        (AMOUNT, (AMOUNT - 50) ** 2),
        (AMOUNT > 50, AMOUNT),
        (AMOUNT + 100 * ILL, ILL),
        (AMOUNT * ILL, ILL),
        (np.where(ILL, AMOUNT, np.nan), ILL),
        (np.where(ILL & (AMOUNT > 45), AMOUNT, np.nan), ILL),
        (np.where(ILL, np.array(list("abcdef"))[KIND], ""), ILL),
        (np.where(KIND % 3 > 0, AMOUNT, np.nan), KIND % 3),
    ],
)
def test_a_column_that_fixes_the_target_stops_the_run(read, start, leak, y):
    frame = people().assign(leak=leak, y=y)
    with pytest.raises(InputError, match=r"'leak' gives the target 'y' away.*drop: \[leak\]"):
        read(frame)
    assert "leak" in read(frame, keep="leak").features
    assert "leak" not in start(frame)[1].features


def test_a_defining_column_is_found_among_many(read):
    with pytest.raises(InputError, match="'leak' gives"):
        read(people(width=300).assign(leak=AMOUNT, y=AMOUNT > 50))


@pytest.mark.parametrize("counts", [False, True])
def test_a_few_genes_may_separate_40_samples(read, counts):
    frame = people(40, 2000)
    frame.loc[frame.y == "ill", ["x0", "x1", "x2", "x3"]] += [3.5, 4.5, 6, 20]
    if counts:
        frame.iloc[:, :-1] = np.exp(frame.iloc[:, :-1] / 2 + 2).round()
    assert len(read(frame).features) == 2000


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer", "diabetes"])
def test_well_known_tables_pass(read, name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    assert len(read(frame, target="target").y) == len(frame)


@pytest.mark.parametrize("seed", range(8))
def test_measurements_and_categories_are_not_subjects(read, seed):
    """The names say nothing, and each column drives all the others."""
    rng = np.random.default_rng(seed)
    n = [60, 150, 400, 1000][seed % 4]
    age, site, grade = rng.integers(20, 80, n), rng.integers(0, 9, n), rng.integers(1, 5, n)
    frame = people(n, seed=seed)
    frame.iloc[:, :6] += (age / 8 + grade)[:, None] + rng.normal(size=(9, 6))[site]
    y = age / 15 + grade + rng.normal(size=n) > 6
    ids = [f"H{s}-{row}" for row, s in enumerate(site)]
    frame = frame.assign(a=age, b=[f"s{s}" for s in site], c=grade, d=2020 - age, y=y, sample_id=ids)
    assert len(read(frame).features) == 10


@pytest.mark.parametrize(
    ("name", "target", "left_out"),
    [
        ("time", "DEATH_EVENT", True),
        ("OS_MONTHS", "y", True),
        ("Follow-up (days)", "y", True),
        ("days_to_last_contact", "y", True),
        ("weeks on ward", "y", True),
        ("prothrombin time", "death", False),
        ("age (years)", "death", False),
    ],
)
def test_init_leaves_out_follow_up_times(start, name, target, left_out):
    frame = people().drop(columns="y").assign(**{name: AMOUNT - 15 * ILL, target: ILL.astype(int)})
    proposal, data = start(frame, target)
    assert (name not in data.features) == left_out
    assert ("follow-up time" in proposal.description()) == left_out
    assert f"Strongest single columns: {name!r}" in start(frame, target, keep=name)[0].description()
