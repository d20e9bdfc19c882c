"""A ReLU network trained by Adam, with scikit-learn's first weights and stopping rule, and other batches."""

from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.algebra import from_logits, multiply, multiply_transposed, output_loss
from fsrun.fitness.kernels.base import (
    Kernel,
    entry,
    inline,
    lane_zeros,
    padded,
    random_below,
    step,
    with_padding,
)
from fsrun.fitness.kernels.vectors import (
    WIDTH,
    absolute,
    copies,
    larger,
    load,
    square_root,
    store,
    total,
    where,
)

VALUE, GRADIENT, MEAN, SQUARE = range(4)  # The first axis of a block of parameters.
NEGLIGIBLE = 1e-15  # A dead unit's numbers decay until they are denormal, and slow, unless they stop here.
LARGEST_TARGET = 1e9  # Adam squares the gradients, which must stay inside float32's range.


class Layer(NamedTuple):
    """A hidden layer has weights inputs x units, and outputs and errors rows x units.

    The last layer has too few units to fill lanes, so it has all three the other way round.
    """

    weights: Array
    biases: Array
    outputs: Array
    errors: Array


UNUSED_BY_ADAM = (
    "learning_rate",
    "max_fun",
    "momentum",
    "nesterovs_momentum",
    "power_t",
    "validation_fraction",
)


class Schedule(NamedTuple):
    alpha: float
    learning_rate_init: float
    beta_1: float
    beta_2: float
    epsilon: float
    tol: float
    n_iter_no_change: float
    max_iter: float
    shuffle: float


class Network(Kernel):
    name = "mlp"
    options: ClassVar = {
        *Schedule._fields,
        "hidden_layer_sizes",
        "batch_size",
        "random_state",
        "solver",
        *UNUSED_BY_ADAM,
    }

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        if params["solver"] != "adam":
            return False
        sizes = np.atleast_1d(params["hidden_layer_sizes"])
        return sizes.ndim == 1 and sizes.dtype.kind == "i" and len(sizes) > 0 and sizes.min() > 0

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        return bool(n_classes) or np.abs(fold.y).max() < LARGEST_TARGET

    def prepare(self) -> None:
        params = self.params
        targets = self.targets() if self.n_classes else self.fold.y[None].astype(np.float32)
        self._goal = (targets, self.row_weights(), not self.n_classes)
        self._sizes = [*np.atleast_1d(params["hidden_layer_sizes"]), len(self._goal[0])]
        self._batch = min(200 if params["batch_size"] == "auto" else params["batch_size"], len(self.fold.y))
        self._schedule = Schedule(*(float(params[name]) for name in Schedule._fields))
        self._seed, self._generator = self.seed(), np.random.RandomState()

    def _layers(self, n_inputs: int) -> tuple[Layer, ...]:
        self._generator.seed(self._seed)
        layers: list[Layer] = []
        for inputs, units in pairwise([n_inputs, *self._sizes]):
            bound = np.sqrt(6 / (inputs + units))
            drawn = self._generator.uniform(-bound, bound, (inputs + 1, units))
            weights, shape = drawn[:-1], (self._batch, units)
            if len(layers) == len(self._sizes) - 1:
                weights, shape = weights.T, shape[::-1]
            layers.append(Layer(_block(weights), _block(drawn[-1:]), lane_zeros(*shape), lane_zeros(*shape)))
        return tuple(layers)

    def __call__(self, columns: Array) -> Array | None:
        train, valid = with_padding(self.fold.train[columns].T), with_padding(self.fold.valid[columns].T)
        logits = _predict(self._layers(len(columns)), train, *self._goal, valid, self._schedule, self._seed)
        if not np.isfinite(logits).all():
            return None
        return from_logits(logits, self.graded) if self.n_classes else logits.T.astype(float)


def _block(values: Array) -> Array:
    block = lane_zeros(4, *values.shape)
    block[VALUE, :, : values.shape[1]] = values
    return block


@step
def _forward(layers: tuple[Layer, ...], inputs: Array) -> None:
    """Write each layer's outputs for a batch. The last layer's are logits, or numbers."""
    for number in range(len(layers) - 1):
        layer = layers[number]
        outputs = layer.outputs[: len(inputs)]
        multiply(inputs, layer.weights[VALUE], outputs)
        for at in range(0, outputs.shape[1], WIDTH):
            bias = load(layer.biases, (VALUE, 0, at))
            for row in range(len(outputs)):
                store(outputs, (row, at), larger(load(outputs, (row, at)) + bias, 0))
        inputs = outputs
    last = layers[-1]
    multiply_transposed(last.weights[VALUE], inputs, last.outputs)
    for output in range(len(last.outputs)):
        for row in range(len(inputs)):
            last.outputs[output, row] += last.biases[VALUE, 0, output]


