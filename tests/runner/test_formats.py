"""A store of every released format opens whole. Never rewrite a fixture: add one for a new format."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import fsrun
from fsrun.runner.store import FORMAT_VERSION, open_store

STORES = Path(__file__).with_name("stores")


def holds(read, written):
    """Whether everything written was read. Later releases may add fields."""
    if isinstance(written, dict):
        return all(key in read and holds(read[key], value) for key, value in written.items())
    if isinstance(written, list):
        return len(read) == len(written) and all(map(holds, read, written))
    return read == written


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_store_opens_whole(version, tmp_path):
    path = tmp_path / "store.sqlite"
    path.write_bytes(gzip.decompress((STORES / f"format-{version}.sqlite.gz").read_bytes()))
    with closing(sqlite3.connect(path)) as db:
        query = "SELECT record FROM cells JOIN records USING (key) ORDER BY position"
        written = [json.loads(text) for (text,) in [*db.execute("SELECT run FROM runs"), *db.execute(query)]]
    with open_store(tmp_path) as store:
        read = [store.latest_run(), *(record for _, record in store.latest_cells() if record)]
    assert holds([each.model_dump(mode="json") for each in read], written)

    study = fsrun.rebuild_report(tmp_path)
    expected = pd.read_csv(STORES / f"format-{version}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "cells.csv")[expected.columns], expected)
    assert sum(map(len, study.failures.values())) == 4
    assert {"main-published", "panels", "ranking", "ensemble"} <= study.tables.keys()
