"""The convolutional and recurrent networks as estimators."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, ClassVar, cast

import numpy as np
from sklearn.utils import check_random_state

from fsrun.arrays import Array
from fsrun.models.base import Classifies, Learner, Regresses
from fsrun.models.networks import Convolutional, Program, Recurrent, program
from fsrun.models.training import Training
from fsrun.private_apis import Interval

BATCH = 32  # Every call has this many rows, so a network is compiled once whatever the data's length.
FEWEST_STEPS = 16  # In an epoch. Small data are passed over more than once.
HELD_OUT_EVERY = 7  # One row in so many decides when to stop.
FEWEST_HELD_OUT = 10

_COUNT = [Interval(Integral, 1, None, closed="left")]
_TRAINING = {
    "learning_rate": [Interval(Real, 0, None, closed="neither")],
    "alpha": [Interval(Real, 0, None, closed="left")],
    "max_epochs": _COUNT,
    "patience": _COUNT,
    "random_state": ["random_state"],
}


class _Network(Learner):
    """Trained by Adam, with L2 penalty `alpha`, until the loss on held-out rows has not fallen for
    `patience` epochs. The best epoch's weights are kept, as one array in `parameters_`.
    """

    learning_rate: float
    alpha: float
    max_epochs: int
    patience: int
    random_state: int | None

    @abstractmethod
    def _program(self, n_columns: int) -> Program: ...

    @property
    @abstractmethod
    def _stride(self) -> int:
        """How many columns the network moves on at a step."""

    def _whole_steps(self, X: Array) -> Array:
        """With the zeros that fill the last step. Similar widths then share one compiled program."""
        return np.pad(X.astype(np.float32), [(0, 0), (0, -X.shape[1] % self._stride)])

    def fit_training(self, rows: Training) -> Any:
        """Stop by rows that share no group, and no copy, with the rows trained on."""
        sides = next(rows.folds(HELD_OUT_EVERY, isinstance(self, Classifies), 0))
        weights = np.concatenate([np.ones(len(s.y)) if s.weights is None else s.weights for s in sides])
        self._n_held_out = np.count_nonzero(weights[len(sides[0].y) :])
        return cast(Any, self).fit(
            np.vstack([s.X for s in sides]), np.concatenate([s.y for s in sides]), weights
        )

    def _learn(self, X: Array, targets: Array, weights: Array) -> None:
        rng = check_random_state(self.random_state)
        self.n_outputs_ = targets.shape[1]
        X = self._whole_steps(X)
        network = self._program(X.shape[1])
        columns = [array.astype(np.float32) for array in (X, targets, weights / weights.mean())]
        if count := self.__dict__.pop("_n_held_out", 0):
            train, held_out = np.split(np.arange(len(X)), [-count])
        else:
            train, held_out = _hold_out(targets, rng)
        parameters, state = network.start(rng.randint(2**31 - 1))
        steps = max(FEWEST_STEPS, -(-len(train) // BATCH))
        self.loss_, self.n_epochs_ = np.inf, 0
        for epoch in range(1, self.max_epochs + 1):
            for rows in np.resize(rng.permutation(train), (steps, BATCH)):
                batch = [column[rows] for column in columns]
                parameters, state = network.step(parameters, state, *batch, self.learning_rate, self.alpha)
            batches = zip(*(_batches(column[held_out]) for column in columns), strict=True)
            loss = sum(float(network.loss(parameters, *batch)) for batch in batches) * BATCH / len(held_out)
            if not np.isfinite(loss):
                raise ValueError("the network's loss overflowed; scale the features, or lower learning_rate")
            if loss < self.loss_:
                self.parameters_, self.loss_, self.n_epochs_ = np.array(parameters), loss, epoch
            elif epoch - self.n_epochs_ >= self.patience:
                break

    def _outputs(self, X: Array) -> Array:
        X = self._whole_steps(X)
        outputs = self._program(X.shape[1]).outputs
        return np.vstack([outputs(self.parameters_, rows) for rows in _batches(X)])[: len(X)]


def _hold_out(targets: Array, rng: Any) -> tuple[Array, Array]:
    """Training rows, and held-out rows spread evenly over the target. Too few rows serve as both."""
    rows = rng.permutation(len(targets))
    if len(rows) < HELD_OUT_EVERY * FEWEST_HELD_OUT:
        return rows, rows
    rows = rows[np.lexsort(targets[rows].T)]
    held_out = rows[HELD_OUT_EVERY // 2 :: HELD_OUT_EVERY]
    return np.setdiff1d(rows, held_out), held_out


def _batches(array: Array) -> Array:
    """Whole batches, filled up with zeros."""
    spare = np.zeros((-len(array) % BATCH, *array.shape[1:]), dtype=array.dtype)
    return np.concatenate([array, spare]).reshape(-1, BATCH, *array.shape[1:])


class _CNN(_Network):
    """A 1-D convolution of `n_filters` filters, `kernel_size` columns wide and half that apart, then
    ReLU and a linear layer.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_filters": _COUNT,
        "kernel_size": _COUNT,
        **_TRAINING,
    }

    def __init__(
        self,
        n_filters: int = 16,
        kernel_size: int = 8,
        learning_rate: float = 0.001,
        alpha: float = 0.001,
        max_epochs: int = 100,
        patience: int = 10,
        random_state: int | None = None,
    ) -> None:
        self.n_filters = n_filters
        self.kernel_size = kernel_size
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.max_epochs = max_epochs
        self.patience = patience
        self.random_state = random_state

    @property
    def _stride(self) -> int:
        return max(1, self.kernel_size // 2)

    def _program(self, n_columns: int) -> Program:
        return program(
            Convolutional, n_columns, self.n_outputs_, self.n_filters, self.kernel_size, self._stride
        )


class _RNN(_Network):
    """A GRU of `n_units` that reads the columns in at most `max_steps` equal runs, then a linear layer."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {"n_units": _COUNT, "max_steps": _COUNT, **_TRAINING}

    def __init__(
        self,
        n_units: int = 32,
        max_steps: int = 10,
        learning_rate: float = 0.001,
        alpha: float = 0.001,
        max_epochs: int = 100,
        patience: int = 10,
        random_state: int | None = None,
    ) -> None:
        self.n_units = n_units
        self.max_steps = max_steps
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.max_epochs = max_epochs
        self.patience = patience
        self.random_state = random_state

    @property
    def _stride(self) -> int:
        return -(-self.n_features_in_ // self.max_steps)

    def _program(self, n_columns: int) -> Program:
        return program(Recurrent, n_columns, self.n_outputs_, self.n_units, self._stride)


class CNNClassifier(Classifies, _CNN):
    __doc__ = _CNN.__doc__


class CNNRegressor(Regresses, _CNN):
    __doc__ = _CNN.__doc__


class RNNClassifier(Classifies, _RNN):
    __doc__ = _RNN.__doc__


class RNNRegressor(Regresses, _RNN):
    __doc__ = _RNN.__doc__
