"""Fit a whole recipe on training rows: tune, select, then fit an ordinary estimator."""

from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np

from fsrun.errors import InputError
from fsrun.metrics import Array, Outcome, get_metric
from fsrun.models.calibrated import with_probabilities
from fsrun.models.preprocess import Preprocessor
from fsrun.models.units import in_any_units
from fsrun.selection.problem import Problem
from fsrun.selection.recipe import Recipe
from fsrun.selection.registry import RANKERS
from fsrun.selection.select import Memo, Selection, select, top_k


@dataclass(frozen=True)
class Fitted:
    recipe: Recipe  # With the tuned values in place.
    selection: Selection
    preprocessor: Preprocessor  # Takes the selected features only.
    estimator: Any  # Fitted on class numbers.
    n_classes: int
    fit_seconds: float
    trained_on: Array  # The target of each row that was really used, before any balancing.
    select_seconds: float = 0.0
    params: dict[str, Any] = field(default_factory=dict)  # The tuned values.

    @property
    def mask(self) -> Array:
        return self.selection.mask

    def predict(self, X: Array, member: Any = None) -> tuple[Array, Array | None]:
        """Predictions and class probabilities for rows with all features, by the model or a member."""
        model = self.estimator if member is None else member
        X = self.preprocessor.apply(X[:, self.mask])
        scores = None
        if self.n_classes and hasattr(model, "predict_proba"):
            scores = np.zeros((len(X), self.n_classes))
            scores[:, model.classes_] = model.predict_proba(X)
        return np.ravel(model.predict(X)), scores


def fit_recipe(recipe: Recipe, problem: Problem, seed: int, memo: Memo | None = None) -> Fitted:
    if problem.classes and np.ptp(problem.y) == 0:
        raise InputError(f"every training row is of the class {problem.classes[problem.y[0]]!r}")
    memo = memo or Memo(ranking_depth([recipe]))
    started = perf_counter()
    params = _tune(recipe, problem, seed, memo) if recipe.tune else {}
    recipe = recipe.tuned(params) if params else recipe
    selection = select(recipe.selector, recipe, problem, seed, memo)
    seconds = perf_counter() - started + sum(memo.borrowed.values())
    return replace(refit(recipe, selection, problem, seed), select_seconds=seconds, params=params)


def refit(
    recipe: Recipe, selection: Selection, problem: Problem, seed: int, calibrate: bool = True
) -> Fitted:
    """Fit the recipe's classifier on selected features. Rows are dropped or resampled before that."""
    started = perf_counter()
    preprocessor, rows = problem.prepared(recipe.preprocess, seed)
    kind = recipe.classifier.type
    estimator = in_any_units(kind, problem.estimator(kind, recipe.classifier.params, seed))
    if calibrate:
        estimator = with_probabilities(estimator)
    rows.restricted_to(selection.mask).fit(estimator)
    trained_on = problem.y[preprocessor.usable(problem.X)]
    preprocessor = preprocessor.restricted_to(selection.mask)
    return Fitted(
        recipe, selection, preprocessor, estimator, len(problem.classes), perf_counter() - started, trained_on
    )


def _tune(recipe: Recipe, problem: Problem, seed: int, memo: Memo) -> dict[str, Any]:
    """The candidate that scores best when everything, selection included, is redone inside each fold."""
    metric = get_metric(recipe.search.metric, problem.task)
    candidates = list(recipe.candidates())
    if len(candidates) == 1:
        return candidates[0]
    outcomes: list[list[Outcome]] = [[] for _ in candidates]
    for train, valid in problem.folds(recipe.search.folds, seed):
        training, held_out = problem.rows(train), problem.rows(valid)
        for folds, candidate in zip(outcomes, map(recipe.tuned, candidates), strict=True):
            selection = select(candidate.selector, candidate, training, seed, memo)
            fitted = refit(candidate, selection, training, seed, calibrate=metric.needs_scores)
            folds.append(held_out.outcome(*fitted.predict(held_out.X)))
    if metric.needs_pooling([fold.truth for fold in outcomes[0]]):
        outcomes = [[Outcome.pooled(folds)] for folds in outcomes]
    totals = np.array([sum(metric.score(fold, metric.search_fill) for fold in folds) for folds in outcomes])
    return candidates[totals.argmin() if metric.lower_is_better else totals.argmax()]


def ranking_depth(recipes: list[Recipe]) -> int:
    variants = (
        recipe.tuned(values) if values else recipe for recipe in recipes for values in recipe.candidates()
    )
    return max(top_k(stage) for variant in variants for stage in variant.selector.stages)


def shared_rankings(recipes: list[Recipe], problem: Problem, seed: int) -> Memo:
    """Make, once, the rankings that these recipes start from: on the training rows and in tuning folds."""
    memo = Memo(ranking_depth(recipes))
    for recipe in recipes:
        variants = [recipe.tuned(values) for values in recipe.candidates()]
        folds = problem.folds(recipe.search.folds, seed) if len(variants) > 1 else []
        for rows in [None, *(train for train, _ in folds)]:
            training = problem if rows is None else problem.rows(rows)
            for variant in variants:
                first = variant.selector.stages[0]
                assert first.type in RANKERS
                select(first, variant, training, seed, memo)
    return memo.lend()
