"""Tell columns that name rows from columns that measure them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.advice import Problems, Undecided, added, all_settings
from fsrun.data.reading.table import RawTable
from fsrun.data.spec import DataSpec
from fsrun.errors import InputError
from fsrun.wording import quoted, quoted_list

_WHO = "patient|pat|pt|subject|subj|sample|participant|person|case|record|row|customer|user|animal|specimen"
_NUMBER = "id|no|nr|num|number|code|name|key|#"
_SURE_NAME = re.compile(
    rf"(.* )?(ids?|identifier|uuid|mrn|barcode|accession)|id .*|({_WHO}) ?({_NUMBER})|unnamed: \d+|[ps]id"
    rf"|id ?({_NUMBER})|(hospital|nhs|chart|medical record) ?(no|nr|num|number|#)"
)
_SUBJECT_NAME = re.compile(
    r"(.* )?(patient|pat|pt|subject|subj|participant|person|individual|donor|animal|mouse|rat)"
    rf"( ?({_NUMBER}|identifier|barcode))?|mrn|pid|usubjid|(hospital|nhs) ?(no|nr|num|number|#)"
)
_CATEGORY_NAME = re.compile(
    r"(.* )?(site|cent(er|re)|clinic|hospital|ward|batch|plate|region|country|state"
    r"|(sub)?type|histology|tissue|age|year|month|week|day|time|visit|dose|grade|stage)( .*)?"
)
_LIKELY_NAME = re.compile(rf"{_WHO}|{_NUMBER}|index|idx|obs|serial|s ?no|sl no|sr no|cell line")
FEW = 10  # A likely name means nothing with this few values: "case" is often 0 or 1.
ENOUGH_ROWS = 20  # In fewer, measurements often happen to look like ids.


def named_like_id(name: str) -> bool:
    return bool(_SURE_NAME.fullmatch(words(name)))


def named_like_subject(name: str) -> bool:
    return bool(_SUBJECT_NAME.fullmatch(words(name)))


def named_like_category(name: str) -> bool:
    return bool(_CATEGORY_NAME.fullmatch(words(name))) and not named_like_subject(name)


def find_ids(table: RawTable, names: Sequence[str], spec: DataSpec, problems: Problems) -> list[str]:
    """Those of `names` that are ids. Stops at one that could equally be a measurement."""
    ids, distinct_integers = [], {}
    for name in names:
        if table.is_text(name) and named_like_id(name) and len(set(table.columns[name][:FEW]) - {""}) > 1:
            ids.append(name)
            continue
        values = _whole_or_text(table, name)
        if values is None:
            continue
        is_text = values.dtype == object
        text = words(name)
        by_name = _SURE_NAME.fullmatch(text) or _LIKELY_NAME.fullmatch(text)
        if not by_name and len(set(values[:FEW].tolist())) < min(len(values), FEW) / 2:
            continue  # Most columns need no full count.
        count = len(pd.unique(values))
        unique = count == len(values) and 2 * count > len(table)
        if (by_name and count > (1 if _SURE_NAME.fullmatch(text) else FEW)) or (
            unique and (name == table.row_names or (count > FEW and (is_text or _is_run(values))))
        ):
            ids.append(name)
        elif not is_text and count >= max(0.9 * len(table), ENOUGH_ROWS):
            distinct_integers[name] = values
    if len(distinct_integers) <= 2:  # More make a table of counts.
        for name, values in distinct_integers.items():
            with problems:
                _require_measurement(table, name, values, spec)
    return ids


def _require_measurement(table: RawTable, name: str, values: Array, spec: DataSpec) -> None:
    if table.width and name == next(iter(table.columns)):
        sign = "it comes first"
    elif (np.diff(values) > 0).all():
        sign = "they rise from row to row"
    elif values.min() >= 1e6 and len(f"{values.min():.0f}") == len(f"{values.max():.0f}"):
        sign = "they are equally long"
    else:
        return
    as_id = {"drop": [*spec.drop, name]} if spec.id else {"id": name}
    raise Undecided(
        f"{table.source}: {quoted(name)} may be an id, because it holds different whole numbers "
        f"(such as {quoted_list(map(int, values[:3]))}) and {sign}.",
        f"Add {all_settings(as_id)} if it is one, or {added(spec, 'keep', name)} if it is a measurement.",
        as_id,
    )


def _whole_or_text(table: RawTable, name: str) -> Array | None:
    """The cells that hold anything, unless they are measured in fractions or units."""
    cells = table.columns[name]
    if table.is_text(name):
        if named_like_id(name) or name == table.row_names or not table.holds_amounts(name):
            return cells[cells != ""]
        if table.share_of_numbers(name) < 1:
            return None
        try:
            cells = table.numbers([name])[:, 0]
        except InputError:  # It is reported when the features are read.
            return None
    if cells.dtype.kind == "f":
        if any(cell % 1 > 0 for cell in cells[:5].tolist()):
            return None
        cells = cells[np.isfinite(cells)]
        if (cells % 1).any():
            return None
    return cells


def is_row_number(table: RawTable, name: str) -> bool:
    """Whether an id column only counts the rows, and so differs even between copies of one row."""
    is_named = bool(re.search(f"{_WHO}|id", words(name))) and words(name) not in ("row", "index", "idx")
    return not table.is_text(name) and not is_named and _is_run(table.columns[name])


def plainly_distinct(cells: Array) -> bool:
    """A quick test that no two cells can be spellings of one label."""
    if cells.dtype != object:
        return len(pd.unique(cells)) == len(cells)
    labels = cells.tolist()
    text = "\n" + "\n".join(labels)
    has_variants = not text.isascii() or any(mark in text for mark in (" ", "\t", ".", ",", "+", "\n0"))
    if not (text.isupper() or text.islower()):
        labels = text.lower().split("\n")[1:]
    return not has_variants and len(set(labels)) == len(cells)


def _is_run(values: Array) -> bool:
    """Whether distinct whole numbers leave hardly a gap, as row numbers do in any order."""
    return len(values) >= ENOUGH_ROWS and float(values.max()) - float(values.min()) < 1.25 * len(values)


def words(name: str) -> str:
    return " ".join(re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_.-]", " ", name).casefold().split())
