"""What a report needs to know about each row, and no model reads: its id and its subgroups."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from fsrun.arrays import Array
from fsrun.data.features import FEW_LEVELS, MOST_LEVELS
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import tidy_all
from fsrun.errors import InputError
from fsrun.wording import quoted

Tables = Sequence[RawTable]  # The main table, then any test table.


class Subgroups(BaseModel):
    """One column's division of the rows."""

    column: str
    levels: list[str]
    codes: list[int] = Field(repr=False)  # Each row's place in `levels`, or -1 where it is missing.


def read_ids(tables: Tables, column: str | None, kept: Array) -> Array:
    """Each kept row's id, or else where it is in its file, as in "line 2"."""
    parts = []
    for table in tables:
        name = column and table.lookup(column)
        if name and table.is_text(name):
            parts.append(np.array(tidy_all(table.columns[name].tolist()), object))
        elif name:
            codes, texts = table.texts(name)
            parts.append(np.array(texts, object)[codes])
        else:
            parts.append(np.array([f"{table.unit} {place}" for place in table.places.tolist()], object))
    return np.concatenate(parts)[kept]


def read_subgroups(tables: Tables, given: str, kept: Array, categorical: bool) -> Subgroups:
    """A level for each label. Numbers with many values are cut at the main table's median."""
    main, names = tables[0], [table.find(given, "`subgroups`") for table in tables]
    name = names[0]
    levels = list(main.labels(name)[1])
    is_number = name not in main.declared and not categorical and main.share_of_numbers(name) > 0.5
    if is_number and len(levels) > FEW_LEVELS:
        columns = [table.numbers([own])[:, 0] for table, own in zip(tables, names, strict=True)]
        return _halves(name, np.concatenate(columns)[kept], int(kept[: len(main)].sum()))
    for table, own in zip(tables[1:], names[1:], strict=True):
        levels += table.labels_among(own, levels)[2]
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"{main.source}: {quoted(name)} has {len(levels)} different labels, and a column in `subgroups` "
            f"can have {MOST_LEVELS}. Merge some labels, or take it out of `subgroups`."
        )
    if all(level.isdecimal() for level in levels):
        levels.sort(key=int)
    codes = [table.labels_among(own, levels)[0] for table, own in zip(tables, names, strict=True)]
    return Subgroups(column=name, levels=levels, codes=np.concatenate(codes)[kept].tolist())


def _halves(name: str, values: Array, n_own: int) -> Subgroups:
    cut = float(f"{np.nanmedian(values[:n_own]):.6g}")
    if cut >= np.nanmax(values[:n_own]):  # Or one half would be empty.
        levels, upper = [f"below {cut:g}", f"{cut:g} or more"], values >= cut
    else:
        levels, upper = [f"up to {cut:g}", f"above {cut:g}"], values > cut
    return Subgroups(column=name, levels=levels, codes=np.where(np.isnan(values), -1, upper).tolist())
