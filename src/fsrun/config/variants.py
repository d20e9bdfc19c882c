"""A list of values for a selector's parameter stands for one method with each value."""

from collections.abc import Iterator
from dataclasses import replace
from inspect import signature
from itertools import product
from math import prod
from typing import Any

from fsrun.config.errors import ConfigError
from fsrun.config.experiment import Variation
from fsrun.config.methods import MOST_METHODS, Placed, at_place
from fsrun.schemas import validated
from fsrun.search.libraries import library_at
from fsrun.selection.fixed import FIXED
from fsrun.selection.registry import SELECTORS, get_selector
from fsrun.selection.selectors import Selector, Swarm
from fsrun.selection.settings import SearchSettings

MOST_VARIANTS = 200
POPULATION = "population"  # It belongs under `search`, but is the parameter that is varied most often.
_SINGLE = (int, float, str, bool)
_SINGLE_TYPES = [*_SINGLE, int | None, float | None, str | None, *(each.__name__ for each in _SINGLE)]


def with_variants(methods: list[Placed]) -> list[Placed]:
    """Plug-ins are imported here, since only their signatures say which parameters take a list."""
    found: dict[str, Placed] = {}
    for placed in methods:
        for variant in _variants(placed):
            if found.setdefault(variant.method.name, variant) is not variant:
                raise ConfigError(placed.selector, f"{variant.method.name!r} is listed twice")
        if len(found) > MOST_METHODS:
            raise ConfigError((), f"more than {MOST_METHODS:,} methods, the limit")
    return list(found.values())


def _variants(placed: Placed) -> Iterator[Placed]:
    stage, place = placed.method.recipe.selector, (*placed.selector, "params")
    with at_place(placed.selector):
        selector = get_selector(stage.type)
    lists = {
        name: values
        for name, values in stage.params.items()
        if isinstance(values, list) and _takes_one_value(stage.type, selector, name)
    }
    for name, values in lists.items():
        if not values or len(set(map(repr, values))) < len(values):
            raise ConfigError((*place, name), "list at least one value, and each value only once")
    if prod(map(len, lists.values())) > MOST_VARIANTS:
        raise ConfigError(place, f"more than {MOST_VARIANTS} combinations of values, the limit")
    for position, combination in enumerate(product(*lists.values())):
        yield _variant(placed, selector, dict(zip(lists, combination, strict=True)), position == 0)


def _takes_one_value(kind: str, selector: Selector, name: str) -> bool:
    """A plug-in's parameter may be meant as a list, unless its type or its default says otherwise."""
    if kind in SELECTORS or library_at(kind):
        return kind != FIXED
    if (parameter := signature(selector.function).parameters.get(name)) is None:
        return isinstance(selector, Swarm) and name in (POPULATION, "transfer")
    if parameter.annotation is parameter.empty:
        return isinstance(parameter.default, _SINGLE)
    return parameter.annotation in _SINGLE_TYPES


def _variant(placed: Placed, selector: Selector, values: dict[str, Any], is_first: bool) -> Placed:
    method, recipe = placed.method, placed.method.recipe
    params, search = recipe.selector.params | values, recipe.search
    is_own = isinstance(selector.function, type) and POPULATION in signature(selector.function).parameters
    if POPULATION in params and isinstance(selector, Swarm) and not is_own:
        with at_place((*placed.selector, "params", POPULATION)):
            settings = search.model_dump() | {POPULATION: params.pop(POPULATION)}
            search = validated(SearchSettings, settings).with_iterations(search.iterations)
    stage = recipe.selector.model_copy(update={"params": params})
    changes: dict[str, Any] = {"recipe": recipe.model_copy(update={"selector": stage, "search": search})}
    if values:
        suffix = f" ({', '.join(f'{name}={value}' for name, value in values.items())})"
        stem = selector.label if method.selector in SELECTORS else method.selector
        changes |= {
            "name": method.name + suffix if placed.entry else f"{stem}{suffix}+{method.classifier}",
            "selector": stem + suffix,
            "variation": Variation(
                of=method.name if placed.entry else stem, values=values, is_first=is_first
            ),
        }
    return replace(placed, method=method.model_copy(update=changes))
