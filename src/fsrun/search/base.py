"""What a user's own search subclasses, and the objective that it is given."""

from abc import ABC, abstractmethod
from math import inf
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.search.objective import Objective


class Search(ABC):
    """The base class for a search of your own.

    Write `run`. Then name the class in a config by its import path, or pass an instance to
    `WrapperSelector`. In a config, the selector's `params` go to the constructor.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> y = X[:, 1] + X[:, 3] > 0  # Only two columns matter.
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from fsrun import Search, WrapperSelector
    >>> class Guessing(Search):
    ...     def run(self, objective, population, rng):
    ...         while objective.remaining:
    ...             objective.fitness(objective.random_masks(population, rng))
    >>> selector = WrapperSelector(GaussianNB(), Guessing(), evaluations=50, max_features=2, random_state=0)
    >>> selector.fit(X, y).get_support(indices=True).tolist()
    [1, 3]
    """

    @abstractmethod
    def run(self, objective: Objective, population: int, rng: np.random.Generator) -> None:
        """Pass masks to `objective.fitness` while `objective.remaining`. The best one scored is selected.

        Parameters
        ----------
        objective : Objective
            Scores masks and counts the budget. A mask has True for each feature that it keeps.
        population : int
            The number of agents that the user asked for. A search may ignore it.
        rng : numpy.random.Generator
            Draw every random number from this, so that a run can be repeated.
        """


class GuardedObjective(Objective):
    """Checks what the built-in searches are tested never to get wrong, and keeps the record out of reach."""

    _record: Objective

    def __init__(self, *settings: Any, **options: Any) -> None:
        vars(self)["_record"] = Objective(*settings, **options)

    def __getattr__(self, name: str) -> Any:
        if name == "_record":  # While being copied.
            raise AttributeError(name)
        value = getattr(self._record, name)
        if isinstance(value, np.ndarray):
            value = value.copy()
            value.setflags(write=False)
        return list(value) if isinstance(value, list) else value

    def __setattr__(self, name: str, value: Any) -> None:
        if hasattr(self._record, name):
            raise AttributeError(f"objective.{name} is read-only")
        super().__setattr__(name, value)

    def fitness(self, masks: Any, bars: Array | float | None = None) -> Array:
        masks = np.asarray(masks)
        if masks.ndim != 2 or masks.shape[1] != self.n_features or not ((masks == 0) | (masks == 1)).all():
            raise ValueError(f"fitness takes a list of masks, each of {self.n_features} true or false values")
        masks = masks.astype(bool)
        sizes = masks.sum(axis=1)
        allowed = (sizes > 0) & (sizes <= self.max_features)
        bars = np.maximum(np.broadcast_to(inf if bars is None else bars, len(masks)), self.best_fitness)
        fitness = np.full(len(masks), inf)
        fitness[allowed] = self._record.fitness(masks[allowed], bars[allowed])
        # Refused masks cost too, or a search that is stuck would never end.
        self._record.used += min(int((~allowed).sum()), self.remaining)
        return fitness
