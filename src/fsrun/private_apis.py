"""All that depends on the insides of scikit-learn and loky. Look here first when an upgrade breaks fsrun."""

from collections.abc import Callable
from copy import copy
from inspect import signature
from typing import Any

from sklearn.calibration import _sigmoid_calibration as fit_sigmoid
from sklearn.neighbors import BallTree, KDTree
from sklearn.tree._tree import TREE_LEAF
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_feature_names_in as input_names
from sklearn.utils.validation import _check_sample_weight as checked_weights

from fsrun.errors import InputError

__all__ = ["TREE_LEAF", "Interval", "StrOptions", "checked_weights", "fit_sigmoid", "input_names"]


def check_parameters(*estimators: Any) -> None:
    """scikit-learn's own check of parameter values, which `fit` would run only once the work had begun."""
    for estimator in estimators:
        if hasattr(estimator, "_parameter_constraints") and not isinstance(estimator, type):
            estimator._validate_params()


def with_positive_class(scorer: Callable[..., float], label: Any) -> Callable[..., float]:
    """A scorer from `make_scorer`, told which class is positive if its metric asks for that."""
    made: Any = copy(scorer)
    if label is None or not hasattr(made, "_score_func"):
        return scorer
    averages = made._kwargs.get("average", "binary") != "binary" and "pos_label" in made._kwargs
    if averages or "pos_label" not in signature(made._score_func).parameters:
        return scorer
    if made._kwargs.get("pos_label") not in (None, label):
        raise InputError(
            f"positive is {label!r}, but the scorer's pos_label is {made._kwargs['pos_label']!r}"
        )
    made._kwargs = made._kwargs | {"pos_label": label}
    return made


def rbf_gamma(svm: Any) -> float:
    """The width that a fitted SVM worked out for `gamma="scale"`."""
    return svm._gamma


def rebuild_neighbour_index(model: Any) -> None:
    """Build a fitted model's k-d tree or ball tree anew from its rows, if it has one."""
    if isinstance(index := getattr(model, "_tree", None), KDTree | BallTree):
        metric = {"metric": model.effective_metric_, **model.effective_metric_params_}
        model._tree = type(index)(model._fit_X, model.leaf_size, **metric)


def kill_workers(executor: Any) -> None:
    """Stop a loky executor at once."""
    feeder = getattr(executor._call_queue, "_thread", None)
    executor.shutdown(wait=True, kill_workers=True)
    if feeder:  # It frees the queue's locks. Cut short by Python's exit, it makes loky warn of a leak.
        feeder.join(0.5)
