"""Gradient boosting with the squared error or the log loss, by scikit-learn's steps (Friedman 2001)."""

from typing import Any, ClassVar

import numpy as np

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold
from fsrun.fitness.kernels.algebra import add_scaled, from_logits, output_loss
from fsrun.fitness.kernels.base import entry, inline, with_padding
from fsrun.fitness.kernels.growing import Grower, RankedColumns, Rules, TreeKernel, grow, make_grower
from fsrun.fitness.kernels.presorted import make_lists


class Boosting(TreeKernel):
    name = "gb"
    options: ClassVar = TreeKernel.options | {
        *("loss", "learning_rate", "subsample", "init", "n_iter_no_change", "criterion"),
        *("alpha", "tol", "validation_fraction"),  # Only for other losses, and for stopping early.
    }

    @staticmethod
    def implements(params: dict[str, Any]) -> bool:
        return (
            params["loss"] in ("log_loss", "squared_error")
            and params["criterion"] in ("deprecated", "friedman_mse", "squared_error")  # The same splits.
            and params["init"] is None
            and params["n_iter_no_change"] is None
        )

    @staticmethod
    def suits(params: dict[str, Any], fold: Fold, n_classes: int) -> bool:
        """Every class needs some weight, and so does every sample of rows."""
        if fold.weights is not None and not fold.weights.all():
            classes_weigh = not n_classes or np.bincount(fold.y, fold.weights).all()
            if params["subsample"] < 1 or not classes_weigh:
                return False
        return TreeKernel.suits(params, fold, n_classes)

    def prepare(self) -> None:
        super().prepare()
        fold, params, weights = self.fold, self.params, self.row_weights()
        start = np.average(self._targets, axis=1, weights=weights)
        if self.n_classes:
            start = np.log(start / (1 - start) if self.n_classes == 2 else start)
        self._start, self._targets = start.astype(np.float32), with_padding(self._targets)
        self._samples, self._valid = (weights / weights.mean()).astype(np.float32)[None], fold.valid
        if params["subsample"] < 1:
            drawn = np.arange(len(weights)) < max(int(params["subsample"] * len(weights)), 1)
            stages = np.tile(drawn, (params["n_estimators"], 1))
            self._samples = self._samples * np.random.default_rng(self._seed).permuted(stages, axis=1)
            # The rows that a stage leaves out ride down its trees, after the validation rows.
            self._valid = np.hstack([fold.valid, fold.train])

    def __call__(self, columns: Array) -> Array | None:
        table, n_valid = (*self.ranked(columns), self._valid), len(self.fold.truth)
        fitted = with_padding(np.repeat(self._start[:, None], len(self.fold.y), axis=1))
        predicted = np.repeat(self._start[:, None], n_valid, axis=1)
        params, rules = self.params, self.rules(columns)
        presorted = columns if self._tries_all else None
        settings = (int(params["n_estimators"]), float(params["learning_rate"]), self.n_classes, self._seed)
        _boost(
            table, rules, columns.copy(), presorted, self._targets, self._samples, settings, fitted, predicted
        )
        if not (np.isfinite(fitted).all() and np.isfinite(predicted).all()):
            return None
        if not self.n_classes:
            return predicted.T * self._spread + self._centre
        # Of two classes with equal odds, scikit-learn predicts the second.
        return from_logits(predicted + np.finfo(np.float32).tiny, self.graded)


@inline
def _newton_step(gradients: Array, sample: Array, rows: Array, n_classes: int) -> float:
    """For the log loss in one leaf."""
    slope = curvature = 0.0
    for place in range(len(rows)):
        gradient, weight = np.float64(gradients[rows[place]]), sample[rows[place]]
        slope += weight * gradient
        curvature += weight * abs(gradient) * (1 - abs(gradient))
    return -slope / curvature * (1 if n_classes == 2 else 1 - 1 / n_classes) if curvature > 0 else 0.0


@inline
def _add_to_leaf(
    grower: Grower, leaf: int, unsampled: Array, change: float, fitted: Array, predicted: Array
) -> None:
    start, end, first, last = grower.leaves[leaf]
    for row in grower.bag[start:end]:
        fitted[row] += change
    for row in unsampled[first:last]:
        if row < len(predicted):
            predicted[row] += change
        else:
            fitted[row - len(predicted)] += change


@entry
def _boost(
    table: tuple[Array, ...],
    rules: tuple[int, ...],
    columns: Array,
    presorted: Array | None,
    targets: Array,
    samples: Array,
    settings: tuple[int, float, int, int],
    fitted: Array,
    predicted: Array,
) -> None:
    """Add every tree to the scores of the training and the validation rows, which are outputs x rows."""
    n_stages, rate, n_classes, seed = settings
    grower = make_grower(RankedColumns(*table), Rules(*rules), columns, np.int64(1), seed)
    lists = None if presorted is None else make_lists(table[0], presorted)
    gradients, ones = np.empty(fitted.shape, np.float32), np.empty(fitted.shape[1], np.float32)
    for row in range(len(ones)):
        ones[row] = 1
    n_valid, n_routed = predicted.shape[1], table[2].shape[1]
    unsampled = np.empty(n_routed, np.uint32)  # The rows that a stage does not train on.
    for stage in range(n_stages):
        sample, count = samples[stage % len(samples)], 0
        for row in range(n_routed):
            unsampled[count] = row
            count += row < n_valid or sample[row - n_valid] == 0
        for output in range(len(fitted)):
            add_scaled(fitted[output], 0.0, fitted[output], gradients[output])
        output_loss(gradients, targets, ones, n_classes == 0)
        for output in range(len(fitted)):
            line = gradients[output : output + 1]
            for leaf in range(grow(grower, lists, line, sample, unsampled[:count], np.bool_(True))):
                rows = grower.bag[grower.leaves[leaf, 0] : grower.leaves[leaf, 1]]
                change = -grower.means[leaf, 0]
                if n_classes:
                    change = _newton_step(gradients[output], sample, rows, n_classes)
                _add_to_leaf(grower, leaf, unsampled, rate * change, fitted[output], predicted[output])
