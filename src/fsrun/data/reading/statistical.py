"""SPSS, Stata and SAS files, with their value labels and missing-value codes."""

import io
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from fsrun.data.limits import require_shape
from fsrun.data.reading.frames import from_frame
from fsrun.data.reading.request import Request
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import tidy
from fsrun.errors import import_extra
from fsrun.wording import quoted_list

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_NO_ANSWER = re.compile(
    r"missing.*|unknown|refused|(don.t|do not) know|no (answer|data)|n/?a"
    r"|not (applicable|available|known|done|measured|recorded)",
    re.IGNORECASE,
)


def read_statistical(request: Request, content: bytes) -> RawTable:
    """The library turns the codes that the file declares as missing into missing values."""
    library = import_extra("pyreadstat", "spss", f"Reading {request.source}")
    read = getattr(library, READERS[request.suffix])
    encoding = {} if request.options.encoding == "utf-8" else {"encoding": request.options.encoding}
    about = read(io.BytesIO(content), metadataonly=True, **encoding)[1]
    require_shape(request.source, about.number_rows or 0, about.number_columns)
    frame, about = read(io.BytesIO(content), **encoding)
    value_labels = about.variable_value_labels
    if request.suffix == ".sas7bdat":  # SAS keeps labels in a file of their own.
        beside = (request.path.with_suffix(".sas7bcat"), request.path.with_name("formats.sas7bcat"))
        if catalogue := next((path for path in beside if path.is_file()), None):
            formats = library.read_sas7bcat(catalogue)[1].value_labels
            value_labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    numbers, masked = {}, []
    for name, labels in value_labels.items():
        column, labels = frame[name], _distinct(labels)
        no_answer = column.isin([code for code, label in labels.items() if _NO_ANSWER.fullmatch(label)])
        answers = column[~no_answer].dropna()
        if labels and (about.variable_measure.get(name) == "nominal" or answers.isin(labels).all()):
            texts = {
                code: labels.get(code, str(code).removesuffix(".0")) for code in column.dropna().unique()
            }
            frame[name] = column.map(texts).astype("category")
            numbers[tidy(name)] = {label: code for code, label in labels.items() if not isinstance(code, str)}
        elif no_answer.any():  # A measurement, with labels for a few special values.
            frame[name] = column.mask(no_answer)
            masked.append(name)
    table = replace(from_frame(request.source, frame, request.options), label_numbers=numbers)
    if masked:
        table.notes.append(
            f"Took values with a label such as 'unknown' as missing, in {quoted_list(masked)}."
        )
    return table


def _distinct(labels: dict[Any, str]) -> dict[Any, str]:
    """Two codes with one label are still two categories."""
    uses = Counter(map(tidy, labels.values()))
    return {
        code: tidy(label if uses[tidy(label)] == 1 else f"{label} ({str(code).removesuffix('.0')})")
        for code, label in labels.items()
    }
