"""A support vector machine's kernel matrix, of which a bounded number of rows is kept."""

from typing import NamedTuple

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels.algebra import exp
from fsrun.fitness.kernels.base import builder, inline, step
from fsrun.fitness.kernels.distances import (
    PRODUCT,
    compare,
    fill_table,
    four_times,
    tiled,
)
from fsrun.fitness.kernels.vectors import (
    WIDTH,
    Lanes,
    copies,
    load,
    store,
)

WIDE = 48  # From this many columns, computing every kernel row at once beats computing each on demand.


class Gram(NamedTuple):
    tiles: Array  # With no columns if every row is kept.
    measure: int
    gamma: float
    diagonal: Array
    kept: Array
    slots: Array  # For each row, its place in `kept`, or -1.
    rows_in_slots: Array  # For each place, its row, or -1. The last item is the place last filled.


@inline
def similarity(gram: Gram, lanes: Lanes) -> Lanes:
    return lanes if gram.measure == PRODUCT else exp(lanes * -gram.gamma)


@step
def _finish_all_rows(gram: Gram) -> None:
    """From the distances on and under the diagonal."""
    for row in range(len(gram.slots)):
        for at in range(0, row + 1, WIDTH):
            store(gram.kept, (row, at), similarity(gram, load(gram.kept, (row, at))))
    for at in range(0, len(gram.slots), WIDTH):
        for row in range(at):
            for other in range(at, at + WIDTH):
                gram.kept[row, np.uintp(other)] = gram.kept[np.uintp(other), row]
    for row in range(len(gram.slots)):
        gram.slots[row], gram.diagonal[row] = row, gram.kept[row, row]


@builder
def make_gram(lines: Array, starts: Array, columns: Array, measure: int, gamma: float, cache: Array) -> Gram:
    count = len(starts) * WIDTH
    room = min(count, len(cache) // count)
    whole = room == count and len(columns) >= WIDE
    tiles = tiled(lines, columns[: 0 if whole else len(columns)], starts)
    diagonal, kept = np.empty(count, np.float32), cache[: room * count].reshape((room, count))
    gram = Gram(tiles, measure, gamma, diagonal, kept, np.full(count, -1), np.full(room + 1, -1))
    for tile in range(len(tiles)):
        squares = copies(0)
        for at in range(0, tiles.shape[1] if measure == PRODUCT else 0, WIDTH):
            squares += load(tiles, (tile, at)) * load(tiles, (tile, at))
        store(diagonal, tile * WIDTH, similarity(gram, squares))
    if whole:
        fill_table(lines, starts, lines, starts, columns, measure, kept)
        _finish_all_rows(gram)
    return gram


@step
def fetch(gram: Gram, row: int, in_use: int) -> int:
    """The place of a kernel row. A new one takes the oldest place other than `in_use`."""
    if gram.slots[row] < 0:
        slot = (gram.rows_in_slots[-1] + 1) % len(gram.kept)
        if slot == in_use:
            slot = (slot + 1) % len(gram.kept)
        if gram.rows_in_slots[slot] >= 0:
            gram.slots[gram.rows_in_slots[slot]] = -1
        gram.slots[row], gram.rows_in_slots[slot], gram.rows_in_slots[-1] = slot, row, slot
        last = len(gram.tiles) - 1
        for tile in range(0, last + 1, 4):
            which = (tile, min(tile + 1, last), min(tile + 2, last), min(tile + 3, last))
            four = compare(gram.tiles, which, gram.tiles, four_times(row), gram.measure)
            for offset in range(4):
                store(gram.kept, (slot, which[offset] * WIDTH), four[offset])
        for at in range(0, len(gram.slots), WIDTH):
            store(gram.kept, (slot, at), similarity(gram, load(gram.kept, (slot, at))))
    return gram.slots[row]
