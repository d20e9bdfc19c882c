"""Which methods a selector is compared with, and what else differs between them."""

from collections.abc import Iterator, Sequence
from typing import Any

from fsrun.analysis.statistics.series import Series
from fsrun.selection.settings import Recipe

_SEARCH_SETTINGS = {
    "folds": "inner folds",
    "size_weight": "the size penalty",
}


def partners(family: Sequence[Series]) -> list[tuple[Series, Series]]:
    """Each selecting method with its all-features baseline and its random control: the closest of each."""
    controls: dict[tuple[str, str], list[Series]] = {}
    for series in family:
        recipe = series.method.recipe
        if not series.selects or recipe.selector.type == "random":
            controls.setdefault((recipe.selector.type, recipe.classifier.type), []).append(series)
    pairs = []
    for series in (each for each in family if each.selects):
        recipe = series.method.recipe
        for kind in ["all"] if recipe.selector.type == "random" else ["all", "random"]:
            if partner := _closest(series, controls.get((kind, recipe.classifier.type), [])):
                pairs.append((series, partner))
    return pairs


def _closest(ours: Series, candidates: list[Series]) -> Series | None:
    recipe = ours.method.recipe

    def distance(other: Series) -> tuple[int | bool, ...]:
        theirs = other.method.recipe
        return (
            recipe.classifier.params != theirs.classifier.params,
            len(other_differences(ours, other)),
            ours.method.classifier != other.method.classifier,
            recipe.search != theirs.search,
        )

    return min(candidates, key=distance) if len(candidates) > 1 else next(iter(candidates), None)


def other_differences(ours: Series, baseline: Series) -> list[str]:
    """What, besides the selector, could explain a difference between these methods' scores."""
    first, second = _model_settings(ours), _model_settings(baseline)
    found = [name for name in first if first[name] != second[name]]
    if baseline.selects:
        found += _search_differences(ours, baseline)
    return found


def _model_settings(series: Series) -> dict[str, Any]:
    recipe = series.method.recipe
    unused = set()
    if recipe.preprocess.bins is None and "preprocess.bins" not in recipe.tune:
        unused.add("binning")
    if series.data.n_complete == series.data.n_rows:
        unused.add("missing")
    grid = {name: values for name, values in recipe.tune.items() if not name.startswith("selector.")}
    return {
        "classifier parameters": recipe.classifier.params,
        "class balancing": recipe.preprocess.balance,
        "preprocessing": recipe.preprocess.model_dump(exclude={"balance", *unused}),
        # The same grid gives other values when other folds or another metric choose among them.
        "tuning": (grid, recipe.search.folds, series.primary.name) if grid else None,
        **recipe.model_dump(exclude={"selector", "classifier", "preprocess", "search", "tune"}),
    }


def _search_differences(ours: Series, random: Series) -> Iterator[str]:
    """Random search is a fair control only if it had the same task and the same means."""
    first, second = ours.method.recipe, random.method.recipe
    if first.selector.after != second.selector.after:
        yield "the features to choose from"
    if first.search.max_features != second.search.max_features:
        yield "the size cap"
    if ours.primary != random.primary:
        yield "the search metric"
    if not ours.searched:  # A ranker has no budget and no inner folds.
        return
    if first.search.evaluations != second.search.evaluations:
        yield f"budget ({first.search.evaluations:,} evaluations against {second.search.evaluations:,})"
    for setting, name in _SEARCH_SETTINGS.items():
        if getattr(first.search, setting) != getattr(second.search, setting):
            yield name
    if first.classifier.search_params != second.classifier.search_params:
        yield "the model used in the search"
    if _selector_grid(first) != _selector_grid(second):
        yield "tuning of the selector"


def _selector_grid(recipe: Recipe) -> dict[str, list[Any]]:
    return {name: values for name, values in recipe.tune.items() if name.startswith("selector.")}
