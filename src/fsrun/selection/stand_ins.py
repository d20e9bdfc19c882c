"""What each member of a list of columns adds to the others, and whether a rival could take its place.

A rival is a correlated column outside the list. Columns are standardised,
and fits are by least squares on all rows.
"""

import numpy as np

from fsrun.arrays import Array

LEAST_GAIN = 3.0  # In log-likelihood, for each output. With one output, that is a t statistic of about 2.5.
LEAST_CORRELATION = 0.3  # Of a rival. Columns that are less alike are not mistaken for each other.
NEAR_COPY = 0.95  # From this correlation, two columns count as one measurement, and either is right.
JITTER = 1e-6  # Lets exact copies be fitted together.


def refined(X: Array, targets: Array, members: Array) -> Array:
    """The list without idle members, and with each member replaced by its best rival if that fits better."""
    members = _without_idle(X, targets, members)
    for place in range(len(members)):
        odds = _odds_of_rivals(X, targets, members, [place])[0]
        if odds.max() > 1:
            members[place] = odds.argmax()
    return _without_idle(X, targets, members)


def doubts(X: Array, targets: Array, members: Array) -> Array:
    """For each member, the probability that a correlated column outside the list belongs in its place.

    All are equally likely beforehand, so the probabilities are in proportion to the likelihoods.
    """
    against = _odds_of_rivals(X, targets, members, list(range(len(members)))).sum(axis=1)
    return against / (1 + against)


def gains(X: Array, targets: Array) -> Array:
    """For each column, how much the log-likelihood falls if it alone is left out."""
    own, residual = _own_parts(X, targets)
    explained = ((own.T @ targets) ** 2).sum(axis=1)
    return _freedom(residual, X.shape[1]) / 2 * np.log1p(explained / max((residual**2).sum(), JITTER))


def gains_if_added(columns: Array, X: Array, targets: Array) -> Array:
    """For each of `columns`, how much the log-likelihood rises if it alone is added to X."""
    basis = np.linalg.qr(X)[0]
    residual = targets - basis @ (basis.T @ targets)
    links, shared = (
        ((each.T.astype(columns.dtype) @ columns) ** 2).sum(axis=0) for each in (residual, basis)
    )
    outside = np.maximum(np.einsum("ij,ij->j", columns, columns) - shared, 1e-3 * len(X))
    share = links / outside / max((residual**2).sum(), JITTER)
    return -_freedom(residual, X.shape[1]) / 2 * np.log(np.maximum(1 - share, JITTER))


def _without_idle(X: Array, targets: Array, members: Array) -> Array:
    """Drop, one at a time, the members that add next to nothing to the others."""
    while len(members):
        gain = gains(X[:, members], targets)
        if gain.min() >= LEAST_GAIN + (targets.shape[1] - 1) / 2:
            break
        members = np.delete(members, len(members) - 1 - gain.round(6)[::-1].argmin())
    return members.copy()


def _odds_of_rivals(X: Array, targets: Array, members: Array, places: list[int]) -> Array:
    """Places x columns: the likelihood with that rival in that member's place, over the list's own."""
    likeness = np.abs(X[:, members[places]].T @ X) / len(X)
    is_rival = (likeness >= LEAST_CORRELATION) & (likeness < NEAR_COPY)
    is_rival[:, members] = False
    rivals = X[:, is_rival.any(axis=0)]
    own, residual = _own_parts(X[:, members], targets)
    basis = np.linalg.qr(X[:, members])[0]
    outside = len(X) - ((basis.T @ rivals) ** 2).sum(axis=0)  # The squared length that no member explains.
    overlap, effect = own[:, places].T @ rivals, own[:, places].T @ targets
    links = (rivals.T @ residual)[None] + overlap[..., None] * effect[:, None]
    explained = (links**2).sum(axis=2) / np.maximum(outside + overlap**2, JITTER * len(X))
    left = (residual**2).sum() + (effect**2).sum(axis=1, keepdims=True) - explained
    ratio = np.maximum(left, JITTER) / max((residual**2).sum(), JITTER)
    odds = np.zeros(is_rival.shape)
    log_odds = -_freedom(residual, len(members)) / 2 * np.log(ratio)
    odds[:, is_rival.any(axis=0)] = np.exp(np.minimum(log_odds, 50))
    return odds * is_rival


def _own_parts(X: Array, targets: Array) -> tuple[Array, Array]:
    """What is left of each column after the others, at length 1, and what is left of the targets."""
    inverse = np.linalg.inv(X.T @ X + JITTER * np.eye(X.shape[1]))
    dual = X @ inverse
    return dual / np.sqrt(inverse.diagonal()), targets - dual @ (X.T @ targets)


def _freedom(residual: Array, size: int) -> int:
    """The indicators of several classes add up to one, so one of them is not free."""
    rows, outputs = residual.shape
    return (rows - size - 1) * max(1, outputs - 1)
