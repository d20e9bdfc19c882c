"""A locked or damaged store, a damaged kernel cache and an empty cluster."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import fsrun
from fsrun import InputError
from fsrun.jit import compiled

GRID = {"classifiers": ["nb"], "repeats": 3}


def damage(folder, statement):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db, db:
        db.executescript(statement)


@pytest.mark.parametrize(
    ("value", "before"),
    [
        ("substr(record, 1, 50)", ""),
        ("''", ""),
        ("CAST(x'ff00fe' AS TEXT)", ""),
        ("replace(record, '\"features\":[0,', '\"features\":[99,')", ""),
        ("'{}'", "DROP TABLE checksums; DROP TABLE facts;"),
    ],
    ids=["cut short", "empty", "not text", "a wrong number", "in a store without checksums"],
)
def test_a_damaged_record_is_made_again(run, tmp_path, value, before):
    run(GRID)
    whole = run.records
    damage(tmp_path / "out", f"{before} UPDATE records SET record = {value} WHERE rowid = 2")
    assert fsrun.analysis.Study.load(tmp_path / "out").n_waiting == 1
    run(GRID)
    assert (run.computed, run.records) == (1, whole)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE runs SET run = '{'",
        "UPDATE cells SET cell = x'ff' WHERE position = 1",
        "UPDATE cells SET cell = replace(cell, '\"method\":0', '\"method\":7')",
        "DELETE FROM cells WHERE position = 2",
        "DROP TABLE checksums; UPDATE cells SET cell = ''",
    ],
)
def test_a_damaged_list_of_cells_is_named_and_mended(run, tmp_path, statement):
    run(GRID)
    whole = run.records
    damage(tmp_path / "out", statement)
    with pytest.raises(InputError, match="is damaged"):
        fsrun.rebuild_report(tmp_path / "out")
    run(GRID)
    assert (run.computed, run.records) == (0, whole)


def test_a_run_waits_for_a_reader(run, tmp_path, monkeypatch):
    monkeypatch.setattr("fsrun.runner.store._RETRY_SECONDS", 0.01)
    run(GRID)
    notes = []
    with closing(sqlite3.connect(tmp_path / "out" / "store.sqlite")) as reader:
        cursor = reader.execute("SELECT key FROM records")

        def listen(event):
            if event.stage == "note":
                notes.append(event.text)
            if len(notes) == 3:
                cursor.close()

        study = fsrun.run(
            {"dataset": "wdbc", **GRID, "repeats": 4}, tmp_path / "out", jobs=0, progress=listen
        )
    assert len(study.cells) == 4
    assert notes[2].startswith("Waiting for another program")


def double(x):
    return 2 * x


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_kernel_cache_is_made_again(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert compiled()(double)(2) == 4
    [path] = Path(tmp_path).rglob(f"*.{suffix}")
    path.write_bytes(b"")
    assert compiled()(double)(3) == 6
    mended = compiled()(double)
    assert (mended(4), sum(mended.stats.cache_hits.values())) == (8, 1)


def test_a_cluster_without_workers_is_pointed_out(tmp_path):
    from distributed import LocalCluster

    def listen(event):
        if event.stage in ("note", "cells"):
            raise InputError(event.text)

    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **options) as cluster, pytest.raises(InputError, match="has no workers"):
        fsrun.run({"dataset": "wdbc", **GRID}, tmp_path, scheduler=cluster.scheduler_address, progress=listen)
