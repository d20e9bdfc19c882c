"""How far the members of a fitted ensemble agree on each row."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.models.decision import DecisionModel

Z = 1.96


@dataclass(frozen=True)
class Agreement:
    """Arrays are rows x classes of probabilities, or have one column of numbers."""

    combined: Array
    members: dict[str, Array]
    bounded: bool  # The answers are probabilities.

    @property
    def interval(self) -> tuple[Array, Array]:
        """The answer ± Z s / √n over the n members. It says nothing of errors that they share."""
        answers = np.array(list(self.members.values()))
        margin = Z * answers.std(axis=0, ddof=1) / np.sqrt(len(answers))
        low, high = self.combined - margin, self.combined + margin
        return (low.clip(0, 1), high.clip(0, 1)) if self.bounded else (low, high)

    @property
    def gaps(self) -> dict[str, float]:
        """Each member's mean distance from the ensemble. For classes, the probability that must move."""
        return {
            name: float(np.abs(answers - self.combined).sum(axis=1).mean() / (2 if self.bounded else 1))
            for name, answers in self.members.items()
        }


def agreement(model: Any, X: Array, n_classes: int) -> Agreement | None:
    """None unless the model is an ensemble of several members. Their risks are corrected as its own are."""
    ensemble = model.estimator if isinstance(model, DecisionModel) else model
    if not hasattr(ensemble, "member_answers") or len(ensemble.named_estimators_) < 2:
        return None
    members = dict(zip(ensemble.named_estimators_, ensemble.member_answers(X), strict=True))
    if not n_classes:
        return Agreement(model.predict(X)[:, None], {name: a[:, None] for name, a in members.items()}, False)
    sigmoids = model.sigmoids if isinstance(model, DecisionModel) else None

    def risks(shares: Array) -> Array:
        answering = SimpleNamespace(predict_proba=lambda _: shares, classes_=ensemble.classes_)
        return DecisionModel(answering, np.ones(n_classes), None, sigmoids).predict_proba(X)

    return Agreement(risks(ensemble.predict_proba(X)), {name: risks(a) for name, a in members.items()}, True)
