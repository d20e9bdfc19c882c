"""Fit a whole recipe on training rows: tune, select, then fit an ordinary estimator."""

from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.errors import InputError
from fsrun.metrics import Outcome
from fsrun.models.calibrated import with_probabilities
from fsrun.models.decision import DecisionModel
from fsrun.models.preprocess import Preprocessor
from fsrun.models.units import in_any_units
from fsrun.selection.deciding import with_decision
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
    if sample.kind.has_classes and np.ptp(sample.y) == 0:
        raise InputError(f"every training row is of the class {sample.kind.labels[sample.y[0]]!r}")
    shared = shared.for_another_cell() if shared else SharedWork(_ranking_depth([recipe]))
    started, sample = perf_counter(), sample.transformed(recipe.preprocess)
    params = tune(recipe, sample, seed, shared)
    recipe = recipe.tuned(params) if params else recipe
    selection = select(recipe, sample, seed, shared)
    seconds = perf_counter() - started + shared.borrowed_seconds
    fitted = decided(refit(recipe, selection, sample, seed), sample, seed, shared)
    return replace(fitted, select_seconds=seconds, params=params)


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


def refit(recipe: Recipe, selection: Selection, sample: Sample, seed: int, calibrate: bool = True) -> Fitted:
    """Fit the recipe's classifier on selected features. Rows are dropped or resampled before that."""
    started, mask = perf_counter(), mask_of(selection.features, sample.X.shape[1])
    sample, preprocessor = sample.transformed(recipe.preprocess), sample.preprocessor(recipe.preprocess, seed)
    classifier = recipe.classifier if mask.any() else NO_FEATURES
    rows = preprocessor.prepare(sample.X, sample.y, sample.groups, dates=sample.dates).restricted_to(mask)
    estimator = in_any_units(classifier.type, sample.estimator(classifier.type, classifier.params, seed))
    estimator = with_probabilities(estimator) if calibrate else estimator
    rows.fit(estimator)
    seconds, trained_on = perf_counter() - started, sample.y[preprocessor.usable(sample.X)]
    return Fitted(recipe, selection, mask, preprocessor.restricted_to(mask), estimator, seconds, trained_on)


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
