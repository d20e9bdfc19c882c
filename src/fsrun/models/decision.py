"""From a classifier's probabilities to real risks, and from risks to predicted classes."""

from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import roc_curve

from fsrun.arrays import Array
from fsrun.models.calibrated import CalibratedClassifier, platt_sigmoid, sigmoid_probabilities
from fsrun.models.linear import is_linear, linear_terms
from fsrun.targets import class_scores

SMOOTHING = 0.005  # Trees and neighbours give probabilities of exactly 0 and 1, which have no log-odds.


class DecisionModel(ClassifierMixin, BaseEstimator):
    """A fitted classifier of class numbers, with corrected probabilities and a rule for its labels.

    Parameters
    ----------
    estimator : fitted classifier with `predict_proba`
    cutoffs : array
        One for each class. The class whose probability is highest, relative to its cutoff, is predicted.
    positive : int or None
        Of two classes, the one that is predicted from its cutoff upwards.
    sigmoids : array or None
        Turn the estimator's log-odds into probabilities at the real class shares.
    """

    def __init__(
        self, estimator: Any, cutoffs: Array, positive: int | None, sigmoids: Array | None = None
    ) -> None:
        self.estimator = estimator
        self.cutoffs = cutoffs
        self.positive = positive
        self.sigmoids = sigmoids

    @property
    def classes_(self) -> Array:
        return np.arange(len(self.cutoffs))

    def predict_proba(self, X: Array) -> Array:
        if self.sigmoids is None:
            return class_scores(self.estimator, X, len(self.cutoffs))
        return sigmoid_probabilities(log_odds(self.estimator, X, len(self.cutoffs)), self.sigmoids)

    def predict(self, X: Array) -> Array:
        risks = self.predict_proba(X)
        if self.positive is None:
            return (risks / self.cutoffs).argmax(axis=1)
        return np.where(
            risks[:, self.positive] >= self.cutoffs[self.positive], self.positive, 1 - self.positive
        )


def log_odds(model: Any, X: Array, n_classes: int) -> Array:
    """A column for each class against the rest, or for the second of two classes."""
    if n_classes == 2 and is_linear(model):  # Exact, so the model stays an equation.
        terms = linear_terms(model)
        return terms[:, 0] + X @ terms[:, 1:].T
    shares = class_scores(model, X, n_classes)[:, int(n_classes == 2) :]
    return np.log((shares + SMOOTHING) / (1 - shares + SMOOTHING))


def real_risk_sigmoids(held_out: Array, y: Array) -> Array:
    """Sigmoids that give held-out log-odds the real share of each class as their mean risk.

    The same rows chose the features, which flatters them, so a slope may flatten but never steepen.
    """
    sigmoids = []
    first = int(held_out.shape[1] == 1)
    for number, odds in enumerate(held_out.T, first):
        share = np.clip(np.mean(y == number), 1e-9, 1 - 1e-9)
        slope = max(platt_sigmoid(odds, y == number)[0], -1.0) if (y == number).any() else -1.0
        reach = np.abs(slope * odds).max() + 25
        gap = lambda shift, a=slope, f=odds, wanted=share: expit(-(a * f + shift)).mean() - wanted  # noqa: E731
        sigmoids.append((slope, brentq(gap, -reach, reach)))
    return np.array(sigmoids)


def choose_threshold(
    risks: Array, is_case: Array, sensitivity: float | None, specificity: float | None
) -> float:
    """The risk that reaches a sensitivity or a specificity, or else the one with the best Youden's index."""
    false_rates, true_rates, cuts = roc_curve(is_case, risks, drop_intermediate=False)
    if sensitivity is not None:
        place = int(np.argmax(true_rates >= sensitivity))
    elif specificity is not None:
        place = np.flatnonzero(1 - false_rates >= specificity - 1e-12)[-1]
    elif (index := true_rates - false_rates).max() > 0:
        # The index is flat near its top, so its very highest point jumps about from sample to sample.
        true, false = true_rates[index.argmax()], false_rates[index.argmax()]
        error = np.sqrt(true * (1 - true) / is_case.sum() + false * (1 - false) / (~is_case).sum())
        good = np.flatnonzero(index >= index.max() - error - 1e-12)
        place = good[(len(good) - 1) // 2]
    else:  # No risk tells the classes apart.
        return float(is_case.mean())
    cuts = np.concatenate([[1.0], cuts[1:], [0.0]])
    return float(cuts[place : place + 2].mean())  # Halfway to the next row's risk.


def stated_threshold(model: Any, positive: int | None) -> float | None:
    """The risk from which a fitted model predicts the positive one of two classes."""
    if positive is None or not hasattr(model, "predict_proba"):
        return None
    if isinstance(model, DecisionModel):
        return float(model.cutoffs[positive])
    if isinstance(model, CalibratedClassifier):  # Its labels follow the sign of the decision function.
        return float(sigmoid_probabilities(np.zeros((1, 1)), model.sigmoids_)[0, positive])
    return 0.5
