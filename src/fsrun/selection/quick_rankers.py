"""The two rankings that `auto` starts from. Both are cheap enough to redo in every fold."""

import numpy as np

from fsrun.arrays import Array
from fsrun.selection.rankers import RankerInput, Ranking

# The ridge penalty is twice the columns per row, within these bounds: wide data needs more shrinking.
LEAST_RIDGE, MOST_RIDGE = 0.3, 2.0
NEIGHBOURS = 10
MOST_ANCHORS, MOST_ROWS = 1000, 5000
RELIEF_FINALISTS = 40


def stepwise(given: RankerInput) -> Ranking:
    """Forward selection for ridge regression on the target, or on each class's indicator.

    The penalty lets a correlated column in while it still averages out noise, which plain least squares
    would not. Each step extends a Cholesky factor of the chosen columns' covariance.
    """
    X, y = given.standardised, given.rows.y
    n, d = X.shape
    targets = (y[:, None] == np.unique(y)) if given.kind.has_classes else y[:, None]
    link = X.T @ (targets / np.maximum(targets.std(axis=0), np.finfo(float).tiny ** 0.5)) / n
    alone = (link**2).sum(axis=1)
    unexplained = np.full(d, 1 + np.clip(2 * d / n, LEAST_RIDGE, MOST_RIDGE))
    factor, turn = np.zeros((min(given.depth, d), d)), np.full(d, np.inf)
    for step in range(len(factor)):
        best = np.where(np.isinf(turn), (link**2).sum(axis=1) / unexplained, -1).argmax()
        turn[best], pivot = step, unexplained[best] ** 0.5
        factor[step] = (X[:, best] @ X / n - factor[:step, best] @ factor[:step]) / pivot
        link -= np.outer(factor[step], link[best] / pivot)
        unexplained -= factor[step] ** 2
    return Ranking(np.lexsort([-alone, turn]), alone)


def relief(given: RankerInput) -> Ranking:
    """ReliefF (Kononenko 1994), which sees columns that matter only together.

    Noise columns hide who a row's neighbours are, so it is redone on the best quarter until few are left.
    """
    y = given.rows.y
    classes = y if given.kind.has_classes else np.searchsorted(np.quantile(y, [1 / 3, 2 / 3]), y)
    rows = np.random.default_rng(given.seed).permutation(len(y))[:MOST_ROWS]
    X, classes = (
        given.standardised[rows].astype(np.float32),
        np.unique(classes[rows], return_inverse=True)[1],
    )
    order, weights = np.arange(X.shape[1]), np.zeros(X.shape[1])
    size = len(order)
    while True:
        alive = order[:size].copy()
        weights[alive] = _relief_weights(X[:, alive], classes)
        order[:size] = alive[np.argsort(-weights[alive], kind="stable")]
        if size <= RELIEF_FINALISTS:
            return Ranking(order, weights)
        size = max(RELIEF_FINALISTS, size // 4)


def _relief_weights(X: Array, classes: Array) -> Array:
    """How much more each column differs from near rows of other classes than of the same."""
    counts = np.bincount(classes)
    anchors, own = X[:MOST_ANCHORS], classes[:MOST_ANCHORS]
    distances = (X**2).sum(axis=1) - 2 * anchors @ X.T  # Less each anchor's own norm, which changes no order.
    np.fill_diagonal(distances, np.inf)
    weights = np.zeros(X.shape[1])
    for number in np.flatnonzero(counts > 1):
        members, k = np.flatnonzero(classes == number), min(NEIGHBOURS, counts[number] - 1)
        nearest = members[np.argpartition(distances[:, members], k - 1, axis=1)[:, :k]]
        signs = np.where(own == number, -1, 1 / max(len(counts) - 1, 1)) / counts[own] / k
        for neighbours in nearest.T:
            weights += signs.astype(np.float32) @ np.abs(anchors - X[neighbours])
    return weights
