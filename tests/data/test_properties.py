"""Any table gives a sound data set or an InputError, and a well-formed one comes back cell for cell."""

import io
import traceback
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

import fsrun
from fsrun.data import summarise
from fsrun.errors import InputError

ODD = [
    "",
    " ",
    "?",
    "NA",
    "None",
    "inf",
    "1e400",
    "1,5",
    "1.250",
    '"',
    "\n",
    "y",
    "id",
    "Total",
    "#",
    "é",
    "9" * 30,
    "True",
    "-",
]
CELLS = st.sampled_from(ODD) | st.sampled_from(["a", "b", "0", "1", "2.5"]) | st.text(max_size=3)
KEYS = (
    st.lists(
        st.sampled_from(
            [
                ("header", False),
                ("header", 2),
                ("samples_in", "columns"),
                ("decimal", ","),
                ("thousands", "."),
                ("id", "u"),
                ("group", "u"),
                ("task", "regression"),
                ("cut", "median"),
                ("duplicates", "drop"),
                ("ragged", True),
                ("categorical", "v"),
                ("keep", "u"),
                ("skip_lines", 3),
                ("target", 3),
                ("test", "table.csv"),
                ("drop_classes", "a"),
                ("separator", "space"),
            ]
        ),
        max_size=3,
    )
    .map(dict)
    .filter(lambda keys: not {"cut", "task"} <= keys.keys())
)


def check(read, content, name="table.csv", **keys):
    try:
        data = read(content, name, **keys)
    except InputError as error:
        return error
    assert data.X.shape == (len(data.y), len(data.features))
    assert data.target not in data.features
    assert np.isfinite(data.y).all()
    assert not np.isinf(data.X).any()
    assert summarise(data).n_rows == len(data.y)
    return None


@settings(max_examples=500)
@given(
    changes=st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3), CELLS), max_size=8),
    n_rows=st.integers(0, 12),
    separator=st.sampled_from(",;\t "),
    keys=KEYS,
)
def test_a_spoilt_table_gives_a_result_or_a_message(read, changes, n_rows, separator, keys):
    rows = [["u", "v", "y"], *([str(n), f"{n * n % 7}.5", "01"[n % 2]] for n in range(12))]
    for row, column, cell in changes:
        rows[row][column : column + 1] = [cell]
    error = check(read, "\n".join(separator.join(row) for row in rows[: n_rows + 1]), **keys)
    # The reader passes on what a library raises, which must not hide a slip in the code.
    assert not isinstance(getattr(error, "__cause__", None), LookupError | TypeError | AttributeError)


@cache
def sound_file(suffix):
    frame = pd.DataFrame({"u": np.arange(12) / 7, "v": np.arange(12) % 5 + 0.5, "y": [0, 1] * 6})
    stream = io.BytesIO()
    if suffix == "arff":
        stream.write(b"@relation r\n@attribute u real\n@attribute v real\n@attribute y {0,1}\n@data\n")
        frame.to_csv(stream, index=False, header=False)
    elif suffix == "mat":
        savemat(stream, {"X": frame[["u", "v"]].to_numpy(), "Y": frame.y.to_numpy()})
    elif suffix in ("xlsx", "parquet"):
        (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(stream, index=False)
    else:
        frame.to_csv(stream, index=False, compression={"gz": "gzip", "zip": "zip"}.get(suffix))
    return stream.getvalue()


@settings(max_examples=150)
@given(
    suffix=st.sampled_from(["csv", "xlsx", "mat", "arff", "parquet", "zip", "gz"]),
    damage=st.binary(max_size=20),
    start=st.floats(0, 1),
    n_lost=st.sampled_from([0, 1, 20, 10**6]),
)
def test_any_bytes_give_a_result_or_a_message(read, suffix, damage, start, n_lost):
    sound = sound_file(suffix)
    at = int(start * len(sound))
    content = sound[:at] + damage + sound[at + n_lost :]
    error = check(read, content, f"table.{suffix}")
    assert error is None or (content != sound and f"table.{suffix}" in str(error))
    # A library may refuse a damaged file with any error, but one that fsrun's own code raises is a bug.
    if error and error.__cause__ and type(error.__cause__).__module__ == "builtins":
        raised_in = Path(traceback.extract_tb(error.__cause__.__traceback__)[-1].filename)
        assert not raised_in.is_relative_to(Path(fsrun.__file__).parent), repr(error.__cause__)


@settings(max_examples=100)
@given(
    seed=st.integers(0, 10**6),
    n_rows=st.integers(8, 40),
    style=st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), ("|", "."), (",", ",")]),
    gap=st.sampled_from(["", "?", "NA", "#N/A"]),
    title=st.sampled_from(["", "A study\n", "# made today\n\n"]),
    order=st.permutations(range(4)),
)
def test_a_well_formed_table_comes_back(read, seed, n_rows, style, gap, title, order):
    rng = np.random.default_rng(seed)
    X = (rng.normal(size=(n_rows, 3)) * [0.01, 1, 1e5]).round(4)
    X[rng.integers(n_rows, size=3), range(3)] = np.nan
    frame = (
        pd.DataFrame(X, columns=["a b", "c", "é"]).assign(y=np.resize(["x, y", "z;"], n_rows)).iloc[:, order]
    )
    data = read(title + frame.to_csv(index=False, sep=style[0], decimal=style[1], na_rep=gap))
    np.testing.assert_allclose(data.X, frame.drop(columns="y"), rtol=1e-15)
    assert [data.classes[n] for n in data.y] == frame.y.tolist()
