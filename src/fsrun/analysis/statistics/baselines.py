"""Which methods a selector is compared with, and what else differs between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fsrun.analysis.statistics.series import Series
from fsrun.selection.fixed import FIXED
from fsrun.selection.settings import Recipe

_SEARCH_SETTINGS = {
    "folds": "inner folds",
    "holdout": "the inner hold-out",
    "size_weight": "the size penalty",
}


@dataclass(frozen=True, order=True)
class BaselineKind:
    """What a method is set against. Reports give each kind a sentence or a panel, in this order."""

    place: int
    name: str  # As in "against all features".

    @classmethod
    def of(cls, baseline: Series) -> "BaselineKind":
        method = baseline.method
        if not baseline.selects:
            return ALL_FEATURES
        if method.recipe.selector.type == "random":
            return RANDOM_SEARCH
        is_named = method.selector != FIXED or method.name.startswith(f"{FIXED}+")
        return cls(1, method.selector if is_named else method.name)


ALL_FEATURES, RANDOM_SEARCH = BaselineKind(0, "all features"), BaselineKind(2, "random search")


def is_fixed(series: Series) -> bool:
    return series.method.recipe.selector.type == FIXED


def partners(family: Sequence[Series]) -> list[tuple[Series, Series]]:
    """Each method with its baselines: of each kind, the closest one that has the same classifier."""
    controls: dict[str, dict[BaselineKind, list[Series]]] = {}
    for series in family:
        recipe = series.method.recipe
        if not series.selects or recipe.selector.type in ("random", FIXED):
            kinds = controls.setdefault(recipe.classifier.type, {})
            kinds.setdefault(BaselineKind.of(series), []).append(series)
    pairs = []
    for series in family:
        kinds = controls.get(series.method.recipe.classifier.type, {})
        for kind in sorted(_faced_by(series, list(kinds)), key=lambda kind: kind.place):
            if partner := _closest(series, kinds[kind]):
                pairs.append((series, partner))
    return pairs


def _faced_by(series: Series, kinds: list[BaselineKind]) -> list[BaselineKind]:
    """No pair is tested twice, so a fixed set faces only the fixed sets that are listed before it."""
    named = [kind for kind in kinds if kind not in (ALL_FEATURES, RANDOM_SEARCH)]
    if is_fixed(series):
        return named[: named.index(BaselineKind.of(series))]
    if not series.selects:
        return named
    return [kind for kind in kinds if kind != RANDOM_SEARCH or kind != BaselineKind.of(series)]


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
    if BaselineKind.of(baseline) == RANDOM_SEARCH or (ours.curves and baseline.curves):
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
        "the classifier": recipe.classifier.type,
        "classifier parameters": recipe.classifier.params,
        "class balancing": recipe.preprocess.balance,
        "preprocessing": recipe.preprocess.model_dump(exclude={"balance", *unused}),
        # The same grid gives other values when other folds or another metric choose among them.
        "tuning": (grid, recipe.search.folds, series.primary.name) if grid else None,
        **recipe.model_dump(exclude={"selector", "classifier", "preprocess", "search", "tune"}),
    }


def _search_differences(ours: Series, other: Series) -> Iterator[str]:
    """Another search is a fair control only if it had the same task and the same means."""
    first, second = ours.method.recipe, other.method.recipe
    if first.selector.after != second.selector.after:
        yield "the features to choose from"
    if first.search.max_features != second.search.max_features:
        yield "the size cap"
    if ours.primary != other.primary:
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
