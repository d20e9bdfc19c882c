"""Let an optimiser of real numbers search masks, on our budget and our seed."""

import random
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from inspect import Parameter, signature
from threading import RLock
from typing import Any

import numpy as np

from fsrun.errors import InputError, unknown
from fsrun.search.libraries.box import Box, Stop
from fsrun.search.objective import Objective
from fsrun.user_code import plugin_line

_GLOBAL_GENERATORS = RLock()


class Library(ABC):
    name: str
    citation: str
    base: str  # The class that its optimisers inherit from.
    reserved: tuple[str, ...]  # The constructor's parameters that `settings` gives.

    @abstractmethod
    def require(self, purpose: str) -> None:
        """Import the library, or say how to install it."""

    @abstractmethod
    def settings(self, population: int, iterations: int, seed: int) -> dict[str, int]:
        """These three, as arguments of the constructor."""

    @abstractmethod
    def minimise(self, optimiser: Any, box: Box) -> None:
        """Run the optimiser on `box.fitness` and `box.generator`. Call `box.begin_iteration` each round."""

    def check_names(self, kind: type, params: dict[str, Any]) -> None:
        """The libraries' constructors accept any name, so a misspelt one would be ignored."""
        accepted = {
            name
            for base in kind.__mro__
            for name, parameter in list(signature(base.__init__).parameters.items())[1:]  # type: ignore[misc]
            if parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        }
        for name in params:
            if name in self.reserved:
                raise InputError(
                    f"leave out `{name}`: every search gets the same `population`, `evaluations` and seed"
                )
            if name not in accepted:
                known = sorted(accepted - set(self.reserved) | {"transfer"})
                raise InputError(unknown(f"parameter of {kind.__name__}", name, known))

    def build(self, given: Any, params: dict[str, Any], population: int, iterations: int, seed: int) -> Any:
        """A fresh optimiser from a class, or a copy of an instance, which keeps its own population."""
        if not isinstance(given, type):
            return deepcopy(given)
        try:
            return given(**self.settings(population, iterations, seed), **params)
        except Exception as error:
            raise _cannot_run(given, population, error) from error

    def search(
        self,
        given: Any,
        params: dict[str, Any],
        objective: Objective,
        population: int,
        rng: np.random.Generator,
        transfer: str | None = None,
    ) -> None:
        """An optimiser that stalls or ends with budget left starts again, from a new population."""
        while remaining := objective.remaining:
            box = Box(objective, population, rng, transfer)
            with _seeded_globally(box.seed), warnings.catch_warnings(action="ignore"):
                optimiser = self.build(given, params, population, box.iterations, box.seed)
                try:
                    with suppress(Stop):
                        self.minimise(optimiser, box)
                except Exception as error:
                    raise _cannot_run(type(optimiser), population, error) from error
            if box.model_error:
                raise box.model_error
            if objective.remaining == remaining:
                raise InputError(f"{type(optimiser).__name__} ended without scoring any subset")


def _cannot_run(kind: type, population: int, error: Exception) -> InputError:
    return InputError(
        f"{kind.__name__} failed in its own code with {type(error).__name__}: {str(error).rstrip('.')}"
        f"{plugin_line(error)}. Check its parameters, and that it suits a population of {population}"
    )


@contextmanager
def _seeded_globally(seed: int) -> Iterator[None]:
    """Some optimisers draw from NumPy's or Python's global generator. Both are put back afterwards."""
    with _GLOBAL_GENERATORS:
        numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002
            random.setstate(python_state)
