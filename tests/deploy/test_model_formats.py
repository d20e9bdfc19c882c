"""A saved model of every released format predicts as it did. Never rewrite a fixture: add a new one.

format-1.zip was written by commit 0f4d9f5. It holds a model of each built-in type for classes and for
numbers, the table new.csv, and each model's predictions for that table.
"""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

import fsrun

ARCHIVE = Path(__file__).with_name("models") / "format-1.zip"
NAMES = [name.removesuffix(".skops") for name in zipfile.ZipFile(ARCHIVE).namelist() if ".skops" in name]


@pytest.mark.parametrize("name", NAMES)
def test_a_released_model_predicts_as_it_did(name, tmp_path):
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(tmp_path, ["new.csv", f"{name}.skops", f"{name}.csv"])
    fsrun.predict(tmp_path / f"{name}.skops", tmp_path / "new.csv", tmp_path / "now.csv")
    then, now = pd.read_csv(tmp_path / f"{name}.csv"), pd.read_csv(tmp_path / "now.csv")
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-4)
