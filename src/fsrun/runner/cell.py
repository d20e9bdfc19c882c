"""Run one cell: split, fit the recipe on the training rows, predict the test rows."""

import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from time import perf_counter
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.data.dataset import Dataset
from fsrun.data.shuffle import shuffled
from fsrun.metrics import Outcome
from fsrun.models.agreement import agreement
from fsrun.models.decision import stated_threshold
from fsrun.runner.records import Panel, Predictions, Record
from fsrun.selection.pipeline import Fitted, fit_recipe, panel_models, shared_rankings
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe
from fsrun.selection.stages import SharedWork
from fsrun.splits import Rows, parse_split


@dataclass(frozen=True, slots=True)
class Partition:
    """One division of a data set into training and test rows, which all methods share."""

    data: str  # The data set's digest.
    split: str
    seed: int
    fold: int
    permutation: int
    split_seed: int | None = None  # Draws the rows in place of `seed`, for several runs on one split.


def run_cell(
    data: Dataset, partition: Partition, recipe: Recipe, shared: SharedWork | None, versions: dict[str, str]
) -> Record:
    seed = partition.seed
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        training, testing, test_rows = _sides(data, partition, recipe)
        fitted = fit_recipe(_after_leak(recipe), training, seed, shared)
        test, started = _predictions(fitted.outcome(testing)), perf_counter()
        panels = _panels(fitted, training, testing, seed)
        panel_seconds = perf_counter() - started
        details = _ensemble_details(fitted, training, testing)
    selection, used = fitted.selection, fitted.trained_on
    return Record(
        features=np.flatnonzero(fitted.mask).tolist(),
        params=fitted.params,
        n_train=len(used),
        n_dropped=len(training.y) - len(used),
        train_counts=data.kind.counts(used),
        rows=test_rows.tolist(),
        groups=None if testing.groups is None else testing.groups.tolist(),
        truth=testing.y.tolist(),
        test=test,
        threshold=training.cut_at,
        decision_threshold=stated_threshold(fitted.estimator, data.positive),
        evaluations=selection.evaluations,
        search_score=selection.score,
        curve=selection.curve,
        panels=panels,
        ranking=[] if selection.importance is None else selection.importance[fitted.mask].tolist(),
        oob_error=selection.oob_error,
        select_seconds=fitted.select_seconds,
        fit_seconds=fitted.fit_seconds,
        panel_seconds=panel_seconds,
        warnings=Counter(f"{each.category.__name__}: {first_line(each.message)}" for each in caught),
        versions=versions,
        **details,
    )


def rank_for_cells(data: Dataset, partition: Partition, recipes: list[Recipe]) -> SharedWork:
    """The rankings that several cells share. Their recipes have the same preprocessing."""
    with warnings.catch_warnings(action="ignore"):
        training, _, _ = _sides(data, partition, recipes[0])
        return shared_rankings([_after_leak(recipe) for recipe in recipes], training, partition.seed)


def first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0][:500]


def _sides(data: Dataset, partition: Partition, recipe: Recipe) -> tuple[Sample, Sample, Array]:
    if partition.permutation:
        data = shuffled(data, partition.permutation)
    split_seed = partition.seed if partition.split_seed is None else partition.split_seed
    train, test = _folds(data, partition.split, split_seed)[partition.fold]
    if recipe.preprocess.fit_on == "all_rows":
        everything = Sample.of(data, np.arange(len(data.y)))
        scaler = everything.preprocessor(recipe.preprocess, partition.seed).fit(data.X)
        data = replace(data, X=scaler.scaled(data.X))
    design = parse_split(partition.split)
    if not design.keeps_groups_apart(data.cohort):
        data = replace(data, groups=None)
    training = replace(Sample.to_train_on(data, train, design), split_seed=partition.split_seed)
    return training, Sample.of(data, test, training.cut_at), test


def _after_leak(recipe: Recipe) -> Recipe:
    """With `fit_on: all_rows` the rows arrive scaled, and must not be scaled again."""
    if recipe.preprocess.fit_on != "all_rows":
        return recipe
    return recipe.model_copy(update={"preprocess": recipe.preprocess.model_copy(update={"scale": "none"})})


@lru_cache(maxsize=32)
def _folds(data: Dataset, split: str, seed: int) -> list[Rows]:
    return parse_split(split).outer_folds(data.cohort, seed)


def _predictions(outcome: Outcome, with_scores: bool = True) -> Predictions:
    if not np.isfinite(outcome.predicted).all():
        raise ValueError("the model predicted a value that is not a number")
    scores = outcome.scores.tolist() if with_scores and outcome.scores is not None else None
    return Predictions(predicted=outcome.predicted.tolist(), scores=scores)


def _panels(fitted: Fitted, training: Sample, testing: Sample, seed: int) -> list[Panel]:
    recipe, found = fitted.recipe, fitted.selection.panels
    tests: list[Predictions | None] = [None] * len(found)
    if found and recipe.classifier.test_panels:
        scored = training.kind.metric(recipe.search.metric).needs_scores
        testing = testing.transformed(recipe.preprocess)
        models = panel_models(fitted, training, seed, scored)
        tests = [_predictions(model.outcome(testing), scored) for model in models]
    return [
        Panel(features=sorted(features.tolist()), search_score=score, test=test)
        for (features, score), test in zip(found, tests, strict=True)
    ]


def _ensemble_details(fitted: Fitted, training: Sample, testing: Sample) -> dict[str, Any]:
    if not hasattr(fitted.plain_estimator, "averaged_importance"):
        return {}
    columns = fitted.plain_estimator.averaged_importance(fitted.prepared(training))
    members = fitted.plain_estimator.named_estimators_
    details: dict[str, Any] = {
        "members": {name: _predictions(fitted.outcome(testing, member)) for name, member in members.items()},
        "importance": np.bincount(fitted.preprocessor.owners_, columns).tolist(),
    }
    if found := agreement(fitted.estimator, fitted.prepared(testing), len(testing.kind.labels)):
        low, high = found.interval
        details |= {"member_gaps": found.gaps, "member_widths": (high - low).max(axis=1).tolist()}
    return details
