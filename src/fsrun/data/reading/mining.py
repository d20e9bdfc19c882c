"""The text formats of machine-learning tools: ARFF (WEKA), its dialect KEEL, and LIBSVM."""

import io
import re

import numpy as np

from fsrun.arrays import Array
from fsrun.data.limits import require_shape
from fsrun.data.reading.columns import column_names
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.errors import InputError

ARFF_START = re.compile(rb"(\s*+%.*\n)*+\s*+@relation\b", re.IGNORECASE)
# A line with a label alone is a sample whose features are all zero.
LIBSVM_START = re.compile(
    rb"(#.*\n|[+-]?[\d.]*+ *\n)*+[+-]?[\d.e+-]+([ \t]+qid:\d+)?([ \t]+\d+:[\d.eE+-]+)++[ \t]*(#.*)?(\n|$)"
)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|[a-z]+)(.*)", re.IGNORECASE)
_NUMERIC = ("numeric", "real", "integer")


def read_arff(request: Request, content: bytes) -> RawTable:
    import arff

    source, lines = request.source, content.decode().replace("<null>", "?").split("\n")
    start = next((n for n, line in enumerate(lines, 1) if line.strip().lower().startswith("@data")), None)
    if start is None:
        raise InputError(f"{source} has no @data line, which an ARFF file needs.")
    names, kinds, omitted = [], [], []
    # The library refuses many real headers, so it gets a plain one with the same line numbers.
    header = ["@relation plain", *["%"] * (start - 2), "@data"]
    for number, line in enumerate(lines[1:start], 1):
        if not (attribute := _ATTRIBUTE.match(line)):
            continue
        name, kind, rest = attribute[1], attribute[2].lower(), attribute[3]
        if kind not in (*_NUMERIC, "{", "string", "date"):
            raise InputError(f"{source}, line {number + 1}: attributes of the type {kind!r} cannot be read.")
        first_label = re.match(rf"\s*({_QUOTED}|[^,}}]*)", rest) if kind == "{" else None
        names.append(_unquoted(name))
        kinds.append(kind)
        omitted.append(0.0 if kind in _NUMERIC else _unquoted(first_label[1]) if first_label else "")
        header[number] = f"@attribute a{number} {'real' if kind in _NUMERIC else 'string'}"
    body = [line.strip() for line in lines[start:]]
    places = np.flatnonzero([line[:1] not in ("", "%") for line in body]) + start + 1
    if not names or not places.size:
        raise InputError(f"{source} holds no table.")
    require_shape(source, len(places), len(names))
    is_sparse = lines[places[0] - 1].lstrip().startswith("{")
    decoded = arff.load(header + body, return_type=arff.LOD_GEN if is_sparse else arff.DENSE_GEN)["data"]
    cells, row = np.tile(np.array(omitted, dtype=object), (len(places), 1)), 0
    try:
        for values in decoded:
            cells[row, list(values) if is_sparse else slice(None)] = (
                [*values.values()] if is_sparse else values
            )
            row += 1
    except (arff.ArffException, ValueError, IndexError) as error:
        raise InputError(
            f"{source}, line {places[row]}: this row does not fit the {len(names)} attributes. Check the "
            "number of values, that numeric ones are numbers, and that a text with a space is in quotes."
        ) from error
    notes: list[str] = []
    names = column_names(request.source, names, notes)
    columns = {name: _column(column, kind) for name, kind, column in zip(names, kinds, cells.T, strict=True)}
    declared = frozenset(name for name, kind in zip(names, kinds, strict=True) if kind == "{")
    return RawTable(
        source, columns, places, request.options, "line", declared, fixed_layout=True, notes=notes
    )


def _column(cells: Array, kind: str) -> Array:
    return cells.astype(float) if kind in _NUMERIC else np.array([cell or "" for cell in cells], dtype=object)


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(_QUOTED, text) else text.strip()


def read_libsvm(request: Request, content: bytes) -> RawTable:
    """The columns are `label`, then `feature 1` and so on, by the file's own numbers."""
    from sklearn.datasets import load_svmlight_file

    sparse, labels = load_svmlight_file(io.BytesIO(content), zero_based=True)
    # A file does not show the features that are zero in all its rows, but the training file may have them.
    known = [int(key[8:]) for key in request.wanted if re.fullmatch(r"feature \d+", key)]
    width = max([sparse.shape[1], *(number + 1 for number in known)])
    require_shape(request.source, len(labels), width)
    sparse.resize(len(labels), width)
    first = 0 if 0 in known or 0 in sparse.indices else 1
    features = {f"feature {n}": column for n, column in enumerate(sparse.T.toarray()[first:], first)}
    return RawTable(
        request.source, {"label": labels} | features, np.arange(1, len(labels) + 1), request.options
    )
