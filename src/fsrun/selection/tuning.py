"""Choose among a recipe's tuning candidates by cross-validation on the training rows."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from fsrun.metrics import Outcome
from fsrun.models.calibrated import with_probabilities
from fsrun.models.gram_svm import faster_on
from fsrun.models.units import in_any_units
from fsrun.selection.problem import mask_of
from fsrun.selection.sample import Sample
from fsrun.selection.settings import NO_FEATURES, Recipe
from fsrun.selection.stages import SharedWork, select


def tune(recipe: Recipe, sample: Sample, seed: int, shared: SharedWork) -> dict[str, Any]:
    """The candidate that scores best when everything, selection included, is redone inside each fold."""
    metric, candidates = sample.kind.metric(recipe.search.metric), list(recipe.candidates())
    if len(candidates) == 1:
        return candidates[0]
    variants = [recipe.tuned(values) for values in candidates]
    outcomes: list[list[Outcome]] = [[] for _ in candidates]
    for train, valid in sample.folds(recipe.search.folds, seed):
        for place, outcome in fold_outcomes(variants, sample.take(train), sample.take(valid), seed, shared):
            outcomes[place].append(outcome)
    if metric.needs_pooling([fold.truth for fold in outcomes[0]]):
        outcomes = [[Outcome.pooled(folds)] for folds in outcomes]
    totals = np.array([sum(metric.score(fold, metric.search_fill) for fold in folds) for folds in outcomes])
    return candidates[totals.argmin() if metric.lower_is_better else totals.argmax()]


def fold_outcomes(
    variants: list[Recipe], training: Sample, held_out: Sample, seed: int, shared: SharedWork
) -> Iterator[tuple[int, Outcome]]:
    """Each variant's place and predictions. Variants with the same columns share ensemble members."""
    kind, width = training.kind, training.X.shape[1]
    masks = [mask_of(select(variant, training, seed, shared).features, width) for variant in variants]
    keys = [(repr(each.preprocess), mask.tobytes()) for each, mask in zip(variants, masks, strict=True)]
    for _, run in groupby(sorted(range(len(keys)), key=keys.__getitem__), keys.__getitem__):
        places = list(run)
        mask, preprocessor = masks[places[0]], training.preprocessor(variants[places[0]].preprocess, seed)
        rows = preprocessor.prepare(
            training.X, training.y, training.groups, dates=training.dates
        ).restricted_to(mask)
        X = preprocessor.restricted_to(mask).apply(held_out.X[:, mask])
        known: dict[str, Any] = {}
        for place in places:
            search = variants[place].search
            classifier = variants[place].classifier if mask.any() else NO_FEATURES
            model = training.estimator(classifier.type, classifier.params, seed)
            if hasattr(model, "fit_for_rows"):
                model.fit_for_rows(rows, X, known, search.kernels)
            else:
                model = in_any_units(classifier.type, faster_on(rows.X, model) if search.kernels else model)
                model = with_probabilities(model) if kind.metric(search.metric).needs_scores else model
                rows.fit(model)
            yield place, kind.outcome(held_out.y, *kind.predict(model, X))