@step
def _backward(layers: tuple[Layer, ...], inputs: Array) -> None:
    """Write every gradient, from that of the logits, which has taken their place."""
    count, last, hidden = len(inputs), layers[-1], layers[-2]
    multiply(last.outputs, hidden.outputs[:count], last.weights[GRADIENT])
    multiply(last.outputs.T, last.weights[VALUE], hidden.errors[:count])
    for output in range(len(last.outputs)):
        bias = copies(0)
        for at in range(0, count, WIDTH):
            bias += load(last.outputs, (output, at))
        last.biases[GRADIENT, 0, output] = total(bias)
    for number in range(len(layers) - 2, -1, -1):
        layer = layers[number]
        errors = layer.errors[:count]
        for at in range(0, errors.shape[1], WIDTH):
            bias = copies(0)
            for row in range(count):
                error = where(load(layer.outputs, (row, at)) > 0, load(errors, (row, at)), 0)
                store(errors, (row, at), error)
                bias += error
            store(layer.biases, (GRADIENT, 0, at), bias)
        multiply((layers[number - 1].outputs if number else inputs).T, errors, layer.weights[GRADIENT])
        if number:
            multiply_transposed(errors, layer.weights[VALUE], layers[number - 1].errors)


@step
def _adam(block: Array, schedule: Schedule, rate: float, alpha: float, mass: float) -> float:
    """Update some parameters, and give the penalty that they had."""
    squares = copies(0)
    for row in range(block.shape[1]):
        for at in range(0, block.shape[2], WIDTH):
            value = load(block, (VALUE, row, at))
            gradient = (load(block, (GRADIENT, row, at)) + alpha * value) * (1 / mass)
            gradient = where(absolute(gradient) > NEGLIGIBLE, gradient, 0)
            mean = schedule.beta_1 * load(block, (MEAN, row, at)) + (1 - schedule.beta_1) * gradient
            square = (
                schedule.beta_2 * load(block, (SQUARE, row, at)) + (1 - schedule.beta_2) * gradient * gradient
            )
            store(block, (MEAN, row, at), where(absolute(mean) > NEGLIGIBLE, mean, 0))
            store(block, (SQUARE, row, at), larger(square, NEGLIGIBLE**2))
            store(block, (VALUE, row, at), value - rate * mean / (square_root(square) + schedule.epsilon))
            squares += value * value
    return alpha / 2 * total(squares)


@inline
def _draw_batch(order: Array, data: tuple[Array, ...], batch: tuple[Array, ...]) -> float:
    """Copy out the inputs, targets and weights of some rows, and give their total weight."""
    (train, targets, weights), (inputs, wanted, shares), mass = data, batch, 0.0
    for place in range(len(order)):
        row = order[place]
        for at in range(0, train.shape[1], WIDTH):
            store(inputs, (place, at), load(train, (row, at)))
        for output in range(len(targets)):
            wanted[output, place] = targets[output, row]
        shares[place] = weights[row]
        mass += weights[row]
    for place in range(len(order), len(shares)):
        shares[place] = 0
    return mass


@entry
def _predict(
    layers: tuple[Layer, ...],
    train: Array,
    targets: Array,
    weights: Array,
    numeric: bool,
    valid: Array,
    schedule: Schedule,
    seed: int,
) -> Array:
    size = len(layers[0].outputs)
    inputs, wanted = (
        np.zeros((size, train.shape[1]), np.float32),
        np.zeros((len(targets), padded(size)), np.float32),
    )
    shares, order, state = (
        np.zeros(padded(size), np.float32),
        np.zeros(len(train), np.uint64),
        np.zeros(1, np.uint64),
    )
    for row in range(len(order)):
        order[row] = row
    state[0], best, stalled, decay_1, decay_2 = seed, np.inf, 0, 1.0, 1.0
    for _ in range(int(schedule.max_iter)):
        for row in range(len(order) if schedule.shuffle else 0):
            other = random_below(state, row + 1)
            order[row], order[other] = order[other], order[row]
        epoch_loss = 0.0
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            mass = _draw_batch(rows, (train, targets, weights), (inputs, wanted, shares))
            _forward(layers, inputs[: len(rows)])
            loss = np.float64(output_loss(layers[-1].outputs, wanted, shares, numeric))
            _backward(layers, inputs[: len(rows)])
            decay_1, decay_2 = decay_1 * schedule.beta_1, decay_2 * schedule.beta_2
            rate = schedule.learning_rate_init * np.sqrt(1 - decay_2) / (1 - decay_1)
            for layer in layers:
                loss += _adam(layer.weights, schedule, rate, schedule.alpha, mass)
                _adam(layer.biases, schedule, rate, 0.0, mass)
            epoch_loss += loss / mass * len(rows) / len(order)
        stalled = stalled + 1 if epoch_loss > best - schedule.tol else 0
        best = min(best, epoch_loss)
        if stalled > schedule.n_iter_no_change:
            break
    logits = np.zeros((len(targets), len(valid)), np.float32)
    for start in range(0, len(valid), size):
        _forward(layers, valid[start : start + size])
        for output in range(len(targets)):
            for row in range(start, min(start + size, len(valid))):
                logits[output, row] = layers[-1].outputs[output, row - start]
    return logits
