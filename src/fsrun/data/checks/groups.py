"""Which rows belong together: by a column, by a part of an id, or by several columns at once."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fsrun.arrays import Array
from fsrun.data.reading.table import RawTable
from fsrun.data.spec import DataSpec
from fsrun.errors import InputError
from fsrun.wording import quoted

_WORD = "[A-Za-z0-9]+"
_MARK = "[^A-Za-z0-9]+"
MOST_PARTS = 6
LAST_CHARACTERS = ("(.+).$", "(.+)..$")  # As in 1071 and 1072 for two visits of subject 107.


@dataclass(frozen=True)
class Grouping:
    """A column whose equal values mark rows that belong together, or the part of it that `pattern` finds."""

    column: str
    pattern: str | None = None

    def __str__(self) -> str:
        return f"part of {quoted(self.column)}" if self.pattern else quoted(self.column)

    def settings(self) -> dict[str, Any]:
        return {"group": self.column} | ({"group_pattern": self.pattern} if self.pattern else {})

    def labels(self, table: RawTable) -> tuple[Array, Sequence[str | None]]:
        """Each row's place among the labels (-1 if missing). A label is None where the pattern fails."""
        name = table.find(self.column, "group")
        if self.pattern is None:
            return table.home(name).labels(name)
        codes, texts = table.home(name).texts(name)
        matches = map(re.compile(self.pattern).search, texts)
        return codes, [match[1] or None if match else None for match in matches]

    def keys(self, table: RawTable, exact: bool = False) -> Array:
        """For each row a text that is the same for all spellings of its label (unless `exact`), or None."""
        codes, labels = self.labels(table)
        key = str if exact else table.home(table.find(self.column, "group")).key
        keys = [label and key(label) for label in labels]
        if self.pattern is None and len(set(keys)) < len(keys):  # 1.1 and 1.10 are two groups.
            uses = Counter(keys)
            keys = [key if uses[key] == 1 else label for key, label in zip(keys, labels, strict=True)]
        return np.array([*keys, None], dtype=object)[codes]

    def label_at(self, table: RawTable, row: int | np.integer) -> str:
        codes, labels = self.labels(table)
        return quoted(str(labels[codes[row]]))


def stated_groupings(table: RawTable, spec: DataSpec) -> list[Grouping]:
    return [
        Grouping(table.find(name, "group"), None if number else spec.group_pattern)
        for number, name in enumerate(spec.group_columns)
    ]


def read_groups(tables: Sequence[RawTable], groupings: Sequence[Grouping]) -> Array | None:
    """Numbered in order of first appearance, so that their spelling cannot change a split."""
    groups = None
    for grouping in groupings:
        codes = pd.factorize(np.concatenate([_required_keys(table, grouping) for table in tables]))[0]
        groups = codes if groups is None else linked(groups, codes)
    return groups


def linked(first: Array, second: Array) -> Array:
    """The smallest groups that keep together the rows that share `first`, and those that share `second`."""
    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]


def id_patterns(ids: Sequence[str]) -> list[str]:
    """Patterns for the parts of such ids that may name a subject, the plainest first."""
    patterns = []
    for mark in sorted(set(re.sub(_WORD, "", ids[0]))):
        if not mark.isalnum() and all(mark in text for text in ids):
            mark = mark if re.escape(mark) == mark or mark in "- #" else re.escape(mark)
            patterns += [f"(.+){mark}", f"(.+?){mark}", f"{mark}(.+)", f".*{mark}(.+)"]
    n_parts = min(max(len(re.findall(_WORD, text)) for text in ids), MOST_PARTS)
    if n_parts > 1:
        patterns.append(f"({_WORD})")
    for skipped in range(1, n_parts - 1):
        before = f"(?:{_WORD}{_MARK}){{{skipped}}}"
        patterns += [f"({before}{_WORD})", f"{before}({_WORD})"]
    # With no mark between them, parts end where digits do: P07a, P07V2, V2P07.
    patterns += ["(.*?[0-9]+)", "([0-9]+)[^0-9]*$", "([A-Za-z]+)"]
    return [*patterns, *LAST_CHARACTERS] if n_parts == 1 else patterns


def _required_keys(table: RawTable, grouping: Grouping) -> Array:
    keys = grouping.keys(table)
    if (missing := pd.isna(keys)).any():
        name, row = table.find(grouping.column, "group"), missing.argmax()
        home = table.home(name)
        codes, texts = home.texts(name)
        fault = "the group is missing. Give every row one."
        if grouping.pattern and (text := texts[codes[row]]):
            fault = f"`group_pattern` finds no group in {quoted(text)}. Correct the id or the pattern."
        raise InputError(f"{home.at(row, name)}: {fault}")
    return keys
