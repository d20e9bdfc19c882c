"""The best threshold of one column in one node of a tree, without sorting.

Gini impurity is the variance of the classes' indicators, so one rule serves classes and numbers. With each
row's deviation from the node's mean weighted, a split gains (sum of deviations on the left)² over
(weight on the left x weight on the right), summed over the outputs.
"""

from typing import NamedTuple

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels.base import builder, inline, padded
from fsrun.fitness.kernels.vectors import (
    WIDTH,
    absolute,
    copies,
    greatest,
    lane_numbers,
    larger,
    least,
    load,
    lowest_bit,
    smaller,
    store,
    total,
    where,
)

FEW_ROWS, FEW_RANKS = 64, 32  # Up to here, comparing all with all beats putting the rows in order.
ROUNDING = 2e-6  # Gains as close as this are equal, and the first wins.
CONSTANT, NO_SPLIT = -2.0, -1.0  # In place of a gain.


class Scratch(NamedTuple):
    """One node's rows, in lines of equal length, and room for the work on them."""

    weights: Array
    deviations: Array  # Outputs x rows, weighted.
    ones: Array  # For counting rows.
    ranks: Array
    cuts: Array  # The candidates: each sends the ranks up to itself to the left.
    left_weights: Array
    left_sums: Array
    running_sums: Array  # Over the outputs so far.
    gains: Array
    bins: Array  # For each rank, a weight and an amount as one complex number; all 0 between uses.
    occupied: Array  # A bit for each rank, all 0 between uses.


