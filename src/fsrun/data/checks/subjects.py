"""Find subjects that have several rows, and so could be both trained and tested on."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.data.checks import ids
from fsrun.data.checks.groups import LAST_CHARACTERS, Grouping, id_patterns
from fsrun.data.checks.likeness import FEWEST_VALUES, ComparableRows, Likeness
from fsrun.data.features import Features
from fsrun.data.reading.table import RawTable
from fsrun.data.target import Target

MOST_ROWS = 10_000  # A random sample of this size still holds many pairs of a subject's rows.
MOST_WHOLE_COLUMNS = 100  # More make a table of counts, where an id stands at one end or has a name.
FEWEST_SUBJECTS = 8


@dataclass(frozen=True)
class Suspect:
    """A grouping that may name subjects."""

    grouping: Grouping
    feature: int | None = None  # Its column in X, if it is a feature so far.
    is_id: bool = False  # The whole column is known to be an id.


@dataclass(frozen=True)
class RepeatSign:
    """Evidence that a grouping names subjects with several rows."""

    grouping: Grouping
    alike: bool = False  # Whether the rows themselves show it, rather than the column's name.
    weight: float = 0.0  # Of several signs, the heaviest is the likeliest to be the subject.


def suspects(
    table: RawTable, found: Features, id_columns: list[str], groups: list[str], settled: Collection[str]
) -> list[Suspect]:
    """Ids and their parts, the response file's columns, and features of text or whole numbers."""
    listed = [Suspect(Grouping(name), is_id=True) for name in id_columns]
    others = [name for name in (*found.crowded, *table.origins) if name not in (*groups, *id_columns)]
    listed += [Suspect(Grouping(name)) for name in others]
    for name in (*id_columns, *groups, *others):
        if name not in settled and (name not in others or table.is_text(name)):
            head = table.home(name).take(np.arange(min(len(table), 50))) if len(table) > MOST_ROWS else table
            texts = [text for text in head.home(name).texts(name)[1][:50] if text]
            if len(texts) > ids.FEW:
                listed += [Suspect(Grouping(name, pattern)) for pattern in id_patterns(texts)]
    whole = np.flatnonzero(~(found.X[:200] % 1 > 0).any(axis=0)).tolist()
    if len(whole) > MOST_WHOLE_COLUMNS:
        inner = (n for n in whole[10:-10] if found.names[n] in found.levels or _has_runs(found.X[:40, n]))
        whole = [*whole[:10], *whole[-10:], *list(inner)[:MOST_WHOLE_COLUMNS]]
    listed += [Suspect(Grouping(found.names[number]), number) for number in whole]
    return [suspect for suspect in listed if suspect.grouping.column not in settled]


def alike(
    tables: Sequence[RawTable], candidates: Sequence[Suspect], X: Array, target: Target, units: Array
) -> Iterator[RepeatSign]:
    """The candidates under which rows of different `units` are as alike as the rows of one subject."""
    y = target.y
    if len(y) > MOST_ROWS:
        sample = np.zeros(len(y), dtype=bool)
        sample[np.random.default_rng(0).choice(len(y), MOST_ROWS, replace=False)] = True
        parts = np.split(sample, np.cumsum([len(table) for table in tables])[:-1])
        tables = [table.take(np.flatnonzero(part)) for table, part in zip(tables, parts, strict=True)]
        X, y, units = X[sample], y[sample], units[sample]
    rows = ComparableRows(X, y, target.kind)
    seen = set()
    for suspect in candidates:
        grouping = suspect.grouping
        if not all(table.lookup(grouping.column) for table in tables):
            continue
        codes = _sorted_codes(tables, suspect, X)
        sizes = np.bincount(codes[codes >= 0], minlength=1)
        if len(sizes) < FEWEST_SUBJECTS or (sizes > 1).sum() < FEWEST_VALUES or sizes.max() > len(y) / 4:
            continue
        if grouping.pattern:
            partition = (grouping.column, pd.factorize(codes)[0].tobytes())
            counts_rows = grouping.pattern in LAST_CHARACTERS and sizes.max() >= 9
            if codes.min() < 0 or counts_rows or partition in seen:
                continue
            seen.add(partition)
        likeness = rows.likeness(codes, units, suspect.feature)
        if _is_subject(suspect, likeness, sizes, X.shape[1]):
            # A patient's age repeats just as the patient's number does, but numbers leave fewer gaps.
            is_label = suspect.feature is None or np.ptp(np.nan_to_num(X[:, suspect.feature])) < len(sizes)
            weight = likeness.overall + 0.1 * np.log(len(sizes)) + 0.1 * is_label + 0.2 * suspect.is_id
            weight -= 0.2 * bool(grouping.pattern)
            yield RepeatSign(grouping, True, weight - 0.2 * ids.named_like_category(grouping.column))


def _is_subject(suspect: Suspect, likeness: Likeness, sizes: Array, n_features: int) -> bool:
    """The more a column looks like an ordinary category, the more alike its rows must be."""
    is_feature = suspect.feature is not None
    is_category = not suspect.grouping.pattern and ids.named_like_category(suspect.grouping.column)
    is_few_and_large = len(sizes) < 12 or len(sizes) < sizes.mean()  # As sites are.
    if is_category and not is_feature:
        return likeness.overall >= 0.8
    # Where a subject keeps its outcome, a slight likeness is enough to give that outcome away.
    if likeness.overall >= 0.15 and likeness.target >= (0.95 if is_category or len(sizes) < 12 else 0.7):
        return True
    if is_feature and likeness.fixes_target and not is_category:
        return True
    if is_feature and n_features < 4:
        return False
    if is_category:
        return likeness.overall >= 0.8
    if is_few_and_large:
        return likeness.overall >= (0.7 if len(sizes) < 20 else 0.5)
    if likeness.n_fixed >= (2 if likeness.target >= 0.9 or not is_feature else 3):
        return True
    return likeness.overall >= (0.4 if is_feature or sizes.mean() > 5 else 0.2)


def _sorted_codes(tables: Sequence[RawTable], suspect: Suspect, X: Array) -> Array:
    if suspect.feature is not None:
        return pd.factorize(X[:, suspect.feature], sort=True)[0]
    grouping = suspect.grouping
    # Most parts of an id name no subject, so to save time their spellings are not compared.
    keys = [grouping.keys(table, exact=bool(grouping.pattern)) for table in tables]
    codes, levels = pd.factorize(np.concatenate(keys))
    if len(levels) in (0, len(codes)):
        return codes
    numbers = pd.to_numeric(levels, errors="coerce")
    order = np.argsort(levels if pd.isna(numbers).any() else numbers, kind="stable")
    return np.append(np.argsort(order), -1)[codes]


def _has_runs(values: Array) -> bool:
    """Whether values come in blocks, as a subject's number does in a file that is sorted by subject."""
    cells = values.tolist()
    return 3 < len(set(cells)) == 1 + sum(map(float.__ne__, cells, cells[1:])) <= 0.7 * len(cells)
