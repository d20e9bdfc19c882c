"""A user's own search or selector, or another library's optimiser, named by its import path."""

from dataclasses import dataclass, replace
from functools import partial
from inspect import signature
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import SelectorMixin, VarianceThreshold

from fsrun.errors import InputError, unknown
from fsrun.models.registry import construct, imported, seeded
from fsrun.private_apis import check_parameters
from fsrun.search.base import GuardedObjective, Search
from fsrun.search.libraries import library_at, library_of
from fsrun.search.libraries.box import planned_iterations
from fsrun.search.libraries.bridge import Library
from fsrun.search.transfer import transfer_name
from fsrun.selection.problem import Problem, Selection
from fsrun.selection.selectors import Selector, Swarm


def plugin(path: str) -> Selector:
    library = library_at(path)
    found = _in_library(library, path) if library else imported(path)
    if optimiser := library_search(found):
        return optimiser
    if library:
        raise InputError(f"{path!r} is not one of {library.name}'s optimiser classes")
    if not (isinstance(found, type) and issubclass(found, Search | SelectorMixin)):
        raise InputError(f"{path!r} is a subclass of neither fsrun.Search nor scikit-learn's SelectorMixin")
    return (_SearchClass if issubclass(found, Search) else _SelectorClass)(path, "", found)


def _in_library(library: Library, path: str) -> Any:
    library.require(f"the search {path!r}")
    parent, _, name = path.rpartition(".")
    try:
        module = resolve_name(parent)  # `mealpy.WOA` is an attribute, which cannot be imported.
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot import {path!r}: {error}") from error
    if not hasattr(module, name):
        raise InputError(unknown(f"name in {parent}", name, (n for n in dir(module) if n[0].isupper())))
    return getattr(module, name)


def library_search(given: Any) -> Selector | None:
    """The search for a niapy or mealpy optimiser, given as a class or as an instance."""
    kind = given if isinstance(given, type) else type(given)
    library = library_of(kind)
    return _LibrarySearch(kind.__name__, "", given, library=library) if library else None


@dataclass(frozen=True, kw_only=True)
class _LibrarySearch(Swarm):
    """`transfer` is our option. The others go to the optimiser's constructor."""

    library: Library

    def select(self, problem: Problem, transfer: str | None = None, **params: Any) -> Selection:
        search = partial(self.library.search, self.function, params, transfer=transfer)
        return Swarm(self.label, "", search).select(problem)

    def check(self, options: dict[str, Any], problem: Problem) -> None:
        params, budget = dict(options), problem.budget
        if (transfer := params.pop("transfer", None)) is not None:
            transfer_name(transfer)
        if isinstance(self.function, type):
            self.library.check_names(self.function, params)
            iterations = planned_iterations(budget.evaluations, budget.population)
            self.library.build(self.function, params, budget.population, iterations, 0)
        elif params:
            raise InputError(
                "with an instance, the only option is `transfer`; pass the others to its constructor"
            )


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
