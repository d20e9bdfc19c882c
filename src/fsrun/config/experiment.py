"""A validated config, with the grid of methods spelt out and every default filled in."""

from typing import Any

from fsrun.config.outputs import FigureSpec, TableSpec
from fsrun.data.spec import DataSpec
from fsrun.schemas import Frozen
from fsrun.selection.settings import Recipe


class Variation(Frozen):
    """Where a method comes from a list of values for its selector's parameters."""

    of: str  # The name of the selector, or of the method, that had the list.
    values: dict[str, Any]
    is_first: bool = False  # It has the first value of each list.


class Method(Frozen):
    """A recipe and the names it is shown under. Names enter no seed or key."""

    name: str  # A named method's own; for the cross, "selector+classifier".
    selector: str  # The selector's `name`, else its type.
    classifier: str
    recipe: Recipe
    variation: Variation | None = None

    def is_named(self, name: str | None) -> bool:
        """Whether `compare` with this name means this method."""
        stands_for_list = self.variation and self.variation.is_first and self.variation.of == name
        return bool(stands_for_list) or name in (self.name, self.selector)


class Experiment(Frozen):
    name: str
    title: str | None = None
    datasets: list[DataSpec]
    methods: list[Method]
    splits: list[str]
    repeats: int
    seed: int
    same_split: bool = False  # The repeats are `runs`: all have the rows that `seed` draws.
    permutations: int = 0  # Runs of the whole grid on shuffled targets.
    time_limit: float | None = None  # Seconds for a cell.
    compare: str | None = None  # The selector or method that is set against each of the others.
    tables: list[TableSpec] = []
    figures: list[FigureSpec] = []
    draws_figures: bool = True  # False if the config's `figures` is an empty list.
    published: dict[str, list[dict[str, Any]]] = {}  # By table name: the rows of its published file, as text.
