"""What a split design needs from the file: the order of the dates, and the names of the groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.checks.groups import Grouping
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import NO_NUMBER
from fsrun.errors import InputError
from fsrun.wording import quoted

_LAYOUTS = ("%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d%b%Y")
_SHORT_LAYOUTS = ("%d %m %y", "%m %d %y", "%y %m %d", "%d %b %y", "%d%b%y", "%m %Y", "%b %Y", "%B %Y")
_TIME_OF_DAY = r"(?i)[ ,]+[0-9]{1,2}:[0-9:.]+ ?([ap]m)?$"
_ADVICE = "Write the dates as year-month-day, such as 2021-03-31."


def date_ranks(table: RawTable, name: str) -> Array:
    """Each row's place among the distinct dates, so that their spelling cannot change a result."""
    codes, texts = table.texts(name)
    if (missing := np.array([table.is_missing(text, NO_NUMBER) for text in texts])[codes]).any():
        raise InputError(f"{table.at(missing.argmax(), name)}: the date is missing. Give every row one.")
    if table.share_of_numbers(name) == 1:  # Years, days since a start, or a spreadsheet's day numbers.
        return _ranks(table.numbers([name])[:, 0])
    written = pd.Series(texts, dtype="string")
    readings = [pd.to_datetime(written, format="ISO8601", errors="coerce", utc=True)]
    if readings[0].isna().any():
        days = written.str.replace(_TIME_OF_DAY, "", regex=True).str.replace(r"[-/., ]+", " ", regex=True)
        readings += [pd.to_datetime(days, format=f, errors="coerce") for f in (*_LAYOUTS, *_SHORT_LAYOUTS)]
    orders = [_ranks(each.astype("int64").to_numpy())[codes] for each in readings if each.notna().all()]
    if not orders:
        row = min(readings, key=lambda each: each.isna().sum()).isna().to_numpy()[codes].argmax()
        raise InputError(
            f"{table.at(row, name)}: cannot read {quoted(texts[codes[row]])} as a date. {_ADVICE}"
        )
    for other in orders[1:]:
        if (differs := other != orders[0]).any():
            row = differs.argmax()
            raise InputError(
                f"{table.at(row, name)}: in dates such as {quoted(texts[codes[row]])}, it is not clear which "
                f"part is the day, the month or the year. {_ADVICE}"
            )
    return orders[0]


def _ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def group_names(
    table: RawTable, groupings: Sequence[Grouping], groups: Array, kept: Array
) -> tuple[str, ...]:
    """Of the kept rows, by group number. A group joined from several is named after its first row."""
    codes, labels = groupings[0].labels(table)
    return tuple(str(labels[code]) for code in codes[kept][np.unique(groups[kept], return_index=True)[1]])
