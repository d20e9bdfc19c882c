"""Give new rows the covariates that the training rows took from a sample sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fsrun.data.checks.ranges import WIDE
from fsrun.data.join import join
from fsrun.data.reading.files import read_table
from fsrun.data.reading.frames import from_frame
from fsrun.data.reading.recode import recoded
from fsrun.data.reading.table import RawTable
from fsrun.data.spec import FileSpec
from fsrun.deploy.model import Card
from fsrun.errors import InputError
from fsrun.output_files import FilePath
from fsrun.schemas import validated
from fsrun.wording import quoted_list

Sheet: TypeAlias = pd.DataFrame | FilePath | Mapping[str, Any]  # A mapping has a `path` and reading keys.


def read_sheets(card: Card, given: Sheet | Sequence[Sheet] | None) -> list[RawTable]:
    sheets: Any = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return [_read_sheet(card, sheet) for sheet in sheets] if card.covariates else []


def _read_sheet(card: Card, sheet: Sheet) -> RawTable:
    if isinstance(sheet, pd.DataFrame):
        return from_frame("the sample sheet", sheet, FileSpec())
    options = validated(FileSpec, dict(sheet) if isinstance(sheet, Mapping) else {"path": Path(sheet)})
    if options.path is None:
        raise InputError("`response` needs a `path`")
    return read_table(options, Path(), card.covariates, card.levels)


def with_covariates(card: Card, table: RawTable, own_id: str | None, sheets: Sequence[RawTable]) -> RawTable:
    """`table`, recoded. Each covariate comes from a sheet if one has it, and else from `table` itself."""
    if not card.covariates:
        return recoded(table)
    joined = table
    homes: dict[str, RawTable] = {}
    for sheet in sheets:
        found = {name: own for name in card.covariates if (own := sheet.lookup(name))}
        key = own_id or next(iter(table.columns))
        joined = join(joined, key, sheet, found.values(), "Set `id` for each file.")
        if len(joined) < len(table):
            lost = table.where(~np.isin(table.places, joined.places))
            raise InputError(
                f"{sheet.source} has no row for the samples in {lost} of {table.source}. Add them."
            )
        table.notes.extend(sheet.notes)
        homes |= {name: joined.origins[own] for name, own in found.items()}
    for name in card.covariates:
        # Among genes, a name that differs only in case is probably not the covariate.
        if name in table.columns or (len(table.columns) <= WIDE and table.lookup(name)):
            homes.setdefault(name, table.home(name))
    if absent := [name for name in card.covariates if name not in homes]:
        fix = f"No such column is in {quoted_list(sheet.source for sheet in sheets)}."
        raise InputError(
            f"The model needs {quoted_list(absent)}, which {table.source} lacks. "
            + (fix if sheets else "Name the sample sheet of the new rows with --response FILE.")
        )
    origins = {name: _as_trained(home, name, card.covariates[name]) for name, home in homes.items()}
    table = recoded(table)
    columns = table.columns | {name: home.columns[name] for name, home in origins.items()}
    return replace(table, columns=columns, origins={**table.origins, **origins})


def _as_trained(home: RawTable, name: str, reading: dict[str, Any]) -> RawTable:
    """The one column, with the missing values and recoding of the training sheet unless others are stated."""
    own = home.find(name, "covariate")
    stated = home.options.model_dump(include=set(FileSpec.model_fields), exclude_defaults=True)
    marks = {key: [*reading.get(key, ()), *stated.get(key, ())] for key in ("missing_values", "not_missing")}
    recode = {"recode": reading.get("recode", {}) | stated.get("recode", {})}
    column = replace(
        home,
        columns={name: home.columns[own]},
        options=validated(FileSpec, reading | stated | marks | recode),
        declared=frozenset([name] if own in home.declared else []),
        origins={},
    )
    return recoded(column)
