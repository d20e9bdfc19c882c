"""Fit a whole recipe on training rows: tune, select, then fit an ordinary estimator."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.metrics import Outcome
from fsrun.models.calibrated import with_probabilities
from fsrun.models.decision import DecisionModel, stated_threshold
from fsrun.models.preprocess import Preprocessor
from fsrun.models.training import Training
from fsrun.models.units import in_any_units
from fsrun.selection.deciding import rebalances, with_decision
from fsrun.selection.problem import Selection, mask_of
from fsrun.selection.sample import Sample
from fsrun.selection.settings import NO_FEATURES, Recipe, ThresholdGoal
from fsrun.selection.stages import SharedWork, select, top_k
from fsrun.selection.tuning import tune


@dataclass(frozen=True)
class Fitted:
    recipe: Recipe  # With the tuned values in place.
    selection: Selection
    mask: Array
    preprocessor: Preprocessor  # Takes the selected features only.
    estimator: Any  # Fitted on class numbers.
    fit_seconds: float
    trained_on: Array  # The target of each row that was really used, before any balancing.
    select_seconds: float = 0.0
    params: dict[str, Any] = field(default_factory=dict)  # The tuned values.

    @property
    def plain_estimator(self) -> Any:
        """The estimator without any threshold or correction of its probabilities."""
        return self.estimator.estimator if isinstance(self.estimator, DecisionModel) else self.estimator

    def prepared(self, rows: Sample) -> Array:
        return self.preprocessor.apply(rows.transformed(self.recipe.preprocess).X[:, self.mask])

    def outcome(self, rows: Sample, member: Any = None) -> Outcome:
        """What the model, or a member of its ensemble, predicts for these rows."""
        model = self.estimator if member is None else member
        return rows.kind.outcome(rows.y, *rows.kind.predict(model, self.prepared(rows)))


def fit_recipe(recipe: Recipe, sample: Sample, seed: int, shared: SharedWork | None = None) -> Fitted:
    shared = shared.for_another_cell() if shared else SharedWork(_ranking_depth([recipe]))
    started, sample = perf_counter(), sample.transformed(recipe.preprocess)
    recipe, params, selection = _tune_and_select(recipe, sample, seed, shared)
    seconds = perf_counter() - started + shared.borrowed_seconds
    fitted = decided(refit(recipe, selection, sample, seed), sample, seed, shared)
    return replace(fitted, select_seconds=seconds, params=params)


def choices(recipe: Recipe, sample: Sample, seed: int) -> tuple[dict[str, Any], Selection, float | None]:
    """The tuned values, features and threshold of `fit_recipe`, with no fit that they do not need."""
    shared, sample = SharedWork(_ranking_depth([recipe])), sample.transformed(recipe.preprocess)
    recipe, params, selection = _tune_and_select(recipe, sample, seed, shared)
    model = _unfitted(recipe, selection, sample, seed)
    if sample.kind.positive is not None and (
        recipe.threshold is not None or rebalances(recipe, model) or not hasattr(model, "predict_proba")
    ):
        model = decided(refit(recipe, selection, sample, seed), sample, seed, shared).estimator
    return params, selection, stated_threshold(model, sample.kind.positive)


def _tune_and_select(
    recipe: Recipe, sample: Sample, seed: int, shared: SharedWork
) -> tuple[Recipe, dict[str, Any], Selection]:
    if sample.kind.has_classes and np.ptp(sample.y) == 0:
        raise InputError(f"every training row is of the class {sample.kind.labels[sample.y[0]]!r}")
    params = tune(recipe, sample, seed, shared)
    recipe = recipe.tuned(params) if params else recipe
    return recipe, params, select(recipe, sample, seed, shared)


def panel_models(fitted: Fitted, sample: Sample, seed: int, for_scores: bool) -> Iterator[Fitted]:
    """The model of each panel. They will be judged by their scores, or else by their labels."""
    recipe, sample = fitted.recipe, sample.transformed(fitted.recipe.preprocess)
    prepared = _prepared(recipe, sample, seed)
    needs_threshold = recipe.threshold is not None and not for_scores  # Labels follow it; ranks do not.
    for features, _ in fitted.selection.panels:
        if np.array_equal(np.sort(features), np.flatnonzero(fitted.mask)):
            yield fitted
            continue
        model = refit(recipe, Selection(features), sample, seed, for_scores or needs_threshold, prepared)
        yield decided(model, sample, seed, SharedWork()) if needs_threshold else model


def decided(fitted: Fitted, sample: Sample, seed: int, shared: SharedWork) -> Fitted:
    """The model with its threshold, and with its risks corrected for any balancing."""
    recipe, selection = fitted.recipe, fitted.selection

    def refit_on(training: Sample, held_out: Sample) -> tuple[Any, Array]:
        # A promised sensitivity would be missed if the held-out rows had helped to choose the features.
        promises = isinstance(recipe.threshold, ThresholdGoal)
        model = refit(
            recipe, select(recipe, training, seed, shared) if promises else selection, training, seed
        )
        return model.estimator, model.prepared(held_out)

    started = perf_counter()
    estimator = with_decision(fitted.estimator, recipe, sample, seed, refit_on)
    fit_seconds = fitted.fit_seconds + perf_counter() - started
    return replace(fitted, estimator=estimator, fit_seconds=fit_seconds)


def refit(
    recipe: Recipe,
    selection: Selection,
    sample: Sample,
    seed: int,
    calibrate: bool = True,
    prepared: tuple[Preprocessor, Training] | None = None,
) -> Fitted:
    """Fit the recipe's classifier on selected features. Rows are dropped or resampled before that."""
    started, mask = perf_counter(), mask_of(selection.features, sample.X.shape[1])
    sample = sample.transformed(recipe.preprocess)
    preprocessor, rows = prepared or _prepared(recipe, sample, seed)
    estimator = _unfitted(recipe, selection, sample, seed)
    estimator = with_probabilities(estimator) if calibrate else estimator
    rows.restricted_to(mask).fit(estimator)
    seconds, trained_on = perf_counter() - started, sample.y[preprocessor.usable(sample.X)]
    return Fitted(recipe, selection, mask, preprocessor.restricted_to(mask), estimator, seconds, trained_on)


