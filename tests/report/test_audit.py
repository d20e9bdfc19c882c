from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlscorecheck.check.binary import check_1_testset_no_kfold
from typer.testing import CliRunner

from fsrun.analysis.audit import possible
from fsrun.cli import app
from fsrun.metrics import METRICS
from fsrun.report.plain import table_csv

PUBLISHED = Path(__file__).parents[2] / "configs" / "published"
WDBC = [PUBLISHED / "wdbc-table1.csv", "--dataset", "wdbc", "--positive", "benign"]
BENIGN_AND_MALIGNANT = {"90-10": (36, 21), "80-20": (72, 42), "70-30": (107, 64), "60-40": (143, 85)}
COUNTED = [name for name, metric in METRICS["classification"].items() if metric.from_counts]


def command(*arguments):
    return CliRunner().invoke(app, ["audit", *map(str, arguments)])


@pytest.fixture
def audit(tmp_path):
    def run(table, *options):
        if isinstance(table, str):
            (tmp_path / "table.csv").write_text(table, "utf-8")
            table = tmp_path / "table.csv"
        result = command(table, *options, "--out", tmp_path / "audit.csv")
        assert result.exit_code == 0, result.output
        return pd.read_csv(tmp_path / "audit.csv")

    return run


@pytest.mark.parametrize(("tolerance", "impossible"), [(0.1, 15), (0.01, 21)])
def test_the_wdbc_table_agrees_with_mlscorecheck(audit, tolerance, impossible):
    found = audit(*WDBC, "--tolerance", tolerance)
    assert (len(found), (~found.possible).sum()) == (80, impossible)
    for row in found.itertuples():
        test_set = dict(zip("pn", BENIGN_AND_MALIGNANT[row.split], strict=True))
        scores = {"acc": row.accuracy / 100, "ppv": row.precision / 100, "sens": row.recall / 100}
        assert check_1_testset_no_kfold(test_set, scores, tolerance / 100)["inconsistency"] != row.possible


def test_the_nearest_figures_are_shown(audit):
    # 33 of 36 positives found and 1 false alarm in 21 give an accuracy of 92.98, not 92.08.
    row = audit("accuracy,precision,recall\n92.08,97.06,91.67\n", "--test-counts", "36,21").iloc[0]
    assert row[["possible", "tp", "fp", "nearest_accuracy"]].tolist() == [False, 33, 1, 92.98]
    assert "92.98" in command(*WDBC).output


def test_class_counts_stand_in_for_a_data_set(audit):
    assert audit(WDBC[0], "--class-counts", "357,212").possible.equals(audit(*WDBC).possible)


def test_either_class_may_get_the_odd_test_row(audit):
    found = audit("recall\n0.875\n0.857\n0.800\n", "--class-counts", "25,25", "--split", "70-30")
    assert found.possible.tolist() == [True, True, False]  # 7 of 8, 6 of 7, and neither.


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("Recall,FNR\n93.45,95.37\n99.5,0.5", "recall + fnr must be 1"),
        ("recall,sensitivity\n0.80,0.85\n0.8,0.80", "must be equal"),
        ("precision,recall,F1-Score\n60%,90%,75%\n60%,90%,65%", "harmonic mean"),
        ("accuracy,kappa\n70.0,0.80\n80.0,0.70", "kappa cannot exceed"),
        ("mse,rmse\n0.145,0.481\n0.145,0.381", "root of mse"),
        ("Accuracy (%)\n101.5\n99.0", "outside its range"),
    ],
)
def test_identities_need_no_counts(audit, table, reason):
    found = audit(table)
    assert found.possible.tolist() == [False, True]
    assert reason in found.reason[0]


