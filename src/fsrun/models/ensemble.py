"""Models combined by vote, mean or weighted mean."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.optimize import nnls
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from fsrun.arrays import Array
from fsrun.errors import InputError, unknown
from fsrun.metrics import Task
from fsrun.models.calibrated import with_probabilities
from fsrun.models.gram_svm import faster_on
from fsrun.models.importance import importance_shares
from fsrun.models.registry import make_estimator
from fsrun.models.training import Training
from fsrun.models.units import in_any_units
from fsrun.private_apis import Interval, StrOptions, check_parameters, checked_weights


def _recorded(member: Any, X: Array) -> Any:
    """Stands in for a fitted member, and repeats its answers for `X`."""
    labels = member.predict(X)
    if not hasattr(member, "predict_proba"):
        return SimpleNamespace(predict=lambda _: labels)
    shares = member.predict_proba(X)
    return SimpleNamespace(predict=lambda _: labels, predict_proba=lambda _: shares, classes_=member.classes_)


def _least_error_weights(errors: Array) -> Array:
    """Weights in proportion to the best ones, from each member's errors."""
    count = len(errors)
    errors = errors.reshape(count, -1).T / (np.linalg.norm(errors) or 1.0)
    # The last row asks for a sum of 1; scaling the solution to meet it gives the constrained optimum.
    return nnls(np.vstack([errors, np.ones(count)]), np.append(np.zeros(len(errors)), 1))[0]


class _Ensemble(BaseEstimator):
    """Fit several models on the same rows and combine their answers.

    Parameters
    ----------
    members : sequence of str or dict
        Each is a model's name, an import path or `{"type": ..., "name": ..., "params": {...}}`.
        `svm__C` is the parameter `C` of the member named `svm`.
    combine : {"mean", "weighted", "vote"}
        Means are of probabilities, or of numbers. In a vote the mean probability is shared out as one
        more vote, which settles ties and overturns no lead. For numbers, the vote is the median.
    weights : sequence of float or None
        For "weighted". None takes the weights with the least cross-validated squared error.
    folds : int
        Of that cross-validation.
    random_state : int or None
        Seeds the folds, and every member that has no seed of its own.

    Attributes
    ----------
    named_estimators_ : dict of the fitted members
    weights_ : array that adds up to 1
    """

    _task: ClassVar[Task]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "members": [list, tuple],
        "combine": [StrOptions({"vote", "mean", "weighted"})],
        "weights": ["array-like", None],
        "folds": [Interval(Integral, 2, None, closed="left")],
        "random_state": [Interval(Integral, 0, None, closed="left"), None],
    }

    def __init__(
        self,
        members: Sequence[str | dict[str, Any]] = ("svm", "rf", "lr"),
        combine: Literal["vote", "mean", "weighted"] = "mean",
        weights: Sequence[float] | None = None,
        folds: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.members = members
        self.combine = combine
        self.weights = weights
        self.folds = folds
        self.random_state = random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep=False)
        if deep and isinstance(self.members, list | tuple):  # `fit` refuses anything else.
            for name, member in self._unfitted().items():
                params |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        nested = {key: params.pop(key) for key in list(params) if "__" in key}
        for key, value in params.items():
            if key not in self._parameter_constraints:
                raise InputError(unknown("ensemble parameter", key, self._parameter_constraints))
            setattr(self, key, value)
        for key, value in nested.items():
            name, _, inner = key.partition("__")
            specs = self._specs()
            if name not in specs:
                raise InputError(unknown("ensemble member", name, specs))
            if key not in (known := self.get_params()):
                raise InputError(
                    unknown("parameter", key.replace("__", "."), (k.replace("__", ".") for k in known))
                )
            specs[name]["params"] = {**specs[name]["params"], inner: value}
            self.members = list(specs.values())  # So that a clone keeps the value.
        return self

    def averaged_importance(self, X: Any) -> Array:
        """Each column's share of a member's importance, averaged with the members' weights."""
        X = self._checked(X)
        return self.weights_ @ [importance_shares(member, X) for member in self.named_estimators_.values()]

    def member_answers(self, X: Any) -> Array:
        """Members x rows of numbers, or members x rows x classes of probabilities."""
        return self._answers(self._checked(X))

    def _specs(self) -> dict[str, dict[str, Any]]:
        specs: dict[str, dict[str, Any]] = {}
        for member in self.members:
            spec: dict[str, Any] = {"params": {}} | (member if isinstance(member, dict) else {"type": member})
            name = spec.setdefault("name", str(spec.get("type")).rpartition(".")[2])
            if {key: type(value) for key, value in spec.items()} != {
                "type": str,
                "name": str,
                "params": dict,
            }:
                raise InputError(
                    f"write the ensemble member {member!r} as a name or as {{type, name, params}}"
                )
            if name in specs or "." in name or "__" in name:
                raise InputError(f"give the ensemble member {name!r} a `name` of its own, without . or __")
            specs[name] = spec
        return specs

    def _unfitted(self) -> dict[str, Any]:
        return {
            name: make_estimator(spec["type"], spec["params"], self._task, self.random_state)
            for name, spec in self._specs().items()
        }

    def _validate_params(self) -> None:
        super()._validate_params()
        if not self.members:
            raise InputError("an ensemble needs at least one member")
        self._given_weights()
        check_parameters(*self._unfitted().values())

    def _fit(self, X: Array, y: Array, sample_weight: Any) -> Self:
        weights = None if sample_weight is None else checked_weights(sample_weight, X)
        return self.fit_training(Training(X, y, weights))

    def fit_training(self, rows: Training) -> Self:
        members = self._begin(rows, self._unfitted())
        self.named_estimators_ = {name: rows.fit(clone(member)) for name, member in members.items()}
        return self

    def fit_for_rows(self, rows: Training, X: Array, known: dict[str, Any], fast: bool) -> None:
        """Fit in order to predict `X` only. `known` has other ensembles' members for the same rows."""
        members = {name: faster_on(rows.X, each) if fast else each for name, each in self._unfitted().items()}
        self.named_estimators_ = {}
        for name, member in self._begin(rows, members).items():
            key = repr((self._specs()[name], self.random_state))
            if key not in known:
                known[key] = _recorded(rows.fit(clone(member)), X)
            self.named_estimators_[name] = known[key]

    def ready_members(self, has_row_weights: bool, members: dict[str, Any] | None = None) -> dict[str, Any]:
        """The members by name, wrapped as they are fitted."""
        ready = {}
        for name, member in (members or self._unfitted()).items():
            if has_row_weights and not has_fit_parameter(member, "sample_weight"):
                raise InputError(f"the ensemble member {name!r} takes no row weights; balance another way")
            ready[name] = with_probabilities(in_any_units(self._specs()[name]["type"], member))
        return ready

    def weight_folds(self, rows: Training) -> Iterator[tuple[Training, Training]]:
        """The folds in which the members' weights are learnt. There are none if the weights are known."""
        if self.combine == "weighted" and self.weights is None:
            yield from rows.folds(self.folds, is_classifier(self), self.random_state or 0)

    def member_weights(self, trials: Iterable[tuple[Array, Training]]) -> Array:
        """From each of those folds: the members' answers for the held-out rows, and the rows."""
        parts = []
        for answers, held_out in trials:
            misses = (answers - self._perfect(held_out.y)).reshape(len(answers), len(held_out.y), -1)
            parts.append(misses if held_out.weights is None else misses * np.sqrt(held_out.weights)[:, None])
        weights = _least_error_weights(np.concatenate(parts, axis=1)) if parts else self._given_weights()
        return weights / weights.sum()

    def _begin(self, rows: Training, members: dict[str, Any]) -> dict[str, Any]:
        """Learn the weights, and return the members ready to be fitted."""
        self._validate_params()
        self.n_features_in_ = rows.X.shape[1]
        members = self.ready_members(rows.weights is not None, members)
        self.weights_ = self.member_weights(
            (
                np.array([self._answer(training.fit(clone(each)), held_out.X) for each in members.values()]),
                held_out,
            )
            for training, held_out in self.weight_folds(rows)
        )
        return members

    def _given_weights(self) -> Array:
        n_members = len(self.members)
        if self.weights is None:
            return np.ones(n_members)
        if self.combine != "weighted":
            raise InputError("an ensemble's `weights` need `combine: weighted`")
        weights = np.asarray(self.weights, dtype=float)
        if weights.shape != (n_members,) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
            raise InputError(f"the ensemble needs {n_members} `weights`, none negative and not all zero")
        return weights

    def _answer(self, member: Any, X: Array) -> Array:
        return member.predict(X)

    def _perfect(self, y: Array) -> Array:
        """What a member that is always right would answer."""
        return y

    def _answers(self, X: Array) -> Array:
        return np.array([self._answer(member, X) for member in self.named_estimators_.values()])

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


