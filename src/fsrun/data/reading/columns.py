"""Names and cells in the form that a RawTable holds."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.reading.values import tidy
from fsrun.errors import InputError
from fsrun.wording import quoted, quoted_list

MANY_COLUMNS = 100  # So many are genes or the like, whose names may repeat.


def column_names(
    source: str, header: Collection[object], notes: list[str], are_genes: bool = False
) -> list[str]:
    """Tidy names. A column with none is named by its position, and a repeated gene gets a number."""
    positions: dict[str, int] = {}
    repeats: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        name = title = tidy(cell) or f"column {position}"
        if name in positions and not are_genes and len(header) <= MANY_COLUMNS:
            raise InputError(
                f"{source}: columns {positions[name]} and {position} are both named {quoted(name)}. "
                + ("If the file has no header, add `header: false`." if name[0].isdigit() else "Rename one.")
            )
        while name in positions:
            repeats[title] += 1
            name = f"{title} ({repeats[title] + 1})"
        positions[name] = position
    if repeats:
        notes.append(
            f"Kept each feature whose name repeats in {source}, and numbered the later ones, as in "
            f"{quoted(f'{next(iter(repeats))} (2)')}: {quoted_list(repeats)}."
        )
    return list(positions)


def columns_of(frame: pd.DataFrame) -> list[Array]:
    """A data frame's columns as a RawTable holds them."""
    columns: dict[int, Array] = {}
    if frame.shape[1] > 1000:  # pandas is slow to hand out many columns one by one.
        floats = np.flatnonzero(frame.dtypes == np.float64)
        columns = dict(zip(floats.tolist(), frame.take(floats, axis=1).to_numpy().T, strict=True))
    return [columns[n] if n in columns else _cells(frame.iloc[:, n]) for n in range(frame.shape[1])]


def _cells(column: pd.Series) -> Array:
    dtype = column.dtype
    if dtype.kind in "fiu":
        return column.to_numpy() if isinstance(dtype, np.dtype) else column.to_numpy(float, na_value=np.nan)
    if dtype == np.object_ and pd.api.types.infer_dtype(column, skipna=False) == "string":
        return column.to_numpy()
    return column.astype("string").to_numpy(object, na_value="")


def with_blanks(cells: Array, before: Array) -> Array:
    if cells.dtype.kind in "iu":  # As floats, long whole numbers would lose digits.
        cells = cells.astype(str).astype(object)
    return np.insert(cells, before, "" if cells.dtype == object else np.nan)


def is_blank(cells: Array) -> Array:
    return cells == "" if cells.dtype == object else np.isnan(cells)
