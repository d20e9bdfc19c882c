"""Numbers such as 999 or -200 that may stand for a missing value. No test can prove that, so `init` asks."""

from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.data.advice import Undecided, added
from fsrun.data.dataset import Dataset
from fsrun.data.spec import DataSpec
from fsrun.wording import count, quoted_list

_NINES = [10**digits - 1 for digits in range(1, 9)]
_USUAL = [*_NINES, 77, 88, 97, 98, 99.9, 99.99, 777, 888, 997, 998, 999.9, 999.99, 7777, 8888, 9998, 9999.9]
CODES = np.array([*_USUAL, *(-code for code in _USUAL), -7, -8])
WIDE = 100  # Among more columns than this, a few have such a value by chance,
LEAST_SHARE = 0.05  # but not this share of them.


def require_no_missing_code(dataset: Dataset, spec: DataSpec) -> None:
    X = dataset.X[: dataset.n_own]
    columns = {name: X[:, n] for n, name in enumerate(dataset.features) if n not in dataset.categories}
    if dataset.cut or not dataset.kind.has_classes:
        columns[dataset.target] = dataset.y[: dataset.n_own]
    found: dict[float, list[str]] = {}
    for name, values in columns.items():
        for code in _far_codes(values):
            found.setdefault(code, []).append(name)
    for code, names in found.items():
        text = str(code).removesuffix(".0")
        if text in spec.not_missing or (len(columns) > WIDE and len(names) < LEAST_SHARE * len(columns)):
            continue
        others = (values for name, values in columns.items() if name not in names and code in values)
        cautious: dict[str, Any] = {"missing_values": [*spec.missing_values, text]}
        # The same number may be a real value elsewhere, as a weight of 99 is.
        if not all(_lies_outside(code, values[values != code], 0.5) for values in others):
            cautious = {"recode": spec.recode | {n: spec.recode.get(n, {}) | {text: None} for n in names}}
        n_cells = count(sum(int((columns[name] == code).sum()) for name in names), "cell")
        raise Undecided(
            f"{text} fills {n_cells} of {quoted_list(names)} and is far from the other values, so it looks "
            "like a code for a missing value.",
            f"If it is a real value, write {added(spec, 'not_missing', text)} instead.",
            cautious,
        )


def _far_codes(values: Array) -> list[float]:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not (low < 0 and low % 1 == 0) and low not in CODES and high not in CODES:
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_usual = np.isin(distinct, CODES)
    is_candidate = is_usual | ((distinct == low) & (low < 0) & (len(distinct) > 5))
    rest = distinct[~is_candidate]
    return [
        float(code)
        for code, usual, n in zip(*(a[is_candidate] for a in (distinct, is_usual, counts)), strict=True)
        if len(rest) > 1 and n >= (2 if usual and code != 9 else 3)
        if _lies_outside(code, rest, 1 if usual and code != 9 else 3)
    ]


def _lies_outside(code: float, rest: Array, widths: float) -> bool:
    """Whether it is that many widths beyond the range of the rest, or negative among positive amounts."""
    if np.isnan(rest).all():
        return True
    low, high = np.nanmin(rest), np.nanmax(rest)
    is_impossible = code < 0 <= low and (code <= -7 or (len(np.unique(rest)) > 10 and low > 1))
    return bool(is_impossible or max(low - code, code - high) > widths * (high - low))
