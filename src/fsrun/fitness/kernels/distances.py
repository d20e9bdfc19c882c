"""Distances and inner products between rows, sixteen at a time.

A tile holds sixteen rows, one column after another. Distances come from differences, not from the
expanded square, which in float32 would blur near neighbours and part rows that are equal.
"""

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.base import aligned_table, builder, inline, with_padding
from fsrun.fitness.kernels.vectors import SUMS, WIDTH, Lanes, absolute, copies, load, running_sums, store

SQUARED, MANHATTAN, PRODUCT = range(3)
STRETCH = 128  # Columns: two tiles of so many fit the processor's nearest cache.
LARGEST_TABLE = 2**26
Four = tuple[int, int, int, int]


def centred(fold: Fold, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
    """Padded training and validation lines, less a typical value, lest an offset use up float32's digits."""
    origin = np.median(fold.train[:, np.linspace(0, len(fold.y) - 1, 5).astype(int)], axis=1)[:, None]
    return with_padding(fold.train[:, rows], origin), with_padding(fold.valid, origin)


@builder
def every_tile(lines: Array) -> Array:
    return np.arange(0, lines.shape[1], WIDTH)


@builder
def tiled(lines: Array, columns: Array, starts: Array) -> Array:
    """Some columns of the tiles whose first rows are `starts`."""
    tiles = aligned_table(len(starts), len(columns) * WIDTH)
    for place in range(len(columns)):
        for tile in range(len(starts)):
            store(tiles, (tile, place * WIDTH), load(lines, (columns[place], starts[tile])))
    return tiles


@inline
def _term(tiles: Array, tile: int, others: Array, row: int, at: int, measure: int) -> Lanes:
    return _gap(load(tiles, (tile, at)), others[np.uintp(row // WIDTH), np.uintp(at + row % WIDTH)], measure)


@inline
def _gap(lanes: Lanes, value: float, measure: int) -> Lanes:
    if measure == PRODUCT:
        return lanes * value
    gap = lanes - value
    return gap * gap if measure == SQUARED else absolute(gap)


@inline
def _sums(
    tiles: Array, which: Four, others: Array, rows: Four, span: range, measure: int
) -> tuple[Lanes, ...]:
    s0 = s1 = s2 = s3 = copies(0)
    for at in span:
        s0 += _term(tiles, which[0], others, rows[0], at, measure)
        s1 += _term(tiles, which[1], others, rows[1], at, measure)
        s2 += _term(tiles, which[2], others, rows[2], at, measure)
        s3 += _term(tiles, which[3], others, rows[3], at, measure)
    return s0, s1, s2, s3


@inline
def compare(tiles: Array, which: Four, others: Array, rows: Four, measure: int) -> tuple[Lanes, ...]:
    """Four tiles, each against one row of `others`. Four at once are enough to keep the processor busy."""
    span = range(0, tiles.shape[1], WIDTH)
    if measure == SQUARED:  # Passing a constant takes the choice out of the loop.
        return _sums(tiles, which, others, rows, span, np.int64(SQUARED))
    if measure == PRODUCT:
        return _sums(tiles, which, others, rows, span, np.int64(PRODUCT))
    return _sums(tiles, which, others, rows, span, np.int64(MANHATTAN))


@inline
def _add_block(
    tiles: Array, tile: int, others: Array, other: int, measure: int, first: int, table: Array
) -> None:
    """One tile against another. The table holds the sums over the columns before `first`."""
    for lane in range(0, WIDTH, SUMS):
        sums = running_sums()
        for at in range(0, tiles.shape[1], WIDTH):
            for row in range(SUMS):
                value = others[np.uintp(other), np.uintp(at + lane + row)]
                store(sums, (row, 0), load(sums, (row, 0)) + _gap(load(tiles, (tile, at)), value, measure))
        for row in range(SUMS):
            place, lanes = (other * WIDTH + lane + row, tile * WIDTH), load(sums, (row, 0))
            store(table, place, lanes + load(table, place) if first else lanes)


@builder
def fill_table(
    lines: Array, starts: Array, known: Array, known_starts: Array, columns: Array, measure: int, table: Array
) -> None:
    """Every known row x every row of `lines`, or the lower half if they are the same rows."""
    for first in range(0, len(columns), STRETCH):
        some, same = columns[first : first + STRETCH], lines is known
        tiles = tiled(lines, some, starts)
        others = tiles if same else tiled(known, some, known_starts)
        for other in range(len(others)):
            for tile in range(other + 1 if same else len(tiles)):
                if measure == SQUARED:
                    _add_block(tiles, tile, others, other, np.int64(SQUARED), first, table)
                elif measure == PRODUCT:
                    _add_block(tiles, tile, others, other, np.int64(PRODUCT), first, table)
                else:
                    _add_block(tiles, tile, others, other, np.int64(MANHATTAN), first, table)


@builder
def table_if_wide(lines: Array, known: Array, known_starts: Array, columns: Array, measure: int) -> Array:
    """The table of all pairs where whole tiles would crowd the cache; otherwise an empty one."""
    wide = len(columns) > STRETCH and lines.shape[1] * len(known_starts) * WIDTH <= LARGEST_TABLE
    table = aligned_table(len(known_starts) * WIDTH if wide else 0, lines.shape[1])
    if wide:
        fill_table(lines, every_tile(lines), known, known_starts, columns, measure, table)
    return table


@inline
def look_up(
    table: Array, tiles: Array, tile: int, others: Array, rows: Four, measure: int
) -> tuple[Lanes, ...]:
    """One tile against four rows of `others`: from the table if there is one."""
    if not len(table):
        return compare(tiles, four_times(tile), others, rows, measure)
    at = tile * WIDTH
    return (
        load(table, (rows[0], at)),
        load(table, (rows[1], at)),
        load(table, (rows[2], at)),
        load(table, (rows[3], at)),
    )


@inline
def four_times(number: int) -> Four:
    return number, number, number, number


@inline
def four_from(first: int) -> Four:
    return first, first + 1, first + 2, first + 3
