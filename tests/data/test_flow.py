"""The counts of rows that were read, left out and analysed."""

import numpy as np
import pandas as pd

from fsrun.data import DataSpec, load, summarise


def cohort(ids, seed):
    values = np.random.default_rng(seed).normal(size=(len(ids), 3))
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(patient=[f"P{n}" for n in ids])


def test_every_row_that_is_left_out_is_counted_once(tmp_path):
    main, test = cohort(range(60), 0), cohort([20, 21, *range(60, 80)], 1)
    main.loc[59, ["a", "b", "c"]] = main.loc[11, ["a", "b", "c"]]
    labels = pd.DataFrame({"patient": [f"P{n}" for n in range(80)], "y": ["ill", "well"] * 40})
    labels.loc[[4, 5, 6, 70], "y"] = None
    labels.loc[[7, 8], "y"] = "unsure"
    for name, table in (("main", main), ("test", test), ("labels", labels[4:])):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    files = {"path": "main.csv", "test": "test.csv", "response": {"path": "labels.csv"}}
    rules = {"drop_classes": ["unsure"], "duplicates": "drop", "shared_subjects": "drop"}
    data = summarise(load(DataSpec(target="y", id="patient", **files, **rules), tmp_path))

    own, external = data.flow
    assert (own.read, own.analysed, external.read, external.analysed) == (60, 50, 22, 19)
    assert own.dropped == {"unmatched": 4, "no_target": 3, "dropped_class": 2, "copy": 1}
    assert external.dropped == {"no_target": 1, "shared_subject": 2}
    assert dict(zip(data.classes, data.class_counts, strict=True)) == {"ill": 25, "well": 25}
    assert dict(zip(data.classes, data.external_counts, strict=True)) == {"ill": 9, "well": 10}
    assert (data.n_rows, data.n_external) == (69, 19)
