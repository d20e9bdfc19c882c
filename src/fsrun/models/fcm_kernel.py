"""Fuzzy c-means, compiled.

Rows are held in blocks, shaped (blocks, columns, BLOCK), so that every inner loop runs along rows, in
vector registers and within the cache. Spare rows have no weight and spare columns are zero.
"""

import numpy as np

from fsrun.arrays import Array
from fsrun.jit import compiled

BLOCK = 256
STRIDE = 4  # Columns handled in one pass over a block.
NEAREST = 1e-30  # A floor on squared distances gives a row on a centre all its membership there.
MIXER = np.uint64(0x9E3779B97F4A7C15)
FAST = {"reassoc", "contract", "nsz", "arcp", "nnan", "ninf"}
# A helper that is compiled apart rounds in one way when new, and in another when read from numba's cache.
inlined = compiled(fastmath=FAST, inline="always")


@compiled()
def row_keys(bits: Array, y: Array) -> Array:
    """Sort keys that group rows by class, then by content, so their given order changes nothing."""
    keys = np.zeros(len(y), np.uint64)
    for row in range(len(y)):
        key = np.uint64(0)
        for column in range(bits.shape[1]):
            mixed = (bits[row, column] ^ bits[row, column] >> np.uint64(32)) * MIXER
            key = (key << np.uint64(5) | key >> np.uint64(59)) + mixed
        key = (key ^ key >> np.uint64(32)) * MIXER
        keys[row] = (np.uint64(y[row]) << np.uint64(44)) | (key >> np.uint64(20))
    return keys


@compiled(fastmath=FAST)
def reach(X: Array, origin: Array) -> float:
    """The farthest that any value lies from `origin`."""
    farthest = np.zeros(len(origin))
    for row in range(len(X)):
        for column in range(len(origin)):
            farthest[column] = max(farthest[column], abs(X[row, column] - origin[column]))
    return farthest.max()


