"""Run one cell: split, fit the recipe on the training rows, predict the test rows."""

import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from fsrun.data.dataset import Dataset
from fsrun.data.shuffle import shuffled
from fsrun.metrics import Array, get_metric
from fsrun.runner.records import Panel, Predictions, Record
from fsrun.selection.pipeline import Fitted, fit_recipe, refit, shared_rankings
from fsrun.selection.problem import Problem
from fsrun.selection.recipe import Recipe
from fsrun.selection.select import Memo, Selection
from fsrun.splits import Cohort, Rows, parse_split


@dataclass(frozen=True, slots=True)
class Partition:
    """One division of a data set into training and test rows, which all methods share."""

    data: str  # The data set's digest.
    split: str
    seed: int
    fold: int
    permutation: int


def run_cell(
    data: Dataset, partition: Partition, recipe: Recipe, memo: Memo | None, versions: dict[str, str]
) -> Record:
    seed = partition.seed
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        training, testing, test_rows = _sides(data, partition, recipe)
        fitted = fit_recipe(_after_leak(recipe), training, seed, memo)
        details = _search_details(fitted, training, testing, seed) | _ensemble_details(
            fitted, training, testing
        )
        test = _predictions(*fitted.predict(testing.X))
    selection, used = fitted.selection, fitted.trained_on
    return Record(
        features=np.flatnonzero(fitted.mask).tolist(),
        params=fitted.params,
        n_train=len(used),
        n_dropped=len(training.y) - len(used),
        train_counts=np.bincount(used, minlength=len(data.classes)).tolist() if data.classes else [],
        rows=test_rows.tolist(),
        groups=None if testing.groups is None else testing.groups.tolist(),
        truth=testing.y.tolist(),
        test=test,
        threshold=training.threshold,
        evaluations=selection.evaluations,
        ranking=selection.importance.tolist(),
        oob_error=selection.oob_error,
        select_seconds=fitted.select_seconds,
        fit_seconds=fitted.fit_seconds,
        warnings=Counter(f"{each.category.__name__}: {first_line(each.message)}" for each in caught),
        versions=versions,
        **details,
    )


def rank_for_cells(data: Dataset, partition: Partition, recipes: list[Recipe]) -> Memo:
    """The rankings that several cells share. Their recipes have the same preprocessing."""
    with warnings.catch_warnings(action="ignore"):
        training, _, _ = _sides(data, partition, recipes[0])
        return shared_rankings([_after_leak(recipe) for recipe in recipes], training, partition.seed)


def first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0][:500]


def _sides(data: Dataset, partition: Partition, recipe: Recipe) -> tuple[Problem, Problem, Array]:
    if partition.permutation:
        data = shuffled(data, partition.permutation)
    train, test = _folds(data, partition.split, partition.seed)[partition.fold]
    if recipe.preprocess.fit_on == "all_rows":
        everything = Problem.of(data, np.arange(len(data.y)))
        scaler = everything.preprocessor(recipe.preprocess, partition.seed).fit(data.X)
        data = replace(data, X=scaler.scaled(data.X))
    training = replace(Problem.of(data, train), design=parse_split(partition.split))
    return training, Problem.of(data, test, training.threshold), test


def _after_leak(recipe: Recipe) -> Recipe:
    """With `fit_on: all_rows` the rows arrive scaled, and must not be scaled again."""
    if recipe.preprocess.fit_on != "all_rows":
        return recipe
    return recipe.model_copy(update={"preprocess": recipe.preprocess.model_copy(update={"scale": "none"})})


@lru_cache(maxsize=32)
def _folds(data: Dataset, split: str, seed: int) -> list[Rows]:
    n_rows = len(data.y) - data.n_external
    strata = data.y[:n_rows] if data.classes and data.cut is None else None
    groups = None if data.groups is None else data.groups[:n_rows]
    return parse_split(split).outer_folds(Cohort(n_rows, strata, groups, data.n_external), seed)


def _predictions(predicted: Array, scores: Array | None) -> Predictions:
    if not np.isfinite(predicted).all():
        raise ValueError("the model predicted a value that is not a number")
    return Predictions(predicted=predicted.tolist(), scores=None if scores is None else scores.tolist())


def _search_details(fitted: Fitted, training: Problem, testing: Problem, seed: int) -> dict[str, Any]:
    search = fitted.selection.search
    if search is None:
        return {}
    scored = get_metric(fitted.recipe.search.metric, training.task).needs_scores
    panels = []
    for mask, score in search.panels_.values():
        model = refit(fitted.recipe, Selection(mask), training, seed, calibrate=scored)
        predicted, scores = model.predict(testing.X)
        test = _predictions(predicted, scores if scored else None)
        panels.append(Panel(features=np.flatnonzero(mask).tolist(), search_score=score, test=test))
    return {"search_score": search.best_score_, "curve": search.curve_, "panels": panels}


def _ensemble_details(fitted: Fitted, training: Problem, testing: Problem) -> dict[str, Any]:
    if not hasattr(fitted.estimator, "averaged_importance"):
        return {}
    columns = fitted.estimator.averaged_importance(fitted.preprocessor.apply(training.X[:, fitted.mask]))
    members = fitted.estimator.named_estimators_
    return {
        "members": {
            name: _predictions(*fitted.predict(testing.X, member)) for name, member in members.items()
        },
        "importance": np.bincount(fitted.preprocessor.owners_, columns).tolist(),
    }
