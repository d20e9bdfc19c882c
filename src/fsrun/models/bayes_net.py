"""A linear Gaussian Bayesian network, with the target as a parent of every feature."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.models.base import Classifies, Linear, Regresses
from fsrun.private_apis import Interval

MOST_COLUMNS = 10_000  # Their correlations take 800 MB.
LEAST_VARIANCE = 1e-9  # Of a column's own, for one that the target fixes exactly.
STRENGTH_DIGITS = 10  # Rounding errors must not settle ties between links.


class _BayesNet(Linear):
    """Each feature is normal, with a mean that is linear in the target and in its parent features.

    Features join the network one by one: next comes the one most correlated, given the target, with a
    feature already there, and the most correlated of those become its parents. Inference is exact.

    Parameters
    ----------
    max_parents : int
        Parents of a feature, besides the target. 1 gives the tree-augmented network, on Chow and Liu's
        tree; 0 gives naive Bayes with variances shared by the classes.
    shrinkage : float
        Correlations shrink by this share, so that collinear columns can be fitted.

    Attributes
    ----------
    edges_ : array of (parent, child) column numbers
    coef_, intercept_ : the posterior, which is linear in the features
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_parents": [Interval(Integral, 0, None, closed="left")],
        "shrinkage": [Interval(Real, 0, 1, closed="right")],
    }

    def __init__(self, max_parents: int = 1, shrinkage: float = 0.01) -> None:
        self.max_parents = max_parents
        self.shrinkage = shrinkage

    def _network(self, X: Array, targets: Array, weights: Array) -> tuple[Array, Array, Array]:
        """The features' mean, the target's effects on them, and those effects times the precision matrix."""
        if X.shape[1] > MOST_COLUMNS:
            raise InputError(
                f"bayes_net takes at most {MOST_COLUMNS} columns, not {X.shape[1]}; rank them first"
            )
        mean, effects, residuals, spreads = given_target(X, targets, weights)
        correlations = residuals.T @ residuals
        correlations *= 1 - self.shrinkage
        np.fill_diagonal(correlations, 1.0)

        standard, slopes, edges = effects / spreads, np.zeros_like(effects), []
        for child, parents in _families(correlations, self.max_parents):
            links = np.linalg.solve(correlations[np.ix_(parents, parents)], correlations[parents, child])
            noise = 1 - links @ correlations[parents, child]
            evidence = (standard[:, child] - standard[:, parents] @ links) / noise
            slopes[:, child] += evidence
            slopes[:, parents] -= np.outer(evidence, links)
            edges += [(parent, child) for parent in parents]
        self.edges_ = np.array(edges, dtype=int).reshape(-1, 2)
        return mean, effects, slopes / spreads


class BayesNetClassifier(Classifies, _BayesNet):
    __doc__ = _BayesNet.__doc__

    def _learn(self, X: Array, targets: Array, weights: Array) -> None:
        mean, effects, self.coef_ = self._network(X, targets, weights)
        priors = np.average(targets, axis=0, weights=weights)
        self.intercept_ = np.log(priors) - (self.coef_ * (mean + effects / 2)).sum(axis=1)


class BayesNetRegressor(Regresses, _BayesNet):
    __doc__ = _BayesNet.__doc__

    def _learn(self, X: Array, targets: Array, weights: Array) -> None:
        mean, effects, slopes = self._network(X, targets, weights)
        self.coef_ = slopes / (
            1 + (slopes * effects).sum()
        )  # The standardised target's prior precision is 1.
        self.intercept_ = -self.coef_ @ mean


def given_target(X: Array, targets: Array, weights: Array) -> tuple[Array, Array, Array, Array]:
    """For each column: its mean, the target's effects, its residuals scaled to length 1, and their spread."""
    roots = np.sqrt(weights / weights.sum())[:, None]
    mean = np.average(X, axis=0, weights=weights)
    varies = np.ptp(X, axis=0) > 0
    centred = (X - mean) * roots * varies
    effects = np.linalg.lstsq(targets * roots, centred)[0]
    residuals = centred - (targets * roots) @ effects
    variances = (residuals**2).sum(axis=0) + LEAST_VARIANCE * (centred**2).sum(axis=0)
    spreads = np.sqrt(np.where(variances > 0, variances, 1.0))
    residuals /= spreads
    return mean, effects, residuals, spreads


def _families(correlations: Array, max_parents: int) -> list[tuple[int, Array]]:
    """Each column with its parents, in the order in which Prim's algorithm grows the strongest tree."""
    families = []
    joined = np.zeros(len(correlations), dtype=bool)
    strongest_link = np.zeros(len(correlations))
    for _ in range(len(correlations)):
        child = int(np.where(joined, -1, strongest_link).argmax())
        strengths = np.abs(correlations[child]).round(STRENGTH_DIGITS)
        earlier = np.flatnonzero(joined & (strengths > 0))
        families.append((child, earlier[np.argsort(-strengths[earlier], kind="stable")[:max_parents]]))
        joined[child] = True
        strongest_link = np.maximum(strongest_link, strengths)
    return families
