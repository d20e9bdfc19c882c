"""The best split of a node among all its columns, for one output, from lists that were sorted once.

A node's list holds its rows in the order of the first column, then of the second, and so on. A split keeps
that order, so each step is one plain loop, however many columns and however few rows there are. The rows with
a column's last value are left out, since no cut comes after them. Each column runs in the direction that
leaves out more, which makes short work of indicators. The gain is the one of `splitting`.
"""

from typing import NamedTuple

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels.base import builder, inline, random_below, step
from fsrun.fitness.kernels.splitting import NO_SPLIT, ROUNDING, Scratch
from fsrun.fitness.kernels.vectors import (
    WIDTH,
    absolute,
    copies,
    greatest,
    larger,
    load,
    load_halves,
    lowest_bit,
    smaller,
    store,
    total,
    upper_half_steps,
    where,
)

# An entry is 64 bits. From the top: the column, whether it descends, the row's rank, and 32 bits for the row.
HALF = np.uint64(32)
MOST_CELLS = 2**29  # Of a table whose columns and ranks fit in the upper half.
# A row's deviation and weight are whole numbers in the halves of 64 bits, so that one exact addition sums
# both. Over a node, each is scaled to add up to this.
FULL_SCALE = np.float32(2**30)
CHUNK = 1024  # So many sums stay in the processor's nearest cache.


class Lists(NamedTuple):
    entries: Array  # Three lists: of all training rows, of the node in hand, and a stack of those that wait.
    n_root: int  # The length of the first.
    room: int  # For each.
    n_ranks: int  # A power of two.
    goes_left: Array  # For each training row, at its last split.
    amounts: Array  # Likewise.
    sums: Array
    gains: Array
    ties: Array


@builder
def make_lists(ranks: Array, columns: Array) -> Lists:
    n_rows, n_ranks, n_root = ranks.shape[1], 1, 0
    while n_ranks < n_rows:
        n_ranks *= 2
    room = len(columns) * n_rows + 2 * WIDTH
    entries, places = np.empty(3 * room, np.uint64), np.empty(n_rows, np.uint32)
    for column in columns:
        n_root += _sort_column(ranks[column], column, n_ranks, places, entries[n_root:])
    goes_left, amounts = np.empty(n_rows, np.uint8), np.empty(n_rows, np.uint64)
    sums, gains, ties = (
        np.empty(CHUNK + WIDTH, np.uint64),
        np.empty(room, np.float32),
        np.empty(room, np.uint32),
    )
    return Lists(entries, n_root, room, n_ranks, goes_left, amounts, sums, gains, ties)


@step
def _sort_column(ranks: Array, column: int, n_ranks: int, places: Array, out: Array) -> int:
    """Write a column's entries by a counting sort, and say how many of them to keep."""
    top = kept = place = 0
    for row in range(len(ranks)):
        places[row], top = 0, max(top, int(ranks[row]))
    for row in range(len(ranks)):
        places[int(ranks[row])] += 1
    descends = places[0] > places[top]
    for turn in range(top + 1):
        rank, kept = top - turn if descends else turn, place
        places[rank], place = place, place + places[rank]
    for row in range(len(ranks)):
        rank = int(ranks[row])
        out[places[rank]] = np.uint64((2 * column + descends) * n_ranks + rank) << HALF | np.uint64(row)
        places[rank] += 1
    return kept


@inline
def _divide(entries: Array, goes_left: Array, left: Array, right: Array) -> int:
    """Write each entry to its row's side, and count those on the left. Either side may be `entries`."""
    n_left = np.uint64(0)
    for place in range(len(entries)):
        entry = entries[place]
        left[n_left] = right[np.uint64(place) - n_left] = entry
        n_left += goes_left[np.uint32(entry)]
    return int(np.int64(n_left))


@step
def _keep(entries: Array, goes_left: Array, side: int, out: Array) -> int:
    """The same for one side, which is 1 for the left."""
    count, flip = np.uint64(0), np.uint64(1 - side)
    for place in range(len(entries)):
        out[count] = entry = entries[place]
        count += goes_left[np.uint32(entry)] ^ flip
    return int(np.int64(count))


@inline
def root_list(lists: Lists, sample: Array, n_sampled: int) -> tuple[int, int]:
    """The head and the tail of the list of the rows that have a weight in `sample`."""
    if n_sampled == len(sample):
        return 0, lists.n_root
    for row in range(len(sample)):
        lists.goes_left[row] = sample[row] > 0
    count = _keep(lists.entries[: lists.n_root], lists.goes_left, np.int64(1), lists.entries[lists.room :])
    return lists.room, lists.room + count


