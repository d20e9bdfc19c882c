"""Bring the target in from a second file, by the samples' ids."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from fsrun.data.reading.table import RawTable
from fsrun.errors import InputError
from fsrun.wording import quoted, quoted_list

MOST_JOINED = 100


def id_column(table: RawTable, name: str | None) -> str:
    """The stated id, else the first column. With samples in columns the ids are the header, named or not."""
    if name is None or (table.options.samples_in == "columns" and not table.lookup(name)):
        return next(iter(table.columns))
    return table.find(name, "id")


def join(table: RawTable, own_id: str, response: RawTable, names: Iterable[str]) -> RawTable:
    """The rows of `table` that `response` knows, with its columns `names` and any that may be ids."""
    stated = response.options.id
    their_id = id_column(response, stated) if stated else response.lookup(own_id) or id_column(response, None)
    their_codes, their_ids = response.labels(their_id)
    counts = np.bincount(their_codes[their_codes >= 0], minlength=1)
    if counts.max() > 1:
        level = int(counts.argmax())
        place = f"{quoted(their_ids[level])} is in {response.where(their_codes == level)}"
        raise InputError(f"{response.source}: the id {place}. Leave one row for each sample.")
    rows = {table.key(their_ids[code]): row for row, code in enumerate(their_codes.tolist()) if code >= 0}
    codes, ids = table.labels(own_id)
    partners = np.array([*(rows.get(table.key(label), -1) for label in ids), -1])[codes]
    matched = partners >= 0
    if not matched.any():
        raise InputError(
            f"No id of {table.source} ({quoted(own_id)}: {quoted_list(ids[:3])}) is in {response.source} "
            f"({quoted(their_id)}: {quoted_list(their_ids[:3])}). Set `id` for each file, or "
            "`samples_in: columns`."
        )
    note = f"Matched {matched.sum()} of the {len(table)} samples of {table.source} to the {len(response)} of "
    note += f"{response.source}, by {quoted(their_id)}."
    if lost := [label for label in ids if table.key(label) not in rows]:
        note += f" Dropped, because the other file has no such id: {quoted_list(lost)}."
    table.notes.append(note)
    table, response = table.take(matched), response.take(partners[matched])
    unused = (name for name in response.columns if name != their_id and not table.lookup(name))
    others = (name for name in unused if response.is_text(name) or not (response.columns[name] % 1 > 0).any())
    added = {name: response.columns[name] for name in (*names, *islice(others, MOST_JOINED))}
    declared = table.declared | (response.declared & added.keys())
    origins = dict.fromkeys(added, response)
    return replace(table, columns=table.columns | added, declared=declared, origins=origins)
