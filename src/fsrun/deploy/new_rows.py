"""Read the rows to predict. They may be in a plain file, or in one written like the training file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.checks.ids import named_like_id
from fsrun.data.features import read_like
from fsrun.data.reading.files import TYPED, OtherEncoding, read_table
from fsrun.data.reading.frames import from_frame
from fsrun.data.reading.table import OtherNotation, RawTable
from fsrun.data.reading.values import number_reader
from fsrun.data.spec import FileSpec
from fsrun.deploy.model import Card, Model
from fsrun.deploy.sheets import with_covariates
from fsrun.errors import InputError
from fsrun.models.transforms import first_negative, transformed
from fsrun.output_files import FilePath
from fsrun.schemas import validated
from fsrun.wording import quoted

NOTATION_KEYS = ("decimal", "thousands")
FORM_KEYS = ("encoding", "samples_in", *NOTATION_KEYS)  # How a file is written, not what its cells mean.
Settings = dict[str, Any]


@dataclass(frozen=True)
class NewRows:
    table: RawTable
    X: Array  # The model's features.
    notes: list[str]


def read_new_rows(
    model: Model, data: pd.DataFrame | FilePath, settings: Settings, sheets: list[RawTable]
) -> NewRows:
    """Every row of `data`, in its order. What `settings` state is never overruled."""
    card = model.card
    known = {key: value for key, value in card.reading.items() if key not in FORM_KEYS}
    notation = {key: card.reading[key] for key in NOTATION_KEYS if key in card.reading}
    marks = [_in_plain_notation(mark, notation) for mark in known.get("missing_values", ())]
    plain = known | {"missing_values": marks} | settings
    if not notation or any(key in settings for key in NOTATION_KEYS):
        return _encoded(card, _table(card, data, plain), sheets)
    readings, errors = [], []
    for read, options in ((_plain_table, plain), (_table, known | notation | settings)):
        try:
            readings.append(_encoded(card, read(card, data, options), sheets))
        except InputError as error:
            errors.append(error)
    if not readings:
        # A fault that is not one of notation shows that the notation was right.
        raise next((error for error in errors if not isinstance(error, OtherNotation)), errors[0])
    return _likelier(model, *readings) if len(readings) == 2 else readings[0]


def id_column(table: RawTable, card: Card) -> str | None:
    """The stated id, else the training file's, else any that the file has."""
    name = table.find(table.options.id, "id") if table.options.id else table.lookup(card.id_column or "")
    others = (column for column in table.columns if named_like_id(column) and column not in card.features)
    return name or table.row_names or next(others, None)


def _in_plain_notation(mark: str, notation: Settings) -> str:
    """A missing-value code such as 99,9 is the same code in a file that writes 99.9."""
    if not notation and re.fullmatch(r"-?[0-9]+,[0-9]{1,2}", mark):
        notation = {"decimal": ","}
    number = number_reader(notation.get("decimal"), notation.get("thousands"))(mark)
    return str(number).removesuffix(".0") if notation and number is not None and not mark.isdigit() else mark


def _encoded(card: Card, table: RawTable, sheets: list[RawTable]) -> NewRows:
    table = with_covariates(card, table, id_column(table, card), sheets)
    columns, notes = card.columns, list(table.notes)
    X, measured = read_like(table, columns, card.levels, card.width, notes), np.isin(columns, card.measured)
    if place := first_negative(X, measured):
        raise InputError(
            f"{table.at(place[0], columns[place[1]])}: {X[place]:g} is negative, but the model applies "
            f"`{card.transform}` itself. Give it the raw counts or intensities."
        )
    as_trained = pd.Index(columns).get_indexer(pd.Index(card.measured))  # A draw of reads follows the order.
    return NewRows(
        table, transformed(card.transform, X, as_trained, card.rarefy)[:, : len(card.features)], notes
    )


def _likelier(model: Model, plain: NewRows, trained: NewRows) -> NewRows:
    """3.614 is a number in two notations. They differ a thousandfold, so the training range can tell."""
    differs = (plain.X != trained.X) & ~np.isnan(plain.X + trained.X)
    if not differs.any():
        return plain
    row, column = np.argwhere(differs)[0]
    place = plain.table.at(row, model.card.features[column])
    ranges, with_commas = model.ranges, plain.table.options.separator in (",", None)
    for is_unlikely in (ranges.far, ranges.outside):
        plain_fits, trained_fits = (not is_unlikely(rows.X)[differs].all() for rows in (plain, trained))
        if trained_fits and not plain_fits:
            trained.notes.append(f"{place}: read points as thousands marks, as in the training file.")
            return trained
        if plain_fits and not trained_fits:
            break
    else:
        if not with_commas:
            raise InputError(
                f"{place}: the point in {quoted(f'{plain.X[row, column]:.3f}')} may mark decimals, "
                'or thousands as in the training file. Add `decimal: "."` or `thousands: "."`.'
            )
    plain.notes.append(f"{place}: read points as decimal marks, unlike in the training file.")
    return plain


def _plain_table(card: Card, data: pd.DataFrame | FilePath, settings: Settings) -> RawTable:
    try:
        return _table(card, data, settings)
    except OtherNotation:  # The file alone leaves the meaning of its points open.
        if card.reading.get("thousands") != ".":
            raise
        return _table(card, data, settings | {"decimal": "."})


def _table(card: Card, data: pd.DataFrame | FilePath, settings: Settings) -> RawTable:
    if isinstance(data, pd.DataFrame):
        return from_frame("the data frame", data, validated(FileSpec, settings))
    settings = settings | {"path": Path(data)}
    if any(suffix.lower() in TYPED for suffix in Path(data).suffixes):
        return _file(card, settings)
    if not card.width:
        settings = {"header": True} | settings  # Names may be numbers, as wavelengths are.
    if "samples_in" in settings or "samples_in" not in card.reading:
        return _file(card, settings)
    tables, errors = [], []
    for layout in (card.reading["samples_in"], "rows"):
        try:
            tables.append(_file(card, settings | {"samples_in": layout}))
        except OtherNotation:
            raise
        except InputError as error:
            errors.append(error)
    if not tables:
        raise errors[0]
    return max(tables, key=lambda t: (t.width == card.width, sum(bool(t.lookup(n)) for n in card.columns)))


def _file(card: Card, settings: Settings) -> RawTable:
    options = validated(FileSpec, settings)
    codes = [name for name in (options.id or card.id_column, *card.levels) if name]
    try:
        table = read_table(options, Path(), card.columns, codes, every_row=True)
    except OtherEncoding:
        if "encoding" in settings or "encoding" not in card.reading:
            raise
        return _file(card, settings | {"encoding": card.reading["encoding"]})
    found = id_column(table, card)
    if (
        found and not table.is_text(found) and table.options.separator
    ):  # Read it again, so that 007 stays 007.
        return read_table(options, Path(), card.columns, [found, *codes], every_row=True)
    return table
