"""Excel, Parquet, ARFF and MATLAB files, and data frames."""

import io
import math
import zipfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from fsrun.data.limits import require_bytes, require_shape
from fsrun.data.reading.delimited import as_lines, read_lines
from fsrun.data.reading.table import RawTable, column_names, columns_of
from fsrun.data.reading.values import name_key
from fsrun.data.spec import FileSpec
from fsrun.errors import InputError, import_extra, unknown
from fsrun.wording import quoted, quoted_list

Sheet = Iterable[Sequence[Any]]


def from_frame(source: str, frame: pd.DataFrame, options: FileSpec) -> RawTable:
    """A named index becomes a column; a `category` column is categorical even if it holds numbers."""
    require_shape(source, *frame.shape)
    if frame.empty:
        raise InputError(f"{source} holds no table.")
    levels = list(frame.index.names)
    if named := [n for n in levels if n is not None and levels.count(n) == 1 and n not in frame.columns]:
        frame = frame.reset_index(named)
    names = column_names(source, frame.columns)
    declared = frozenset(name for name, dtype in zip(names, frame.dtypes, strict=True) if dtype == "category")
    columns = dict(zip(names, columns_of(frame), strict=True))
    return RawTable(source, columns, np.arange(1, len(frame) + 1), options, declared=declared)


def read_parquet(source: str, content: bytes, options: FileSpec) -> RawTable:
    file = import_extra("pyarrow.parquet", "parquet", f"Reading {source}").ParquetFile(io.BytesIO(content))
    about = file.metadata
    require_shape(source, about.num_rows, about.num_columns)
    require_bytes(source, sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups)))
    return from_frame(source, file.read().to_pandas(), options)


def read_arff(source: str, text: str, options: FileSpec) -> RawTable:
    from scipy.io import arff

    try:
        records, about = arff.loadarff(io.StringIO(text))
    except (NotImplementedError, ValueError, IndexError, StopIteration, arff.ArffError) as error:
        raise InputError(
            f"{source} cannot be read as ARFF: {str(error)[:200] or 'it has no @data line'}. Sparse "
            "rows, string attributes and labels outside ASCII are not supported: save such a file as CSV."
        ) from error
    frame = pd.DataFrame(records)
    for name, kind in zip(about.names(), about.types(), strict=True):
        if kind == "nominal":
            frame[name] = frame[name].str.decode("ascii").astype("category")
    return replace(from_frame(source, frame, options), unit="data row")


def read_matlab(source: str, content: bytes, options: FileSpec) -> RawTable:
    """`X`, samples by features, and `Y`. Its columns are named X1, X2, ... and Y."""
    from scipy.io import loadmat, whosmat
    from scipy.sparse import issparse

    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{source} is in MATLAB's 7.3 format. Save it again with save(..., '-v7').")
    shapes = {name: shape for name, shape, _ in whosmat(io.BytesIO(content))}
    names = [name for letter in "XY" for name in shapes if name.upper() == letter]
    if [name.upper() for name in names] not in (["X", "Y"], ["X"]):
        raise InputError(f"{source} needs the variables X and Y, but holds {quoted_list(shapes) or 'none'}.")
    for name in names:
        require_shape(source, math.prod(shapes[name][:-1]), shapes[name][-1] if name == names[0] else 1)
    variables = loadmat(io.BytesIO(content), variable_names=names, simplify_cells=False)
    X, *Y = (variables[name].toarray() if issparse(variables[name]) else variables[name] for name in names)
    if X.ndim != 2 or X.dtype.kind not in "fiub":
        raise InputError(f"{source}: X must be a matrix of real numbers.")
    columns = {f"X{number}": column for number, column in enumerate(X.astype(float).T, 1)}
    for y in Y:
        if y.size != len(X):
            raise InputError(f"{source}: X has {len(X)} rows, but Y has {y.size}. Give each sample a row.")
        labels = [np.squeeze(cell).item() for cell in y.flat]  # A cell array wraps each label in an array.
        columns["Y"] = columns_of(pd.DataFrame(labels))[0]
    if not X.size:
        raise InputError(f"{source} holds no table.")
    return RawTable(source, columns, np.arange(1, len(X) + 1), options)


def read_workbook(
    source: str,
    content: bytes,
    suffix: str,
    options: FileSpec,
    wanted: set[str],
    verbatim: Collection[str],
    every_row: bool = False,
) -> RawTable:
    """A sheet becomes text, so that its titles, header and marks are judged as in a CSV file."""
    sheets = _old_sheets(content) if suffix == ".xls" else _sheets(source, content, every_row)
    name, sheet = _choose_sheet(source, sheets, options.sheet, wanted)
    decimal = options.decimal or ("," if options.thousands == "." else ".")
    grid, n_rows, width = [], 0, 0
    for number, row in enumerate(sheet, 1):
        if any(cell is not None for cell in row):
            n_rows = number  # Rows further down have only a format.
        cells = [_cell_text(cell, decimal) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            width = max(width, len(cells))
            require_shape(source, number, width)
        grid.append(cells)
    padded = (row + [""] * (width - len(row)) if row or every_row else row for row in grid[:n_rows])
    as_text = options.model_copy(update={"separator": "\t", "decimal": decimal})
    table = read_lines(source, as_lines(padded, "\t"), as_text, wanted, verbatim, every_row)
    if len(sheets) > 1 and options.sheet is None:
        table.notes.insert(0, f"Read the sheet {quoted(name)} of {source}.")
    return table


def _cell_text(cell: Any, decimal: str) -> str:
    return "" if cell is None else str(cell).replace(".", decimal) if isinstance(cell, float) else str(cell)


def _sheets(source: str, content: bytes, every_row: bool) -> dict[str, Sheet]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_bytes(source, sum(member.file_size for member in archive.infolist()))
    sheets = load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # The stated size is often wrong.
    return {sheet.title: map(_values, sheet.rows) if every_row else sheet.values for sheet in sheets}


def _values(row: Sequence[Any]) -> list[Any]:
    """Empty text, which pandas writes for a missing value, stays apart from a cell that was never filled."""
    return ["" if cell.value is None and cell.data_type != "n" else cell.value for cell in row]


def _old_sheets(content: bytes) -> dict[str, Sheet]:
    frames = pd.read_excel(io.BytesIO(content), None, header=None, dtype=object, na_filter=False)
    return {name: frame.to_numpy().tolist() for name, frame in frames.items()}


def _choose_sheet(
    source: str, sheets: dict[str, Sheet], stated: str | None, wanted: Collection[str]
) -> tuple[str, Sheet]:
    """The one stated, the only one in use, or the only one whose header names a wanted column."""
    if stated is not None:
        for name, sheet in sheets.items():
            if name_key(name) == name_key(stated):
                return name, sheet
        raise InputError(f"{source}: {unknown('sheet', stated, sheets)}")
    used, likely = [], []
    for name in sheets:
        rows = iter(sheets[name])
        top = list(islice(rows, 100))
        sheets[name] = chain(top, rows)
        if any(cell not in (None, "") for row in top for cell in row):
            used.append(name)
        if any(name_key(str(cell)) in wanted for row in top for cell in row):
            likely.append(name)
    choices = likely or used or list(sheets)[:1]
    if len(choices) != 1:
        raise InputError(f"{source} has the sheets {quoted_list(used)}. Choose one with `sheet: NAME`.")
    return choices[0], sheets[choices[0]]
