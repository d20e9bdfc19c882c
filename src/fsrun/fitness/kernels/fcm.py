"""Fuzzy c-means. The estimator is compiled already, so this only skips its checks."""

from typing import ClassVar

from fsrun.arrays import Array
from fsrun.fitness.kernels.base import Kernel
from fsrun.models.fcm import FuzzyCMeansClassifier, fit_predict


class FuzzyCMeans(Kernel):
    name = "fcm"
    options: ClassVar = set(FuzzyCMeansClassifier().get_params())

    def __call__(self, columns: Array) -> Array:
        fold = self.fold
        train, valid = fold.train[columns].T, fold.valid[columns].T
        return fit_predict(train, fold.y, valid, self.n_classes, self.params, fold.weights)
