"""Feature columns as a matrix of numbers, in which a category is its level's number."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from fsrun.arrays import Array
from fsrun.data.advice import Problems, Undecided, added, setting
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import NO_LABEL, TRUTH
from fsrun.data.spec import DataSpec
from fsrun.data.spellings import report_merged
from fsrun.errors import InputError
from fsrun.wording import count, quoted, quoted_list

FEW_LEVELS = 10
MOST_LEVELS = 50  # Unless the config or the file says that the column is categorical.
MOST_UNSEEN = 0.1  # A larger share of new levels means another coding, not rare cases.
BLANK = "(empty)"  # The level of the rows without a tick.
NOES = {key for key, answer in TRUTH.items() if answer == "no"}
TICKS = TRUTH.keys() - NOES | {"x", "+", "*", "✓", "✔", "√", "checked", "present", "positive"}
Levels = Mapping[str, Sequence[str]]  # The labels of each categorical column.


@dataclass(frozen=True)
class Features:
    X: Array
    names: list[str]
    levels: dict[str, tuple[str, ...]]  # Of the categorical ones.
    crowded: tuple[str, ...] = ()  # Left out so far, because they hold too many texts for a category.

    @property
    def categorical(self) -> list[int]:
        return [number for number, name in enumerate(self.names) if name in self.levels]

    def without(self, unwanted: Collection[str]) -> "Features":
        if not unwanted:
            return self
        kept = [name not in unwanted for name in self.names]
        levels = {name: labels for name, labels in self.levels.items() if name not in unwanted}
        return Features(self.X.compress(kept, axis=1), list(compress(self.names, kept)), levels, self.crowded)


def read_features(
    table: RawTable,
    names: list[str],
    categorical: Collection[str],
    spec: DataSpec,
    notes: list[str],
    problems: Problems,
) -> Features:
    """Decide each column's kind, and encode it. Columns from a sample sheet come last."""
    files = by_file(table, names).items()
    parts = [_read_file(home, own, categorical, spec, notes, problems) for home, own in files]
    if len(parts) == 1:
        return parts[0]
    return Features(
        np.hstack([part.X for part in parts]),
        [name for part in parts for name in part.names],
        {name: labels for part in parts for name, labels in part.levels.items()},
        tuple(name for part in parts for name in part.crowded),
    )


def by_file(table: RawTable, names: Sequence[str]) -> dict[RawTable, list[str]]:
    """The columns that each file gave, since each has its own notation, missing values and line numbers."""
    files: dict[RawTable, list[str]] = {table: []}
    for name in names:
        files.setdefault(table.home(name), []).append(name)
    return files


def _read_file(
    table: RawTable,
    names: list[str],
    categorical: Collection[str],
    spec: DataSpec,
    notes: list[str],
    problems: Problems,
) -> Features:
    codes: dict[str, Array] = {}
    levels: dict[str, tuple[str, ...]] = {}
    crowded, ticked, marked = [], [], set()
    for name in names:
        stated = name in categorical or name in table.declared
        if tick := _tick(table, name):
            codes[name], levels[name] = table.labels(name)[0] + 1, (BLANK, tick)
            ticked.append(name)
            continue
        if not stated and (not table.is_text(name) or table.share_of_numbers(name) > 0.5):
            continue
        codes[name], levels[name] = table.labels(name)
        if not stated and len(levels[name]) > FEW_LEVELS:
            # Amounts written with units are refused below as numbers, with their place.
            is_amount = table.holds_amounts(name)
            if is_amount or len(levels[name]) > min(MOST_LEVELS, len(table) / 3):
                del codes[name], levels[name]
                if not is_amount:
                    crowded.append(name)
                continue
        marked |= {text for text in table.texts(name)[1] if text and table.is_missing(text, NO_LABEL)}
    if marked := marked - {"?", *table.options.missing_values}:
        notes.append(f"Took the label {quoted_list(sorted(marked))} as a missing value (see `not_missing`).")
    if ticked:
        notes.append(
            f"Took an empty cell as 'no' in columns that are ticked or empty: {quoted_list(ticked)}."
        )
    names = [name for name in names if name not in crowded]
    with problems:
        report_merged(table, levels, notes)
    table.note_limits((name for name in names if name not in levels), notes)
    X = table.numbers(names, "name {} in `categorical` or `drop`", codes)
    return Features(X, names, levels, tuple(crowded))


