"""Logistic regression by L-BFGS, from scikit-learn's start to its stopping rule.

A fit that does not converge ends wherever rounding takes it, so that subset is left to scikit-learn.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.kernels.algebra import (
    add_scaled,
    cross_entropy,
    dot,
    from_logits,
    multiply,
    multiply_transposed,
    with_intercept,
)
from fsrun.fitness.kernels.base import (
    Kernel,
    builder,
    entry,
    inline,
    padded,
    step,
    with_padding,
)
from fsrun.fitness.kernels.vectors import WIDTH, absolute, copies, greatest, larger, load, store

HISTORY = 10
MOST_TRIALS = 20
SUFFICIENT_DECREASE, SUFFICIENT_FLATTENING = 1e-3, 0.9  # Wolfe's conditions, as in L-BFGS-B.
LOSS_NOISE = 1e-5  # What summing in float32 can add, as a share of the loss.


class Likelihood(NamedTuple):
    inputs: Array  # Columns x rows. The last column is the intercept's.
    targets: Array
    weights: Array  # They sum to 1.
    penalty: float
    logits: Array  # Room to work in.


class Logistic(Kernel):
    name = "lr"
    options: ClassVar = {"C", "class_weight", "fit_intercept", "max_iter", "tol", "random_state"}

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        # A looser fit depends on the solver's very path, and float32 cannot reach a tighter one.
        return 1e-6 <= params["tol"] <= 1e-4 and params["C"] < np.inf

    def prepare(self) -> None:
        params = self.params
        weights = self.row_weights(params["class_weight"])
        self._goal = (
            with_padding(self.targets()),
            with_padding(weights / weights.sum()),
            1 / float(params["C"] * weights.sum()),
        )
        self._lines = with_padding(self.fold.train), with_padding(self.fold.valid)
        self._settings = (bool(params["fit_intercept"]), float(params["tol"]), int(params["max_iter"]))

    def __call__(self, columns: Array) -> Array | None:
        logits, converged = _predict(*self._lines, columns, *self._goal, *self._settings)
        return from_logits(logits, self.graded, len(self.fold.truth)) if converged else None


@step
def _loss(problem: Likelihood, point: Array, gradient: Array) -> float:
    """The penalised loss at `point`, which is outputs x columns. Its gradient is written too."""
    multiply(point, problem.inputs, problem.logits)
    loss = np.float64(cross_entropy(problem.logits, problem.targets, problem.weights))
    multiply_transposed(problem.logits, problem.inputs, gradient)
    last = len(problem.inputs) - 1
    for output in range(len(point)):
        intercept, point[output, last] = point[output, last], 0
        loss += problem.penalty / 2 * dot(point[output], point[output])
        add_scaled(gradient[output], problem.penalty, point[output], gradient[output])
        point[output, last] = intercept
    return loss


@inline
def _next_length(short: tuple[float, ...], long: tuple[float, ...]) -> float:
    """Between two (length, loss, slope) trials, by Moré and Thuente's choice of interpolation."""
    gap = long[0] - short[0]
    fall = (short[1] - long[1]) / gap
    bend = 3 * fall + short[2] + long[2]
    root = np.sqrt(bend * bend - short[2] * long[2])
    share = (root - short[2] + bend) / (2 * root - short[2] + long[2])  # The cubic's minimum.
    if fall < 0:
        share = min(share, (share + short[2] / (fall + short[2]) / 2) / 2)
    else:
        share = min(share, short[2] / (short[2] - long[2]))
    return short[0] + gap * (share if 0 < share < 1 else 0.5)


@step
def _descent(gradient: Array, moves: Array, changes: Array, done: int, notes: Array, out: Array) -> None:
    """Nocedal's two loops: minus the gradient, times the inverse Hessian that the last moves suggest."""
    curvatures, shares = notes[0], notes[1]
    add_scaled(gradient, -2.0, gradient, out)
    oldest, newest = max(done - HISTORY, 0), (done - 1) % HISTORY
    for age in range(done - 1, oldest - 1, -1):
        slot = age % HISTORY
        shares[slot] = dot(moves[slot], out) / curvatures[slot]
        add_scaled(out, -shares[slot], changes[slot], out)
    scale = curvatures[newest] / dot(changes[newest], changes[newest]) if done else dot(out, out) ** -0.5
    for at in range(0, len(out), WIDTH):
        store(out, at, load(out, at) * scale)
    for age in range(oldest, done):
        slot = age % HISTORY
        add_scaled(out, shares[slot] - dot(changes[slot], out) / curvatures[slot], moves[slot], out)


@inline
def _steepest(gradient: Array) -> float:
    lanes = copies(0)
    for at in range(0, len(gradient), WIDTH):
        lanes = larger(lanes, absolute(load(gradient, at)))
    return greatest(lanes)


@builder
def _fit(problem: Likelihood, tolerance: float, most_iterations: int) -> tuple[Array, bool]:
    shape = (len(problem.targets), padded(len(problem.inputs)))
    size = shape[0] * shape[1]
    vectors = np.zeros((5, size), np.float32)
    start, old_gradient, direction, point, gradient = (
        vectors[0],
        vectors[1],
        vectors[2],
        vectors[3],
        vectors[4],
    )
    coefficients, slopes = point.reshape(shape), gradient.reshape(shape)
    moves, changes = np.empty((HISTORY, size), np.float32), np.empty((HISTORY, size), np.float32)
    notes = np.zeros((2, HISTORY))
    loss = _loss(problem, coefficients, slopes)
    for done in range(most_iterations):
        if _steepest(gradient) <= tolerance:
            return coefficients, loss < np.inf
        add_scaled(point, 0.0, point, start)
        add_scaled(gradient, 0.0, gradient, old_gradient)
        _descent(gradient, moves, changes, done, notes, direction)
        first = short = (0.0, loss, np.float64(dot(gradient, direction)))
        length, long = 1.0, (np.inf, 0.0, 0.0)
        for _ in range(MOST_TRIALS):
            add_scaled(start, length, direction, point)
            loss = _loss(problem, coefficients, slopes)
            slope = np.float64(dot(gradient, direction))
            lower = loss <= first[1] * (1 + LOSS_NOISE) + SUFFICIENT_DECREASE * length * first[2]
            if lower and abs(slope) <= -SUFFICIENT_FLATTENING * first[2]:
                break
            reach = length + 4 * (length - short[0])
            if lower and slope < 0:
                short = (length, loss, slope)
            else:
                long = (length, loss, slope)
            length = reach if long[0] == np.inf else _next_length(short, long)
        else:
            break
        slot = done % HISTORY
        add_scaled(point, -1.0, start, moves[slot])
        add_scaled(gradient, -1.0, old_gradient, changes[slot])
        notes[0, slot] = dot(moves[slot], changes[slot])
    return coefficients, False


@entry
def _predict(
    train: Array,
    valid: Array,
    columns: Array,
    targets: Array,
    weights: Array,
    penalty: float,
    intercept: bool,
    tolerance: float,
    most_iterations: int,
) -> tuple[Array, bool]:
    inputs = with_intercept(train, columns, intercept)
    problem = Likelihood(inputs, targets, weights, penalty, np.empty(targets.shape, np.float32))
    coefficients, converged = _fit(problem, tolerance, most_iterations)
    asked = with_intercept(valid, columns, intercept)
    logits = np.empty((len(targets), asked.shape[1]), np.float32)
    multiply(coefficients, asked, logits)
    return logits, converged
