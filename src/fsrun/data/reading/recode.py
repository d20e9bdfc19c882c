"""The config's `recode`: other values for some of a column's cells."""

from dataclasses import replace

import numpy as np

from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import number_reader, tidy
from fsrun.errors import InputError, unknown
from fsrun.wording import quoted


def recoded(table: RawTable, strict: bool = False) -> RawTable:
    """If `strict`, each old value must occur. A test file or a few new rows may well lack one."""
    for column, changes in table.options.recode.items():
        if name := table.lookup(column):
            table = _recoded(table, name, changes, strict)
    return table


def _recoded(table: RawTable, name: str, changes: dict[str, str | None], strict: bool) -> RawTable:
    codes, texts = table.texts(name)
    level_codes, levels = table.labels(name)
    cells = np.array(texts, dtype=object)[codes]
    plain = number_reader(".", None)
    own = number_reader(table.options.decimal, table.options.thousands) if table.is_text(name) else plain
    numbers = np.array([own(text) for text in texts], dtype=float)[codes]
    for (old, new), level in zip(changes.items(), table.match(list(changes), levels), strict=True):
        # An empty cell, or a mark such as NA, is in no level.
        rows = level_codes == level if level >= 0 else np.array(texts, dtype=object)[codes] == tidy(old)
        if strict and not rows.any():
            raise InputError(
                f"{table.source}, {quoted(name)}: `recode` names an {unknown('value', old, levels)}"
            )
        cells[rows], numbers[rows] = new or "", np.array(plain(new or ""), dtype=float)
    # Codes such as 038 stay text, unless the recoding is what turns labels into numbers.
    were_codes = table.is_text(name) and all(own(level) is not None for level in levels)
    is_numeric = not were_codes and (np.isnan(numbers) == (cells == "")).all()
    columns = table.columns | {name: numbers if is_numeric else cells}
    changed = replace(
        table, columns=columns, declared=table.declared - {name} if is_numeric else table.declared
    )
    if name in table.origins:
        changed = replace(changed, origins={**table.origins, name: replace(changed, origins={})})
    return changed
