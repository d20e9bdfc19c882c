"""Least squares and ridge regression, from one matrix of products a fold.

Collinear columns need 64-bit floats. Large problems try 32-bit floats first.
"""

from typing import Any, ClassVar

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels import cholesky
from fsrun.fitness.kernels.base import Kernel, entry, step, with_padding

LARGE = 32  # Unknowns.
MOST_COLUMNS_KEPT = 2048  # Their products take 32 MB a fold.
SMALLEST_SINGULAR_VALUE = 1e-6  # As a share of the largest. `LinearRegression` ignores smaller ones.
LEAST_RIDGE = 1e-13  # As a share of the trace. With less, rounding errors would decide the fit.
MOST_DOUBT = 1e-3  # How far a correction may move the fitted values, as a share of the target's spread.


def centred(lines: Array, weights: Array) -> tuple[Array, Array]:
    """Each line less its weighted mean, and those means. A constant line becomes exactly zero."""
    result = lines - lines[:, :1]
    means = result @ (weights / weights.sum())
    result -= means[:, None]
    return result, means + lines[:, 0]


class Products:
    """The products of pairs of lines: computed once, or for each subset if there are too many."""

    def __init__(self, lines: Array) -> None:
        self.lines = lines
        self._kept = lines @ lines.T if len(lines) <= min(MOST_COLUMNS_KEPT, 4 * lines.shape[1]) else None

    def of(self, columns: Array) -> tuple[Array, Array]:
        """A matrix that holds the products of these columns, and their places in it."""
        if self._kept is not None:
            return self._kept, columns
        lines = self.lines[columns]
        return lines @ lines.T, np.arange(len(columns))


class Ridge(Kernel):
    name = "ridge"
    options: ClassVar = {
        *("alpha", "class_weight", "fit_intercept", "solver"),
        *("copy_X", "max_iter", "random_state", "tol"),
    }

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        exact = params["solver"] in ("auto", "cholesky", "svd")
        return exact and np.ndim(params["alpha"]) == 0 and params["alpha"] > 0

    def prepare(self) -> None:
        fold = self.fold
        weights = self.row_weights(self.params.get("class_weight"), balance_by_weight=False)
        train, targets, means = fold.train, fold.y[None].astype(float), np.zeros(len(fold.train))
        if self.n_classes:
            targets = np.where(fold.y == np.arange(self.n_classes)[:, None], 1.0, -1.0)
        self._intercepts, self._null = np.zeros(len(targets)), np.zeros(len(weights))
        if self.params.get("fit_intercept", True):
            (train, means), (targets, self._intercepts) = centred(train, weights), centred(targets, weights)
            self._null = np.sqrt(weights / weights.sum())
        if (weights != 1).any():
            train, targets = train * np.sqrt(weights), targets * np.sqrt(weights)
        # The targets get length 1, and the validation rows take over their units.
        self._length = float(np.linalg.norm(targets)) or 1.0
        self._targets, self._valid = targets / self._length, fold.valid - means[:, None]
        self._valid *= self._length
        self._products, self._sides = Products(train), self._targets @ train.T
        self._alpha = float(self.params.get("alpha", 0))
        if len(train) > len(weights):
            self._lanes = with_padding(train)

    def __call__(self, columns: Array) -> Array | None:
        try:
            coefficients = self._coefficients(columns)
        except np.linalg.LinAlgError:
            return None
        if coefficients is None:
            return None
        return weighted_sums(self._valid, columns, coefficients, self._intercepts).T

    def _coefficients(self, columns: Array) -> Array | None:
        if len(columns) > len(self.fold.y):
            return self._by_rows(columns)
        problem = (*self._products.of(columns), self._sides, columns, self._alpha)
        found = cholesky.by_columns(*problem) if len(columns) >= LARGE else None
        return _solve(*problem, False) if found is None else found

    def _by_rows(self, columns: Array) -> Array | None:
        """From the dual problem, which has one unknown for each row."""
        found = cholesky.by_rows(self._lanes, self._null, self._targets, columns, self._alpha)
        if found is not None:
            return found
        lines, rows = self._products.lines[columns], np.arange(len(self.fold.y))
        shares = _solve(lines.T @ lines, rows, self._targets, rows, self._alpha, True)
        return None if shares is None else shares @ lines.T


class LeastSquares(Ridge):
    name = "lr"
    options: ClassVar = {"fit_intercept", "tol", "copy_X", "n_jobs"}

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        return params["tol"] == SMALLEST_SINGULAR_VALUE


@step
def _substitute(factor: Array, values: Array) -> None:
    """Divide `values` by the matrix whose Cholesky factor is given."""
    size = np.uintp(len(values))
    for row in range(size):
        rest = values[row]
        for other in range(row):
            rest -= factor[row, other] * values[other]
        values[row] = rest / factor[row, row]
    for back in range(len(values) - 1, -1, -1):
        values[back] = value = values[back] / factor[back, back]
        for other in range(np.uintp(back)):
            values[other] -= factor[back, other] * value


@entry
def _solve(
    products: Array, places: Array, sides: Array, picked: Array, alpha: float, dual: bool
) -> Array | None:
    """Solve (products + alpha I) x = side for each side, on the given places of both.

    With no `alpha`, a tiny one stands for scikit-learn's cut of small singular values, and gives the shortest
    solution if columns are collinear. One correction then removes its bias. The correction is large only if
    a singular value is close to the cut, and then there is no answer.
    """
    size, trace = len(places), 0.0
    matrix, solutions = np.empty((size, size)), np.zeros((len(sides), size))
    for place in places:
        trace += products[place, place]
    if trace == 0:
        return solutions
    ridge = alpha if alpha else SMALLEST_SINGULAR_VALUE**2 * trace
    if not ridge > LEAST_RIDGE * trace:
        return None
    for row in range(size):
        for other in range(np.uintp(row + 1)):
            matrix[row, other] = products[np.uintp(places[row]), np.uintp(places[other])]
        matrix[row, row] += ridge
    factor, correction, doubt = np.linalg.cholesky(matrix), np.empty(size), 0.0
    for number in range(len(sides)):
        solution = solutions[number]
        for row in range(size):
            solution[row] = sides[number, picked[row]]
        _substitute(factor, solution)
        if not alpha:
            for row in range(size):
                correction[row] = ridge * solution[row]
            _substitute(factor, correction)
            for row in range(size):
                moved = ridge * (solution[row] - correction[row])  # The products times the correction.
                doubt += moved * (moved if dual else correction[row])
                solution[row] += correction[row]
    return solutions if doubt <= MOST_DOUBT**2 else None


@entry
def weighted_sums(lines: Array, columns: Array, coefficients: Array, intercepts: Array) -> Array:
    """Outputs x rows of a linear model on some of the lines."""
    sums, whole = np.empty((len(intercepts), lines.shape[1])), len(columns) // 4 * 4
    for output in range(len(sums)):
        out, weights = sums[output], coefficients[output]
        for row in range(len(out)):
            out[row] = intercepts[output]
        for at in range(0, whole, 4):
            a, b, c, d = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            wa, wb, wc, wd = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
            for row in range(len(out)):
                out[row] += wa * lines[a, row] + wb * lines[b, row] + wc * lines[c, row] + wd * lines[d, row]
        for at in range(whole, len(columns)):
            a, wa = columns[at], weights[at]
            for row in range(len(out)):
                out[row] += wa * lines[a, row]
    return sums
