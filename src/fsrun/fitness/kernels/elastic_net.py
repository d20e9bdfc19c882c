"""The elastic net on classes, by proximal gradient steps of Barzilai and Borwein's length.

The estimator uses SAGA, which on wide or unscaled data stops far from the optimum. Its many short steps
follow the gradient's flow, for a time that is the sum of their lengths. A few long implicit steps follow the
same flow to the same place.
"""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.algebra import (
    add_scaled,
    cross_entropy,
    from_logits,
    multiply,
    multiply_transposed,
    with_intercept,
)
from fsrun.fitness.kernels.base import Kernel, aligned_table, entry, inline, padded, step, with_padding
from fsrun.fitness.kernels.least_squares import centred
from fsrun.fitness.kernels.vectors import (
    WIDTH,
    absolute,
    copies,
    greatest,
    larger,
    load,
    smaller,
    store,
    total,
    where,
)

FLOW_STEPS = 12
SETTLED = 6  # When time times curvature is this much, a flow has reached the optimum.
MOST_STEPS = 2000
MEMORY = 10  # A step must improve on the worst of so many earlier ones.
LOSS_NOISE = 1e-6  # What summing in float32 can add, as a share of the loss.
# Each column's terms: the weights of its two penalties and of its squared distance from the start, and how
# far its coefficient shifts the intercept of the columns as they were before centring.
L1, L2, DISTANCE, SHIFT = range(4)


class ElasticLogistic(Kernel):
    name = "elastic_net"
    options: ClassVar = {"alpha", "l1_ratio", "max_iter", "tol", "random_state"}

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        # A looser or shorter fit depends on the order in which SAGA draws the rows.
        return params["tol"] <= 1e-4 and params["max_iter"] >= 100

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        return fold.weights is None or bool(fold.weights.all())

    def prepare(self) -> None:
        fold, weights, alpha = self.fold, self.row_weights(), self.params["alpha"]
        weights /= weights.sum()
        l1, self._l2 = alpha * self.params["l1_ratio"], alpha * (1 - self.params["l1_ratio"])
        train, means = centred(fold.train, weights)
        self._shortest_time, self._least_curvature = self._time(fold.train), self._l2 / (1 + means @ means)
        # Steps of one length suit columns of one curvature, so the penalties take over the units.
        variances = np.einsum("ij,ij,j->i", train, train, weights)
        scales = np.sqrt(variances + self._l2 + FLOW_STEPS / self._shortest_time)
        terms = np.array([l1 / scales, self._l2 / scales**2, 1 / scales**2, -means / scales])
        lines = train / scales[:, None], (fold.valid - means[:, None]) / scales[:, None]
        tolerance = float(np.clip(alpha / 100, 1e-5, 1e-4))  # Of the steepest slope.
        self._problem = (*map(with_padding, (*lines, terms, self.targets(), weights)), tolerance)

    def _time(self, lines: Array) -> float:
        """The most steps that SAGA takes, times their length as scikit-learn sets it."""
        n_rows = lines.shape[1]
        smoothness = (np.einsum("ij,ij->j", lines, lines).max() + 1) / 4 + self._l2
        return float(
            self.params["max_iter"] * n_rows / (2 * smoothness + min(2 * n_rows * self._l2, smoothness))
        )

    def __call__(self, columns: Array) -> Array | None:
        time = self._shortest_time
        if time * self._least_curvature < SETTLED:
            time = self._time(self.fold.train[columns])
        logits, converged = _predict(
            *self._problem, columns, time if time * self._least_curvature < SETTLED else np.inf
        )
        return from_logits(logits, self.graded, len(self.fold.truth)) if converged else None


class Problem(NamedTuple):
    inputs: Array
    terms: Array
    targets: Array
    weights: Array
    errors: Array  # Room to work in.
    start: Array
    inertia: float  # The weight of a penalty on the squared distance from the start.


