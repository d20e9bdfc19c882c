"""The best threshold of one column in one node of a tree, without sorting.

Gini impurity is the variance of the classes' indicators, so one rule serves classes and numbers. With each
row's deviation from the node's mean weighted, a split gains (sum of deviations on the left)² over
(weight on the left x weight on the right), summed over the outputs.
"""

from typing import NamedTuple

import numpy as np

from fsrun.fitness.kernels.base import builder, inline, padded
from fsrun.fitness.kernels.lanes import (
    WIDTH,
    copies,
    greatest,
    lane_numbers,
    larger,
    least,
    load,
    lowest_bit,
    smaller,
    store,
    where,
)
from fsrun.metrics import Array

FEW_ROWS = 64  # Up to here, comparing every pair of rows beats putting them in order.
CONSTANT, NO_SPLIT = -2.0, -1.0  # In place of a gain.


class Scratch(NamedTuple):
    """One node's rows, in lines of equal length, and room for the work on them."""

    weights: Array
    deviations: Array  # Outputs x rows, weighted.
    ones: Array
    ranks: Array
    cuts: Array  # The candidates: each sends the ranks up to itself to the left.
    left_weights: Array
    left_sums: Array
    gains: Array
    bins: Array  # Ranks x 2, all 0 between uses.
    occupied: Array  # A bit for each rank, all 0 between uses.


@builder
def make_scratch(n_rows: int, n_outputs: int) -> Scratch:
    lines = np.zeros((7 + n_outputs, padded(n_rows)), np.float32)
    for row in range(n_rows):
        lines[1, row] = 1
    bins, occupied = np.zeros((n_rows, 2), np.float32), np.zeros(n_rows // 64 + 1, np.uint64)
    return Scratch(
        lines[0], lines[7:], lines[1], lines[2], lines[3], lines[4], lines[5], lines[6], bins, occupied
    )


@inline
def _sums_by_comparing(s: Scratch, amounts: Array, count: int, n_cuts: int) -> int:
    """Add up the left side of each of the given cuts."""
    for at in range(0, n_cuts, WIDTH):
        cuts, weight, amount = load(s.cuts, at), copies(0), copies(0)
        for row in range(count):
            left = where(cuts >= s.ranks[row], 1, 0)
            weight += left * s.weights[row]
            amount += left * amounts[row]
        store(s.left_weights, at, weight)
        store(s.left_sums, at, amount)
    return n_cuts


@inline
def _sums_by_binning(s: Scratch, amounts: Array, count: int, low: int, high: int) -> int:
    """Drop the rows into a bin for each rank, then add up the occupied bins in order. They are the cuts."""
    one = np.uint64(1)
    for row in range(count):
        rank = np.uint32(s.ranks[row])
        s.occupied[rank >> np.uint32(6)] |= one << (rank & np.uint32(63))
        s.bins[rank, 0] += s.weights[row]
        s.bins[rank, 1] += amounts[row]
    n_cuts, weight, amount = np.uint64(0), np.float32(0), np.float32(0)
    for place in range(low // 64, high // 64 + 1):
        word, s.occupied[place] = s.occupied[place], 0
        while word:
            cut = np.uint64(place * 64) + lowest_bit(word)
            word &= word - one
            weight += s.bins[cut, 0]
            amount += s.bins[cut, 1]
            s.bins[cut, 0] = s.bins[cut, 1] = 0
            s.cuts[n_cuts], s.left_weights[n_cuts], s.left_sums[n_cuts] = np.int32(cut), weight, amount
            n_cuts += one
    return np.int64(n_cuts)


@inline
def _gather(s: Scratch, ranks: Array, rows: Array) -> tuple[int, int]:
    """Copy out the node's ranks, and give the lowest and the highest."""
    store(s.ranks, padded(len(rows)) - WIDTH, copies(ranks[rows[0]]))
    low = high = ranks[rows[0]]
    for place in range(len(rows)):
        rank = ranks[rows[place]]
        s.ranks[place] = rank
        low, high = min(low, rank), max(high, rank)
    return low, high


@inline
def best_cut(
    s: Scratch, ranks: Array, rows: Array, n_outputs: int, mass: float, least_leaf: int
) -> tuple[float, int]:
    """The greatest gain, and the highest rank that it sends to the left."""
    count = len(rows)
    low, high = _gather(s, ranks, rows)
    if low == high:
        return CONSTANT, 0
    n_cuts = 0
    if high - low <= WIDTH:
        n_cuts = WIDTH
        store(s.cuts, 0, lane_numbers() + low)
    elif count <= FEW_ROWS:
        n_cuts = count
        for at in range(0, count, WIDTH):
            store(s.cuts, at, load(s.ranks, at))
    binned = n_cuts == 0
    for output in range(n_outputs + (least_leaf > 1)):
        amounts = s.deviations[output] if output < n_outputs else s.ones
        if binned:
            n_cuts = _sums_by_binning(s, amounts, count, low, high)
        else:
            _sums_by_comparing(s, amounts, count, n_cuts)
        for at in range(0, n_cuts, WIDTH):
            left, gains = load(s.left_sums, at), load(s.gains, at) if output else copies(0)
            if output < n_outputs:
                store(s.gains, at, gains + left * left)
            else:
                store(s.gains, at, where(smaller(left, count - left) < least_leaf, -np.inf, gains))
    best, best_cuts = copies(NO_SPLIT), copies(0)
    for at in range(0, n_cuts, WIDTH):
        weight = load(s.left_weights, at)
        cuts = where(lane_numbers() < n_cuts - at, load(s.cuts, at), high)
        gains = where(cuts < high, load(s.gains, at) / (weight * (mass - weight)), NO_SPLIT)
        best_cuts, best = where(gains > best, cuts, best_cuts), larger(gains, best)
    gain = greatest(best)
    return gain, int(least(where(best >= gain, best_cuts, np.inf)))