def _tick(table: RawTable, name: str) -> str | None:
    """The one label of a column that is ticked in some rows and empty in the others."""
    cells = table.columns[name]
    if not table.is_text(name):
        if cells[0] == cells[0] != 1 or cells.dtype.kind != "f":  # Nearly every column ends here.
            return None
        empty = np.isnan(cells)
        return "1" if 2 <= (cells == 1).sum() == (~empty).sum() < len(cells) else None
    if len(set(cells[:50])) > 5 or "" not in table.texts(name)[1] or len(table.spellings(name)) != 1:
        return None
    codes, (label,) = table.labels(name)
    is_tick = table.key(label) in TICKS or (name not in table.declared and (codes < 0).mean() >= 0.2)
    only_blanks = all(
        text in ("", *next(iter(table.spellings(name).values()))) for text in table.texts(name)[1]
    )
    return (
        label
        if is_tick and only_blanks and (codes == 0).sum() >= 2 and table.key(label) not in NOES
        else None
    )


def without_constants(features: Features, notes: list[str]) -> Features:
    if (np.fmin.reduce(features.X[:200]) < np.fmax.reduce(features.X[:200])).all():
        return features  # In a long table, the first rows usually settle it.
    low, high = np.fmin.reduce(features.X), np.fmax.reduce(features.X)
    for kind, found in (("empty", np.isnan(low)), ("constant", low == high)):
        if names := list(compress(features.names, found)):
            notes.append(f"Dropped {count(len(names), f'{kind} column')}: {quoted_list(names)}.")
    varies = low < high
    return features.without(set(compress(features.names, ~varies)))


def read_like(
    table: RawTable, names: Sequence[str], levels: Levels, width: int | None, notes: list[str]
) -> Array:
    """Another file's columns, in any order, encoded as the training file's were."""
    if width and table.width and table.width != width:
        raise InputError(
            f"{table.source} has {table.width} columns and the training file {width}. With no header "
            "columns go by position, so keep them all in place, if only empty."
        )
    found = {name: table.lookup(name) for name in names}
    if absent := [name for name in names if found[name] is None]:
        if len(absent) == 1:
            table.find(absent[0], "feature")
        n_absent = count(len(absent), "column")
        raise InputError(f"{table.source} lacks {n_absent} that it needs: {quoted_list(absent)}.")
    columns = [str(found[name]) for name in names]
    known = {str(found[name]): labels for name, labels in levels.items()}
    files = by_file(table, columns)
    parts = [_encode_like(home, own, known, notes) for home, own in files.items()]
    if len(parts) == 1:
        return parts[0]
    places = {column: n for n, column in enumerate(chain(*files.values()))}
    return np.hstack(parts).take([places[column] for column in columns], axis=1)


def _encode_like(table: RawTable, columns: list[str], levels: Levels, notes: list[str]) -> Array:
    codes = {}
    for column in filter(levels.__contains__, columns):
        known = levels[column]
        codes[column], unseen, new = table.labels_among(column, known)
        if known[0] == BLANK:  # Here an empty cell or a "no" is a value, and any usual tick is the other.
            answers = dict.fromkeys(NOES, 0) | dict.fromkeys([*TICKS, table.key(known[1])], 1)
            own_codes, own = table.labels(column)
            codes[column] = np.array([*(answers.get(table.key(label), -1) for label in own), 0])[own_codes]
            unseen, new = codes[column] < 0, [label for label in own if table.key(label) not in answers]
        if unseen.mean() > MOST_UNSEEN:
            raise InputError(
                f"{table.at(np.argmax(unseen), column)}: the training rows have {quoted_list(known)}, "
                f"but never {quoted_list(new)}. Correct it, or `recode` it, or add "
                f"{added(table.options, 'missing_values', *new[:20])}."
            )
        if new:
            notes.append(
                f"Took {quoted_list(new)} in {quoted(column)} of {table.source} as missing, because no "
                f"training row has it: {table.where(unseen)}."
            )
    table.note_limits((column for column in columns if column not in levels), notes)
    return table.numbers(columns, codes=codes)


def refuse_many_texts(table: RawTable, name: str, spec: DataSpec) -> None:
    codes, levels = table.labels(name)
    can_group = not spec.group and codes.min() >= 0
    as_group = f"{setting('group', name)} if it names subjects, or " if can_group else ""
    raise Undecided(
        f"{table.source}: {quoted(name)} holds {len(levels)} different texts "
        f"({', '.join(map(quoted, levels[:3]))}, ...), too many for a category.",
        f"Add {as_group}{added(spec, 'drop', name)}, or {added(spec, 'categorical', name)} to use it anyway.",
        {"group": name} if can_group else {"drop": [*spec.drop, name]},
    )
