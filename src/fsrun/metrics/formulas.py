"""The formulas. Each takes confusion matrices or an Outcome, and gives NaN where it is undefined."""

from collections.abc import Callable

import numpy as np

from fsrun.arrays import Array
from fsrun.calibration import fit_intercept, fit_line, logits_of
from fsrun.metrics.outcome import Outcome


def _margins(matrices: Array) -> tuple[Array, Array, Array]:
    return np.diagonal(matrices, axis1=-2, axis2=-1), matrices.sum(-1), matrices.sum(-2)


def each_class(rate: Callable[..., Array], matrices: Array) -> Array:
    tp, actual, predicted = _margins(matrices)
    return rate(tp, predicted - tp, actual - tp, actual.sum(-1, keepdims=True) - actual - predicted + tp)


def accuracy(matrices: Array) -> Array:
    right, actual, _ = _margins(matrices)
    return right.sum(-1) / actual.sum(-1)


def _agreement(matrices: Array) -> tuple[Array, Array, Array, Array]:
    """Agreement above chance (times n squared), n squared, and the two margins."""
    right, actual, predicted = _margins(matrices.astype(float))
    total = actual.sum(-1)
    return right.sum(-1) * total - (actual * predicted).sum(-1), total**2, actual, predicted


def kappa(matrices: Array) -> Array:
    excess, square, actual, predicted = _agreement(matrices)
    return excess / (square - (actual * predicted).sum(-1))


def mcc(matrices: Array) -> Array:
    excess, square, actual, predicted = _agreement(matrices)
    return excess / np.sqrt((square - (actual**2).sum(-1)) * (square - (predicted**2).sum(-1)))


def auc(outcome: Outcome) -> Array:
    """The share of pairs that are ranked rightly, with a tie as half, for each class that counts."""
    assert outcome.scores is not None
    weights, areas = outcome.weights, np.full((*outcome.score_shape, outcome.n_classes), np.nan)
    for number in range(outcome.n_classes) if outcome.positive is None else [outcome.positive]:
        member, scores = outcome.truth == number, outcome.scores[:, number]
        inside, outside = np.sort(scores[member]), np.sort(scores[~member])  # A sorted search is quicker.
        below, up_to = outside.searchsorted(inside, "left"), outside.searchsorted(inside, "right")
        if weights is None:
            areas[number] = (below + up_to).sum() / np.float64(2 * len(inside) * len(outside))
            continue
        order = scores.argsort()
        own, theirs = weights[..., order[member[order]]], weights[..., order[~member[order]]]
        totals = np.insert(theirs, 0, 0, axis=-1).cumsum(-1)
        beaten = (own * (totals[..., below] + totals[..., up_to])).sum(-1)
        areas[..., number] = beaten / (2 * own.sum(-1) * totals[..., -1])
    return areas


def probability_error(outcome: Outcome) -> Array:
    assert outcome.scores is not None
    return 1 - outcome.mean(outcome.scores[np.arange(len(outcome.truth)), outcome.truth])


def brier(outcome: Outcome) -> Array:
    """With two classes, the squared error of one probability; with more, the sum over the classes."""
    assert outcome.scores is not None
    errors = (outcome.scores - np.eye(outcome.n_classes)[outcome.truth]) ** 2
    return outcome.mean(errors.sum(axis=1)) / (2 if outcome.n_classes == 2 else 1)


def log_loss(outcome: Outcome) -> Array:
    assert outcome.scores is not None
    given = outcome.scores[np.arange(len(outcome.truth)), outcome.truth]
    return outcome.mean(-np.log(np.maximum(given, np.finfo(float).eps)))


def against_rest(formula: Callable[[Array, Array, Array], Array], outcome: Outcome) -> Array:
    """`formula` is a function of one class's scores, whether each row is of that class, and the weights."""
    assert outcome.scores is not None
    values = np.full((*outcome.score_shape, outcome.n_classes), np.nan)
    weights = np.ones(len(outcome.truth)) if outcome.weights is None else outcome.weights
    for number in range(outcome.n_classes) if outcome.positive is None else [outcome.positive]:
        values[..., number] = formula(outcome.scores[..., number], outcome.truth == number, weights)
    return values


def average_precision(scores: Array, members: Array, weights: Array) -> Array:
    """The mean, over the members, of the precision among the rows that score at least as high."""
    order = np.argsort(-scores)
    last_tie = (-scores[order]).searchsorted(-scores[order], "right") - 1
    own, called = (weights * members)[..., order], weights[..., order].cumsum(-1)[..., last_tie]
    return np.nansum(own * own.cumsum(-1)[..., last_tie] / called, axis=-1) / own.sum(-1)


def slope(risks: Array, events: Array, weights: Array) -> Array:
    return fit_line(logits_of(risks), events, weights)[1]


def intercept(risks: Array, events: Array, weights: Array) -> Array:
    return fit_intercept(logits_of(risks), events, weights)


def mse(outcome: Outcome) -> Array:
    return outcome.mean((outcome.truth - outcome.predicted) ** 2)


def r2(outcome: Outcome) -> Array:
    return 1 - mse(outcome) / outcome.variance()