@settings(max_examples=150)
@given(st.lists(st.integers(0, 30), min_size=4, max_size=4), st.integers(1, 5))
def test_no_real_matrix_is_rejected(entries, digits):
    matrix = np.reshape(entries, (2, 2)) + np.array([[0, 1], [0, 1]])
    values = {name: float(METRICS["classification"][name].score_counts(matrix, 0)) for name in COUNTED}
    printed = {
        name: possible.Printed(round(v, digits), 0.5 / 10**digits)
        for name, v in values.items()
        if not np.isnan(v)
    }
    assert possible.check(printed, tuple(matrix.sum(axis=1))).possible


@settings(max_examples=150)
@given(st.lists(st.integers(1, 30), min_size=18, max_size=18))
def test_no_average_over_classes_and_splits_breaks_an_identity(entries):
    matrices = np.reshape(entries, (2, 3, 3))
    means = {name: METRICS["classification"][name].score_counts(matrices, None).mean() for name in COUNTED}
    assert possible.check({name: possible.Printed(value, 0) for name, value in means.items()}).possible


@pytest.mark.parametrize("digits", [0, 2])
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"rows": ["classifier", "split"], "columns": ["selector", "metric"]},
        {"rows": ["selector"], "columns": ["metric", "split"]},
        {"rows": ["metric"], "columns": ["method"]},
    ],
)
def test_our_own_tables_are_never_rejected(stores, audit, layout, digits):
    spec = {
        "name": "t",
        "metrics": [*COUNTED, "auc", "n_features"],
        "percent": COUNTED[:-2],
        "digits": digits,
        **layout,
    }
    study = stores.study(tables=[spec])
    found = audit(table_csv(study.main_tables[0]), "--class-counts", "100,100", "--split", "80-20")
    assert found.possible.tolist() == [True, True]
    assert set(found.checked_against) == {"20 positives, 20 negatives"}


def test_our_means_and_further_tables_are_not_rejected(stores, audit):
    means = audit(table_csv(stores.study(repeats=3).main_tables[0]), "--test-counts", "20,20")
    assert (set(means.possible), set(means.checked_against)) == (
        {True},
        {"identities only: a mean over test sets"},
    )
    intervals = next(table for table in stores.study().further_tables if table.name == "intervals")
    assert audit(table_csv(intervals), "--test-counts", "20,20").possible.tolist() == [True, True]


def test_a_row_for_a_class_takes_that_class_as_positive(audit):
    table = "Class,Split,Recall\nmalignant,80-20,0.9762\nbenign,80-20,0.9861\nbenign,80-20,0.9762\n"
    assert audit(table, *WDBC[1:]).possible.tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", [], "needs a header"),
        (b"a;b\n1;2,5\n", [], "line 2"),
        (b"name,score\nx,1\n", [], "no figures under a metric"),
        (b"accuracy\n0.9\nhigh\n", [], "line 3: 'high' is not a number"),
        (b"accuracy\n0.9\n1e999\n", [], "not a number"),
        (b"accuracy\n\xff\n", [], "UTF-8"),
        (b"accuracy\n0.9\n", ["--dataset", "wdcb"], "Did you mean 'wdbc'"),
        (b"accuracy\n0.9\n", ["--dataset", "wdbc", "--positive", "bening"], "benign"),
        (b"accuracy\n0.9\n", ["--test-counts", "5"], "not two counts"),
        (b"accuracy\n0.9\n", ["--class-counts", "1,9", "--split", "80-20"], "cannot be split"),
        (b"accuracy\n0.9\n", ["--tolerance", "nan"], "--tolerance"),
    ],
)
def test_bad_input_is_refused(tmp_path, content, options, message):
    (tmp_path / "t.csv").write_bytes(content)
    result = command(tmp_path / "t.csv", *options)
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_out_never_replaces_a_users_file(tmp_path):
    for name in ("t.csv", "mine.csv"):
        (tmp_path / name).write_text("accuracy\n0.9\n")
    for name in ("t.csv", "mine.csv"):
        assert command(tmp_path / "t.csv", "--out", tmp_path / name).exit_code == 2
        assert (tmp_path / name).read_text() == "accuracy\n0.9\n"
