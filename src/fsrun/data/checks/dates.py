"""Tell columns of dates, which are neither measurements nor categories."""

import re

import numpy as np

from fsrun.data.checks.ids import words
from fsrun.data.reading.table import RawTable

_DAY = r"(0?[1-9]|[12][0-9]|3[01])"
_MONTH = r"(0?[1-9]|1[0-2])"
_YEAR = r"(18|19|20)[0-9]{2}"
_MONTH_NAME = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    r"|nov(ember)?|dec(ember)?)\.?"
)
_FORMS = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_YEAR}[-/](0[1-9]|1[0-2])|{_MONTH}/{_YEAR}",
    rf"{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR}",
    rf"{_DAY}[-/]{_DAY}[-/][0-9]{{2}}|[0-3][0-9]\.[01][0-9]\.[0-9]{{2}}",
    rf"{_DAY}(st|nd|rd|th|\.)?[- /]?{_MONTH_NAME}[- /,]{{0,2}}({_YEAR}|[0-9]{{2}})",
    rf"{_MONTH_NAME}[- ]({_DAY}(st|nd|rd|th)?,? )?{_YEAR}",
)
_TIME = r"[ T:,]{1,2}[0-9]{1,2}:[0-9]{2}[0-9:.]*( ?[ap]m)? ?(z|utc|[+-][0-9:]{2,5})?"
_DATE = re.compile(rf"([a-z]{{3,9}}, )?({'|'.join(_FORMS)})({_TIME})?", re.IGNORECASE)
MOSTLY = 0.8  # The other cells may hold a remark, such as "unknown".


def holds_dates(table: RawTable, name: str) -> bool:
    """Dates in the usual written forms, as numbers such as 20240131, or as a spreadsheet's day numbers."""
    cells = table.columns[name]
    if table.is_text(name):
        return table.share(name, _is_date, n_cells=100) >= MOSTLY
    if "date" in (folded := name.casefold()) or "dob" in folded:
        days = cells[~np.isnan(cells)]
        is_named = not {"date", "dob", "birthdate"}.isdisjoint(words(name).split())
        if is_named and len(days) and days.min() > 0 and 10_000 < np.median(days) < 60_000:
            return True
    if cells[0] == cells[0] and not 1.8e7 < cells[0] < 2.1e7:  # Nearly every column ends here.
        return False
    filled = cells[~np.isnan(cells)][:1000]
    in_range = len(filled) >= 5 and ((filled > 1.8e7) & (filled < 2.1e7) & (filled % 1 == 0)).all()
    return bool(in_range) and all(_is_date(f"{number:.0f}") for number in filled)


def _is_date(text: str) -> bool:
    return bool(
        _DATE.fullmatch(text) or re.fullmatch(rf"{_YEAR}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])", text)
    )