@builder
def make_scratch(n_rows: int, n_outputs: int) -> Scratch:
    line = np.zeros((8 + n_outputs, padded(n_rows)), np.float32)
    bins, occupied = np.zeros(n_rows, np.complex64), np.zeros(n_rows // 64 + 1, np.uint64)
    return Scratch(
        line[0], line[8:], line[1], line[2], line[3], line[4], line[5], line[6], line[7], bins, occupied
    )


@inline
def gather(values: Array, rows: Array, filler: float, out: Array) -> None:
    store(out, padded(len(rows)) - WIDTH, copies(filler))
    for place in range(len(rows)):
        out[place] = values[rows[place]]


@inline
def describe(s: Scratch, targets: Array, sample: Array, rows: Array, means: Array) -> tuple[np.float32, int]:
    """Take up a node and write its means. Give its weight, and how many outputs decide its splits."""
    if len(rows) == 1:
        for output in range(len(targets)):
            means[output] = targets[output, rows[0]]
        return sample[rows[0]], 0
    gather(sample, rows, np.float32(0), s.weights)
    mass, varying = np.float32(0), 0
    for output in range(len(targets)):
        first, deviations = targets[output, rows[0]], s.deviations[varying]
        gather(targets[output], rows, first, deviations)
        weights = excess = reach = copies(0)
        for at in range(0, len(rows), WIDTH):
            weight, gap = load(s.weights, at), load(deviations, at) - first
            weights, excess, reach = weights + weight, excess + weight * gap, larger(reach, absolute(gap))
        mass = total(weights)
        shift = total(excess) / mass
        means[output] = first + shift
        if reach > 0:
            varying += 1
            for at in range(0, len(rows), WIDTH):
                store(deviations, at, (load(deviations, at) - first - shift) * load(s.weights, at))
    return mass, varying - (varying > 1)  # The classes' deviations sum to 0, so the last follows.


@inline
def _sums_by_row(s: Scratch, amounts: Array, count: int) -> int:
    """For few rows: each row's rank is a cut, and every row is compared with sixteen cuts at once."""
    for at in range(0, count, WIDTH):
        cuts, weight, amount = load(s.ranks, at), copies(0), copies(0)
        for row in range(count):
            left = where(cuts >= s.ranks[row], 1, 0)
            weight += left * s.weights[row]
            amount += left * amounts[row]
        store(s.cuts, at, cuts)
        store(s.left_weights, at, weight)
        store(s.left_sums, at, amount)
    return count


@inline
def _sums_by_rank(s: Scratch, amounts: Array, count: int, low: int, high: int) -> int:
    """For few ranks: each is a cut, and is compared with sixteen rows at once."""
    for place in range(high - low):
        weight = amount = copies(0)
        for at in range(0, count, WIDTH):
            left = where(load(s.ranks, at) <= low + place, 1, 0)
            weight += left * load(s.weights, at)
            amount += left * load(amounts, at)
        s.cuts[place], s.left_weights[place], s.left_sums[place] = low + place, total(weight), total(amount)
    return high - low


@inline
def _sums_by_binning(s: Scratch, amounts: Array, count: int, low: int, high: int) -> int:
    """Otherwise: drop the rows into a bin for each rank. The occupied bins, in order, are the cuts."""
    one = np.uint64(1)
    for row in range(count):
        rank = np.uint32(s.ranks[row])
        s.occupied[rank >> np.uint32(6)] |= one << (rank & np.uint32(63))
        s.bins[rank] += complex(s.weights[row], amounts[row])
    n_cuts, left = np.uint64(0), np.complex64(0)
    for place in range(low // 64, high // 64 + 1):
        word, s.occupied[place] = s.occupied[place], 0
        while word:
            cut = np.uint64(place * 64) + lowest_bit(word)
            word &= word - one
            left += s.bins[cut]
            s.bins[cut] = 0
            s.cuts[n_cuts], s.left_weights[n_cuts], s.left_sums[n_cuts] = np.int32(cut), left.real, left.imag
            n_cuts += one
    return int(np.int64(n_cuts))


@inline
def _left_sums(s: Scratch, amounts: Array, count: int, low: int, high: int) -> int:
    """Write the cuts with the weight and the amount to the left of each, and count them."""
    if high - low < min(FEW_RANKS, count // 4):
        return _sums_by_rank(s, amounts, count, low, high)
    if count <= FEW_ROWS:
        return _sums_by_row(s, amounts, count)
    return _sums_by_binning(s, amounts, count, low, high)


@inline
def best_cut(
    s: Scratch, ranks: Array, rows: Array, mass: float, n_outputs: int, least_leaf: int
) -> tuple[float, int]:
    """For the node last described: the greatest gain, and the highest rank that it sends to the left."""
    count, n_cuts = len(rows), 0
    lows = highs = copies(ranks[rows[0]])
    gather(ranks, rows, ranks[rows[0]], s.ranks)
    for at in range(0, count, WIDTH):
        lows, highs = smaller(lows, load(s.ranks, at)), larger(highs, load(s.ranks, at))
    low, high = int(least(lows)), int(greatest(highs))
    if low == high:
        return CONSTANT, 0
    for at in range(0, count if least_leaf > 1 else 0, WIDTH):
        store(s.ones, at, where(load(s.weights, at) > 0, 1, 0))
    for output in range(n_outputs + (least_leaf > 1)):
        n_cuts = _left_sums(s, s.deviations[output] if output < n_outputs else s.ones, count, low, high)
        for at in range(0, n_cuts, WIDTH):
            left, gains = load(s.left_sums, at), load(s.gains, at) if output else copies(0)
            if output < n_outputs:
                store(s.running_sums, at, left + load(s.running_sums, at) if output else left)
                store(s.gains, at, gains + left * left)
            else:
                store(s.gains, at, where(smaller(left, count - left) < least_leaf, -np.inf, gains))
    best, best_cuts = copies(NO_SPLIT), copies(0)
    for at in range(0, n_cuts, WIDTH):
        weight = load(s.left_weights, at)
        cuts = where(lane_numbers() < n_cuts - at, load(s.cuts, at), high)
        gains = load(s.gains, at) + load(s.running_sums, at) * load(s.running_sums, at)
        gains = where(cuts < high, gains / larger(weight * (mass - weight), 1e-9), NO_SPLIT)
        best_cuts, best = where(gains > best, cuts, best_cuts), larger(gains, best)
    gain = greatest(best)
    return gain, int(least(where(best >= gain - ROUNDING * abs(gain), best_cuts, np.inf)))
