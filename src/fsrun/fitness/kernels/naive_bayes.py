"""Gaussian naive Bayes, from each class's means and variances.

It needs 64-bit floats, because a column that is constant in a class gives terms of a billion.
"""

from typing import Any, ClassVar

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.algebra import from_logits
from fsrun.fitness.kernels.base import Kernel, entry

LEAST_VARIANCE, LARGEST_PRODUCT = 1e-100, 1e100  # Within these, one more factor cannot overflow.
BLOCK = 1024  # So many rows stay in the processor's nearest cache while the columns pass.


class NaiveBayes(Kernel):
    name = "nb"
    options: ClassVar = {"priors", "var_smoothing"}

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        if fold.weights is not None and np.isclose(np.bincount(fold.y, fold.weights), 0).any():
            return False
        if params["priors"] is None:
            return True
        priors = np.asarray(params["priors"], float)
        return priors.shape == (n_classes,) and np.isclose(priors.sum(), 1) and priors.min() > 0

    def prepare(self) -> None:
        fold, priors, weights = self.fold, self.params["priors"], self.row_weights()
        masses = np.bincount(fold.y, weights)
        means, variances, spreads = _moments(fold.train, fold.y.astype(np.intp), weights, masses)
        log_priors = np.log(masses / masses.sum() if priors is None else np.asarray(priors, float))
        self._model = (fold.valid, means, variances, spreads * self.params["var_smoothing"], log_priors)

    def __call__(self, columns: Array) -> Array | None:
        logits = _log_likelihoods(columns, *self._model)
        return None if logits is None else from_logits(logits, self.graded)


@entry
def _moments(lines: Array, y: Array, weights: Array, masses: Array) -> tuple[Array, Array, Array]:
    """Columns x classes of weighted means and variances, and each column's plain variance."""
    shape = (len(lines), len(masses))
    means, variances, spreads = np.zeros(shape), np.zeros(shape), np.empty(len(lines))
    for column in range(len(lines)):
        line, mean, variance, centre, spread = lines[column], means[column], variances[column], 0.0, 0.0
        for row in range(len(y)):
            mean[np.uintp(y[row])] += weights[row] * (line[row] - line[0])
            centre += line[row] - line[0]
        centre = centre / len(y) + line[0]
        for label in range(len(masses)):
            mean[label] = mean[label] / masses[label] + line[0]
        for row in range(len(y)):
            variance[np.uintp(y[row])] += weights[row] * (line[row] - mean[np.uintp(y[row])]) ** 2
            spread += (line[row] - centre) ** 2
        for label in range(len(masses)):
            variance[label] /= masses[label]
        spreads[column] = spread / len(y)
    return means, variances, spreads


@entry
def _log_likelihoods(
    columns: Array, valid: Array, means: Array, variances: Array, smoothings: Array, log_priors: Array
) -> Array | None:
    """Classes x rows, apart from a constant. There is no answer if a variance is zero."""
    smoothing = 0.0
    for column in columns:
        smoothing = max(smoothing, smoothings[column])
    logits, starts = np.empty((len(log_priors), valid.shape[1])), np.empty(len(log_priors))
    for label in range(len(logits)):
        start, product = log_priors[label], 1.0  # One logarithm serves many columns.
        for column in columns:
            variance = variances[column, label] + smoothing
            if not variance > LEAST_VARIANCE:
                return None
            product *= variance
            if not 1 / LARGEST_PRODUCT < product < LARGEST_PRODUCT:
                start, product = start - np.log(product) / 2, 1.0
        starts[label] = start - np.log(product) / 2
    for first in range(0, valid.shape[1], BLOCK):
        begin, end = np.uintp(first), np.uintp(min(first + BLOCK, valid.shape[1]))
        for label in range(len(logits)):
            for row in range(begin, end):
                logits[label, row] = starts[label]
            for column in columns:
                mean, scale = means[column, label], 0.5 / (variances[column, label] + smoothing)
                for row in range(begin, end):
                    logits[label, row] -= scale * (valid[column, row] - mean) ** 2
    return logits
