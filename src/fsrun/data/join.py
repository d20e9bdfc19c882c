"""Bring the target in from further files, by the samples' ids."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from fsrun.arrays import Array
from fsrun.data.reading.table import RawTable
from fsrun.errors import InputError
from fsrun.wording import quoted, quoted_list

MOST_JOINED = 100
MOST_TRIED = 20  # Columns of a response file in which to look for the ids.
_FILE_NAME = re.compile(r".*[._](bam|sam|cram|cel|counts?|txt|tsv|tab|fastq|fq)(\.gz)?", re.IGNORECASE)


def id_column(table: RawTable, name: str | None) -> str:
    """The stated id, else the first column. With samples in columns the ids are the header, named or not."""
    if name is None or (table.options.samples_in == "columns" and not table.lookup(name)):
        return next(iter(table.columns))
    return table.find(name, "id")


def join(table: RawTable, own_id: str, response: RawTable, names: Collection[str], advice: str) -> RawTable:
    """The rows of `table` that `response` knows, with its columns `names` and any that may be ids.

    `advice` says what to do if no id matches.
    """
    if response.by_position:
        if len(response) != len(table):
            raise InputError(
                f"{response.source} has {len(response)} labels, but {table.source} has {len(table)} samples."
            )
        their_id = None
    else:
        their_id, partners = _partners(table, own_id, response, advice)
        table, response = table.take(partners >= 0), response.take(partners[partners >= 0])
    unused = (name for name in response.columns if name != their_id and not table.lookup(name))
    others = (name for name in unused if response.is_text(name) or not (response.columns[name] % 1 > 0).any())
    added = {name: response.columns[name] for name in (*names, *islice(others, MOST_JOINED))}
    declared = table.declared | (response.declared & added.keys())
    origins = {**table.origins, **dict.fromkeys(added, response)}
    return replace(table, columns=table.columns | added, declared=declared, origins=origins)


def _partners(table: RawTable, own_id: str, response: RawTable, advice: str) -> tuple[str, Array]:
    """The response's id column, and for each row of the table its row there, or -1."""
    pairs = list(_id_pairs(table, own_id, response))
    for ours, theirs in pairs:
        (codes, ids), (their_codes, their_ids) = table.labels(ours), response.labels(theirs)
        found = table.match(ids, their_ids)
        if (found < 0).all() and ids and all(map(_FILE_NAME.fullmatch, ids)):
            found = _match_file_names(table, ids, their_ids)
        if (found >= 0).any():
            break
    else:
        ours, theirs = pairs[0]
        raise InputError(
            f"No id of {table.source} ({quoted(ours)}: {quoted_list(table.labels(ours)[1][:3])}) is in "
            f"{response.source} ({quoted(theirs)}: {quoted_list(response.labels(theirs)[1][:3])}). {advice}"
        )
    counts = np.bincount(their_codes[their_codes >= 0])
    if counts.max() > 1:
        place = f"{quoted(their_ids[counts.argmax()])} is in {response.where(their_codes == counts.argmax())}"
        raise InputError(f"{response.source}: the id {place}. Leave one row for each sample.")
    rows = np.full(len(their_ids) + 1, -1)
    rows[their_codes[their_codes >= 0]] = np.flatnonzero(their_codes >= 0)
    partners = rows[np.append(found, -1)[codes]]
    note = f"Matched {(partners >= 0).sum()} of the {len(table)} samples of {table.source} to the "
    note += f"{len(response)} of {response.source}, by {quoted(theirs)}."
    if lost := [label for label, place in zip(ids, found, strict=True) if place < 0]:
        note += f" Dropped, because the other file has no such id: {quoted_list(lost)}."
    table.notes.append(note)
    return theirs, partners


def _id_pairs(table: RawTable, own_id: str, response: RawTable) -> Iterator[tuple[str, str]]:
    """Columns of the two files that may hold the same ids, the likeliest first."""
    stated = response.options.id
    their_id = id_column(response, stated) if stated else response.lookup(own_id) or id_column(response, None)
    # An earlier response file may have brought the link, such as each sample's patient.
    if (link := table.lookup(their_id)) in table.origins:
        yield str(link), their_id
    yield own_id, their_id
    if not stated:  # Only text, because numbers in another column could match by chance.
        texts = (name for name in response.columns if response.share_of_numbers(name) == 0)
        yield from ((own_id, name) for name in islice(texts, MOST_TRIED))


def _match_file_names(table: RawTable, paths: Sequence[str], ids: Sequence[str]) -> Array:
    """Find the sample X in bam/X.sorted.bam. What follows the id must be alike in all the paths."""
    candidates = [
        (number, (depth, re.sub("[0-9]+", "0", part[end.start() :])), part[: end.start()])
        for number, path in enumerate(paths)
        for depth, part in enumerate(reversed(re.split(r"[/\\]", path)))
        for end in re.finditer(r"[._-]|Aligned|$", part)
    ]
    places = table.match([start for _, _, start in candidates], ids)
    hits = [
        (number, form, place)
        for (number, form, _), place in zip(candidates, places, strict=True)
        if place >= 0
    ]
    n_ids = Counter(form for form, _ in dict.fromkeys((form, place) for _, form, place in hits))
    best = max(n_ids, key=lambda form: (n_ids[form], -form[0], -len(form[1])), default=None)
    found = np.full(len(paths), -1)
    for number, form, place in hits:
        if form == best:
            if place in found:
                twins = quoted_list([paths[int(np.argmax(found == place))], paths[number]])
                raise InputError(
                    f"{table.source}: {twins} both belong to the sample {quoted(ids[place])}. Add their "
                    "counts into one column, or use the file names as ids in the response file."
                )
            found[number] = place
    return found
