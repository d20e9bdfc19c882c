"""Estimators by name."""

from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from typing import Any

from fsrun.errors import InputError, import_extra, unknown
from fsrun.metrics import Task
from fsrun.user_code import plugin_line


@dataclass(frozen=True)
class ModelEntry:
    """Where a name's estimators live. They are imported only when a config uses them."""

    label: str
    classifier: str
    regressor: str | None = None
    extra: str | None = None
    compiled: bool = False  # Even an ordinary fit runs its kernel.
    linear: bool = False  # Its predictions follow from one equation.
    cost: float = 1.0  # Rough time of a fit against logistic regression's, to start long cells first.


def _own(label: str, stem: str, **facts: Any) -> ModelEntry:
    return ModelEntry(label, f"fsrun.models.{stem}Classifier", f"fsrun.models.{stem}Regressor", **facts)


MODELS = {
    "svm": ModelEntry("SVM", "sklearn.svm.SVC", "sklearn.svm.SVR", cost=3),
    "knn": ModelEntry(
        "KNN", "sklearn.neighbors.KNeighborsClassifier", "sklearn.neighbors.KNeighborsRegressor"
    ),
    "lr": ModelEntry(
        "LR", "sklearn.linear_model.LogisticRegression", "sklearn.linear_model.LinearRegression", linear=True
    ),
    "rf": ModelEntry(
        "RF", "sklearn.ensemble.RandomForestClassifier", "sklearn.ensemble.RandomForestRegressor", cost=40
    ),
    "mlp": ModelEntry(
        "MLP", "sklearn.neural_network.MLPClassifier", "sklearn.neural_network.MLPRegressor", cost=100
    ),
    "fcm": ModelEntry("FCM", "fsrun.models.fcm.FuzzyCMeansClassifier", compiled=True),
    "dt": ModelEntry(
        "Decision tree", "sklearn.tree.DecisionTreeClassifier", "sklearn.tree.DecisionTreeRegressor"
    ),
    "nb": ModelEntry("Naive Bayes", "sklearn.naive_bayes.GaussianNB", cost=5),
    "gb": ModelEntry(
        "Gradient boosting",
        "sklearn.ensemble.GradientBoostingClassifier",
        "sklearn.ensemble.GradientBoostingRegressor",
        cost=80,
    ),
    "majority": ModelEntry("Majority class", "sklearn.dummy.DummyClassifier", "sklearn.dummy.DummyRegressor"),
    "elastic_net": _own("Elastic net", "elastic_net.ElasticNet", linear=True, cost=100),
    "ensemble": _own("Ensemble", "ensemble.Ensemble", cost=60),
    "xgboost": _own("XGBoost", "boosting.XGBoost", extra="xgboost", cost=100),
    "bayes_net": _own("Bayesian network", "bayes_net.BayesNet", linear=True, cost=5),
    "cnn": _own("CNN", "neural.CNN", extra="neural", cost=200),
    "rnn": _own("RNN", "neural.RNN", extra="neural", cost=200),
}


def imported(path: str) -> Any:
    module, _, name = path.rpartition(".")
    if module == "__main__":
        raise InputError(
            f"{path!r} is defined in the running script or notebook, where workers cannot import it and "
            f"edits cannot be seen. Move it to a file such as my_plugin.py, and name it my_plugin.{name}"
        )
    try:
        return getattr(import_module(module), name)
    except (Exception, SystemExit) as error:  # A user's module can raise anything while it loads.
        raise InputError(f"cannot import {path!r}: {error}{plugin_line(error)}") from error


def estimator_class(kind: str, task: Task) -> type:
    """The class behind a name or an import path."""
    model = MODELS.get(kind)
    if model is None and "." not in kind.strip("."):
        raise InputError(unknown("classifier", kind, MODELS))
    path = kind if model is None else model.classifier if task == "classification" else model.regressor
    if path is None:
        raise InputError(f"{kind!r} predicts classes, and this target is a number")
    if model and model.extra:
        import_extra(path.rpartition(".")[0], model.extra, f"the classifier {kind!r}")
    found = imported(path)
    if not (isinstance(found, type) and all(hasattr(found, m) for m in ("fit", "predict", "get_params"))):
        raise InputError(f"{path!r} is not a scikit-learn estimator class")
    return found


def make_estimator(kind: str, params: dict[str, Any], task: Task, seed: int | None) -> Any:
    """A fresh estimator, whose unset seeds take `seed`."""
    return seeded(construct(estimator_class(kind, task), kind, params), seed)


def construct(build: type, kind: str, params: dict[str, Any]) -> Any:
    """A dot in a parameter's name reaches a nested estimator's."""
    settings = {name.replace(".", "__"): value for name, value in params.items()}
    nested = {
        name: settings.pop(name) for name in list(settings) if "__" in name and hasattr(build, "set_params")
    }
    accepted = signature(build).parameters
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in accepted.values()):
        for name in sorted(settings.keys() - accepted.keys()):
            raise InputError(unknown(f"parameter of {kind}", name, accepted))
    try:
        return build(**settings).set_params(**nested) if nested else build(**settings)
    except Exception as error:
        if line := plugin_line(error):
            raise InputError(f"cannot create {kind}: {type(error).__name__}: {error}{line}") from error
        raise


def seeded(estimator: Any, seed: int | None) -> Any:
    """Give `seed` to every `random_state` that is unset, in the estimator and those inside it."""
    if seed is None:
        return estimator
    for deep in (False, True):  # The outer seed comes first, since an ensemble hands it on.
        params = estimator.get_params(deep=deep)
        unset = [name for name, value in params.items() if name.endswith("random_state") and value is None]
        estimator.set_params(**dict.fromkeys(unset, seed))
    return estimator
