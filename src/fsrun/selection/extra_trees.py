"""Importance in extremely randomised trees (Geurts et al. 2006). No tree is stored.

`auto` needs it in every fold, where scikit-learn's forests would take most of a study's time.
"""

import numpy as np

from fsrun.arrays import Array
from fsrun.jit import compiled

LEAST_SPLIT = 4  # Rows.
# Residuals are whole multiples of this. Sums of floats would follow the order that the compiler chose, and
# so settle near ties, and with them whole trees, differently from one machine or run to the next.
UNIT = 2.0**-14


def importance(columns: Array, targets: Array, samples: Array, tried: int, seed: int) -> Array:
    """How much of the targets' sum of squares the splits on each column remove, as a mean over the trees.

    `columns` and `targets` have one line for each variable, and the targets are standardised. Each line of
    `samples` lists a tree's rows. Each node takes the best of `tried` random cuts in random columns.
    """
    columns, targets = (np.ascontiguousarray(each, np.float32) for each in (columns, targets))
    return _grow(columns, targets, samples.astype(np.uint32), tried, seed) / len(samples)


@compiled()
def _uniform(state: Array) -> float:
    """The next draw of a 64-bit congruential generator, which is several times quicker than NumPy's."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(state[0] >> np.uint64(32)) / 2**32


@compiled(fastmath={"nnan", "ninf", "nsz"})
def _random_cut(
    column: Array, rows: Array, residuals: Array, values: Array, share: float
) -> tuple[float, float]:
    """The gain and the place of a cut at this share of the column's range. `values` is room to work."""
    count, low, high = len(rows), column[rows[0]], column[rows[0]]
    for place in range(count):
        values[place] = value = column[rows[place]]
        low, high = min(low, value), max(high, value)
    cut, below, squares = np.float32(low + share * (high - low)), 0, 0.0
    for place in range(count):
        below += values[place] <= cut
    if below == count:
        return 0.0, float(cut)
    for output in range(len(residuals)):
        total = 0
        for place in range(count):
            total += residuals[output, place] * (values[place] <= cut)
        squares += (UNIT * total) ** 2
    return squares * count / (below * (count - below)), float(cut)


@compiled()
def _centre(targets: Array, rows: Array, residuals: Array) -> bool:
    """Write the rows' targets less their mean, and return whether they differ at all."""
    differ = False
    for output in range(len(targets)):
        mean = 0.0
        for row in rows:
            mean += targets[output, row] / len(rows)
        for place in range(len(rows)):
            residuals[output, place] = round((targets[output, rows[place]] - mean) / UNIT)
            differ |= residuals[output, place] != 0
    return differ


@compiled()
def _grow(columns: Array, targets: Array, samples: Array, tried: int, seed: int) -> Array:
    gains, state, size = np.zeros(len(columns)), np.full(1, seed, np.uint64), samples.shape[1]
    residuals, values = np.empty((len(targets), size), np.int32), np.empty(size, np.float32)
    for sample in samples:
        pending = [(0, size)]
        while pending:
            start, end = pending.pop()
            rows = sample[start:end]
            if len(rows) < LEAST_SPLIT or not _centre(targets, rows, residuals):
                continue
            best, chosen, chosen_cut = 0.0, -1, 0.0
            for _ in range(tried):
                column = int(_uniform(state) * len(columns))
                gain, cut = _random_cut(columns[column], rows, residuals, values, _uniform(state))
                if gain > best:
                    best, chosen, chosen_cut = gain, column, cut
            if chosen < 0:
                continue
            gains[chosen] += best
            middle = start
            for place in range(start, end):
                if columns[chosen, sample[place]] <= chosen_cut:
                    sample[place], sample[middle] = sample[middle], sample[place]
                    middle += 1
            pending.append((start, middle))
            pending.append((middle, end))
    return gains
