"""The elastic net and the lasso on numbers, by scikit-learn's coordinate descent and its stopping rule.

On wide data that descent often ends before it converges, so a quicker way to the optimum would be wrong.
"""

from typing import Any, ClassVar

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels.algebra import add_scaled, dot
from fsrun.fitness.kernels.base import aligned_table, entry, inline, padded, step, with_padding
from fsrun.fitness.kernels.least_squares import Ridge

PATIENCE = 8  # Zero coefficients are looked at again when the number of sweeps has grown by one in so many.


class ElasticNet(Ridge):
    """scikit-learn's `ElasticNet` and `Lasso`."""

    name = "elastic_net"
    options: ClassVar = {
        *("alpha", "l1_ratio", "fit_intercept", "max_iter", "tol"),
        *("copy_X", "precompute", "random_state"),
    }

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        own_products = isinstance(params.get("precompute", False), bool)
        return own_products and params["alpha"] > 0 and 1e-6 <= params["tol"] <= 1e-4

    def prepare(self) -> None:
        super().prepare()
        params, mass = self.params, self.row_weights().sum()
        share, weight = params.get("l1_ratio", 1.0), params["alpha"] * mass
        l1 = weight * share / self._target_unit(mass)
        self._rule = (float(l1), float(weight * (1 - share)), float(params["tol"]), int(params["max_iter"]))
        self._slopes, self._places = self._sides[0], np.arange(len(self.fold.y))

    def _target_unit(self, mass: float) -> float:
        """The target's length, in the units to which `alpha` applies."""
        return self._length

    def _coefficients(self, columns: Array) -> Array:
        sides, by_rows = self._slopes[columns], len(columns) > len(self.fold.y)
        if by_rows:
            lines, state, which = self._lanes, with_padding(self._targets[0]), columns
        else:
            lines = _gathered(*self._products.of(columns), sides)
            state, which = lines[-1], self._places[: len(columns)]
        return _descend(lines, state, which, sides, self._rule, by_rows)


class StandardisedElasticNet(ElasticNet):
    """fsrun's own, which standardises the target."""

    def _target_unit(self, mass: float) -> float:
        return mass**0.5


Rule = tuple[float, float, float, int]  # The L1 and L2 penalties, the tolerance and the most sweeps.


@entry
def _gathered(products: Array, places: Array, sides: Array) -> Array:
    """The products of some columns in whole lanes, and then their products with the target."""
    size = len(places)
    table = aligned_table(size + 1, padded(size))
    for row in range(size + 1):
        for other in range(size, table.shape[1]):
            table[row, other] = 0
    for row in range(size):
        table[size, row] = sides[row]
        for other in range(np.uintp(size)):
            table[row, other] = products[np.uintp(places[row]), np.uintp(places[other])]
    return table


@inline
def _slope(lines: Array, state: Array, line: int, by_rows: bool) -> float:
    """The product of a column and the residuals."""
    return dot(lines[line], state) if by_rows else state[line]


@entry
def _descend(lines: Array, state: Array, which: Array, sides: Array, rule: Rule, by_rows: bool) -> Array:
    """The coefficients, in one row.

    If `by_rows`, `lines` are the columns and `state` is the residuals. Otherwise they are the products of
    those with every column, so that a step costs nothing for each row.
    """
    (l1, l2, tolerance, most_sweeps), size = rule, len(which)
    found, squares, shares = np.zeros((1, size)), np.empty(size), np.empty(size)
    values, visited = found[0], np.empty(size, np.uintp)
    for place in range(size):
        line = lines[which[place]]
        squares[place] = dot(line, line) if by_rows else line[place]
        shares[place] = 1 / (squares[place] + l2) if squares[place] else 0
    count, next_full = size, 0
    for sweep in range(most_sweeps):
        full = sweep >= next_full or not by_rows
        if full:
            count, next_full = size, sweep + 1 + sweep // PATIENCE
            for place in range(size):
                visited[place] = place
        largest, largest_change, kept = 0.0, 0.0, 0
        for turn in range(count):
            at = visited[turn]
            pull = _slope(lines, state, which[at], by_rows) + values[at] * squares[at]
            value = (pull - min(max(pull, -l1), l1)) * shares[at]
            change = value - values[at]
            if change:
                add_scaled(state, -change, lines[which[at]], state)
                values[at], largest_change = value, max(largest_change, abs(change))
            visited[kept] = at
            kept += value != 0
            largest = max(largest, abs(value))
        count = kept
        settled = full and largest_change <= tolerance * largest
        if settled and _gap(lines, state, which, sides, values, rule, by_rows) <= tolerance:
            break
    return found


@step
def _gap(
    lines: Array, state: Array, which: Array, sides: Array, values: Array, rule: Rule, by_rows: bool
) -> float:
    """The duality gap, which bounds how much lower the loss can go."""
    l1, l2 = rule[0], rule[1]
    left, overlap, length, steepest, slope_squares = 1.0, 0.0, 0.0, 0.0, 0.0
    for place in range(len(values)):
        value = values[place]
        slope = _slope(lines, state, which[place], by_rows) - l2 * value
        left, overlap, length = left - value * sides[place], overlap + value * slope, length + abs(value)
        steepest, slope_squares = max(steepest, abs(slope)), slope_squares + slope**2
    if l1 == 0:
        return slope_squares / (2 * l2)
    scale = l1 / max(steepest, l1)
    return (1 + scale**2) / 2 * (left - overlap) + l1 * length - scale * left
