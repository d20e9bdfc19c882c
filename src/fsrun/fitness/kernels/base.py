"""What every kernel is, and how its code is compiled."""

from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any, ClassVar
from zlib import crc32

import numpy as np
from sklearn.utils import check_random_state, compute_class_weight

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.vectors import WIDTH
from fsrun.jit import compiled

_SHARED_FILES = ("vectors", "base", "algebra", "distances", "gram", "splitting", "presorted", "growing")
_SHARED_DIGEST = crc32(
    b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _SHARED_FILES)
)


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        # numba's cache misses edits to other files. It is kept by name, so those files enter the name.
        function.__qualname__ += f"_{_SHARED_DIGEST:x}"
        return compiled(no_cfunc_wrapper=True, **options)(function)

    return decorate


entry = _compiler()  # Called from Python.
builder = _compiler(no_cpython_wrapper=True)  # Called from compiled code, and makes arrays.
step = _compiler(no_cpython_wrapper=True, _nrt=False)  # Makes no array, so need not count references.
inline = _compiler(no_cpython_wrapper=True, _nrt=False, forceinline=True)


class Kernel:
    """One estimator on one fold, whose training classes are numbered without gaps.

    `n_classes` is 0 in regression. `graded` says that the metric reads the scores, not only their winner.
    """

    name: ClassVar[str]
    options: ClassVar[set[str]]  # The parameters that the kernel reads, or that cannot matter.

    def __init__(self, params: dict[str, Any], fold: Fold, n_classes: int, graded: bool) -> None:
        self.params, self.fold, self.n_classes, self.graded = params, fold, n_classes, graded
        self.prepare()

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        """Whether these values of the options are served."""
        return True

    @staticmethod
    def parts(params: dict[str, Any]) -> list[Any]:
        """The estimators whose kernels do the work, if this one is made of others."""
        return []

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        """Whether this fold is served."""
        return True

    def breaks_ties(self, columns: Array) -> bool:
        """Whether these columns are likely to tie, in a way that the estimator would settle otherwise."""
        return False

    def prepare(self) -> None:
        """Do the work that every subset shares."""

    def __call__(self, columns: Array) -> Array | None:
        """Validation rows x classes of scores, or x 1 of values. None leaves the subset to scikit-learn."""
        raise NotImplementedError

    def row_weights(self, class_weight: Any = None, balance_by_weight: bool = True) -> Array:
        """Sample weights times class weights."""
        y, given = self.fold.y, self.fold.weights
        weights = np.ones(len(y)) if given is None else given.astype(float)
        if class_weight is None:
            return weights
        classes, counted = np.arange(self.n_classes), given if balance_by_weight else None
        return weights * compute_class_weight(class_weight, classes=classes, y=y, sample_weight=counted)[y]

    def targets(self) -> Array:
        """Outputs x training rows: an indicator of each class, or of the second class of two."""
        indicators = self.fold.y == np.arange(self.n_classes)[:, None]
        return indicators[int(self.n_classes == 2) :].astype(np.float32)

    def seed(self) -> int:
        """One seed for every subset, even where `random_state` is unset or a generator."""
        state = self.params["random_state"]
        return int(state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31))


def with_padding(values: Array, origin: Array | float = 0.0) -> Array:
    """As aligned float32, less `origin`, with zeros that fill the last axis to whole lanes."""
    result = lane_zeros(*values.shape)
    with np.errstate(over="ignore", invalid="ignore"):  # Columns past float32's range never reach a kernel.
        np.subtract(values, origin, out=result[..., : values.shape[-1]])
    return result


def lane_zeros(*shape: int) -> Array:
    """Aligned, and with the last axis padded."""
    shape = (*shape[:-1], padded.py_func(shape[-1]))
    zeros = aligned(prod(shape)).reshape(shape)
    zeros[:] = 0
    return zeros


def aligned(size: int) -> Array:
    """Room for float32 numbers that starts on a cache line, so that no lanes straddle two.

    NumPy asks for huge pages, so a large array from it is also quicker to fill than one from numba.
    """
    room = np.empty(size + WIDTH, np.float32)
    start = -room.ctypes.data // room.itemsize % WIDTH
    return room[start : start + size]


@builder
def aligned_table(rows: int, columns: int) -> Array:
    """The same for compiled code, where an array may start halfway along a cache line."""
    room = np.empty(rows * columns + WIDTH, np.float32)
    start = -np.int64(room.ctypes.data) // room.itemsize % WIDTH
    return room[start : start + rows * columns].reshape((rows, columns))


@inline
def padded(count: int) -> int:
    return (count + WIDTH - 1) // WIDTH * WIDTH


@inline
def random_below(state: Array, count: int) -> np.int64:
    """The next draw of a 64-bit congruential generator (Knuth's constants), from its high bits."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64((state[0] >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))
