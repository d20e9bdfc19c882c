import numpy as np
import pandas as pd
import pytest

from fsrun.data import DataSpec, load


@pytest.fixture
def clinic():
    rng = np.random.default_rng(0)
    n = 60
    return pd.DataFrame(
        {
            "age": rng.integers(20, 80, n),
            "sex": rng.choice(["female", "male"], n),
            "pressure": rng.normal(120, 15, n).round(1),
            "crp": np.where(np.arange(n) % 9 == 4, np.nan, rng.normal(0, 3, n).round(2)),
            "smoker": rng.choice(["never", "once", "still"], n),
            "y": np.where(np.arange(n) % 3 == 1, "ill", "well"),
        }
    )


@pytest.fixture
def read(tmp_path):
    """Load a data frame, text or bytes as the file `name`; with None, a file that is already there."""

    def read(content, name="table.csv", **keys):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, lineterminator="\n")
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load(DataSpec(**{"path": name, "target": "y", **keys}), tmp_path)

    return read
