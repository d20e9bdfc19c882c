"""The standard UCI tables, against the figures in UCI's descriptions of them."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine

from fsrun.data import BUILT_IN, DataSpec, load, summarise
from fsrun.data.builtin import bundled
from fsrun.report.references import cited_in

# Rows, features, how many of those are nominal, missing values, and the sizes of the classes.
DOCUMENTED = {
    "dermatology": (366, 34, 1, 8, [112, 72, 61, 52, 49, 20]),
    "german": (1000, 20, 13, 0, [700, 300]),
    "glass": (214, 9, 0, 0, [76, 70, 29, 17, 13, 9]),
    "heart": (270, 13, 6, 0, [150, 120]),
    "ionosphere": (351, 34, 0, 0, [225, 126]),
    "kr-vs-kp": (3196, 36, 36, 0, [1669, 1527]),
    "lymphography": (148, 18, 15, 0, [81, 61, 4, 2]),
    "sonar": (208, 60, 0, 0, [111, 97]),
    "spect": (267, 22, 22, 0, [212, 55]),
    "tic-tac-toe": (958, 9, 9, 0, [626, 332]),
    "vehicle": (846, 18, 0, 0, [218, 217, 212, 199]),
    "votes": (435, 16, 16, 392, [267, 168]),
    "waveform": (5000, 40, 0, 0, [1692, 1655, 1653]),
    "wine": (178, 13, 0, 0, [71, 59, 48]),
    "wisconsin": (699, 9, 0, 16, [458, 241]),
    "zoo": (101, 16, 15, 0, [41, 20, 13, 10, 8, 5, 4]),
}


def built_in(name, **keys):
    return load(DataSpec(name=name, **keys), Path())


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_table_is_whole(name):
    data = built_in(name)
    sizes = sorted(np.bincount(data.y), reverse=True)
    assert (*data.X.shape, len(data.categories), np.isnan(data.X).sum(), sizes) == DOCUMENTED[name]
    assert BUILT_IN[name].description.startswith(f"{len(data.y)} ")
    assert f" {len(data.features)} features" in BUILT_IN[name].description


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_table_passes_the_leak_checks_that_a_users_file_gets(name):
    spec = DataSpec(path=f"{name}.csv.gz", target="last", duplicates="keep")
    as_file, data = load(spec, Path(str(files(bundled)))), built_in(name)
    varies = np.nanmax(data.X, axis=0) > np.nanmin(data.X, axis=0)
    np.testing.assert_array_equal(as_file.X, data.X[:, varies])


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_tables_credit_ships_with_it_and_reaches_the_references(name):
    credit = built_in(name).credit
    doi = credit.split("doi ")[1].split(",")[0]
    assert doi in files(bundled).joinpath("NOTICE.md").read_text(encoding="utf-8")
    assert [doi in work for work in cited_in([credit])] == ([] if name == "heart" else [True])


def test_wine_is_scikit_learns():
    data, theirs = built_in("wine"), load_wine()
    np.testing.assert_array_equal(data.X, theirs.data)
    np.testing.assert_array_equal(data.y, theirs.target)


def test_x_has_won_exactly_on_the_boards_with_three_in_a_line():
    data = built_in("tic-tac-toe")
    x = (data.categories[0].index("x") == data.X).reshape(-1, 3, 3)
    lines = np.concatenate([x, x.transpose(0, 2, 1), x[:, [[0, 1, 2]] * 2, [[0, 1, 2], [2, 1, 0]]]], axis=1)
    np.testing.assert_array_equal(lines.all(axis=2).any(axis=1), data.y == data.positive)


def test_each_wave_is_the_mean_of_two_of_breimans_three_triangles():
    data = built_in("waveform")
    early, late, middle = (np.maximum(6 - np.abs(np.arange(1, 41) - peak), 0) for peak in (7, 15, 11))
    for number, wave in enumerate([early + late, early + middle, late + middle]):
        rows = data.X[data.y == data.classes.index(f"wave {number}")]
        np.testing.assert_allclose(rows.mean(axis=0), wave / 2, atol=0.15)


def test_a_label_replaces_the_display_name():
    assert summarise(built_in("heart")).display_name == "Heart (Statlog)"
    assert summarise(built_in("heart", label="Cleveland")).display_name == "Cleveland"
