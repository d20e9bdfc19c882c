"""The Bayesian network with at most one parent a feature, from one matrix of correlations a fold."""

from typing import Any, ClassVar

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.algebra import from_logits
from fsrun.fitness.kernels.base import Kernel, entry
from fsrun.fitness.kernels.least_squares import Products, centred, weighted_sums
from fsrun.models.bayes_net import MOST_COLUMNS, STRENGTH_DIGITS, given_target


class BayesNet(Kernel):
    name = "bayes_net"
    options: ClassVar = {"max_parents", "shrinkage"}

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        return params["max_parents"] <= 1

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        return fold.weights is None or bool(fold.weights.all())

    def prepare(self) -> None:
        fold, weights = self.fold, self.row_weights()
        if self.n_classes:
            targets = np.eye(self.n_classes)[fold.y]
            self._log_priors = np.log(np.average(targets, axis=0, weights=weights))
        else:
            (y,), self._centre = centred(fold.y[None].astype(float), weights)
            self._spread = np.average(y**2, weights=weights) ** 0.5
            targets = y[:, None] / (self._spread or 1.0)
        mean, effects, residuals, spreads = given_target(fold.train.T, targets, weights)
        self._correlations = Products(np.ascontiguousarray(residuals.T))
        self._effects = np.ascontiguousarray(effects / spreads)
        self._valid = (fold.valid - mean[:, None]) / spreads[:, None]
        self._kept_share = float((1 - self.params["shrinkage"]) * self.params["max_parents"])

    def __call__(self, columns: Array) -> Array | None:
        if len(columns) > MOST_COLUMNS:
            return None
        slopes, evidence = _slopes(*self._correlations.of(columns), self._kept_share, self._effects, columns)
        if self.n_classes:
            logits = weighted_sums(self._valid, columns, slopes, self._log_priors - evidence / 2)
            return from_logits(logits, self.graded)
        return weighted_sums(
            self._valid, columns, slopes * (self._spread / (1 + evidence[0])), self._centre
        ).T


@entry
def _slopes(
    correlations: Array, places: Array, kept_share: float, effects: Array, columns: Array
) -> tuple[Array, Array]:
    """The effects times the precision matrix of Prim's strongest tree, and that times the effects again."""
    size = len(places)
    slopes, evidence = np.zeros((len(effects), size)), np.zeros(len(effects))
    # For each column that is still outside, its strongest link to the tree. -1 marks those inside.
    strongest, parents, child = np.zeros(size), np.zeros(size, np.intp), 0
    for _ in range(size):
        parent, line = parents[child], correlations[places[child]]
        link = kept_share * line[places[parent]] if strongest[child] else 0.0
        for output in range(len(effects)):
            surprise = effects[output, columns[child]] - link * effects[output, columns[parent]]
            slope = surprise / (1 - link**2)
            slopes[output, child] += slope
            slopes[output, parent] -= slope * link
            evidence[output] += slope * surprise
        strongest[child], joined, best = -1, child, -1.0
        for other in range(size):
            if strongest[other] >= 0:
                strength = np.rint(abs(kept_share * line[places[other]]) * 10.0**STRENGTH_DIGITS)
                if strength > strongest[other] or (strength == strongest[other] and joined < parents[other]):
                    strongest[other], parents[other] = strength, joined
                if strongest[other] > best:
                    best, child = strongest[other], other
    return slopes, evidence
