"""A model's classes are text. Predictions give them back in the type that the training data had."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.reading.values import name_key, tidy

Label = bool | int | float | str
_TRUTH = {"true": True, "false": False}


def labels_of_frame(classes: Sequence[str], frame: pd.DataFrame, target: str) -> list[Label] | None:
    """The frame's own value for each class. None if the classes are not its values, as after a cut."""
    columns = [frame.iloc[:, n] for n, name in enumerate(frame.columns) if _same_name(name, target)]
    columns += [
        frame.index.get_level_values(n)
        for n, name in enumerate(frame.index.names)
        if _same_name(name, target)
    ]
    values: dict[str, Label] = {}
    for value in pd.Series(columns[0]).dropna().drop_duplicates().tolist() if columns else ():
        plain = value.item() if isinstance(value, np.generic) else value
        if isinstance(plain, Label):
            values[tidy(plain)] = plain
            values.setdefault(tidy(plain).removesuffix(".0"), plain)
    return [values[name] for name in classes] if all(name in values for name in classes) else None


def labels_of_text(classes: Sequence[str]) -> list[Label]:
    """What pandas makes of a file's classes: truth values, whole numbers, other numbers or text."""
    labels: list[Label] = list(classes)
    if all(name.casefold() in _TRUTH for name in classes):
        labels = [_TRUTH[name.casefold()] for name in classes]
    elif all(re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,17})", name) for name in classes):
        labels = [int(name) for name in classes]
    elif all(re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,14})(\.[0-9]+)?", name) for name in classes):
        labels = [float(name) for name in classes]
    return labels if len(set(labels)) == len(classes) else list(classes)


def as_array(labels: Sequence[Label]) -> Array:
    """NumPy would turn a mixture of numbers and text into text."""
    return np.array(labels, dtype=None if len(set(map(type, labels))) == 1 else object)


def _same_name(name: object, target: str) -> bool:
    return name is not None and name_key(str(name)) == name_key(target)
