"""Whether predicted risks are right and useful: calibration and net benefit, on pooled test predictions."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from fsrun.analysis.statistics.series import Series
from fsrun.analysis.statistics.significance import ALPHA, FEWEST_UNITS
from fsrun.arrays import Array
from fsrun.calibration import fit_intercept, fit_line, logits_of
from fsrun.metrics import Outcome

SPAN = 2 / 3  # The share of the rows that each point of the smooth curve is fitted to.


class Estimate(NamedTuple):
    value: float
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True)
class Pool:
    """A method's test predictions from all splits. A row occurs once for each time it was tested."""

    outcome: Outcome
    rows: Array
    units: Array  # The group of each prediction, or else its row.
    is_flat: bool = False  # Within each split, every row got the same risk.

    @classmethod
    def of(cls, series: Series) -> Self:
        rows, units = np.concatenate(series.test_rows), np.concatenate(series.units)
        return cls(Outcome.pooled(series.predictions), rows, units, _has_flat_risks(series))

    def take(self, kept: Array) -> Self:
        arrays: dict[str, Any] = {
            name: each[kept] for name, each in vars(self.outcome).items() if isinstance(each, np.ndarray)
        }
        return replace(
            self, outcome=replace(self.outcome, **arrays), rows=self.rows[kept], units=self.units[kept]
        )

    def within_few_groups(self, are_sites: bool = False) -> Self:
        """A few sites cannot show how sites vary. With rows as units, an interval is about these sites."""
        n_groups = self.n_limiting_units if are_sites else len(np.unique(self.units))
        return replace(self, units=self.rows) if n_groups < FEWEST_UNITS else self

    @property
    def events(self) -> Array:
        return self.outcome.truth == self.outcome.positive

    @property
    def risks(self) -> Array:
        assert self.outcome.scores is not None
        return self.outcome.scores[:, self.outcome.positive]

    @property
    def n_rows(self) -> int:
        return len(np.unique(self.rows))

    @property
    def n_events(self) -> int:
        return len(np.unique(self.rows[self.events]))

    @property
    def units_by_class(self) -> dict[int, int]:
        """The number of independent rows or groups in each class that has any."""
        truth = self.outcome.truth
        classes = np.unique(truth).tolist() if self.outcome.n_classes else []
        return {number: len(np.unique(self.units[truth == number])) for number in classes}

    @property
    def n_limiting_units(self) -> int:
        """The independent rows or groups, in the class that has fewest."""
        return min(self.units_by_class.values(), default=0) or len(np.unique(self.units))

    def brier(self) -> Estimate:
        errors = (self.events - self.risks) ** 2
        value, low, high = self._wald(errors.mean(), (errors - errors.mean()) / len(errors))
        return Estimate(value, float(np.maximum(low, 0)), high)

    @np.errstate(divide="ignore", invalid="ignore")
    def intercept(self) -> Estimate:
        logits = logits_of(self.risks)
        value = fit_intercept(logits, self.events, np.ones(len(logits)))
        fitted = special.expit(logits + value)
        return self._wald(value, (self.events - fitted) / (fitted * (1 - fitted)).sum())

    @np.errstate(divide="ignore", invalid="ignore")
    def slope(self) -> Estimate:
        if self.is_flat:  # Such risks differ only by the share of events that each split trained on.
            return Estimate(np.nan)
        logits = logits_of(self.risks)
        intercept, value = fit_line(logits, self.events, np.ones(len(logits)))
        fitted = special.expit(intercept + value * logits)
        variances = fitted * (1 - fitted)
        centred = logits - variances @ logits / variances.sum()
        return self._wald(value, (self.events - fitted) * centred / (variances @ centred**2))

    def _wald(self, value: Array, influence: Array) -> Estimate:
        """From each prediction's influence on the estimate, summed in units: the sandwich variance."""
        if (n_limiting := self.n_limiting_units) < FEWEST_UNITS:
            return Estimate(float(value))
        totals = np.bincount(np.unique(self.units, return_inverse=True)[1], influence)
        error = np.sqrt(totals @ totals * len(totals) / (len(totals) - 1))
        half = special.stdtrit(n_limiting - 1, 1 - ALPHA / 2) * error
        return Estimate(float(value), float(value - half), float(value + half))


def gives_risks(series: Series) -> bool:
    """Whether a method has predicted the probability of one of two classes."""
    made = series.predictions
    return series.data.positive is not None and bool(made) and all(each.scores is not None for each in made)


def _has_flat_risks(series: Series) -> bool:
    """As a model without features gives. A split that tests a single row cannot show it."""
    scores = [each.scores for each in series.predictions if each.scores is not None and len(each.scores) > 1]
    return bool(scores) and not any(np.ptp(each, axis=0).any() for each in scores)


def smooth(risks: Array, events: Array, points: Array) -> Array:
    """The share of events at each of these risks: Cleveland's lowess, with no step against outliers."""
    nearest, shares = max(int(SPAN * len(risks)), 1) - 1, []
    for point in points:
        distances = abs(risks - point)
        reach = np.partition(distances, nearest)[nearest]
        weights = _cube(1 - _cube(np.minimum(distances / reach, 1))) if reach else np.zeros(len(risks))
        if not weights.any():  # Ties leave no row nearer than the reach.
            weights = (distances <= reach).astype(float)
        weights /= weights.sum()
        centre = weights @ risks
        spread = weights @ (risks - centre) ** 2
        slope = weights @ ((risks - centre) * events) / spread if spread > 1e-12 else 0
        shares.append(weights @ events + slope * (point - centre))
    return np.clip(shares, 0, 1)


def _cube(values: Array) -> Array:
    return values * values * values  # Many times quicker than a power.


def net_benefit(risks: Array, events: Array, thresholds: Array) -> Array:
    """Of treating each row whose risk is at least the threshold (Vickers and Elkin 2006)."""
    true, false = (
        len(each) - np.sort(each).searchsorted(thresholds) for each in (risks[events], risks[~events])
    )
    return (true - false * thresholds / (1 - thresholds)) / len(risks)
