"""What a metric scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsrun.arrays import Array


@dataclass(frozen=True)
class Outcome:
    """True and predicted values of some rows. Classes are numbered from 0."""

    truth: Array
    predicted: Array
    scores: Array | None = None  # Rows x classes: probabilities, or for AUC any score that ranks.
    n_classes: int = 0  # 0 in regression.
    positive: int | None = None  # None averages over the classes (macro).
    weights: Array | None = None  # For each row; or resamples x rows, which gives a score for each resample.

    @classmethod
    def pooled(cls, parts: Sequence["Outcome"], join: Callable[..., Array] = np.concatenate) -> "Outcome":
        """The rows of several folds as one test set."""
        names = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
        joined: dict[str, Any] = {name: join([vars(p)[name] for p in parts]) for name in names}
        return replace(parts[0], **joined)

    @property
    def score_shape(self) -> tuple[int, ...]:
        """The shape of a score: empty for one number."""
        return () if self.weights is None else self.weights.shape[:-1]

    def tested_classes(self) -> Array:
        """Whether each class has a row, whatever its weight."""
        return (self.truth[..., None] == np.arange(self.n_classes)).any(axis=-2)

    def for_class(self, number: int) -> "Outcome":
        return replace(self, positive=number)

    def confusion(self) -> Array:
        """Counts with true classes in rows and predicted classes in columns."""
        k, weights = self.n_classes, self.weights
        places = self.truth * k + self.predicted
        if weights is None or weights.ndim == 1:
            return np.bincount(places, weights, k * k).reshape(k, k)
        return np.array([np.bincount(places, each, k * k) for each in weights]).reshape(-1, k, k)

    def mean(self, values: Array) -> Array:
        """The weighted mean of a value for each row."""
        return values.mean() if self.weights is None else self.weights @ values / self.weights.sum(-1)

    def variance(self) -> Array:
        """The weighted variance of the true values, or NaN if they are all the same."""
        centred = self.truth - self.truth.mean()
        square = self.mean(centred**2)
        # A resample keeps the mean of all rows. Its own would fit it better than any model could know.
        variance = square if self.score_shape else square - self.mean(centred) ** 2
        return np.where(variance > 1e-9 * square, variance, np.nan)
