"""Matrix products and losses, in lanes. At a search's sizes a call to BLAS costs more."""

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels.base import aligned_table, builder, entry, inline, step
from fsrun.fitness.kernels.vectors import (
    SUMS,
    WIDTH,
    Lanes,
    copies,
    exponent,
    larger,
    load,
    power_of_two,
    rounded,
    running_sums,
    store,
    total,
)

DEPTH = 56  # So many rows of a layer of 100 units stay in the processor's nearest cache.
LN2 = float(np.log(2))
LOWEST_POWER = -60.0  # Products of anything smaller would be denormal, which some processors do slowly.


@inline
def exp(x: Lanes) -> Lanes:
    """For x up to 0: a power of two, times Taylor's series of what is left."""
    x = larger(x, LOWEST_POWER)
    twos = rounded(x * (1 / LN2))
    r = x - twos * LN2
    square = r * r
    tail = (1 / 24 + r * (1 / 120)) + square * (1 / 720)
    return ((1 + r) + square * ((1 / 2 + r * (1 / 6)) + square * tail)) * power_of_two(twos)


@inline
def log(x: Lanes) -> Lanes:
    """For x from 1: the nearest power of two, plus the series of 2 artanh for what is left."""
    twos = exponent(x * 2**0.5)
    nearest = power_of_two(twos)
    r = (x - nearest) / (x + nearest)
    square = r * r
    return twos * LN2 + r * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


@step
def multiply(a: Array, b: Array, out: Array) -> None:
    """out = a @ b, for as many rows as `out` has."""
    if 2 * len(out) <= SUMS:
        for i in range(len(out)):
            _multiply_row(a, b, out, i)
        return
    for start in range(0, len(b), DEPTH):
        for i in range(0, len(out), SUMS):
            for at in range(0, b.shape[1], WIDTH):
                _multiply_block(a, b, out, i, at, start)


@inline
def _multiply_block(a: Array, b: Array, out: Array, i: int, at: int, start: int) -> None:
    """Add the share of `DEPTH` rows of `b` to a block of the product. Its last row stands for any beyond."""
    sums, last = running_sums(), len(out) - 1
    if start:
        for row in range(SUMS):
            store(sums, (row, 0), load(out, (min(i + row, last), at)))
    for k in range(start, min(start + DEPTH, len(b))):
        lanes = load(b, (k, at))
        for row in range(SUMS):
            store(sums, (row, 0), load(sums, (row, 0)) + lanes * a[np.uintp(min(i + row, last)), np.uintp(k)])
    for row in range(SUMS):
        store(out, (min(i + row, last), at), load(sums, (row, 0)))


@inline
def _multiply_row(a: Array, b: Array, out: Array, i: int) -> None:
    """One row of the product, reading `b` in the order in which it is stored."""
    whole = len(b) // 4 * 4
    for at in range(0, b.shape[1], WIDTH):
        lanes = copies(0)
        for k in range(whole, len(b)):
            lanes += load(b, (k, at)) * a[i, k]
        store(out, (i, at), lanes)
    for k in range(0, whole, 4):
        a0, a1, a2, a3 = a[i, k], a[i, k + 1], a[i, k + 2], a[i, k + 3]
        for at in range(0, b.shape[1], WIDTH):
            lanes = load(out, (i, at)) + load(b, (k, at)) * a0 + load(b, (k + 1, at)) * a1
            store(out, (i, at), lanes + load(b, (k + 2, at)) * a2 + load(b, (k + 3, at)) * a3)


@step
def multiply_transposed(a: Array, b: Array, out: Array) -> None:
    """out = a @ b.T. Any further columns of `out` are left as they are."""
    last = len(b) - 1
    for j0 in range(0, len(b), 4):
        j1, j2, j3 = min(j0 + 1, last), min(j0 + 2, last), min(j0 + 3, last)
        for i in range(len(a)):
            s0 = s1 = s2 = s3 = copies(0)
            for at in range(0, b.shape[1], WIDTH):
                lanes = load(a, (i, at))
                s0 += lanes * load(b, (j0, at))
                s1 += lanes * load(b, (j1, at))
                s2 += lanes * load(b, (j2, at))
                s3 += lanes * load(b, (j3, at))
            out[i, j0], out[i, j1], out[i, j2], out[i, j3] = total(s0), total(s1), total(s2), total(s3)


