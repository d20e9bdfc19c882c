"""How numbers and labels are written in sentences and tables."""

import math
from collections.abc import Iterable
from decimal import Decimal

# How a CSV file names nested columns, as in "KNN / Accuracy / SD". The audit reads such files too.
HEADER_JOIN = " / "
SPREAD = "SD"


def fixed(value: float, digits: int) -> str:
    if not math.isfinite(value):
        return ""
    # A float has no more than 15 exact digits, and a perfect predictor's F statistic would fill a page.
    return f"{value:z.{digits}f}" if abs(value) < 1e15 else f"{value:.2e}"


def decimals(text: str) -> int:
    """How many decimals a number was printed with."""
    return min(max(0, -int(Decimal(text).as_tuple().exponent)), 15)


def span(values: Iterable[float], digits: int = 0) -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys([fixed(ordered[0], digits), fixed(ordered[-1], digits)]))


def digits_for(values: Iterable[float]) -> int:
    """Decimals that give the largest of these values three significant figures."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    return min(max(2 - math.floor(math.log10(largest)), 0), 12)


def p_text(p_value: float) -> str:
    if p_value < 0.001:
        return "< 0.001"
    # Rounded down near the threshold, so that a p-value below it never prints as 0.050.
    return fixed(0.049 if 0.049 < p_value < 0.05 else p_value, 3)


def p_equals(p_value: float) -> str:
    return f"p {'' if p_value < 0.001 else '= '}{p_text(p_value)}"


def in_sentence(label: str) -> str:
    """A label as it reads in the middle of a sentence: "accuracy", but "AUC"."""
    return label[0].lower() + label[1:] if label[1:2].islower() else label
