"""The best fitness that a search had found after each number of evaluations, averaged over its runs."""

from collections.abc import Sequence

import numpy as np

from fsrun.analysis.statistics.series import Series
from fsrun.arrays import Array

STEPS = 200


def checkpoints(many: Sequence[Series]) -> Array:
    """Evenly spaced numbers of evaluations for these searches, with the first and the last of each."""
    ends = [end for series in many for end in _span(series)]
    return np.union1d(np.linspace(0, max(ends), STEPS + 1)[1:].round().clip(min(ends)), ends).astype(int)


def mean_curve(series: Series, evaluations: Array) -> Array:
    """A run that stopped early keeps its last fitness. NaN before every run has one, and after all ended."""
    first, last = _span(series)
    best = [curve[curve[:, 0].searchsorted(evaluations, "right") - 1, 1] for curve in series.curves]
    return np.where((first <= evaluations) & (evaluations <= last), np.mean(best, axis=0), np.nan)


def _span(series: Series) -> tuple[float, float]:
    first = max(curve[0, 0] for curve in series.curves)
    return first, max(np.nanmax(series.values("evaluations")), first)
