"""Limit a study to the features that its validation cohort has too."""

import re
from collections.abc import Collection

from fsrun.data.advice import added
from fsrun.data.checks.ranges import WIDE
from fsrun.data.features import Features
from fsrun.data.reading.table import RawTable
from fsrun.data.spec import DataSpec
from fsrun.errors import InputError
from fsrun.wording import count, quoted, quoted_list

MOST_ABSENT = 0.5  # Two assays differ in some features. A larger share suggests other names or another file.
MOST_TO_DROP = 5


def common_features(
    found: Features,
    table: RawTable,
    test: RawTable,
    needed: Collection[str],
    spec: DataSpec,
    notes: list[str],
) -> Features:
    """Only the test file's header is read, so nothing is learnt from its rows. `needed` must be there."""
    absent = [name for name in found.names if not test.lookup(name)]
    if not absent or (table.width and test.width):  # Without headers, a missing column shifts the others.
        return found
    for name in absent:
        if name in needed:
            test.find(name, "feature", "The config names it, so the test file must have it too.")
    finding = f"{test.source} lacks {count(len(absent), 'column')} of the {len(found.names)} features of "
    finding += f"{table.source}: {quoted_list(absent)}."
    if len(absent) == len(found.names):
        raise InputError(f"{finding} Its own columns are {quoted_list(test.columns)}. Use the same names.")
    if not spec.common_features:
        _require_expected(absent, len(found.names), table, test, spec, finding)
    common = found.without(set(absent))
    notes.append(f"{finding} The study uses the {len(common.names)} that both files have.")
    return common


def _require_expected(
    absent: list[str], n_features: int, table: RawTable, test: RawTable, spec: DataSpec, finding: str
) -> None:
    extra = [name for name in test.columns if name not in test.origins and not table.lookup(name)]
    by_letters = {_letters(name): name for name in extra}
    respelt = [(name, by_letters[_letters(name)]) for name in absent if _letters(name) in by_letters]
    if n_features > WIDE and len(absent) <= MOST_ABSENT * n_features and not respelt:
        return
    if respelt:
        finding += f" It seems to spell {quoted(respelt[0][0])} as {quoted(respelt[0][1])}."
    elif extra:
        finding += f" Only the test file has {quoted_list(extra)}."
    fix = added(spec, "drop", *absent) if len(absent) <= MOST_TO_DROP else "`common_features: true`"
    raise InputError(f"{finding} Correct the header, or add {fix} to use only the features of both files.")


def _letters(name: str) -> str:
    """R writes IL-6 as IL.6, and 7SK as X7SK."""
    return re.sub(r"^x(?=[0-9])|[\W_]", "", name.casefold())
