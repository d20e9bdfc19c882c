"""Feature columns as a matrix of numbers, in which a category is its level's number."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from fsrun.arrays import Array
from fsrun.data.advice import Undecided, added, setting
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import NO_LABEL
from fsrun.data.spec import DataSpec
from fsrun.errors import InputError
from fsrun.wording import count, quoted, quoted_list

FEW_LEVELS = 10
MOST_LEVELS = 50  # Unless the config or the file says that the column is categorical.
MOST_UNSEEN = 0.1  # A larger share of new levels means another coding, not rare cases.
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


def read_features(
    table: RawTable, names: list[str], categorical: Collection[str], spec: DataSpec, notes: list[str]
) -> Features:
    """Decide each column's kind, and encode it."""
    codes, levels = {}, {}
    respelt, crowded, marked = [], [], set()
    for name in names:
        stated = name in categorical or name in table.declared
        if not stated and (not table.is_text(name) or table.share_of_numbers(name) > 0.5):
            continue
        codes[name], levels[name] = table.labels(name)
        if not stated and len(levels[name]) > FEW_LEVELS:
            # Amounts written with units or signs are refused below as numbers, with their place.
            is_amount = table.holds_amounts(name)
            if is_amount or len(levels[name]) > min(MOST_LEVELS, len(table) / 3):
                del codes[name], levels[name]
                if not is_amount:
                    crowded.append(name)
                continue
        texts = {text for text in table.texts(name)[1] if text}
        gaps = {text for text in texts if table.is_missing(text, NO_LABEL)}
        marked |= gaps - {"?", *spec.missing_values}
        if len(texts - gaps) > len(levels[name]):
            if len(levels[name]) == 1 and not stated:
                raise InputError(
                    f"{table.source}: the labels of {quoted(name)} differ only in case: "
                    f"{quoted_list(sorted(texts))}. "
                    f"Add `match_case: true` if case matters, or {added(spec, 'drop', name)}."
                )
            respelt.append(name)
    if respelt:
        notes.append(f"Ignored letter case in the labels of {quoted_list(respelt)} (see `match_case`).")
    if marked:
        notes.append(f"Took the label {quoted_list(sorted(marked))} as a missing value (see `not_missing`).")
    names = [name for name in names if name not in crowded]
    return Features(
        table.numbers(names, "name {} in `categorical` or `drop`", codes), names, levels, tuple(crowded)
    )


def without_constants(features: Features, notes: list[str]) -> Features:
    low, high = np.fmin.reduce(features.X), np.fmax.reduce(features.X)
    for kind, found in (("empty", np.isnan(low)), ("constant", low == high)):
        if names := list(compress(features.names, found)):
            notes.append(f"Dropped {count(len(names), f'{kind} column')}: {quoted_list(names)}.")
    varies = low < high
    if varies.all():
        return features
    names = list(compress(features.names, varies))
    levels = {name: features.levels[name] for name in names if name in features.levels}
    return Features(features.X.compress(varies, axis=1), names, levels, features.crowded)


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
    codes = {}
    for name, known in levels.items():
        column = str(found[name])
        codes[column], unseen, new = table.labels_among(column, known)
        if unseen.mean() > MOST_UNSEEN:
            raise InputError(
                f"{table.at(np.argmax(unseen), column)}: the training rows have {quoted_list(known)}, "
                f"but never {quoted_list(new)}. Correct it, or add "
                f"{added(table.options, 'missing_values', *new[:20])}."
            )
        if new:
            notes.append(
                f"Took {quoted_list(new)} in {quoted(column)} of {table.source} as missing, because no "
                f"training row has it: {table.where(unseen)}."
            )
    return table.numbers([str(found[name]) for name in names], codes=codes)


def require_few_texts(table: RawTable, features: Features, spec: DataSpec) -> None:
    if not features.crowded:
        return
    name = features.crowded[0]
    levels = table.labels(name)[1]
    raise Undecided(
        f"{table.source}: {quoted(name)} holds {len(levels)} different texts "
        f"({', '.join(map(quoted, levels[:3]))}, ...), too many for a category.",
        f"Add {setting('group', name)} if it names subjects, or {added(spec, 'drop', name)}, "
        f"or {added(spec, 'categorical', name)} to use it anyway.",
        {"drop": [*spec.drop, name]} if spec.group or table.labels(name)[0].min() < 0 else {"group": name},
    )
