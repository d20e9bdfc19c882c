"""`fixed`: the features that a config names, as a baseline.

Names are no part of a cell's key, so they become column numbers before a recipe is hashed or fitted.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.selection.problem import Problem, Selection
from fsrun.selection.selectors import Selector
from fsrun.selection.settings import Recipe, SelectorSettings

FIXED = "fixed"


class Fixed(Selector):
    def option_types(self) -> dict[str, Any]:
        return {"features": (Annotated[list[str | int], Field(min_length=1)] | str, ...)}

    def check(self, options: dict[str, Any], problem: Problem) -> None:
        if not options:
            raise InputError("name the features, as in {type: fixed, params: {features: [age, sex]}}")
        super().check(options, problem)


def keep_named(problem: Problem, columns: Sequence[int]) -> Selection:
    return Selection(np.intersect1d(problem.allowed.pool, columns))


def with_column_numbers(recipe: Recipe, data: Dataset) -> Recipe:
    """The recipe for one data set, in which `fixed` holds numbers in place of names."""
    if all(stage.type != FIXED for stage in recipe.selector.stages):
        return recipe
    if any(path.startswith("selector.") and path.endswith(".features") for path in recipe.tune):
        raise InputError("the features of `fixed` cannot be tuned. List each set as a selector of its own")
    return recipe.model_copy(update={"selector": _numbered(recipe.selector, data)})


def _numbered(stage: SelectorSettings, data: Dataset) -> SelectorSettings:
    if stage.type != FIXED:
        return stage.model_copy(update={"after": stage.after and _numbered(stage.after, data)})
    if stage.after is not None:
        raise InputError("`fixed` keeps the features that it names, so it cannot run `after` a selector")
    given = stage.params["features"]
    names = [str(name) for name in (given if isinstance(given, list) else [given])]
    return stage.model_copy(update={"params": {"columns": list(data.columns_of(names, "`fixed`"))}})
