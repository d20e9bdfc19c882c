"""Run a recipe's selector, and those that it follows, on training rows. Shared work is done once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.models.units import in_any_units
from fsrun.selection.filters import passing_filters
from fsrun.selection.fixed import FIXED
from fsrun.selection.forced import with_forced
from fsrun.selection.problem import AllowedSubsets, Problem, Selection
from fsrun.selection.registry import get_selector
from fsrun.selection.sample import Sample
from fsrun.selection.selectors import DEFAULT_K, Ranker
from fsrun.selection.settings import Recipe, SelectorSettings


@dataclass
class SharedWork:
    """Selections that several cells or tuning candidates need, with the seconds that each took."""

    depth: int = 0  # The largest k that will be asked of a ranking.
    earlier: dict[Any, tuple[Selection, float]] = field(default_factory=dict)  # Made before this cell.
    used: dict[Any, tuple[Selection, float]] = field(default_factory=dict)

    def get(self, key: Any, select: Callable[[], Selection]) -> Selection:
        if key not in self.used:
            started = perf_counter()
            self.used[key] = self.earlier.get(key) or (select(), perf_counter() - started)
        return self.used[key][0]

    @property
    def borrowed_seconds(self) -> float:
        return sum(seconds for key, (_, seconds) in self.used.items() if key in self.earlier)

    def for_another_cell(self) -> "SharedWork":
        return SharedWork(self.depth, self.earlier | self.used)


def ranking_key(stage: SelectorSettings) -> str | None:
    """The same for all stages that cut one ranking at different k. None if the stage is no ranker."""
    options = sorted((name, value) for name, value in stage.params.items() if name != "k")
    return repr((stage.type, options)) if isinstance(get_selector(stage.type), Ranker) else None


def top_k(stage: SelectorSettings) -> int:
    return stage.params.get("k", DEFAULT_K) if ranking_key(stage) else 0  # type: ignore[return-value]


def pose(
    recipe: Recipe, stage: SelectorSettings, sample: Sample, allowed: AllowedSubsets, seed: int
) -> Problem:
    classifier = recipe.classifier
    params = classifier.while_searching if get_selector(stage.type).is_search else classifier.params
    estimator = in_any_units(classifier.type, sample.estimator(classifier.type, params, seed))
    preprocessor, metric = (
        sample.preprocessor(recipe.preprocess, seed),
        sample.kind.metric(recipe.search.metric),
    )
    return Problem(sample, allowed, seed, preprocessor, estimator, metric, recipe.search)


def allowed_for(stage: SelectorSettings, recipe: Recipe, sample: Sample, candidates: Array) -> AllowedSubsets:
    """`max_features` binds the last stage, unless the config itself says what that stage keeps."""
    is_capped = stage is recipe.selector and stage.type not in ("all", FIXED)
    return AllowedSubsets.among(candidates, recipe.search.max_features if is_capped else None, sample.always)


def select(recipe: Recipe, sample: Sample, seed: int, shared: SharedWork) -> Selection:
    """Each stage chooses among the features that the one before it kept."""
    sample = sample.transformed(recipe.preprocess)
    found = Selection(passing_filters(sample, recipe.preprocess))
    for stage in recipe.selector.stages:
        if stage.type == FIXED and stage.after is None:  # What the config names is not filtered.
            found = Selection(np.arange(sample.X.shape[1]))
        if stage.type != "all" and len(found.features):
            problem = pose(recipe, stage, sample, allowed_for(stage, recipe, sample, found.features), seed)
            run = partial(_run, stage, recipe, shared=shared)
            spent, found = found.evaluations, with_forced(get_selector(stage.type), problem, run)
            found = replace(found, evaluations=spent + found.evaluations)
    return found


def _run(stage: SelectorSettings, recipe: Recipe, problem: Problem, shared: SharedWork) -> Selection:
    selector, allowed = get_selector(stage.type), problem.allowed
    rows = (problem.sample.digest, recipe.preprocess, allowed.pool.tobytes())
    if (ranking := ranking_key(stage)) is None:
        classifier = recipe.classifier
        params = classifier.while_searching if selector.is_search else classifier.params
        settings = repr((stage, recipe.search, allowed.cap, classifier.type, sorted(params.items())))
        return shared.get((rows, settings), lambda: selector.select(problem, **stage.params))
    depth, uncapped = max(shared.depth, top_k(stage)), replace(problem, allowed=replace(allowed, cap=None))
    found = shared.get(
        (rows, ranking, depth), lambda: selector.select(uncapped, **stage.params | {"k": depth})
    )
    return replace(found, features=found.features[: min(top_k(stage), allowed.most)])
