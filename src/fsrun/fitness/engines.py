"""Which kernel serves which estimator, and compiling it ahead of a search."""

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_regressor

from fsrun.arrays import Array
from fsrun.fitness.folds import Fold, class_name, per_column_steps, prepare_folds
from fsrun.models.training import Training
from fsrun.private_apis import check_parameters

if TYPE_CHECKING:
    from fsrun.fitness.kernels.base import Kernel

# By the exact class, since a subclass may do anything. Named, so that numba loads only when it is needed.
KERNELS = {
    "sklearn.KNeighborsClassifier": "knn.Neighbours",
    "sklearn.KNeighborsRegressor": "knn.Neighbours",
    "sklearn.LogisticRegression": "logistic.Logistic",
    "sklearn.SVC": "svm.SupportVectors",
    "sklearn.SVR": "svm.SupportVectors",
    "sklearn.RandomForestClassifier": "forest.Forest",
    "sklearn.RandomForestRegressor": "forest.Forest",
    "sklearn.DecisionTreeClassifier": "forest.Tree",
    "sklearn.DecisionTreeRegressor": "forest.Tree",
    "sklearn.GradientBoostingClassifier": "boosting.Boosting",
    "sklearn.GradientBoostingRegressor": "boosting.Boosting",
    "sklearn.MLPClassifier": "mlp.Network",
    "sklearn.MLPRegressor": "mlp.Network",
    "sklearn.LinearRegression": "least_squares.LeastSquares",
    "sklearn.Ridge": "least_squares.Ridge",
    "sklearn.RidgeClassifier": "least_squares.Ridge",
    "sklearn.GaussianNB": "naive_bayes.NaiveBayes",
    "sklearn.ElasticNet": "coordinate_descent.ElasticNet",
    "sklearn.Lasso": "coordinate_descent.ElasticNet",
    "fsrun.ElasticNetRegressor": "coordinate_descent.StandardisedElasticNet",
    "fsrun.ElasticNetClassifier": "elastic_net.ElasticLogistic",
    "fsrun.BayesNetClassifier": "bayes_net.BayesNet",
    "fsrun.BayesNetRegressor": "bayes_net.BayesNet",
    "fsrun.EnsembleClassifier": "composite.Classifiers",
    "fsrun.EnsembleRegressor": "composite.Regressors",
    "fsrun.CalibratedClassifier": "composite.Calibrated",
    "fsrun.FuzzyCMeansClassifier": "fcm.FuzzyCMeans",
}
# The values that the kernels restate, for the parameters that they do not read.
RESTATED: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(["metric_params", "n_jobs", "max_leaf_nodes", "monotonic_cst"], (None,)),
    **dict.fromkeys(["dual", "verbose", "warm_start", "early_stopping", "positive"], (False,)),
    **dict.fromkeys(["l1_ratio", "ccp_alpha", "min_impurity_decrease", "min_weight_fraction_leaf"], (0,)),
    "penalty": ("l2", "deprecated"),
    "probability": (False, "deprecated"),
    "criterion": ("gini", "squared_error"),
    "solver": ("lbfgs",),
    "intercept_scaling": (1,),
    "decision_function_shape": ("ovr",),
    "max_iter": (-1,),
    "splitter": ("best",),
    "loss": ("squared_error",),
    "selection": ("cyclic",),
    "activation": ("relu",),
}
NARROWEST, LARGEST = 1e-12, 1e12  # Values whose squares are well inside float32's range.


def kernel_for(estimator: Any) -> "type[Kernel] | None":
    """The kernel that implements this estimator with every one of its parameters."""
    path = KERNELS.get(class_name(estimator))
    if path is None:
        return None
    try:
        check_parameters(estimator)
    except ValueError:  # The generic way will report it.
        return None
    module, name = path.split(".")
    package = "fsrun.fitness" if module == "composite" else "fsrun.fitness.kernels"
    kernel = getattr(import_module(f"{package}.{module}"), name)
    params = estimator.get_params(deep=False)
    # A parameter that the kernel has never heard of may change anything, whatever its default.
    untouched = all(
        any(np.array_equal(params[key], value) for value in RESTATED.get(key, ()))
        for key in params.keys() - kernel.options
    )
    return kernel if untouched and kernel.implements(params) else None


