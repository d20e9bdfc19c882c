"""Distances and inner products between rows, sixteen at a time.

A tile holds sixteen rows, one column after another. Distances come from differences, not from the
expanded square, which in float32 would blur near neighbours and part rows that are equal.
"""

import numpy as np

from fsrun.fitness.kernels.base import builder, inline, padded, step
from fsrun.fitness.kernels.lanes import WIDTH, Lanes, absolute, copies, load, store
from fsrun.metrics import Array

SQUARED, MANHATTAN, PRODUCT = range(3)
STRETCH = 128 * WIDTH  # Of a tile: two such stretches fit the processor's nearest cache.
LARGEST_TABLE = 2**26
Four = tuple[int, int, int, int]


def origins(lines: Array) -> Array:
    """A typical value of each column. Taking it away keeps a large offset from using up float32's digits."""
    return np.median(lines[:, np.linspace(0, lines.shape[1] - 1, 5).astype(int)], axis=1)


def row_numbers(rows: Array) -> Array:
    """`rows` as `tiled` takes them: the last is repeated to fill its tile."""
    return rows[np.minimum(np.arange(padded.py_func(len(rows))), len(rows) - 1)].astype(np.uint32)


@builder
def tiled(lines: Array, origin: Array, columns: Array, rows: Array) -> Array:
    tiles = np.empty((len(rows) // WIDTH, len(columns) * WIDTH), np.float32)
    for place in range(len(columns)):
        column = np.uintp(columns[place])
        shift = origin[column]
        for tile in range(len(tiles)):
            for lane in range(WIDTH):
                row = rows[np.uintp(tile * WIDTH + lane)]
                tiles[tile, np.uintp(place * WIDTH + lane)] = lines[column, row] - shift
    return tiles


@inline
def _term(tiles: Array, tile: int, others: Array, row: int, at: int, measure: int) -> Lanes:
    lanes, value = load(tiles, (tile, at)), others[np.uintp(row // WIDTH), np.uintp(at + row % WIDTH)]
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
def compare(
    tiles: Array, which: Four, others: Array, rows: Four, start: int, stop: int, measure: int
) -> tuple[Lanes, ...]:
    """Four tiles, each against one row of `others`. Four at once are enough to keep the processor busy."""
    span = range(np.int64(start), stop, WIDTH)
    if measure == SQUARED:  # Passing a constant takes the choice out of the loop.
        return _sums(tiles, which, others, rows, span, np.int64(SQUARED))
    if measure == PRODUCT:
        return _sums(tiles, which, others, rows, span, np.int64(PRODUCT))
    return _sums(tiles, which, others, rows, span, np.int64(MANHATTAN))


@step
def fill_table(tiles: Array, others: Array, measure: int, lower_half: bool, table: Array) -> None:
    """Every row of `others` x every row of `tiles`, taking a stretch of the columns at a time."""
    for start in range(0, tiles.shape[1], STRETCH):
        stop = min(start + STRETCH, tiles.shape[1])
        for other in range(len(others)):
            for tile in range(other + 1 if lower_half else len(tiles)):
                for row in range(other * WIDTH, (other + 1) * WIDTH, 4):
                    four = compare(tiles, four_times(tile), others, four_from(row), start, stop, measure)
                    for offset in range(4):
                        place = (row + offset, tile * WIDTH)
                        store(table, place, four[offset] + load(table, place) if start else four[offset])


@builder
def table_if_wide(tiles: Array, others: Array, measure: int) -> Array:
    """The table of all pairs where whole tiles would crowd the cache; otherwise an empty one."""
    wide = tiles.shape[1] > STRETCH and len(tiles) * len(others) * WIDTH * WIDTH <= LARGEST_TABLE
    table = np.empty((len(others) * WIDTH if wide else 0, len(tiles) * WIDTH), np.float32)
    if wide:
        fill_table(tiles, others, measure, np.bool_(False), table)
    return table


@inline
def look_up(
    table: Array, tiles: Array, tile: int, others: Array, rows: Four, measure: int
) -> tuple[Lanes, ...]:
    """One tile against four rows of `others`: from the table if there is one."""
    if not len(table):
        return compare(tiles, four_times(tile), others, rows, np.int64(0), tiles.shape[1], measure)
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
