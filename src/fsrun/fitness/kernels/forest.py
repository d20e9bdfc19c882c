"""Decision trees and random forests, with scikit-learn's rules and rows, and other draws of columns."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import compute_sample_weight

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.base import entry, step
from fsrun.fitness.kernels.growing import RankedColumns, Rules, TreeKernel, grow, make_grower
from fsrun.fitness.kernels.presorted import make_lists

MOST_CLASSES = 64  # Each takes a pass over a node's rows, so with more scikit-learn wins.


class Forest(TreeKernel):
    name = "rf"
    options: ClassVar = TreeKernel.options | {
        "bootstrap",
        "max_samples",
        "class_weight",
        "n_jobs",
        "oob_score",
    }

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        return params.get("bootstrap") or not (params.get("max_samples") or params.get("oob_score"))

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        return n_classes <= MOST_CLASSES and TreeKernel.suits(params, fold, n_classes)

    def prepare(self) -> None:
        super().prepare()
        self._samples = np.array([*self._bootstraps()], dtype=np.float32)

    def _bootstraps(self) -> Iterator[Array]:
        """For each tree, the weight of each row, drawn as scikit-learn draws it."""
        params, y = self.params, self.fold.y
        class_weight, resampled = params.get("class_weight"), params.get("bootstrap", False)
        rebalanced = class_weight == "balanced_subsample"
        if rebalanced:
            class_weight = None if resampled else "balanced"
        weights = self.row_weights(class_weight, balance_by_weight="bootstrap" in params)
        size = params.get("max_samples") or len(y)
        size = max(int(size * weights.sum()), 1) if isinstance(size, float) else size
        chances = None if self.fold.weights is None and class_weight is None else weights / weights.sum()
        generator = np.random.RandomState(self._seed)
        for seed in generator.randint(2**31 - 1, size=params.get("n_estimators", 1)):
            if resampled:
                generator.seed(seed)
                drawn = generator.choice(len(y), size, p=chances)
                counts = np.bincount(drawn, minlength=len(y))
                yield counts * compute_sample_weight("balanced", y, indices=drawn) if rebalanced else counts
            else:
                yield weights / weights.mean()

    def __call__(self, columns: Array) -> Array:
        table, rules = (*self.ranked(columns), self.fold.valid), self.rules(columns)
        presorted = columns if self._tries_all and not self.n_classes else None
        winner_only = self.n_classes > 0 and not self.graded
        means = _predict(
            table, rules, columns.copy(), presorted, self._targets, self._samples, self._seed, winner_only
        )
        if not self.n_classes:
            return means * self._spread + self._centre
        return np.hstack([1 - means, means]) if self.n_classes == 2 else means


class Tree(Forest):
    name = "dt"


@step
def _undecided(validation_rows: Array, sums: Array, grown: int, to_grow: int) -> int:
    """Keep at the front the rows whose winner the remaining trees could still change, and count them."""
    count = 0
    for place in range(len(validation_rows)):
        row = validation_rows[place]
        top, second = grown - sums[row, 0] if sums.shape[1] == 1 else 0.0, 0.0
        for output in range(sums.shape[1]):
            top, second = max(top, sums[row, output]), max(second, min(top, sums[row, output]))
        validation_rows[place], validation_rows[count] = validation_rows[count], row
        count += top - second <= to_grow
    return count


@entry
def _predict(
    table: tuple[Array, ...],
    rules: tuple[int, ...],
    columns: Array,
    presorted: Array | None,
    targets: Array,
    samples: Array,
    seed: int,
    winner_only: bool,
) -> Array:
    """Validation rows x outputs: the mean over the trees that each row went down."""
    n_outputs, n_validation = len(targets), table[2].shape[1]
    grower = make_grower(RankedColumns(*table), Rules(*rules), columns, n_outputs, seed)
    lists = None if presorted is None else make_lists(table[0], presorted)
    sums, validation_rows = np.zeros((n_validation, n_outputs)), np.empty(n_validation, np.uint32)
    for row in range(n_validation):
        validation_rows[row] = row
    for tree in range(len(samples)):
        for leaf in range(
            grow(grower, lists, targets, samples[tree], validation_rows[:n_validation], np.bool_(False))
        ):
            for place in range(grower.leaves[leaf, 2], grower.leaves[leaf, 3]):
                for output in range(n_outputs):
                    sums[validation_rows[place], output] += grower.means[leaf, output]
        to_grow = len(samples) - tree - 1
        undecided = n_validation if to_grow else 0
        if winner_only and 0 < to_grow <= tree:
            undecided = _undecided(validation_rows[:n_validation], sums, tree + 1, to_grow)
        for row in validation_rows[undecided:n_validation]:
            for output in range(n_outputs):
                sums[row, output] /= tree + 1
        n_validation = undecided
        if not n_validation:
            break
    return sums