@compiled()
def pack(
    X: Array, y: Array, weights: Array, order: Array, n_classes: int, origin: Array, scale: float
) -> tuple[Array, Array, Array]:
    """Blocks of the distinct rows, their summed weights, and the block at which each class starts."""
    n_columns = X.shape[1]
    n_blocks = len(order) // BLOCK + n_classes
    blocks = np.zeros((n_blocks, -(-n_columns // STRIDE) * STRIDE, BLOCK), np.float32)
    masses = np.zeros((n_blocks, BLOCK))
    starts = np.zeros(n_classes + 1, np.int64)
    place, last = -1, -1
    for row in order:
        same_class = last >= 0 and y[row] == y[last]
        column = 0
        while same_class and column < n_columns and X[row, column] == X[last, column]:
            column += 1
        if column < n_columns:
            place = place + 1 if same_class else (place // BLOCK + 1) * BLOCK
            for column in range(n_columns):
                blocks[place // BLOCK, column, place % BLOCK] = (X[row, column] - origin[column]) / scale
            starts[y[row] + 1] = place // BLOCK + 1
        masses[place // BLOCK, place % BLOCK] += weights[row]
        last = row
    for number in range(n_classes):
        starts[number + 1] = max(starts[number + 1], starts[number])
    return blocks[: starts[-1]], masses[: starts[-1]], starts


@inlined
def _describe(blocks: Array, weights: Array, mean: Array) -> tuple[float, int]:
    """Write the weighted mean, and return the scatter about it and the column that has most of it."""
    scatter, widest, most, total = 0.0, 0, 0.0, 0.0
    for block in range(len(blocks)):
        part = np.float32(0)
        for row in range(BLOCK):
            part += weights[block, row]
        total += float(part)
    for column in range(blocks.shape[1]):
        first, second = 0.0, 0.0
        for block in range(len(blocks)):
            part = np.float32(0)
            for row in range(BLOCK):
                part += weights[block, row] * blocks[block, column, row]
            first += float(part)
        middle = mean[column] = np.float32(first / total)
        for block in range(len(blocks)):
            part = np.float32(0)
            for row in range(BLOCK):
                gap = blocks[block, column, row] - middle
                part += weights[block, row] * gap * gap
            second += float(part)
        scatter += second
        if second > 1.001 * most:  # Standardised columns tie, and rounding must not choose among them.
            widest, most = column, second
    return scatter, widest


@compiled(fastmath=FAST)
def first_centres(blocks: Array, weights: Array, n_centres: int) -> Array:
    """Su and Dy's Var-Part: keep cutting the most scattered group at the mean of its widest column.

    A group of equal rows cannot be cut, so there are never more centres than distinct rows.
    """
    n_centres = min(n_centres, weights.size)
    centres = np.zeros((n_centres, blocks.shape[1]), np.float32)
    scatter, widest = np.zeros(n_centres), np.zeros(n_centres, np.int64)
    group = np.zeros(weights.shape, np.int32)
    below, above = np.empty_like(weights), np.empty_like(weights)
    scatter[0], widest[0] = _describe(blocks, weights, centres[0])
    found = 1
    while found < n_centres:
        cut = scatter.argmax()
        if scatter[cut] == 0:
            break
        column, middle = widest[cut], centres[cut, widest[cut]]
        n_below, n_above = 0, 0
        for block in range(len(blocks)):
            for row in range(BLOCK):
                weight = weights[block, row] if group[block, row] == cut else np.float32(0)
                high = blocks[block, column, row] > middle
                above[block, row] = weight if high else np.float32(0)
                below[block, row] = weight - above[block, row]
                n_above += above[block, row] > 0
                n_below += below[block, row] > 0
        if n_below == 0 or n_above == 0:  # The scatter was only rounding.
            scatter[cut] = 0
            continue
        for block in range(len(blocks)):
            for row in range(BLOCK):
                group[block, row] = found if above[block, row] > 0 else group[block, row]
        scatter[cut], widest[cut] = _describe(blocks, below, centres[cut])
        scatter[found], widest[found] = _describe(blocks, above, centres[found])
        found += 1
    return centres[:found]


@inlined
def _distances(block: Array, centres: Array, out: Array) -> None:
    """Squared distances, centres x rows."""
    for c in range(len(centres)):
        for row in range(BLOCK):
            out[c, row] = np.float32(NEAREST)
        for group in range(len(block) // STRIDE):
            f = group * STRIDE
            v0, v1, v2, v3 = centres[c, f], centres[c, f + 1], centres[c, f + 2], centres[c, f + 3]
            for row in range(BLOCK):
                a, b = block[f, row] - v0, block[f + 1, row] - v1
                p, q = block[f + 2, row] - v2, block[f + 3, row] - v3
                out[c, row] += a * a + b * b + p * p + q * q


@inlined
def _raise(values: Array, exponent: float) -> None:
    """In place. The exponents that m = 2 and m = 1.5 need avoid `pow`, which is far slower."""
    if exponent == 2:
        for i in range(len(values)):
            values[i] *= values[i]
    elif exponent == 1.5:
        for i in range(len(values)):
            values[i] *= np.sqrt(values[i])
    elif exponent != 1:
        for i in range(len(values)):
            values[i] **= np.float32(exponent)


@inlined
def _pulls(block: Array, centres: Array, m: float, out: Array, scratch: Array) -> None:
    """Write u^m, centres x rows. Row 0 of `scratch` is left with the distances to the nearest centre."""
    _distances(block, centres, out)
    for row in range(BLOCK):
        scratch[0, row], scratch[1, row] = out[0, row], 0
    for c in range(1, len(centres)):
        for row in range(BLOCK):
            scratch[0, row] = min(scratch[0, row], out[c, row])
    for c in range(len(centres)):
        for row in range(BLOCK):  # Ratios to the nearest are at most 1, so no power of them overflows.
            out[c, row] = scratch[0, row] / out[c, row]
    _raise(out.reshape(-1), 1 / (m - 1))
    for c in range(len(centres)):
        for row in range(BLOCK):
            scratch[1, row] += out[c, row]
    for row in range(BLOCK):
        scratch[1, row] = np.float32(1) / scratch[1, row]
    for c in range(len(centres)):
        for row in range(BLOCK):
            out[c, row] *= scratch[1, row]
    _raise(out.reshape(-1), m)


@inlined
def sweep(blocks: Array, weights: Array, centres: Array, m: float) -> tuple[Array, Array, float]:
    """For each centre, the sums of u^m x and of u^m; and the mean squared distance to the nearest."""
    sums, totals = np.zeros(centres.shape), np.zeros(len(centres))
    pulls, scratch = np.empty((len(centres), BLOCK), np.float32), np.empty((2, BLOCK), np.float32)
    error, weight = 0.0, 0.0
    for number in range(len(blocks)):
        block = blocks[number]
        _pulls(block, centres, m, pulls, scratch)
        a = b = np.float32(0)
        for row in range(BLOCK):
            a += weights[number, row] * scratch[0, row]
            b += weights[number, row]
        error, weight = error + float(a), weight + float(b)
        for c in range(len(centres)):
            a = np.float32(0)
            for row in range(BLOCK):
                pulls[c, row] *= weights[number, row]
                a += pulls[c, row]
            totals[c] += a
            for group in range(len(block) // STRIDE):
                f = group * STRIDE
                a = b = p = q = np.float32(0)
                for row in range(BLOCK):
                    a += pulls[c, row] * block[f, row]
                    b += pulls[c, row] * block[f + 1, row]
                    p += pulls[c, row] * block[f + 2, row]
                    q += pulls[c, row] * block[f + 3, row]
                sums[c, f] += a
                sums[c, f + 1] += b
                sums[c, f + 2] += p
                sums[c, f + 3] += q
    return sums, totals, error / weight


@compiled(fastmath=FAST)
def converge(blocks: Array, weights: Array, centres: Array, m: float, tol: float, max_iter: int) -> int:
    """Move `centres` in place, and return the number of iterations."""
    for iteration in range(1, max_iter + 1):
        sums, totals, error = sweep(blocks, weights, centres, m)
        farthest = 0.0
        for c in range(len(centres)):
            if totals[c] > 0:
                shift = 0.0
                for column in range(centres.shape[1]):
                    moved = np.float32(sums[c, column] / totals[c])
                    shift += (moved - centres[c, column]) ** 2
                    centres[c, column] = moved
                farthest = max(farthest, shift)
        if farthest <= tol * tol * error:
            return iteration
    return max_iter


@compiled(fastmath=FAST)
def pulls_of(X: Array, centres: Array, m: float) -> Array:
    """u^m of any rows, centres x rows."""
    found = np.empty((len(centres), len(X)))
    block = np.zeros((centres.shape[1], BLOCK), np.float32)
    pulls, scratch = np.empty((len(centres), BLOCK), np.float32), np.empty((2, BLOCK), np.float32)
    for first in range(0, len(X), BLOCK):
        count = min(BLOCK, len(X) - first)
        for row in range(count):
            for column in range(X.shape[1]):
                block[column, row] = X[first + row, column]
        _pulls(block, centres, m, pulls, scratch)
        for c in range(len(centres)):
            for row in range(count):
                found[c, first + row] = pulls[c, row]
    return found
