"""A user's own search or scikit-learn selector, named by its import path."""

from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectorMixin

from fsrun.errors import InputError
from fsrun.metrics import Array
from fsrun.models.registry import construct, imported, seeded
from fsrun.models.training import Training
from fsrun.search.base import Search


def is_plugin(name: str) -> bool:
    return "." in name.strip(".")


def plugin_class(path: str) -> type:
    found = imported(path)
    if not (isinstance(found, type) and issubclass(found, Search | SelectorMixin)):
        raise InputError(f"{path!r} is a subclass of neither fsrun.Search nor scikit-learn's SelectorMixin")
    return found


def make_plugin(path: str, params: dict[str, Any], estimator: Any, seed: int) -> Any:
    """A selector that wraps an estimator, as RFE does, is given the method's classifier."""
    build = plugin_class(path)
    if issubclass(build, Search):
        return construct(build, path, params)
    given = {"estimator": estimator} if "estimator" in signature(build).parameters else {}
    return seeded(construct(build, path, given | params), seed)


def kept_by(selector: Any, rows: Training, most: int | None) -> Array:
    """The features that a scikit-learn selector keeps any column of."""
    fitted = replace(rows, weights=None).fit(selector)  # Its own folds then split no group or copy.
    kept = np.unique(rows.owners[fitted.get_support()])
    name = type(selector).__name__
    if not len(kept):
        raise InputError(f"{name} kept no feature")
    if most and len(kept) > most:
        raise InputError(f"{name} kept more features than `max_features: {most}`; limit it in its `params`")
    return kept
