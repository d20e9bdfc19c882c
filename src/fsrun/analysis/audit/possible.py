"""Whether printed figures can come from any test set, or from any confusion matrix on a known one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from fsrun.analysis.prose.wording import decimals
from fsrun.arrays import Array
from fsrun.config.outputs import canonical
from fsrun.metrics import METRICS, Metric, get_metric

MOST_MATRICES = 25_000_000
_AT_ONCE = 250_000
_SLACK = 1e-9  # For binary fractions.


@dataclass(frozen=True)
class Printed:
    """A printed number, with rates as fractions, and how far the true one may lie from it."""

    value: float
    tolerance: float

    @property
    def low(self) -> float:
        return self.value - self.tolerance - _SLACK

    @property
    def high(self) -> float:
        return self.value + self.tolerance + _SLACK


def meanings(name: str) -> list[Metric]:
    """The metrics that a printed name may stand for: MAE has one for classes and one for numbers."""
    return [known[canonical(name)] for known in METRICS.values() if canonical(name) in known]


def has_units(name: str) -> bool:
    return any(metric.has_units for metric in meanings(name))


def last_digit(text: str) -> float:
    """What one unit in the last printed place is worth."""
    return 10.0 ** -decimals(text)


@dataclass(frozen=True)
class Finding:
    reasons: dict[str, set[str]] = field(default_factory=dict)  # Each with the metrics that it involves.
    matrix: tuple[int, int, int, int] | None = None  # The nearest one: tp, fn, fp, tn.
    nearest: dict[str, float] = field(default_factory=dict)

    @property
    def possible(self) -> bool:
        return not self.reasons


def can_list(counts: tuple[int, int]) -> bool:
    return (counts[0] + 1) * (counts[1] + 1) <= MOST_MATRICES


def check(
    printed: Mapping[str, Printed], counts: tuple[int, int] | None = None, n_rows: int | None = None
) -> Finding:
    """Check one row. `counts` are the positives and negatives, and `n_rows` the size, of its one test set."""
    reasons = dict(_broken_identities(printed))
    listed = {name: each for name, each in printed.items() if _from_counts(name)}
    if counts is None or not listed or not can_list(counts):
        share = printed.get("accuracy")
        if n_rows and share and np.floor(share.high * n_rows) < np.ceil(share.low * n_rows):
            reasons[f"no whole number of correct rows out of {n_rows} gives this accuracy"] = {"accuracy"}
        return Finding(reasons)
    matrix, excess = _nearest_matrix(listed, *counts)
    if excess > _SLACK:
        reason = f"no confusion matrix of {counts[0]} positives and {counts[1]} negatives gives these figures"
        reasons[reason] = set(listed)
    (tp, fn), (fp, tn) = matrix.tolist()
    return Finding(reasons, (tp, fn, fp, tn), {name: float(_score(name, matrix)) for name in listed})


def _from_counts(name: str) -> bool:
    return any(metric.from_counts for metric in meanings(name))


def _score(name: str, matrices: Array) -> Array:
    # Papers follow scikit-learn, which gives 0 for an undefined rate.
    return get_metric(name, "classification").score_counts(matrices, 0, fill=0.0)


def _nearest_matrix(printed: Mapping[str, Printed], positives: int, negatives: int) -> tuple[Array, float]:
    """The matrix whose worst figure is least beyond its tolerance, and by how much."""
    best, least = np.zeros((2, 2), dtype=int), np.inf
    total = (positives + 1) * (negatives + 1)
    for start in range(0, total, _AT_ONCE):
        tp, tn = np.divmod(np.arange(start, min(start + _AT_ONCE, total)), negatives + 1)
        matrices = np.array([[tp, positives - tp], [negatives - tn, tn]]).transpose(2, 0, 1)
        gaps = [abs(_score(name, matrices) - each.value) - each.tolerance for name, each in printed.items()]
        excess = np.max(gaps, axis=0)
        if excess.min() < least:
            best, least = matrices[excess.argmin()], float(excess.min())
    return best, least


def _broken_identities(printed: Mapping[str, Printed]) -> Iterator[tuple[str, set[str]]]:
    """Rules that hold for one test set, and for any average over classes or splits."""

    def pairs(first: str, second: str) -> list[tuple[str, str]]:
        return [(a, b) for a in printed if canonical(a) == first for b in printed if canonical(b) == second]

    for name, each in printed.items():
        bounds = [metric.bounds for metric in meanings(name)]
        if bounds and all(each.high < lowest or each.low > highest for lowest, highest in bounds):
            yield f"{name} is outside its range", {name}
    for a, b in combinations(printed, 2):
        if canonical(a) == canonical(b) and (
            printed[a].high < printed[b].low or printed[b].high < printed[a].low
        ):
            yield f"{a} and {b} must be equal", {a, b}
    for a, b in pairs("recall", "fnr") + pairs("specificity", "fpr"):
        if not printed[a].low + printed[b].low <= 1 <= printed[a].high + printed[b].high:
            yield f"{a} + {b} must be 1", {a, b}
    for a, b in pairs("kappa", "accuracy") + pairs("mae", "rmse"):
        if printed[a].low > printed[b].high:
            yield f"{a} cannot exceed {b}", {a, b}
    for a, b in pairs("rmse", "mse"):
        if max(printed[a].low, 0) ** 2 > printed[b].high:
            yield "rmse cannot exceed the root of mse", {a, b}
    for a, b in pairs("precision", "recall") if "f1" in printed else []:
        precision, recall = printed[a].high, printed[b].high
        if min(precision, recall) > 0 and printed["f1"].low > 2 * precision * recall / (precision + recall):
            yield f"f1 cannot exceed the harmonic mean of {a} and {b}", {a, b, "f1"}
