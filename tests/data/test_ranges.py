"""A config's `test` file is set against the training rows' ranges."""

import numpy as np
import pandas as pd
import pytest

from fsrun.data import DataSpec, load
from fsrun.errors import InputError


def levels(n_rows, n_columns, seed):
    """Skewed measurements whose columns differ in size, and a numeric target."""
    sizes = np.random.default_rng(0).lognormal(6, 1.5, n_columns)
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(sizes * rng.lognormal(0, 0.7, (n_rows, n_columns))).add_prefix("g")
    return frame.assign(y=rng.normal(size=n_rows))


def counts(n_rows, seed):
    """Read counts of 300 genes, many of them nearly always zero."""
    means = np.random.default_rng(0).lognormal(1, 2.5, 300)
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.negative_binomial(0.5, 0.5 / (0.5 + means), (n_rows, 300))).add_prefix("g")
    return frame.assign(y=rng.normal(size=n_rows))


def logged(frame):
    return np.log2(frame.drop(columns="y") + 1).assign(y=frame.y)


@pytest.fixture
def notes(tmp_path):
    def read(training, test, **keys):
        training.to_csv(tmp_path / "a.csv", index=False)
        test.to_csv(tmp_path / "b.csv", index=False)
        return " ".join(load(DataSpec(path="a.csv", test="b.csv", target="y", **keys), tmp_path).notes)

    return read


@pytest.mark.parametrize(
    "make", [lambda n, seed: levels(n, 5, seed), lambda n, seed: levels(n, 300, seed), counts]
)
def test_only_one_file_is_logged(notes, make):
    training, test = make(60, 1), make(30, 2)
    assert "another scale" not in notes(logged(training), logged(test))
    for pair in ((logged(training), test), (training, logged(test))):
        with pytest.raises(InputError, match=r"b\.csv: .* on another scale.*same_scale"):
            notes(*pair)
    assert "far outside" in notes(logged(training), test, same_scale="all")


def test_the_target_is_on_another_scale(notes):
    training, test = levels(60, 5, 1), levels(30, 5, 2).eval("y = y * 1000")
    with pytest.raises(InputError, match="'y' seems to be on another scale"):
        notes(training, test)
    assert "far outside" in notes(training, test, same_scale=["y"])


def test_a_far_value_is_placed_but_not_quoted(notes):
    training, test = logged(levels(60, 5, 1)), logged(levels(30, 5, 2))
    test.loc[4, "g3"] = 777
    said = notes(training, test)
    assert "1 row (line 6), in 'g3'" in said
    assert "777" not in said


def test_a_wide_file_from_another_batch_is_accepted(notes):
    training, test = logged(levels(40, 300, 1)), logged(levels(20, 300, 2))
    test += np.random.default_rng(3).normal(0, 1, 301)
    test[["g1", "g2"]] += 12
    assert "2 columns of b.csv may be on another scale" in notes(training, test)


@pytest.mark.parametrize("depth", [0.25, 4])
def test_counts_at_another_depth_are_accepted(notes, depth):
    test = counts(30, 2)
    assert "regression" in notes(counts(60, 1), (test * depth).round().assign(y=test.y))
