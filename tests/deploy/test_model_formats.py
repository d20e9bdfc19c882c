"""A saved model of every released format predicts as it did. Never rewrite a fixture: add a new one.

format-1.zip was written by commit 0f4d9f5. It holds a model of each built-in type for classes and for
numbers, the table new.csv, and each model's predictions for that table. format-2.zip holds the common types,
and models with a threshold, balancing, indicators and a transform. The commit before the one that added it
wrote it.
"""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

import fsrun

FOLDER = Path(__file__).with_name("models")
MODELS = [
    (path.name, name.removesuffix(".skops"))
    for path in sorted(FOLDER.glob("format-*.zip"))
    for name in zipfile.ZipFile(path).namelist()
    if name.endswith(".skops")
]


@pytest.mark.parametrize(("fixture", "name"), MODELS)
def test_a_released_model_predicts_as_it_did(fixture, name, tmp_path):
    with zipfile.ZipFile(FOLDER / fixture) as archive:
        archive.extractall(tmp_path, ["new.csv", f"{name}.skops", f"{name}.csv"])
    fsrun.predict(tmp_path / f"{name}.skops", tmp_path / "new.csv", tmp_path / "now.csv")
    then, now = pd.read_csv(tmp_path / f"{name}.csv"), pd.read_csv(tmp_path / "now.csv")
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-4)
