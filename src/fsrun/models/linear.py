"""The coefficients of the models whose predictions follow from one equation."""

from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression

from fsrun.arrays import Array
from fsrun.models.base import Linear, Regresses


def is_linear(model: Any) -> bool:
    return isinstance(model, LogisticRegression | LinearRegression | Linear)


def linear_terms(model: Any) -> Array:
    """The intercept and then each column's coefficient.

    One row gives a number, or the log-odds of the second of two classes. More classes have a row each.
    """
    terms = np.column_stack([np.ravel(model.intercept_), np.atleast_2d(model.coef_)])
    if isinstance(model, Regresses):
        terms *= model.target_spread_
        terms[:, 0] += model.target_mean_
    return np.diff(terms, axis=0) if len(terms) == 2 else terms
