"""A user's own search or scikit-learn selector, named by its import path."""

from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import SelectorMixin, VarianceThreshold

from fsrun.errors import InputError
from fsrun.models.registry import construct, imported, seeded
from fsrun.private_apis import check_parameters
from fsrun.search.base import GuardedObjective, Search
from fsrun.selection.problem import Problem, Selection
from fsrun.selection.selectors import Selector, Swarm


def plugin(path: str) -> Selector:
    found = imported(path)
    if not (isinstance(found, type) and issubclass(found, Search | SelectorMixin)):
        raise InputError(f"{path!r} is a subclass of neither fsrun.Search nor scikit-learn's SelectorMixin")
    return (_SearchClass if issubclass(found, Search) else _SelectorClass)(path, "", found)


class UsersSwarm(Swarm):
    objective_type = GuardedObjective


class _SearchClass(Swarm):
    def select(self, problem: Problem, **options: Any) -> Selection:
        return UsersSwarm(self.label, "", construct(self.function, self.label, options).run).select(problem)

    def check(self, options: dict[str, Any], problem: Problem) -> None:
        construct(self.function, self.label, options)


class _SelectorClass(Selector):
    def _build(self, options: dict[str, Any], problem: Problem) -> Any:
        """A selector that wraps an estimator, as RFE does, is given the method's classifier."""
        estimator = problem.estimator.regressor if _standardises_target(problem) else problem.estimator
        given = {"estimator": estimator} if "estimator" in signature(self.function).parameters else {}
        return seeded(construct(self.function, self.label, given | options), problem.seed)

    def check(self, options: dict[str, Any], problem: Problem) -> None:
        check_parameters(self._build(options, problem))

    def select(self, problem: Problem, **options: Any) -> Selection:
        selector = self._build(options, problem)
        if problem.preprocessor and isinstance(selector, VarianceThreshold):  # Scaled variances are all 1.
            problem = replace(problem, preprocessor=clone(problem.preprocessor).set_params(scale="none"))
        given = problem.ranker_input()
        rows = replace(given.unit_free if _standardises_target(problem) else given.rows, weights=None)
        kept = np.unique(rows.owners[rows.fit(selector).get_support()])
        name, n_forced = type(selector).__name__, len(problem.allowed.forced)
        cap = (problem.allowed.cap or 0) + n_forced
        if len(kept) > problem.allowed.most:
            raise InputError(
                f"{name} kept more features than `max_features: {cap}`; limit it in its `params`"
            )
        return Selection(problem.allowed.pool[kept])


def _standardises_target(problem: Problem) -> bool:
    return isinstance(problem.estimator, TransformedTargetRegressor)