@inline
def dot(a: Array, b: Array) -> float:
    lanes = copies(0)
    for at in range(0, len(a), WIDTH):
        lanes += load(a, at) * load(b, at)
    return total(lanes)


@inline
def add_scaled(a: Array, scale: float, b: Array, out: Array) -> None:
    """out = a + scale * b."""
    for at in range(0, len(a), WIDTH):
        store(out, at, load(a, at) + scale * load(b, at))


@step
def cross_entropy(logits: Array, targets: Array, weights: Array) -> float:
    """The weighted loss of outputs x rows, whose `logits` are replaced by the loss's gradient.

    A single output is the second class of two, against a first whose logit is 0.
    """
    loss, single = copies(0), len(logits) == 1
    for at in range(0, len(weights), WIDTH):
        top = copies(0) if single else load(logits, (0, at))
        for output in range(len(logits)):
            top = larger(top, load(logits, (output, at)))
        mass, shortfall = exp(0 - top) if single else copies(0), top
        for output in range(len(logits)):
            logit = load(logits, (output, at))
            shortfall -= logit * load(targets, (output, at))
            odds = exp(logit - top)
            store(logits, (output, at), odds)
            mass += odds
        weight = load(weights, at)
        loss += weight * (log(mass) + shortfall)
        for output in range(len(logits)):
            error = load(logits, (output, at)) / mass - load(targets, (output, at))
            store(logits, (output, at), weight * error)
    return total(loss)


@step
def squared_error(outputs: Array, targets: Array, weights: Array) -> float:
    """The same for one output that is a number: half the weighted sum of squared errors."""
    loss = copies(0)
    for at in range(0, len(weights), WIDTH):
        error = load(outputs, (0, at)) - load(targets, (0, at))
        slope = load(weights, at) * error
        store(outputs, (0, at), slope)
        loss += slope * error
    return total(loss) / 2


@inline
def output_loss(outputs: Array, targets: Array, weights: Array, numeric: bool) -> float:
    return squared_error(outputs, targets, weights) if numeric else cross_entropy(outputs, targets, weights)


@builder
def with_intercept(lines: Array, columns: Array, intercept: bool) -> Array:
    """Some of the lines, and then one of ones, or of zeros if there is no intercept."""
    inputs = aligned_table(len(columns) + 1, lines.shape[1])
    for place in range(len(columns)):
        for at in range(0, lines.shape[1], WIDTH):
            store(inputs, (place, at), load(lines, (columns[place], at)))
    for at in range(0, lines.shape[1], WIDTH):
        store(inputs, (len(columns), at), copies(1.0 if intercept else 0.0))
    return inputs


def from_logits(logits: Array, graded: bool, n_rows: int | None = None) -> Array:
    """Rows x classes from outputs x rows: probabilities, or if only the winner counts, the logits."""
    scores = _class_logits(logits, n_rows or logits.shape[1], graded)
    if graded:
        _normalise(np.exp(scores, scores))  # NumPy's exponential works on vectors, and numba's does not.
    return scores.T


@entry
def _class_logits(logits: Array, n_rows: int, below_zero: bool) -> Array:
    """A line for each class. If `below_zero`, each row's highest logit is taken from it."""
    first = int(len(logits) == 1)
    scores, top = np.zeros((first + len(logits), n_rows)), np.empty(n_rows)
    for output in range(len(logits)):
        line = scores[first + output]
        for row in range(n_rows):
            line[row] = logits[output, row]
    if below_zero:
        for label in range(len(scores)):
            for row in range(n_rows):
                top[row] = max(top[row], scores[label, row]) if label else scores[0, row]
        for label in range(len(scores)):
            for row in range(n_rows):
                scores[label, row] -= top[row]
    return scores


@entry
def _normalise(odds: Array) -> None:
    mass = np.zeros(odds.shape[1])
    for label in range(len(odds)):
        for row in range(len(mass)):
            mass[row] += odds[label, row]
    for label in range(len(odds)):
        for row in range(len(mass)):
            odds[label, row] /= mass[row]
