"""The note that a batch or site predicts the target."""

import numpy as np
import pandas as pd
import pytest

from fsrun.data.checks.batches import _predicts

ROWS = np.arange(120)


@pytest.fixture
def samples():
    """Batch 0 has cases only, and batch 1 nearly none."""
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["a", "b", "c"])
    is_case = np.where(ROWS % 3 == 2, ROWS % 2, (ROWS % 3 == 0) | (ROWS % 20 == 0))
    return values.assign(id=[f"s{n}" for n in ROWS], y=np.where(is_case, "case", "control"))


def notes(dataset):
    return [note for note in dataset.notes if " predicts " in note]


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("Batch", {}),
        ("seq_run", {"drop": ["seq_run"]}),
        ("PlateID", {"group": "PlateID"}),
        ("w", {"group": "w"}),
    ],
)
def test_a_batch_that_goes_with_the_target_is_named(read, samples, name, keys):
    (note,) = notes(read(samples.assign(**{name: ROWS % 3}), **keys))
    assert note.startswith(f"'{name}' predicts 'y'")


def test_the_batch_may_be_in_the_sample_sheet_and_the_target_a_number(read, samples, tmp_path):
    sheet = samples[["id"]].assign(y=ROWS % 3 + np.sin(ROWS), centre=np.array(["N", "S", "W"])[ROWS % 3])
    sheet.iloc[::-1].to_csv(tmp_path / "sheet.csv", index=False)
    assert "'centre' predicts" in notes(read(samples.drop(columns="y"), response="sheet.csv", id="id"))[0]


def test_balanced_batches_and_other_columns_pass(read, samples):
    assert not notes(read(samples.assign(batch=ROWS // 30, platelets=ROWS % 3, tumour_site=ROWS % 3)))


def test_a_patient_counts_once(read, samples):
    patient = ROWS // 15
    visits = samples.assign(patient=patient, site=patient // 4, y=np.where(patient < 3, "case", "control"))
    assert not notes(read(visits, group="patient"))


def test_the_test_keeps_its_level_with_small_batches():
    rng, batches = np.random.default_rng(0), np.arange(24) // 3
    found = [_predicts(batches, rng.integers(0, 2, 24), True, 0.05, rng) for _ in range(30)]
    assert sum(found) <= 4
