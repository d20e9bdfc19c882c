"""What to do about subjects that repeat, within the training file or between it and the test file."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.advice import Undecided, added, all_settings
from fsrun.data.checks import ids
from fsrun.data.checks.groups import Grouping, linked
from fsrun.data.checks.subjects import RepeatSign, Suspect
from fsrun.data.reading.table import RawTable
from fsrun.data.spec import DataSpec
from fsrun.wording import count


def repeated_ids(table: RawTable, candidates: Iterable[Suspect], units: Array) -> list[RepeatSign]:
    """Ids that repeat across `units`. Their name is evidence enough."""
    signs = []
    for suspect in candidates:
        name = suspect.grouping.column
        if not _is_named_id(table, suspect):
            continue
        codes, levels = suspect.grouping.labels(table)
        # A response file often has ids of sites and plates, which are few and large.
        is_small = len(levels) > max(ids.FEW, len(codes) / len(levels) if levels else 0)
        is_subject = ids.named_like_subject(name) and len(levels) > ids.FEW
        if (suspect.is_id or is_small or is_subject) and _split_values(codes, units).any():
            weight = 0.1 * np.log(len(levels)) + 0.3 * is_subject
            signs.append(RepeatSign(suspect.grouping, weight=weight))
    return signs


def stop_at_repeats(
    table: RawTable, signs: Sequence[RepeatSign], units: Array, stated: Sequence[Grouping], spec: DataSpec
) -> None:
    if not signs:
        return
    sign = max(signs, key=lambda found: found.weight)
    grouping, name = sign.grouping, sign.grouping.column
    home = table.home(name)
    codes = pd.factorize(grouping.keys(table))[0]
    rows = codes == _split_values(codes, units).argmax()
    example = f"{grouping.label_at(table, rows.argmax())} is in {home.where(rows)}"
    seen = f"the id {grouping} repeats"
    if sign.alike:
        seen = f"rows with the same {grouping} are much alike, as the rows of one subject are"
    text = f"{home.source}: {seen} ({example}), so one subject could be both trained and tested on."
    drop = {"drop": [*spec.drop, name]}
    otherwise = f"{all_settings(drop)} if they are unrelated"
    if not grouping.pattern and name not in table.origins:
        key = "keep" if sign.alike else "categorical"
        otherwise += f", or {added(spec, key, name)} if it is a feature"
    is_subject = sign.alike or ids.named_like_subject(name)
    if not stated:
        fix = f"Add {all_settings(grouping.settings())} to keep such rows together, or {otherwise}."
        if codes.min() < 0 and is_subject:
            raise Undecided(text, f"Fill its empty cells ({home.where(codes < 0)}). {fix}")
        is_enough = codes.min() >= 0 and codes.max() >= (5 if is_subject else ids.FEW)
        raise Undecided(text, fix, grouping.settings() if is_enough else drop)
    better = _regrouped(grouping, codes, units, stated) if is_subject and codes.min() >= 0 else None
    fix = f"Add {all_settings(drop)} if that is intended."
    if better:
        fix = f"Write {all_settings(better)}, or add {otherwise}."
    raise Undecided(text, f"Those rows differ in `group`. {fix}", better or drop)


def shared_ids(table: RawTable, test: RawTable, candidates: Iterable[Suspect]) -> list[Grouping]:
    """Ids that mean the same in both files. Plain numbers may just count each file's rows."""
    return [
        suspect.grouping
        for suspect in candidates
        if _is_named_id(table, suspect)
        and test.lookup(name := suspect.grouping.column)
        and (ids.named_like_subject(name) or (suspect.is_id and not _counts_rows(table, name)))
        and len(pd.unique(table.columns[name])) > ids.FEW
    ]


def external_rows(
    table: RawTable, test: RawTable, groupings: Iterable[Grouping], spec: DataSpec, notes: list[str]
) -> Array:
    """Which rows of the test file to use, given that no subject should also be in the training file."""
    shared = np.zeros(len(test), dtype=bool)
    finding = ""
    for grouping in groupings:
        keys = pd.Index(grouping.keys(test))
        rows = keys.isin(grouping.keys(table)) & keys.notna()
        if rows.any() and not finding:
            name, row = test.find(grouping.column, "id"), rows.argmax()
            kind = "group" if grouping.column in map(table.lookup, spec.group_columns) else "subject"
            finding = (
                f"{test.home(name).at(row, name)}: the {kind} {grouping.label_at(test, row)} is also in "
                f"{table.source}, so the test would not be external."
            )
        shared |= rows
    if not shared.any():
        return ~shared
    otherwise = "`shared_subjects: keep` if that is intended, or if equal ids are different subjects"
    if shared.all() and spec.shared_subjects != "keep":
        finding += f" This holds for every row of {test.source}."
        raise Undecided(finding, f"Remove `test`, or add {otherwise}.", {"test": None})
    if spec.shared_subjects is None:
        finding += f" This holds for {shared.sum()} of its {len(test)} rows."
        fix = f"Add `shared_subjects: drop` to test on the others, or {otherwise}."
        raise Undecided(finding, fix, {"shared_subjects": "drop"})
    drop = spec.shared_subjects == "drop"
    notes.append(
        f"{'Dropped' if drop else 'Kept'} {count(shared.sum(), 'row')} of {test.source} whose id is "
        f"also in {table.source}: {test.where(shared)}."
    )
    return ~shared if drop else np.ones_like(shared)


def _regrouped(
    new: Grouping, codes: Array, groups: Array, stated: Sequence[Grouping]
) -> dict[str, Any] | None:
    """Settings that also keep the new subjects together. If few groups would be left, the finer wins."""
    sizes = np.bincount(linked(groups, codes))
    both = [grouping for grouping in stated if grouping.column != new.column]
    both.insert(0 if new.pattern else len(both), new)
    replaces_part = any(grouping.column == new.column for grouping in stated)
    if replaces_part and len(stated) == 1 and len(sizes) <= codes.max():  # Two parts of one id cross.
        return new.settings() if codes.max() > groups.max() else None
    if len(sizes) >= ids.FEW and sizes.max() <= len(codes) / 4 and not any(g.pattern for g in both[1:]):
        names = [grouping.column for grouping in both]
        return both[0].settings() | {"group": names if len(names) > 1 else names[0]}
    if len(stated) == 1 and codes.max() > groups.max():
        return ({"group_pattern": None} if stated[0].pattern else {}) | new.settings()
    return None


def _is_named_id(table: RawTable, suspect: Suspect) -> bool:
    name = suspect.grouping.column
    named = name in table.origins and (ids.named_like_id(name) or ids.named_like_subject(name))
    return suspect.is_id or (named and not suspect.grouping.pattern)


def _counts_rows(table: RawTable, name: str) -> bool:
    cells = table.columns[name]
    return not table.is_text(name) and np.nanmin(cells) <= 2 + len(cells) / 10


def _split_values(codes: Array, units: Array) -> Array:
    """For each value, whether its rows lie in more than one unit."""
    codes, units = codes[codes >= 0], units[codes >= 0]
    one_unit = np.zeros(codes.max(initial=0) + 1, dtype=units.dtype)
    one_unit[codes] = units
    return np.bincount(codes, units != one_unit[codes], minlength=1) > 0
