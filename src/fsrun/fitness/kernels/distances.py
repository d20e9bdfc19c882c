"""Distances and inner products between rows, sixteen at a time.

Rows are held in tiles, shaped (tiles, columns, 16). Distances come from differences, not from the
expanded square, which in float32 would blur near neighbours and part rows that are equal.
"""

import numpy as np

from fsrun.fitness.kernels.base import builder, inline, padded
from fsrun.fitness.kernels.lanes import WIDTH, Lanes, absolute, copies, load
from fsrun.metrics import Array

SQUARED, MANHATTAN, PRODUCT = range(3)


def origins(lines: Array) -> Array:
    """A typical value of each column. Taking it away keeps a large offset from using up float32's digits."""
    return np.median(lines[:, np.linspace(0, lines.shape[1] - 1, 5).astype(int)], axis=1)


def row_numbers(rows: Array) -> Array:
    """`rows` as `tiled` takes them: the last is repeated to fill its tile."""
    return rows[np.minimum(np.arange(padded.py_func(len(rows))), len(rows) - 1)].astype(np.uint32)


@builder
def tiled(lines: Array, origin: Array, columns: Array, rows: Array) -> Array:
    tiles = np.empty((len(rows) // WIDTH, len(columns), WIDTH), np.float32)
    for place in range(len(columns)):
        column = np.uintp(columns[place])
        shift = origin[column]
        for tile in range(len(tiles)):
            for lane in range(WIDTH):
                tiles[tile, place, lane] = lines[column, rows[np.uintp(tile * WIDTH + lane)]] - shift
    return tiles


@inline
def _term(lanes: Lanes, value: float, measure: int) -> Lanes:
    if measure == PRODUCT:
        return lanes * value
    gap = lanes - value
    return gap * gap if measure == SQUARED else absolute(gap)


@inline
def _value(tiles: Array, row: int, column: int) -> float:
    return tiles[np.uintp(row // WIDTH), column, row % WIDTH]


@inline
def to_one_row(tile: Array, others: Array, row: int, measure: int) -> Lanes:
    """From each row of a tile to one row of `others`."""
    lanes = copies(0)
    for column in range(len(tile)):
        lanes += _term(load(tile, (column, 0)), _value(others, row, column), measure)
    return lanes


@inline
def to_four_rows(tile: Array, others: Array, rows: tuple[int, ...], measure: int) -> tuple[Lanes, ...]:
    """The same for four rows, which is enough work at once to keep the processor busy."""
    s0 = s1 = s2 = s3 = copies(0)
    for column in range(len(tile)):
        lanes = load(tile, (column, 0))
        s0 += _term(lanes, _value(others, rows[0], column), measure)
        s1 += _term(lanes, _value(others, rows[1], column), measure)
        s2 += _term(lanes, _value(others, rows[2], column), measure)
        s3 += _term(lanes, _value(others, rows[3], column), measure)
    return s0, s1, s2, s3
