"""Validation by site and by time. No held-out row may affect any fitted step."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from fsrun.compute import Computation
from fsrun.config.load import load
from fsrun.errors import InputError
from fsrun.models.training import Training
from fsrun.runner import cell
from fsrun.selection.pipeline import fit_recipe
from fsrun.selection.sample import Sample

SITES = ["Leeds", "Oslo", "Cork", "Graz"]
# Every step that learns: filling, scaling, balancing, a search, tuning, calibration and a threshold.
METHOD = {
    "name": "m",
    "selector": "forward",
    "classifier": "svm",
    "preprocess": {"balance": "weights"},
    "search": {"evaluations": 4, "folds": 2, "kernels": False},
    "tune": {"classifier.C": [0.1, 1]},
    "threshold": {"sensitivity": 0.8},
}
ENSEMBLE = {
    "name": "m",
    "classifier": {"type": "ensemble", "params": {"members": ["lr", "nb"], "combine": "weighted"}},
}


def cohort(n=120):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    rows["y"] = (rows.a + rng.normal(size=n) > 0.3).astype(int)
    rows["site"] = rng.choice(SITES, n)
    return rows.assign(seen=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(400, size=n), "D"))


def config(splits, **rest):
    dataset = {"target": "y", "group": "site", "date": "seen"}
    if splits == ["by-date"]:
        dataset = {"target": "y", "drop": "site", "date": "seen"}
    return {"dataset": dataset, "splits": splits, **(rest or {"classifiers": ["nb"]})}


def computed(settings, rows, folder):
    """The study without its report, which takes longer to draw than the cells take to compute."""
    with Computation(load(settings, frame=rows), lambda progress: None, jobs=0) as computation:
        return computation.cells(folder)


@pytest.mark.parametrize("split", ["by-group", "by-date"])
def test_no_held_out_row_affects_the_model(split):
    rows = cohort()
    rows.loc[::9, "b"] = np.nan
    loaded = load(config([split], methods=[METHOD]), frame=rows)
    data, recipe = loaded.datasets[0], loaded.experiment.methods[0].recipe
    partition = cell.Partition("", split, 0, 0, 0)
    before = cell.run_cell(data, partition, recipe, None, {})
    if split == "by-date":
        assert rows.seen[before.rows].min() > rows.seen.drop(before.rows).max()
    else:
        assert before.rows == np.flatnonzero(rows.site == rows.site[0]).tolist()
    probe, *others = before.rows  # One row is left as it is, to show what the model predicts.
    X, y = data.X.copy(), data.y.copy()
    X[others], y[before.rows] = 50 - 9 * X[others], 1 - y[before.rows]
    after = cell.run_cell(replace(data, X=X, y=y), partition, recipe, None, {})
    for name in ("features", "params", "search_score", "decision_threshold"):
        assert getattr(after, name) == getattr(before, name)
    assert (after.rows[0], after.test.scores[0]) == (probe, before.test.scores[0])
    assert after.test.scores[1:] != before.test.scores[1:]


@pytest.mark.parametrize("method", [METHOD, ENSEMBLE])
def test_every_fold_of_a_final_model_follows_time(method, monkeypatch):
    loaded, seen = load(config(["by-date"], methods=[method]), frame=cohort()), set()

    def watch(kind, name):
        draw = getattr(kind, name)

        def checked(rows, *options):
            folds = draw(rows, *options)
            assert all(rows.dates[train].max() < rows.dates[test].min() for train, test in folds)
            seen.add(kind)
            return folds

        monkeypatch.setattr(kind, name, checked)

    watch(Sample, "folds")
    watch(Training, "splits")
    fit_recipe(loaded.experiment.methods[0].recipe, Sample.whole(loaded.datasets[0]), 0)
    assert seen == ({Sample, Training} if method is METHOD else {Training})


def test_sites_are_named_tested_once_and_pooled_if_one_has_no_score(tmp_path):
    rows = cohort()
    rows.loc[rows.index[rows.y == 0][-3:], "site"] = "Tiny"
    selectors = ["all", {"type": "anova", "params": {"k": 1}}]
    settings = config(["by-group", "by-date"], classifiers=["nb"], selectors=selectors, repeats=2)
    study = computed(settings, rows, tmp_path)
    assert not study.failures
    cells = study.cells.query("split == 'by-group' and selector == 'all'").set_index("fold")
    assert sorted(cells.index) == sorted([*SITES, "Tiny"])
    assert cells.auc.isna().tolist() == (cells.index == "Tiny").tolist()
    folds = list(LeaveOneGroupOut().split(rows, groups=rows.site))
    risks = cross_val_predict(GaussianNB(), rows[["a", "b", "c"]], rows.y, cv=folds, method="predict_proba")
    oslo = rows.site == "Oslo"
    assert cells.auc["Oslo"] == pytest.approx(roc_auc_score(rows.y[oslo], risks[oslo, 1]))
    everything, ranked = (series.mean("auc") for series in study.series[:2])
    assert everything == pytest.approx(roc_auc_score(rows.y, risks[:, 1]))
    compared = study.comparisons.iloc[0]
    assert compared.difference == pytest.approx(ranked - everything)
    assert compared.ci_low < compared.difference < compared.ci_high
    assert "Tiny" in study.tables["groups"].to_string()


@pytest.mark.parametrize("n_sites", [2, 3])
def test_a_search_works_with_fewer_sites_than_inner_folds(n_sites, tmp_path):
    rows = cohort().assign(site=np.resize(SITES[:n_sites], 120))
    settings = config(["by-group"], selectors=["forward"], classifiers=["lr"], search={"evaluations": 6})
    study = computed(settings, rows, tmp_path)
    assert (study.cells.fold.tolist(), study.failures) == (SITES[:n_sites], {})


@pytest.mark.parametrize(
    "layout", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d.%m.%Y", "%d-%b-%y", "%Y%m%d"]
)
def test_the_spelling_of_dates_changes_nothing(layout, tmp_path):
    # Older versions of pandas misread the last of 17 digits.
    rows, settings = cohort().round({"a": 4, "b": 4, "c": 4}), config(["by-date"])
    expected = load(settings, frame=rows).datasets[0]
    rows.assign(seen=rows.seen.dt.strftime(layout)).to_csv(tmp_path / "rows.csv", index=False)
    settings["dataset"]["path"] = str(tmp_path / "rows.csv")
    assert load(settings).datasets[0].digest == expected.digest
    assert expected.features == ("a", "b", "c")
    assert expected.dates.tolist() == (rows.seen.rank(method="dense") - 1).tolist()


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["01/02/2020", "02/01/2020", "03/03/2020"], "not clear which part is the day"),
        (["2020-01-05", "soon", "2020-03-01"], "cannot read 'soon'"),
        (["2020-01-05", "", "2020-03-01"], "the date is missing"),
        (["2020-01-05"] * 3, "at least two dates"),
    ],
)
def test_dates_that_give_no_order_are_refused(dates, message):
    with pytest.raises(InputError, match=message):
        load(config(["by-date"]), frame=cohort().assign(seen=dates * 40))


@pytest.mark.parametrize(
    ("dataset", "split", "message"),
    [
        ({"drop": "seen"}, "by-group", "needs `group: COLUMN`"),
        ({"drop": "seen"}, "by-date", "needs `date: COLUMN`"),
        ({"date": "seen", "group": "site"}, "by-date", "cannot keep each group on one side"),
    ],
)
def test_a_design_says_what_it_lacks(dataset, split, message):
    with pytest.raises(InputError, match=message):
        load(config([split]) | {"dataset": {"target": "y", **dataset}}, frame=cohort())
