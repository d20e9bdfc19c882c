"""Finished work is kept, and a stale result is never served."""

import sqlite3
import sys
from contextlib import closing

import pytest

import fsrun
from fsrun import InputError
from fsrun.runner.folder import claim

GRID = {"selectors": ["all", "pso"], "classifiers": ["knn"], "repeats": 2, "search": {"evaluations": 15}}


@pytest.mark.parametrize(
    ("change", "computed"),
    [
        ({}, 0),
        ({"classifiers": ["lr", "knn"]}, 4),
        ({"selectors": [{"type": "pso", "name": "Renamed"}, "all"]}, 0),
        ({"repeats": 3}, 2),
        ({"seed": 43}, 2),
        ({"search": {"evaluations": 16}}, 2),
        ({"search": {"evaluations": 15, "metric": "auc"}}, 0),
        ({"preprocess": {"scale": "minmax"}}, 4),
        ({"tables": [{"name": "t", "metrics": ["mcc"]}]}, 0),
    ],
    ids=str,
)
def test_a_second_run_computes_only_what_changed(run, change, computed):
    run(GRID)
    assert run.computed == 4
    run(GRID | change)
    resumed = run.records
    assert run.computed == computed
    run(GRID | change, out="fresh")
    assert run.records == resumed


def test_other_data_or_code_is_computed_anew_but_other_names_are_not(run, planted, monkeypatch):
    run(GRID, planted)
    study = run(GRID, planted.rename(columns={"x0": "age"}))
    assert run.computed == 0
    assert '"age"' in study.cells.features[0]
    planted.loc[7, "x3"] += 1e-9
    run(GRID, planted)
    assert run.computed == 4
    monkeypatch.setattr("fsrun.runner.keys.source_digest", lambda: "edited")
    run(GRID, planted)
    assert run.computed == 4


def test_an_edited_plug_in_is_computed_anew(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "study.yaml").write_text("dataset: wdbc\nclassifiers: [own_model.Mine]")
    plugin = tmp_path / "own_model.py"
    plugin.write_text("from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB): pass\n")
    assert fsrun.run(tmp_path / "study.yaml", tmp_path / "out", jobs=1).cells.accuracy[0] > 0.85
    assert fsrun.plan(tmp_path / "study.yaml", tmp_path / "out").stored.sum() == 1
    plugin.write_text(plugin.read_text() + "Mine.edited = True\n")
    assert fsrun.plan(tmp_path / "study.yaml", tmp_path / "out").stored.sum() == 0


def test_the_number_of_workers_changes_nothing(run):
    config = GRID | {"selectors": ["pso", "de", "lasso"], "classifiers": ["knn", "svm"]}
    results = []
    for jobs in (0, 1, 2):
        run(config, out=f"jobs{jobs}", jobs=jobs)
        results.append(run.records)
    assert all(results[0])
    assert results[0] == results[1] == results[2]


def test_figures_rendered_by_workers_are_those_rendered_here(tmp_path):
    fsrun.run({"dataset": "wdbc", **GRID, "figures": [{"name": "bars", "x": "selector"}]}, tmp_path, jobs=2)
    by_workers = {path: path.read_bytes() for path in (tmp_path / "figures").iterdir()}
    for path in by_workers:
        path.unlink()
    fsrun.rebuild_report(tmp_path)
    assert len(by_workers) == 18
    assert [path.name for path, content in by_workers.items() if path.read_bytes() != content] == []


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 2", "from a newer fsrun"), ("PRAGMA application_id = 0", "not an fsrun store")],
)
def test_a_store_that_is_not_ours_to_write_is_refused_untouched(run, tmp_path, statement, message):
    run(GRID)
    path = tmp_path / "out" / "store.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        run(GRID | {"repeats": 3})
    assert path.read_bytes() == before


def test_a_second_run_on_the_same_folder_is_refused(run, tmp_path):
    with claim(tmp_path / "out"), pytest.raises(InputError, match="another fsrun is using"):
        run(GRID)
