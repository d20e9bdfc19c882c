"""Data frames, and Parquet files."""

import io

import numpy as np
import pandas as pd

from fsrun.data.limits import require_bytes, require_shape
from fsrun.data.reading.columns import column_names, columns_of
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.data.spec import FileSpec
from fsrun.errors import InputError, import_extra


def from_frame(source: str, frame: pd.DataFrame, options: FileSpec) -> RawTable:
    """A named index becomes a column; a `category` column is categorical even if it holds numbers."""
    require_shape(source, *frame.shape)
    if frame.empty:
        raise InputError(f"{source} holds no table.")
    levels = list(frame.index.names)
    if named := [n for n in levels if n is not None and levels.count(n) == 1 and n not in frame.columns]:
        frame = frame.reset_index(named)
    notes: list[str] = []
    names = column_names(source, frame.columns, notes)
    declared = frozenset(name for name, dtype in zip(names, frame.dtypes, strict=True) if dtype == "category")
    columns = dict(zip(names, columns_of(frame), strict=True))
    return RawTable(source, columns, np.arange(1, len(frame) + 1), options, declared=declared, notes=notes)


def read_parquet(request: Request, content: bytes) -> RawTable:
    source = request.source
    file = import_extra("pyarrow.parquet", "parquet", f"Reading {source}").ParquetFile(io.BytesIO(content))
    about = file.metadata
    require_shape(source, about.num_rows, about.num_columns)
    require_bytes(source, sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups)))
    return from_frame(source, file.read().to_pandas(), request.options)