def _prepared(recipe: Recipe, sample: Sample, seed: int) -> tuple[Preprocessor, Training]:
    preprocessor = sample.preprocessor(recipe.preprocess, seed)
    return preprocessor, preprocessor.prepare(sample.X, sample.y, sample.groups, dates=sample.dates)


def _unfitted(recipe: Recipe, selection: Selection, sample: Sample, seed: int) -> Any:
    classifier = recipe.classifier if len(selection.features) else NO_FEATURES
    return in_any_units(classifier.type, sample.estimator(classifier.type, classifier.params, seed))


def _ranking_depth(recipes: list[Recipe]) -> int:
    variants = (recipe.tuned(values) for recipe in recipes for values in recipe.candidates())
    return max(top_k(stage) for variant in variants for stage in variant.selector.stages)


def shared_rankings(recipes: list[Recipe], sample: Sample, seed: int) -> SharedWork:
    """Make, once, the rankings that these recipes start from: on the training rows and in tuning folds."""
    shared, sample = SharedWork(_ranking_depth(recipes)), sample.transformed(recipes[0].preprocess)
    for recipe in recipes:
        variants = [recipe.tuned(values) for values in recipe.candidates()]
        folds = sample.folds(recipe.search.folds, seed) if len(variants) > 1 else []
        for training in [sample, *(sample.take(train) for train, _ in folds)]:
            for variant in variants:
                select(
                    variant.model_copy(update={"selector": variant.selector.stages[0]}),
                    training,
                    seed,
                    shared,
                )
    return shared
