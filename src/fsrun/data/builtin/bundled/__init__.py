"""The built-in data sets that need no download. NOTICE.md gives their sources and terms."""

from importlib.resources import files

import numpy as np
import pandas as pd

OLDEST = 120


def _read(name: str) -> pd.DataFrame:
    with files(__name__).joinpath(name).open("rb") as file:
        return pd.read_csv(file, compression="gzip")


def read(name: str) -> tuple[pd.DataFrame, list[str]]:
    """A table, and notes on what was changed in it."""
    return _thyroid() if name == "thyroid" else (_read(f"{name}.csv.gz"), [])


def _thyroid() -> tuple[pd.DataFrame, list[str]]:
    """UCI's thyroid0387, cut down to three classes."""
    records = _read("thyroid0387.csv.gz")
    code = records["target"].str.split("|").str[-1]  # "X|Y" is "consistent with X, but more likely Y".
    records["diagnosis"] = np.select(
        [code == "-", code.str.contains("[A-D]"), code.str.contains("[E-H]")],
        ["normal", "hyperthyroid", "hypothyroid"],
        "",
    )
    kept = records[records["diagnosis"] != ""]
    flags = [name for name in kept if name.endswith("_measured")]
    kept = kept.drop(columns=["target", "patient_id", "TBG", *flags])
    too_old = kept["age"] > OLDEST
    notes = [
        f"Left out {len(records) - len(kept)} of the {len(records)} records of thyroid0387, whose diagnosis "
        "is not normal, hyperthyroid or hypothyroid.",
        "Left out the patient id, the referral source, the six 'measured' flags and TBG (96% missing).",
        f"Took {too_old.sum()} ages over {OLDEST} as missing.",
    ]
    return kept.assign(age=kept["age"].mask(too_old)), notes
