"""Results that do not depend on the units of a numeric target."""

from typing import Any

from sklearn.base import is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler

# Their tolerances and penalties suit a target with a spread near 1. The other built-in models need no help.
NEED_STANDARD_TARGET = ("svm", "rf", "dt", "gb", "mlp")


def in_any_units(kind: str, estimator: Any) -> Any:
    """The estimator of that name, wrapped if it must learn from a standardised target."""
    if kind not in NEED_STANDARD_TARGET or not is_regressor(estimator):
        return estimator
    counts = "poisson" in (getattr(estimator, name, None) for name in ("criterion", "loss"))
    scaler = StandardScaler(with_mean=not counts)
    return TransformedTargetRegressor(estimator, transformer=scaler, check_inverse=False)
