"""Counts whose totals go with the target need a decision in the config."""

from dataclasses import replace

from fsrun.config.errors import ConfigError
from fsrun.config.methods import Placed
from fsrun.data.checks.counts import unequal_depth
from fsrun.data.dataset import Dataset


def with_depth_settled(dataset: Dataset, methods: list[Placed]) -> Dataset:
    """Stops unless every method states `transform`, and adds a note if depth can still reach a model."""
    exposed = [each.method.recipe.preprocess for each in methods]
    exposed = [steps for steps in exposed if steps.rarefy is None]
    if not exposed or not (depth := unequal_depth(dataset)):
        return dataset
    line = f"`preprocess: {{transform: cpm, rarefy: {depth.common_depth}}}`"
    if any("transform" not in steps.model_fields_set for steps in exposed):
        raise ConfigError(
            ("dataset",),
            f"{dataset.name}: {depth.finding} Add {line} to give the rows the same depth, or "
            "`preprocess: {transform: none}` if the totals are part of what you measure",
        )
    note = f"{depth.finding} Small counts show the depth after any transform. {line} hides it."
    return replace(dataset, notes=(*dataset.notes, note))