@inline
def split_list(
    lists: Lists, head: int, tail: int, top: int, for_left: bool, for_right: bool
) -> tuple[int, int]:
    """Make the lists that the children need, and give their lengths.

    The left one is taken in hand, and the right one goes on the stack at `top`.
    """
    entries, left, right = lists.entries[head:tail], lists.entries[lists.room :], lists.entries[top:]
    if for_left and for_right:
        count = _divide(entries, lists.goes_left, left, right)
        return count, len(entries) - count
    if for_left:
        return _keep(entries, lists.goes_left, np.int64(1), left), 0
    return 0, _keep(entries, lists.goes_left, np.int64(0), right) if for_right else 0


@inline
def _write_amounts(s: Scratch, rows: Array, mass: float, amounts: Array) -> tuple[np.float32, np.float32]:
    """For the node last described. Give their weight, and their mean, which is 0 but for rounding."""
    deviations, spread, whole = s.deviations[0], copies(0), np.int64(0)
    for at in range(0, len(rows), WIDTH):
        spread += absolute(load(deviations, at))
    per_deviation, per_weight = FULL_SCALE / max(total(spread), np.float32(1e-28)), FULL_SCALE / mass
    for place in range(len(rows)):
        amount = (np.int64(deviations[place] * per_deviation) << 32) + np.int64(s.weights[place] * per_weight)
        amounts[rows[place]] = amount
        whole += amount
    return np.float32(np.int32(whole)), np.float32(whole >> 32) / np.float32(np.int32(whole))


@inline
def _write_gains(lists: Lists, entries: Array, count: int, mass: float, mean: float) -> None:
    """Of a cut after each of the first `count` entries."""
    amounts, sums, one_column = lists.amounts, lists.sums, np.uint64(lists.n_ranks) << HALF
    running = previous = np.uint64(0)
    entries[count] = ~np.uint64(0)
    for start in range(0, count, CHUNK):
        chunk = entries[start : min(start + CHUNK, count)]
        for place in range(len(chunk)):
            entry = chunk[place]
            running = (running if entry ^ previous < one_column else np.uint64(0)) + amounts[np.uint32(entry)]
            sums[place], previous = running, entry
        for at in range(0, len(chunk), WIDTH):
            weight, amount = load_halves(sums, at)
            amount, product = amount - mean * weight, weight * (mass - weight)
            allowed = smaller(product, absolute(upper_half_steps(entries, start + at))) > 0
            store(lists.gains, start + at, where(allowed, amount * amount / product, NO_SPLIT))
    store(lists.gains, count, copies(NO_SPLIT))


@inline
def _forbid_small_leaves(entries: Array, one_column: int, count: int, least_leaf: int, gains: Array) -> None:
    previous, before = np.uint64(0), 0
    for place in range(len(entries)):
        before = before + 1 if entries[place] ^ previous < one_column else 1
        previous = entries[place]
        if min(before, count - before) < least_leaf:
            gains[place] = NO_SPLIT


@inline
def _any_best(lists: Lists, entries: Array, count: int, state: Array) -> int:
    """The place of the greatest gain, or -1.

    Equal gains are common in small nodes. Then a column is drawn, and its lowest cut wins.
    """
    gains, ties, one_column = lists.gains, lists.ties, np.uint64(lists.n_ranks) << HALF
    best, n_ties, previous = copies(0), 0, ~np.uint64(0)
    for at in range(0, count, WIDTH):
        best = larger(best, load(gains, at))
    bar = greatest(best) * np.float32(1 - ROUNDING)
    for at in range(0, count, WIDTH):
        word = np.uint64(load(gains, at) >= bar)
        while word:
            place = np.uint64(at) + lowest_bit(word)
            word &= word - np.uint64(1)
            if entries[place] ^ previous >= one_column:
                ties[n_ties], n_ties, previous = place, n_ties + 1, entries[place]
            elif previous & one_column:  # It descends.
                ties[n_ties - 1] = place
    return int(np.int64(ties[random_below(state, n_ties)])) if n_ties else -1


@inline
def best_split(
    lists: Lists, head: int, tail: int, s: Scratch, rows: Array, mass: float, least_leaf: int, state: Array
) -> tuple[int, int]:
    """For the node last described, with its list from `head` to `tail`: a column or -1, and its cut."""
    entries, count = lists.entries[head:], tail - head
    weight, mean = _write_amounts(s, rows, mass, lists.amounts)
    _write_gains(lists, entries, count, weight, mean)
    if least_leaf > 1:
        _forbid_small_leaves(
            entries[:count], np.uint64(lists.n_ranks) << HALF, len(rows), least_leaf, lists.gains
        )
    place = _any_best(lists, entries, count, state)
    if place < 0:
        return -1, 0
    line, rank = divmod(int(np.int64(entries[place] >> HALF)), lists.n_ranks)
    return line // 2, rank - line % 2
