"""Ridge regression's equations in float32 lanes. There is an answer only if they are well conditioned."""

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels.algebra import dot
from fsrun.fitness.kernels.base import aligned_table, builder, entry, padded, step
from fsrun.fitness.kernels.distances import PRODUCT, every_tile, fill_table
from fsrun.fitness.kernels.vectors import SUMS, WIDTH, load, running_sums, store

LEAST_PIVOT = 3e-3  # The share of a column's squares that the earlier columns must leave unexplained.
LEAST_SHARE = 1e-8  # Of the trace. Smaller pivots come near the cut of singular values.


@entry
def by_columns(products: Array, places: Array, sides: Array, columns: Array, alpha: float) -> Array | None:
    """Outputs x columns of coefficients, from the columns' products with each other and with the targets."""
    size = len(places)
    matrix = _room(size, len(sides))
    for row in range(size):
        line = products[places[row]]
        for other in range(np.uintp(row), np.uintp(size)):
            matrix[row, other] = line[np.uintp(places[other])]
        for output in range(len(sides)):
            matrix[row, size + output] = sides[output, columns[row]]
    solutions, coefficients = _room(len(sides), size), np.empty((len(sides), size))
    if not _solve(matrix, np.empty(size), alpha, solutions):
        return None
    for output in range(len(sides)):
        for place in range(size):
            coefficients[output, place] = solutions[output, place]
    return coefficients


@entry
def by_rows(lines: Array, null: Array, targets: Array, columns: Array, alpha: float) -> Array | None:
    """The same from the dual problem. Centring left no variance along the unit vector `null`.

    The targets have none there either, so adding some changes only the conditioning.
    """
    size, tiles = len(null), every_tile(lines)
    lower, matrix, typical = aligned_table(lines.shape[1], lines.shape[1]), _room(size, len(targets)), 0.0
    fill_table(lines, tiles, lines, tiles, columns, np.int64(PRODUCT), lower)
    for row in range(size):
        typical += lower[row, row] / size
    for row in range(size):
        for other in range(np.uintp(row), np.uintp(size)):
            matrix[row, other] = lower[other, row] + typical * null[row] * null[other]
        for output in range(len(targets)):
            matrix[row, size + output] = targets[output, row]
    shares, coefficients = _room(len(targets), size), np.empty((len(targets), len(columns)))
    if not _solve(matrix, np.empty(size), alpha, shares):
        return None
    for output in range(len(targets)):
        for place in range(len(columns)):
            coefficients[output, place] = dot(lines[columns[place]], shares[output])
    return coefficients


@builder
def _room(rows: int, more: int) -> Array:
    """Zeros, with `more` columns than rows, in whole lanes."""
    table = aligned_table(rows, padded(rows + more))
    for row in range(rows):
        for at in range(table.shape[1]):
            table[row, at] = 0
    return table


@step
def _solve(matrix: Array, bars: Array, alpha: float, solutions: Array) -> bool:
    """Solve the upper triangle, plus `alpha` on its diagonal, for each column that stands to its right."""
    size, trace = len(matrix), 0.0
    for row in range(size):
        matrix[row, row] += alpha
        trace += matrix[row, row]
    for row in range(size):
        bars[row] = max(LEAST_PIVOT * matrix[row, row], LEAST_SHARE * trace)
    for first in range(0, size, SUMS):
        start = first // WIDTH * WIDTH
        for at in range(start, matrix.shape[1], WIDTH):
            sums = running_sums()
            for earlier in range(first):
                lanes = load(matrix, (earlier, at))
                for row in range(SUMS):
                    factor = matrix[np.uintp(earlier), np.uintp(first + row)]
                    store(sums, (row, 0), load(sums, (row, 0)) + lanes * factor)
            for row in range(SUMS):
                if first + row < size:
                    store(matrix, (first + row, at), load(matrix, (first + row, at)) - load(sums, (row, 0)))
        for row in range(first, min(first + SUMS, size)):
            pivot = matrix[row, row]
            if not pivot > bars[row]:
                return False
            for at in range(start, row):
                matrix[row, at] = 0
            for at in range(start, matrix.shape[1], WIDTH):
                store(matrix, (row, at), load(matrix, (row, at)) * (1 / np.sqrt(pivot)))
            for later in range(row + 1, min(first + SUMS, size)):
                factor = matrix[row, later]
                for at in range(start, matrix.shape[1], WIDTH):
                    store(matrix, (later, at), load(matrix, (later, at)) - load(matrix, (row, at)) * factor)
    for output in range(len(solutions)):
        for row in range(size - 1, -1, -1):  # The entries that are not yet solved are still zero.
            known = dot(matrix[row], solutions[output])
            solutions[output, row] = (matrix[row, size + output] - known) / matrix[row, row]
    return True
