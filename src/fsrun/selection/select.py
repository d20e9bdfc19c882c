"""Run a recipe's selector, and whatever comes before it, on training rows."""

from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from fsrun.metrics import Array, get_metric
from fsrun.models.units import NEED_STANDARD_TARGET, in_any_units
from fsrun.selection.base import mask_of
from fsrun.selection.plugins import is_plugin, kept_by, make_plugin
from fsrun.selection.problem import Problem
from fsrun.selection.rankers import Ranking, Request
from fsrun.selection.ranking import rank
from fsrun.selection.recipe import Recipe, SelectorSettings
from fsrun.selection.registry import DEFAULT_K, RANKERS, is_search
from fsrun.selection.wrapper import WrapperSelector


@dataclass(frozen=True)
class Selection:
    mask: Array
    search: WrapperSelector | None = None  # The last search, fitted.
    importance: Array = field(default_factory=lambda: np.empty(0))  # A ranker's, of the kept features.
    oob_error: float | None = None
    evaluations: int = 0


@dataclass(frozen=True)
class _Ranked:
    ranking: Ranking
    depth: int
    seconds: float


@dataclass
class Memo:
    """Work that several cells or tuning candidates share, by training set and settings."""

    depth: int = 0  # The largest k that will be asked of a ranking.
    rankings: dict[Any, _Ranked] = field(default_factory=dict)
    searches: dict[Any, WrapperSelector] = field(default_factory=dict)
    borrowed: dict[Any, float] = field(default_factory=dict)  # Seconds of the rankings used but made earlier.
    own: set[Any] = field(default_factory=set)  # The rankings made here.

    def lend(self) -> "Memo":
        """The rankings alone, for another cell."""
        return Memo(self.depth, dict(self.rankings))


def searches(recipe: Recipe) -> bool:
    return any(is_search(stage.type) for stage in recipe.selector.stages)


def top_k(selector: SelectorSettings) -> int:
    return int(selector.params.get("k", DEFAULT_K))  # type: ignore[arg-type]


def ranker_options(selector: SelectorSettings) -> dict[str, Any]:
    return {name: value for name, value in selector.params.items() if name != "k"}


def select(selector: SelectorSettings, recipe: Recipe, problem: Problem, seed: int, memo: Memo) -> Selection:
    n_features = problem.X.shape[1]
    before = Selection(np.ones(n_features, dtype=bool))
    if selector.after is not None:
        before = _select_early(selector.after, recipe, problem, seed, memo)
    if is_search(selector.type):
        search = _search(selector, recipe, problem, before.mask, seed, memo)
        return Selection(search.support_, search, evaluations=before.evaluations + search.n_evaluations_)
    if selector.type in RANKERS:
        ranking = _ranking(selector, recipe, problem, before.mask, seed, memo)
        kept = np.sort(ranking.order[: min(top_k(selector), recipe.search.max_features or n_features)])
        mask = mask_of(np.flatnonzero(before.mask)[kept], n_features)
        return Selection(mask, None, ranking.importance[kept], ranking.oob_error, before.evaluations)
    if is_plugin(selector.type):
        estimator = problem.estimator(recipe.classifier.type, recipe.classifier.params, seed)
        rows = problem.prepared(recipe.preprocess, seed)[1]
        if recipe.classifier.type in NEED_STANDARD_TARGET:
            rows = Request(rows, bool(problem.classes), seed, 0).unit_free
        plugin = make_plugin(selector.type, selector.params, estimator, seed)
        kept = kept_by(plugin, rows.restricted_to(before.mask), recipe.search.max_features)
        return Selection(
            mask_of(np.flatnonzero(before.mask)[kept], n_features), evaluations=before.evaluations
        )
    return before


def _select_early(
    selector: SelectorSettings, recipe: Recipe, problem: Problem, seed: int, memo: Memo
) -> Selection:
    """Run a selector that another follows. `max_features` binds only the last."""
    uncapped = recipe.search.model_copy(update={"max_features": None})
    return select(selector, recipe.model_copy(update={"search": uncapped}), problem, seed, memo)


def _ranking(
    selector: SelectorSettings, recipe: Recipe, problem: Problem, pool: Array, seed: int, memo: Memo
) -> Ranking:
    options = ranker_options(selector)
    key = (
        problem.digest,
        recipe.preprocess,
        np.packbits(pool).tobytes(),
        selector.type,
        repr(sorted(options.items())),
    )
    known = memo.rankings.get(key)
    if known is None or known.depth < top_k(selector):
        started, depth = perf_counter(), max(memo.depth, top_k(selector))
        rows = problem.prepared(recipe.preprocess, seed)[1]
        ranking = rank(selector.type, options, rows, pool, bool(problem.classes), seed, depth)
        known = memo.rankings[key] = _Ranked(ranking, depth, perf_counter() - started)
        memo.own.add(key)
    if key not in memo.own:
        memo.borrowed[key] = known.seconds
    return known.ranking


def _search(
    selector: SelectorSettings, recipe: Recipe, problem: Problem, pool: Array, seed: int, memo: Memo
) -> WrapperSelector:
    settings, classifier = recipe.search, recipe.classifier
    params = {**classifier.params, **classifier.search_params}
    key = (
        problem.digest,
        recipe.preprocess,
        repr((selector, settings, classifier.type, sorted(params.items()))),
    )
    if key not in memo.searches:
        own = is_plugin(selector.type)
        memo.searches[key] = WrapperSelector(
            in_any_units(classifier.type, problem.estimator(classifier.type, params, seed)),
            search=make_plugin(selector.type, selector.params, None, seed) if own else selector.type,
            evaluations=settings.evaluations,
            population=settings.population,
            cv=settings.folds,
            scoring=get_metric(settings.metric, problem.task).name,
            size_weight=settings.size_weight,
            max_features=settings.max_features,
            random_state=seed,
            preprocessor=problem.preprocessor(recipe.preprocess, seed),
            positive=problem.positive,
            options=None if own else selector.params,  # type: ignore[arg-type]
        ).fit(problem.X, problem.y, groups=problem.groups, candidates=pool)
    return memo.searches[key]