class Shortcut:
    """A kernel on one fold, shielded from absent classes and from values that float32 cannot hold."""

    def __init__(
        self, kernel: "type[Kernel]", estimator: Any, fold: Fold, n_classes: int, graded: bool
    ) -> None:
        params = estimator.get_params()
        self._n_classes, self._present = n_classes, None
        if n_classes and len(present := np.unique(fold.y)) < n_classes:
            self._present, n_classes = present, len(present)
            fold = replace(fold, y=present.searchsorted(fold.y))
        weights = params.get("class_weight")
        plain_weights = not isinstance(weights, dict | list) or (
            isinstance(weights, dict)
            and all(label in range(n_classes) and weight > 0 for label, weight in weights.items())
        )
        if (
            self._present is not None
        ):  # No weights may name the classes by their old numbers, even a member's.
            plain_weights = not any(
                key.endswith("class_weight") and isinstance(value, dict | list)
                for key, value in params.items()
            )
        serves = n_classes != 1 and plain_weights and kernel.suits(params, fold, n_classes)
        self.kernel = kernel(params, fold, n_classes, graded) if serves else None
        low, high = fold.train.min(axis=1), fold.train.max(axis=1)
        sizes = np.max([-low, high, np.abs(fold.valid).max(axis=1)], axis=0)
        widths = np.where(sizes < LARGEST, high - low, np.inf)  # Also infinite where a value is missing.
        self._widths = None if _fit_float32(widths).all() else widths

    def __call__(self, columns: Array) -> Array | None:
        """The kernel's answer, or None if this subset must take the generic way."""
        if self.kernel is None or not (self._widths is None or _fit_float32(self._widths[columns].max())):
            return None
        answer = self.kernel(columns)
        if answer is None or self._present is None:
            return answer
        scores = np.full((len(answer), self._n_classes), 0.0 if self.kernel.graded else -np.inf)
        scores[:, self._present] = answer
        return scores


def _fit_float32(widths: Array) -> Array:
    return (widths == 0) | ((widths > NARROWEST) & (widths < np.inf))


def compile_for(estimator: Any) -> None:
    """Compile the estimator's kernel, or load it from disk, by running it on a few made-up rows."""
    _, estimator = per_column_steps(estimator)
    if (kernel := kernel_for(estimator)) is None:
        return
    params = estimator.get_params()
    if parts := kernel.parts(params):
        for part in parts:
            compile_for(part)
        return
    if isinstance(params.get("class_weight"), dict | list):  # Its keys name other classes than these.
        params["class_weight"] = None
    params |= {key: few for key, few in {"max_iter": 30, "n_estimators": 1}.items() if key in params}
    rows = np.arange(128)
    X, n_classes = np.random.default_rng(0).random((len(rows), 128)), 0 if is_regressor(estimator) else 2
    (fold,) = prepare_folds(Training(X, rows % 2 if n_classes else X[:, 0]), [(rows[4:], rows[:4])])
    prepared = kernel(params, fold, n_classes, True)
    for width in 2, 64, 128:  # A kernel may have other code for many columns, or for more columns than rows.
        prepared(np.arange(width))
    if n_classes:
        from fsrun.fitness.kernels.scoring import class_auc

        class_auc(fold.truth, 0)(fold.valid.T)


def needs_compiling(estimator: Any) -> bool:
    """Whether the estimator has a kernel that is neither in memory nor on disk."""
    if kernel_for(per_column_steps(estimator)[1]) is None:
        return False
    from numba.core import event

    class CompilerStartedError(Exception):
        pass

    class Tripwire(event.Listener):
        def on_start(self, _: Any) -> None:
            raise CompilerStartedError

        def on_end(self, _: Any) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Tripwire()):
            compile_for(estimator)
    except CompilerStartedError:
        return True
    return False
