"""From a data set's spec to a Dataset."""

from pathlib import Path

import numpy as np
import pandas as pd

from fsrun.data import bundled, gdsc
from fsrun.data.builtin import BUILT_IN, Progress
from fsrun.data.dataset import Cut, Dataset
from fsrun.data.spec import DataSpec
from fsrun.errors import InputError, unknown


def load(spec: DataSpec, folder: Path, progress: Progress | None = None) -> Dataset:
    if spec.name == "gdsc":
        frame, notes = gdsc.read(spec.drug, progress)
        y, cut = frame.pop("ln IC50").to_numpy(), None if spec.task == "regression" else Cut(quantile=0.5)
        X, classes = np.ascontiguousarray(frame), ("sensitive", "resistant") if cut else ()
        return Dataset(
            spec.display_name,
            X,
            y,
            tuple(frame),
            "ln IC50",
            {},
            classes,
            0 if cut else None,
            cut,
            notes=tuple(notes),
            credit=BUILT_IN["gdsc"].credit,
            restricted=True,
        )
    if spec.name not in ("wdbc", "thyroid"):
        raise InputError("only wdbc and thyroid can be loaded so far")
    source = BUILT_IN[spec.name]
    frame, notes = getattr(bundled, spec.name)()
    y, classes = pd.factorize(frame.pop(source.target))
    categories = {}
    for number, name in enumerate(frame):
        if frame[name].dtype == "str":
            codes, levels = pd.factorize(frame[name], sort=True)
            frame[name], categories[number] = np.where(codes < 0, np.nan, codes), tuple(levels)
    positive = (spec.positive or source.positive) if len(classes) == 2 else None
    if positive is not None and positive not in classes:
        raise InputError(unknown("class", positive, classes))
    return Dataset(
        spec.display_name,
        np.ascontiguousarray(frame.to_numpy(float)),
        y,
        tuple(frame),
        source.target,
        categories,
        tuple(classes),
        None if positive is None else list(classes).index(positive),
        notes=tuple(notes),
        credit=source.credit,
    )