@step
def _loss(problem: Problem, point: Array, gradient: Array) -> float:
    """The penalised loss at `point`. The gradient is written too, without the L1 penalty."""
    errors, terms, inertia = problem.errors, problem.terms, problem.inertia
    multiply(point, problem.inputs, errors)
    loss = np.float64(cross_entropy(errors, problem.targets, problem.weights))
    multiply_transposed(errors, problem.inputs, gradient)
    cost = copies(0)
    for output in range(len(point)):
        shifts = copies(0)
        for at in range(0, point.shape[1] if inertia else 0, WIDTH):
            shifts += load(terms, (SHIFT, at)) * (
                load(point, (output, at)) - load(problem.start, (output, at))
            )
        shift = total(shifts)
        loss += inertia / 2 * shift**2
        for at in range(0, point.shape[1], WIDTH):
            value = load(point, (output, at))
            moved = value - load(problem.start, (output, at))
            pull, drag = load(terms, (L2, at)) * value, inertia * load(terms, (DISTANCE, at)) * moved
            slope = pull + drag + inertia * shift * load(terms, (SHIFT, at))
            store(gradient, (output, at), load(gradient, (output, at)) + slope)
            cost += load(terms, (L1, at)) * absolute(value) + 0.5 * (pull * value + drag * moved)
    return loss + total(cost)


@step
def _move(point: Array, gradient: Array, terms: Array, length: float, out: Array) -> float:
    """A step down the gradient, shrunk towards zero. It gives the largest change."""
    change = copies(0)
    for output in range(len(point)):
        for at in range(0, point.shape[1], WIDTH):
            old, bar = load(point, (output, at)), length * load(terms, (L1, at))
            new = old - length * load(gradient, (output, at))
            new -= smaller(larger(new, 0 - bar), bar)
            store(out, (output, at), new)
            change = larger(change, absolute(new - old))
    return greatest(change)


@step
def _next_length(point: Array, gradient: Array, trial: Array, trial_gradient: Array, long: bool) -> float:
    """One over the curvature along the last step, by one of Barzilai and Borwein's two estimates."""
    moves = mixed = changes = copies(0)
    for output in range(len(point)):
        for at in range(0, point.shape[1], WIDTH):
            move = load(trial, (output, at)) - load(point, (output, at))
            change = load(trial_gradient, (output, at)) - load(gradient, (output, at))
            change = where(absolute(move) > 0, change, 0)
            moves, mixed, changes = moves + move * move, mixed + move * change, changes + change * change
    length = total(moves) / total(mixed) if long else total(mixed) / total(changes)
    return length if 0 < length < 1e6 else 1.0


@step
def _descend(problem: Problem, room: Array, losses: Array, tolerance: float) -> bool:
    """Move the problem's start to its optimum, and say whether that was reached."""
    point, gradient, trial, trial_gradient = room[0], room[1], room[2], room[3]
    terms = problem.terms
    _copy(problem.start, point)
    loss, length, done = _loss(problem, point, gradient), 1.0, 0
    for place in range(MEMORY):
        losses[place] = loss
    for _ in range(MOST_STEPS):
        if _move(point, gradient, terms, 1.0, trial) <= tolerance:
            _copy(point, problem.start)
            return losses[done % MEMORY] < np.inf
        _move(point, gradient, terms, length, trial)
        loss, worst = _loss(problem, trial, trial_gradient), 0.0
        for earlier in losses:
            worst = max(worst, earlier)
        if loss <= worst * (1 + LOSS_NOISE):
            done += 1
            losses[done % MEMORY] = loss
            length = _next_length(point, gradient, trial, trial_gradient, done % 2 == 0)
            point, gradient, trial, trial_gradient = trial, trial_gradient, point, gradient
        else:
            length /= 4
    return False


@inline
def _copy(source: Array, out: Array) -> None:
    for output in range(len(source)):
        add_scaled(source[output], 0.0, source[output], out[output])


@entry
def _predict(
    train: Array,
    valid: Array,
    all_terms: Array,
    targets: Array,
    weights: Array,
    tolerance: float,
    columns: Array,
    time: float,
) -> tuple[Array, bool]:
    """The logits where the flow is after `time`, and whether every step converged."""
    inputs = with_intercept(train, columns, True)
    room = np.zeros((5, len(targets), padded(len(inputs))), np.float32)
    terms = np.zeros((len(all_terms), room.shape[2]), np.float32)
    for kind in range(len(terms)):
        for place in range(len(columns)):
            terms[kind, place] = all_terms[kind, columns[place]]
    terms[SHIFT, len(columns)] = 1
    errors, converged = aligned_table(len(targets), len(weights)), True
    problem = Problem(inputs, terms, targets, weights, errors, room[4], FLOW_STEPS / time)
    for _ in range(FLOW_STEPS if time < np.inf else 1):
        converged = converged and _descend(problem, room, np.empty(MEMORY), tolerance)
    logits = aligned_table(len(targets), valid.shape[1])
    multiply(problem.start, with_intercept(valid, columns, True), logits)
    return logits, converged
