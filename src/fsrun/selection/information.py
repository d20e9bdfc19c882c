"""The mutual information of each column with the target, as scikit-learn estimates it.

scikit-learn builds several trees for every column, which takes a minute on omics data. In one dimension, a
sorted column already lists each value's neighbours.
"""

import numpy as np
from scipy.special import digamma, xlogy

from fsrun.arrays import Array
from fsrun.jit import compiled

JITTER = 1e-10  # Parts equal values, whose distance would be zero.


def mutual_information(X: Array, y: Array, classify: bool, n_neighbors: int, seed: int) -> Array:
    """In nats. A column with only two values is taken as discrete."""
    high = X.max(axis=0) == X
    discrete = (high | (X.min(axis=0) == X)).all(axis=0)
    rng, digammas = np.random.RandomState(seed), digamma(np.arange(len(y) + 2))
    lines = np.ascontiguousarray(_jittered(X[:, ~discrete], rng).T)
    information, flags = np.zeros(X.shape[1]), high[:, discrete].T
    if classify:
        classes = np.unique(y, return_inverse=True)[1]
        information[discrete] = _from_counts(flags, classes)
        order = lines.argsort(axis=1)
        pairs = np.take_along_axis(lines, order, axis=1), classes[order]
        information[~discrete] = [_ross(*pair, n_neighbors, digammas) for pair in zip(*pairs, strict=True)]
    else:
        y = _jittered(y[:, None], rng)[:, 0]
        by_target = y.argsort()
        ordered, sides = y[by_target], np.ascontiguousarray(flags[:, by_target], np.int64)
        information[discrete] = [_ross(ordered, line, n_neighbors, digammas) for line in sides]
        information[~discrete] = [
            _kraskov(line[order], y[order], ordered, min(n_neighbors, len(y) - 1), digammas)
            for line, order in zip(lines, lines.argsort(axis=1), strict=True)
        ]
    return information.clip(min=0)


def _jittered(X: Array, rng: np.random.RandomState) -> Array:
    spread = X.std(axis=0)
    X = X / np.where(spread > 0, spread, 1)
    return X + JITTER * np.maximum(1, np.abs(X).mean(axis=0)) * rng.standard_normal(X.shape)


def _from_counts(flags: Array, classes: Array) -> Array:
    members = (classes[:, None] == np.arange(classes.max() + 1)).astype(float)
    together, sizes = flags @ members, members.sum(axis=0)
    joint = np.stack([together, sizes - together], axis=1) / len(classes)
    shares = joint, joint.sum(axis=2, keepdims=True), joint.sum(axis=1, keepdims=True)
    both, own, target = (xlogy(each, each).sum(axis=(1, 2)) for each in shares)
    return (both - own - target).round(15)


@compiled()
def _count_within(ordered: Array, place: int, radius: float) -> int:
    """How many values are nearer than `radius` to the one at `place`, which counts too."""
    count = 1
    for side in (-1, 1):
        room, reach, stride = place if side < 0 else len(ordered) - 1 - place, 0, 1
        # Most counts are small, so the stride doubles before it halves.
        while stride <= room and abs(ordered[place + side * stride] - ordered[place]) < radius:
            reach, stride = stride, 2 * stride
        while stride := stride // 2:
            trial = reach + stride
            if trial <= room and abs(ordered[place + side * trial] - ordered[place]) < radius:
                reach = trial
        count += reach
    return count


@compiled()
def _ross(values: Array, labels: Array, n_neighbors: int, digammas: Array) -> float:
    """Between sorted numbers and their labels (Ross 2014). A label that occurs once is left out."""
    counts = np.bincount(labels)
    if (counts == 1).any():
        values, labels = values[counts[labels] > 1], labels[counts[labels] > 1]
    total = 0.0
    for label in np.flatnonzero(counts > 1):
        places, k = np.flatnonzero(labels == label), min(n_neighbors, counts[label] - 1)
        own, first = values[places], 0  # A value and its neighbours are `own[first : first + k + 1]`.
        for rank in range(len(own)):
            while first + k + 1 < len(own) and own[first + k + 1] - own[rank] < own[rank] - own[first]:
                first += 1
            radius = max(own[rank] - own[first], own[first + k] - own[rank])
            total += digammas[k] - digammas[len(own)] - digammas[_count_within(values, places[rank], radius)]
    return digammas[len(values)] + total / len(values) if len(values) else 0.0


@compiled()
def _kraskov(x: Array, y: Array, ordered_y: Array, k: int, digammas: Array) -> float:
    """Between two numbers, with the rows in the order of `x` (Kraskov et al. 2004, eq. 8)."""
    total, nearest, places = 0.0, np.empty(k), np.searchsorted(ordered_y, y)
    for row in range(len(x)):
        nearest[:] = np.inf
        for step in range(1, len(x)):
            below = x[row] - x[row - step] if step <= row else np.inf
            above = x[row + step] - x[row] if row + step < len(x) else np.inf
            if min(below, above) >= nearest[k - 1]:
                break
            for other, gap in ((max(row - step, 0), below), (min(row + step, len(x) - 1), above)):
                distance = max(gap, abs(y[other] - y[row]))
                for place in range(k):
                    nearest[place], distance = min(nearest[place], distance), max(nearest[place], distance)
        total += digammas[_count_within(x, row, nearest[k - 1])]
        total += digammas[_count_within(ordered_y, places[row], nearest[k - 1])]
    return digammas[len(x)] + digammas[k] - total / len(x)
