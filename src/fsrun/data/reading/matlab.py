"""MATLAB files: one matrix of features, and vectors with a value for each sample."""

import io
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.limits import require_shape
from fsrun.data.reading.columns import columns_of
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import name_key
from fsrun.errors import InputError, unknown
from fsrun.wording import quoted, quoted_list


def read_matlab(request: Request, content: bytes) -> RawTable:
    """The columns of a matrix `feat` are named feat1, feat2 and so on. A vector keeps its name."""
    from scipy.io import loadmat, whosmat

    source, options = request.source, request.options
    if content.startswith(b"MATLAB 7.3"):
        raise InputError(f"{source} is in MATLAB's 7.3 format. Save it again with save(..., '-v7').")
    for _, shape, _ in whosmat(io.BytesIO(content)):
        require_shape(source, math.prod(shape[:-1]), shape[-1] if shape[0] > 1 else 1)
    variables = dict(_arrays(source, loadmat(io.BytesIO(content))))
    name = _matrix_name(request, variables)
    X = variables.pop(name).astype(float)
    vectors = {key: array for key, array in variables.items() if array.size == max(array.shape)}
    asked = [key for key in vectors if name_key(key) in request.wanted]
    sizes = {vectors[key].size for key in asked or vectors}
    # Without a target, a vector as long as a row may just name the features.
    turned = len(X) not in sizes and X.shape[1] in sizes and (asked or not request.every_row)
    if turned or options.samples_in == "columns":
        X = X.T
    if wrong := [key for key in asked if vectors[key].size != len(X)]:
        raise InputError(
            f"{source}: {quoted(name)} has {len(X)} samples, but {quoted(wrong[0])} has "
            f"{vectors[wrong[0]].size} values. Give each sample one value."
        )
    columns = {f"{name}{number}": column for number, column in enumerate(X.T, 1)}
    table = RawTable(source, columns, np.arange(1, len(X) + 1), options)
    if turned:
        table.notes.append(f"Read each column of {quoted(name)} in {source} as a sample.")
    return table.annotated({key: _cells(array) for key, array in vectors.items() if array.size == len(X)})


def _arrays(source: str, variables: Mapping[str, Any]) -> Iterator[tuple[str, Array]]:
    """Dense arrays by name. The fields of a struct count as variables."""
    for name, value in variables.items():
        if hasattr(value, "toarray"):
            require_shape(source, *value.shape)
            value = value.toarray()
        if not isinstance(value, np.ndarray) or not value.size or name.startswith("__"):
            continue
        if not value.dtype.names:
            yield name.upper() if name in ("x", "y") else name, value
        elif value.size == 1:
            yield from _arrays(source, {field: value[field].item() for field in value.dtype.names})


def _matrix_name(request: Request, variables: dict[str, Array]) -> str:
    numeric = {name: a for name, a in variables.items() if a.ndim == 2 and a.dtype.kind in "fiub"}
    if (stated := request.options.sheet) is not None:
        if stated not in numeric:
            raise InputError(f"{request.source}: `sheet` names an {unknown('matrix', stated, numeric)}")
        return stated
    matrices = [name for name, array in numeric.items() if min(array.shape) > 1]
    if "X" in numeric:
        return "X"
    if len(matrices) > 1:
        raise InputError(
            f"{request.source} holds the matrices {quoted_list(matrices)}. "
            "Say which has the features, with `sheet: NAME`."
        )
    if not numeric:
        raise InputError(
            f"{request.source} holds no matrix of real numbers. Save a MATLAB table with writetable instead."
        )
    return matrices[0] if matrices else max(numeric, key=lambda name: numeric[name].size)


def _cells(vector: Array) -> Array:
    """A cell array wraps each value in an array of its own."""
    values = [np.ravel(cell)[0].item() if np.size(cell) else None for cell in vector.flat]
    return columns_of(pd.DataFrame(values))[0]
