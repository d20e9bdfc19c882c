"""The rankings that `auto` chooses among. All are cheap enough to redo in every fold."""

from dataclasses import dataclass

import numpy as np

from fsrun.arrays import Array

LEAST_SCREENED = 1000  # Features. As many as there are rows are kept, if that is more.
LEAST_RIDGE, MOST_RIDGE = 0.1, 15.0  # Between these, the penalty is twice the columns per row.
LIGHT_RIDGE = 0.05  # As a share of that penalty.
MOST_STEPS = 100
TREES, MOST_ROWS_PER_TREE = 60, 1000
MOST_FOR_ONE_FOREST, FINALISTS = 60, 40  # Features.
NEIGHBOURS, MOST_ANCHORS, MOST_NEIGHBOUR_ROWS = 10, 1000, 3000


@dataclass(frozen=True)
class FoldRows:
    """A fold's training rows, with the columns and the targets standardised."""

    X: Array
    targets: Array  # Rows x outputs: the number, or an indicator of each class.
    classes: Array  # Of a number, which third of the rows it is in.
    owners: Array  # For each column, the feature that it codes.
    ridge: float
    seed: int


@dataclass(frozen=True)
class Columns:
    """The standardised columns of all training rows."""

    X: Array  # Those that may be chosen.
    owners: Array
    forced: Array  # Those that are in every subset.

    def screened(self, rows: Array, y: Array, classify: bool, seed: int) -> FoldRows:
        """Some rows, whose targets are `y`. Of very many features, only the most correlated with `y`."""
        labels = np.unique(y)
        targets = standardised(y[:, None] == labels[int(len(labels) == 2) :] if classify else y[:, None])
        if self.forced.size:  # Rank by what they leave unexplained, or a near copy of one would come first.
            forced = standardised(self.forced[rows])
            targets = targets - forced @ np.linalg.lstsq(forced, targets, rcond=None)[0]
        targets = targets.astype(np.float32).astype(float)  # So that no trace of the target's units is left.
        classes = y if classify else np.searchsorted(np.quantile(targets, [1 / 3, 2 / 3]), targets[:, 0])
        ridge = float(np.clip(2 * len(self.owners) / len(rows), LEAST_RIDGE, MOST_RIDGE))
        columns = self._most_correlated(rows, targets)
        X = standardised(self.X[np.ix_(rows, columns)])
        return FoldRows(X, targets, classes, self.owners[columns], ridge, seed)

    def _most_correlated(self, rows: Array, targets: Array) -> Array:
        most = max(LEAST_SCREENED, len(self.X))
        if len(self.owners) <= most:
            return np.arange(len(self.owners))
        spread_out = np.zeros((len(self.X), targets.shape[1]))  # This saves a copy of the wide rows.
        np.add.at(spread_out, rows, targets)
        strength = np.zeros(self.owners[-1] + 1)
        np.maximum.at(strength, self.owners, ((spread_out.T @ self.X) ** 2).sum(axis=0))
        return np.flatnonzero(np.isin(self.owners, np.argsort(-strength, kind="stable")[:most]))


def standardised(X: Array) -> Array:
    centred = X - X.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
    centred /= np.where((X[0] != X).any(axis=0) & (spread > 0), spread, np.inf)
    return centred


def linear_rankings(fold: FoldRows) -> list[Array]:
    """Features, best first, by each ranking that suits a linear model. The first is preferred."""
    return [stepwise(fold, fold.ridge), stepwise(fold, LIGHT_RIDGE * fold.ridge)]


def general_rankings(fold: FoldRows) -> list[Array]:
    """The same for any other model: the trees' and the linear ranking in turns, the trees', and ReliefF's."""
    linear, trees = stepwise(fold, fold.ridge), by_trees(fold)
    return [_without_repeats(np.column_stack([linear, trees]).ravel()), trees, relief(fold)]


def stepwise(fold: FoldRows, ridge: float) -> Array:
    """Forward selection for ridge regression. After the last step, correlation orders the rest.

    The penalty lets a correlated column in while it still averages out noise, which plain least squares
    would not. Each step extends a Cholesky factor of the chosen columns' covariance.
    """
    X, (n, d) = fold.X, fold.X.shape
    link = fold.targets.T @ X / n
    alone, unexplained = (link**2).sum(axis=0), np.full(d, 1 + ridge)
    factor, turn = np.zeros((min(MOST_STEPS, d), d)), np.full(d, np.inf)
    for step in range(len(factor)):
        best = np.where(np.isinf(turn), (link**2).sum(axis=0) / unexplained, -1).argmax()
        turn[best], pivot = step, unexplained[best] ** 0.5
        factor[step] = (X[:, best] @ X / n - factor[:step, best] @ factor[:step]) / pivot
        link -= np.outer(link[:, best] / pivot, factor[step])
        unexplained -= factor[step] ** 2
    return _without_repeats(fold.owners[np.lexsort([-alone, turn])])


def by_trees(fold: FoldRows) -> Array:
    """Importance in random trees, which see effects of any shape.

    Noise features take most of the splits, so the trees are grown again on the best third until few are left.
    """
    from scipy.stats import rankdata

    from fsrun.selection.extra_trees import importance  # Linear models need not wait for numba.

    ranks, rng = rankdata(fold.X.T, axis=1), np.random.default_rng(fold.seed)
    rows = np.array([rng.permutation(len(fold.X))[:MOST_ROWS_PER_TREE] for _ in range(TREES)])
    order = np.unique(fold.owners)
    size = len(order)
    while True:
        alive = order[:size].copy()
        columns = np.flatnonzero(np.isin(fold.owners, alive))
        gains = importance(ranks[columns], fold.targets.T, rows, int(2 * len(columns) ** 0.5), fold.seed)
        order[:size] = alive[np.argsort(-np.bincount(fold.owners[columns], gains)[alive], kind="stable")]
        if size <= MOST_FOR_ONE_FOREST:
            return order
        size = max(FINALISTS, size // 3)


def relief(fold: FoldRows) -> Array:
    """ReliefF (Kononenko 1994), which sees columns that matter only together.

    Noise columns hide who a row's neighbours are, so it is redone on the best quarter until few are left.
    """
    rows = np.random.default_rng(fold.seed).permutation(len(fold.X))[:MOST_NEIGHBOUR_ROWS]
    X, classes = fold.X[rows].astype(np.float32), np.unique(fold.classes[rows], return_inverse=True)[1]
    order = np.arange(X.shape[1])
    size = len(order)
    while True:
        alive = order[:size].copy()
        order[:size] = alive[np.argsort(-_relief_weights(X[:, alive], classes), kind="stable")]
        if size <= FINALISTS:
            return _without_repeats(fold.owners[order])
        size = max(FINALISTS, size // 4)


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


def consensus(orders: list[Array], n_features: int) -> Array:
    """Features by the geometric mean of their places. The offset keeps one first place from deciding."""
    merit = np.zeros(n_features)
    for order in orders:
        merit[order] += np.log((len(order) + 3) / (np.arange(len(order)) + 3))
    return np.argsort(-merit, kind="stable")


def _without_repeats(values: Array) -> Array:
    return values[np.sort(np.unique(values, return_index=True)[1])]
