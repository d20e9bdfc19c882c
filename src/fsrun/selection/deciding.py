"""Correct a fitted model's risks and choose its threshold, on predictions for held-out training rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fsrun.arrays import Array
from fsrun.models.calibrated import sigmoid_probabilities
from fsrun.models.decision import (
    SMOOTHING,
    DecisionModel,
    choose_threshold,
    log_odds,
    real_risk_sigmoids,
    stated_threshold,
)
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe, ThresholdGoal
from fsrun.targets import class_scores

ENOUGH_CASES = 1000  # Held-out rows of each class. A sensitivity is then known to a point or two.

# Fits a model on the first rows, and returns it with the second rows as that model reads them.
Refit = Callable[[Sample, Sample], tuple[Any, Array]]


def rebalances(recipe: Recipe, estimator: Any) -> bool:
    """Whether the model learns from other class shares than the real ones."""
    weights = (value for name, value in estimator.get_params().items() if name.endswith("class_weight"))
    return recipe.preprocess.balance != "none" or any(value is not None for value in weights)


def with_decision(model: Any, recipe: Recipe, sample: Sample, seed: int, refit: Refit) -> Any:
    """The model, wrapped if its probabilities need correcting or the recipe has a threshold."""
    kind, rule = sample.kind, recipe.threshold
    corrects = kind.has_classes and hasattr(model, "predict_proba") and rebalances(recipe, model)
    if rule is None and not corrects:
        return model
    n_classes, positive, sigmoids = len(kind.labels), kind.positive, None
    if corrects or (positive is not None and recipe.learns_threshold):
        read = log_odds if corrects else class_scores
        folds = [(sample.take(train), sample.take(valid)) for train, valid in _folds(sample, recipe, seed)]
        risks = np.vstack([read(*refit(*fold), n_classes) for fold in folds])
        y = np.concatenate([held_out.y for _, held_out in folds])
        if corrects:
            sigmoids = real_risk_sigmoids(risks, y)
            risks = sigmoid_probabilities(risks, sigmoids)
    if positive is None:  # This rule gives the best mean recall, which is Youden's index for several classes.
        return DecisionModel(model, np.maximum(kind.counts(sample.y), 1) / len(sample.y), None, sigmoids)
    if rule is None:
        threshold = _where_labels_change(model, positive, sigmoids)
    elif isinstance(rule, float):
        threshold = rule
    else:
        goal = rule if isinstance(rule, ThresholdGoal) else ThresholdGoal.model_construct()
        threshold = choose_threshold(risks[:, positive], y == positive, goal.sensitivity, goal.specificity)
    return DecisionModel(
        model, np.where(np.arange(2) == positive, threshold, 1 - threshold), positive, sigmoids
    )


def _folds(sample: Sample, recipe: Recipe, seed: int) -> list[tuple[Array, Array]]:
    """Inner folds whose training side has at least two classes: the last ones, if they hold out enough."""
    members = np.arange(len(sample.y)) if sample.groups is None else sample.groups
    most = max(len(np.unique(members[sample.y == number])) for number in np.unique(sample.y))
    folds = sample.folds(max(min(recipe.search.folds, most), 2), seed)
    folds = [(train, valid) for train, valid in folds if np.ptp(sample.y[train])]
    if sample.groups is not None:  # Many rows can be few cases.
        return folds
    counts = np.cumsum([sample.kind.counts(sample.y[valid]) for _, valid in reversed(folds)], axis=0)
    return folds[-1 - sum(min(each) < ENOUGH_CASES for each in counts) :]


def _where_labels_change(model: Any, positive: int, sigmoids: Any) -> float:
    """The corrected risk at which the balanced model changes its label, so that correcting changes none."""
    second = stated_threshold(model, 1) or 0.5
    odds = np.log((second + SMOOTHING) / (1 - second + SMOOTHING))
    return float(sigmoid_probabilities(np.array([[odds]]), sigmoids)[0, positive])
