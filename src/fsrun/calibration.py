"""The logistic regressions behind the calibration slope and intercept (Van Calster et al. 2019).

The last axis of `logits`, `events` and `weights` is the rows. With an axis before it, for resamples or for
test sets, all those regressions are fitted at once.
"""

import numpy as np
from scipy.special import expit, logit

from fsrun.arrays import Array

LEAST_RISK = 1e-10  # A risk of exactly 0 or 1, as neighbours and trees give, has no logit.
_MOST_STEPS = 50
_LAST_STEP = 1e-5  # Newton's method squares the error, so about 1e-10 is left after such a step.


def logits_of(risks: Array) -> Array:
    return logit(np.clip(risks, LEAST_RISK, 1 - LEAST_RISK))


def fit_intercept(logits: Array, events: Array, weights: Array) -> Array:
    """The intercept, with the logits as an offset. NaN unless both outcomes occur."""
    observed = (weights * events).sum(-1)
    intercept = np.where((observed > 0) & ((weights * ~events).sum(-1) > 0), 0.0, np.nan)
    for _ in range(_MOST_STEPS):
        risks = expit(logits + intercept[..., None])
        expected = weights * risks
        step = (observed - expected.sum(-1)) / (expected * (1 - risks)).sum(-1)
        intercept = intercept + np.copysign(np.log1p(abs(step)), step)  # A full step can overshoot.
        if not (moving := abs(step) > _LAST_STEP).any():
            break
    return np.where(moving, np.nan, intercept)


def fit_line(logits: Array, events: Array, weights: Array) -> tuple[Array, Array]:
    """The intercept and slope. NaN if the logits separate the outcomes, as no finite slope then fits best."""
    overlap = _overlap(logits, events, weights) & _overlap(logits, ~events, weights)
    intercept = slope = np.where(overlap, 0.0, np.nan)
    for _ in range(_MOST_STEPS):
        risks = expit(intercept[..., None] + slope[..., None] * logits)
        errors, variances = weights * (events - risks), weights * risks * (1 - risks)
        gap, tilt = errors.sum(-1), (errors * logits).sum(-1)
        total, first, second = (
            each.sum(-1) for each in (variances, variances * logits, variances * logits**2)
        )
        step = (total * tilt - first * gap) / (total * second - first**2)
        shift = (gap - first * step) / total
        intercept, slope = intercept + shift, slope + step
        if not (moving := abs(step) + abs(shift) > _LAST_STEP).any():
            break
    return np.where(moving, np.nan, intercept), np.where(moving, np.nan, slope)


def _overlap(logits: Array, members: Array, weights: Array) -> Array:
    """Whether some member has a lower logit than some other row."""
    lowest = np.where((weights > 0) & members, logits, np.inf).min(-1)
    return lowest < np.where((weights > 0) & ~members, logits, -np.inf).max(-1)