class EnsembleClassifier(ClassifierMixin, _Ensemble):
    __doc__ = _Ensemble.__doc__
    _task = "classification"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        return self._fit(X, y, sample_weight)

    def _begin(self, rows: Training, members: dict[str, Any]) -> dict[str, Any]:
        self.classes_ = np.unique(rows.y)
        return super()._begin(rows, members)

    def predict_proba(self, X: Any) -> Array:
        X = self._checked(X)
        labels = (member.predict(X) for member in self.named_estimators_.values())
        return self.combined(self._answers(X), self.weights_, labels)

    def combined(self, answers: Array, weights: Array, labels: Iterable[Array]) -> Array:
        """One answer from the members'. Their labels are read only for a vote."""
        mean = np.average(answers, axis=0, weights=weights)
        return np.mean([*map(self._perfect, labels), mean], axis=0) if self.combine == "vote" else mean

    def predict(self, X: Any) -> Array:
        numbers = self.predict_proba(X).argmax(axis=1)
        return self.classes_[numbers]

    def _answer(self, member: Any, X: Array) -> Array:
        if hasattr(member, "predict_proba"):  # A fold's member may not have met every class.
            return member.predict_proba(X) @ self._perfect(member.classes_)
        return self._perfect(member.predict(X))

    def _perfect(self, y: Array) -> Array:
        return (y[:, None] == self.classes_).astype(float)


class EnsembleRegressor(RegressorMixin, _Ensemble):
    __doc__ = _Ensemble.__doc__
    _task = "regression"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> Array:
        return self.combined(self.member_answers(X), self.weights_)

    def combined(self, answers: Array, weights: Array) -> Array:
        """One answer from the members'."""
        if self.combine == "vote":
            return np.median(answers, axis=0)
        return np.average(answers, axis=0, weights=weights)
