"""A metric: how its formula is applied, averaged over classes and turned into a loss."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal

import numpy as np

from fsrun.arrays import Array
from fsrun.metrics.outcome import Outcome

Task = Literal["classification", "regression"]

LEAST_FOLD_VARIANCE = 0.1  # Of the whole target's. R² divides by it, so with less it swings wildly.


@dataclass(frozen=True)
class Metric:
    """A score: what it reads, how it is computed, and how it is to be understood."""

    name: str
    label: str
    # "scores" need only rank the rows. "values" are the predictions of a numeric target.
    reads: Literal["labels", "scores", "probabilities", "values"]
    formula: Callable[[Any], Array]  # Of confusion matrices if it reads labels; otherwise of an Outcome.
    lower_is_better: bool = False
    bounds: tuple[float, float] = (0, 1)
    unit: Literal["share", "index", "target"] = "index"  # Differences of shares are given in points.
    per_class: bool = False  # The formula gives a value for each class against the rest.
    always_macro: bool = False
    is_row_mean: bool = False  # Even one row has a value, so it needs no mix of classes or targets.
    undefined_when: str = "a prediction is not a finite number"
    ideal: float | None = None  # If it has one, a score can be too high or too low, and ranks no methods.
    stacks: bool = False  # The formula can score test sets of one size together, along a first axis.
    relative_loss: bool = False  # Its size depends on how rare the classes are.
    ignores_class_shares: bool = False  # Leaving out random rows of one class does not bias it.

    @property
    def needs_scores(self) -> bool:
        return self.reads in ("scores", "probabilities")

    @property
    def from_counts(self) -> bool:
        return self.reads == "labels"

    @property
    def has_units(self) -> bool:
        return self.unit == "target"

    @property
    def search_fill(self) -> float:
        """What an undefined value counts as in a search, which needs a number: no credit."""
        return 1.0 if self.lower_is_better else 0.0

    def score(self, outcome: Outcome, fill: float = np.nan) -> float:
        """The metric's value, with `fill` in place of anything undefined."""
        return float(self.scores(outcome, fill))

    def scores(self, outcome: Outcome, fill: float = np.nan) -> Array:
        """The same, for each resample in the outcome's weights."""
        if self.from_counts:
            return self.score_counts(outcome.confusion(), outcome.positive, fill, outcome.tested_classes)
        if self.needs_scores and outcome.scores is None:
            return np.full(outcome.score_shape, fill)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formula(outcome)
        if self.per_class and outcome.positive is None and not np.isnan(fill):
            values = values[..., np.unique(outcome.truth)]
        return self._average(values, outcome.positive, fill, outcome.tested_classes)

    def score_each(self, outcomes: Sequence[Outcome]) -> Array:
        """The metric's value for each of several test sets."""
        if not self.stacks or any(each.scores is None or each.weights is not None for each in outcomes):
            return np.array([self.score(outcome) for outcome in outcomes])
        sizes, values = np.array([len(outcome.truth) for outcome in outcomes]), np.empty(len(outcomes))
        for size in np.unique(sizes):
            stack = Outcome.pooled(list(compress(outcomes, sizes == size)), np.stack)
            values[sizes == size] = self.scores(replace(stack, weights=np.ones(stack.truth.shape)))
        return values

    def score_counts(
        self,
        matrices: Array,
        positive: int | None,
        fill: float = np.nan,
        tested_classes: Callable[[], Array] | None = None,
    ) -> Array:
        """Score one confusion matrix or a stack of them, shaped (..., classes, classes).

        For resamples, `tested_classes` gives the classes of the test set that they were drawn from.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.formula(matrices)
        macro = self.always_macro or (self.per_class and positive is None)
        if macro and matrices.ndim == 2 and not np.isnan(fill):
            values = values[matrices.any(axis=1)]  # No model can be faulted on a class that has no rows.
        return self._average(values, positive, fill, tested_classes or (lambda: matrices.sum(-1) > 0))

    def _average(
        self, values: Array, positive: int | None, fill: float, tested_classes: Callable[[], Array]
    ) -> Array:
        values = np.where(np.isnan(values), fill, values)
        if not (self.per_class or self.always_macro):
            return values
        if positive is not None and not self.always_macro:
            return values[..., positive]
        if not np.isnan(fill) or not np.isnan(values).any():
            return values.mean(-1)
        # A class with no test rows and no value is left out, as long as two classes remain to tell apart.
        tested = tested_classes()
        counted = tested | ~np.isnan(values) | (tested.sum(-1, keepdims=True) < 2)
        return values.mean(-1, where=counted)

    def needs_pooling(self, truths: Sequence[Array]) -> bool:
        """Whether some fold's targets are too alike to score, so that all folds must be scored as one."""
        return not self.is_row_mean and any(too_alike(truths, numeric=self.reads == "values"))

    def loss_line(self, y: Array) -> tuple[float, float]:
        """Offset and slope that turn a score into a unit-free loss, which is 0 at best.

        An error in the target's units is divided by the error of predicting the mean of `y`, and a
        relative loss by that of giving every row the shares of the classes.
        """
        if self.relative_loss:
            shares = np.bincount(y) / len(y)
            guess = Outcome(y, y, np.tile(shares, (len(y), 1)), len(shares))
            return 0.0, 1.0 / (self.score(guess) or 1.0)
        if not self.lower_is_better:
            return self.bounds[1], -1.0
        if not self.has_units:
            return -self.bounds[0], 1.0
        return 0.0, 1.0 / (self.score(Outcome(y, np.full(len(y), y.mean()))) or 1.0)


def too_alike(truths: Sequence[Array], numeric: bool) -> list[bool]:
    """For each fold, whether it lacks a class that another has, or has hardly any spread of values."""
    whole = np.concatenate(truths)
    if numeric:
        least = LEAST_FOLD_VARIANCE * whole.var()
        return [truth.var() <= least for truth in truths]
    n_classes = len(np.unique(whole))
    return [len(np.unique(truth)) < n_classes for truth in truths]
