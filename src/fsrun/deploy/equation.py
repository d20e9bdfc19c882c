"""A saved linear model as an equation, in the units of the training file."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fsrun.arrays import Array
from fsrun.config.experiment import Method
from fsrun.deploy.model import Model
from fsrun.errors import InputError
from fsrun.models.decision import DecisionModel
from fsrun.models.level_effects import effects_of
from fsrun.models.linear import linear_terms
from fsrun.models.registry import MODELS
from fsrun.models.transforms import FORMULAS
from fsrun.selection.deciding import rebalances
from fsrun.selection.sample import Sample
from fsrun.selection.settings import Recipe
from fsrun.wording import listed, quoted_list

INTERCEPT = "(intercept)"
COLUMNS = ["term", "coefficient", "feature", "level", "if_missing", "sum_gives", "threshold"]


def require_equation(chosen: Method | None, methods: Sequence[Method], sample: Sample) -> None:
    """Stop if the chosen method has no equation or, while none is chosen yet, if no method has one."""
    usable = [method.name for method in methods if not _obstacle(method.recipe, sample)]
    if usable and (chosen is None or chosen.name in usable):
        return
    method = chosen or methods[0]
    finding = f"{method.name} has no equation, because {_obstacle(method.recipe, sample)}."
    if usable:
        raise InputError(f"{finding} Name a method that has one with --method: {quoted_list(usable)}.")
    linear = listed(f"`{name}`" for name, model in MODELS.items() if model.linear)
    raise InputError(f"{finding} No method of this config has one. The linear classifiers are {linear}.")


def _obstacle(recipe: Recipe, sample: Sample) -> str | None:
    classifier = recipe.classifier.type
    if classifier not in MODELS or not MODELS[classifier].linear:
        return f"`{classifier}` is not one of fsrun's linear models"
    for variant in map(recipe.tuned, recipe.candidates()):
        if variant.preprocess.bins:
            return "`bins` turns each feature into steps"
        estimator = sample.estimator(classifier, variant.classifier.params, 0)
        if len(sample.kind.labels) > 2 and rebalances(variant, estimator):
            return "the risks of more than two balanced classes are corrected one by one"
    return None


def equation_of(model: Model) -> pd.DataFrame:
    """A row for each term. With more than two classes, one such block for each class."""
    card, terms = model.card, _terms(model)
    sums: list[str]
    thresholds: Sequence[float | None] = [card.decision_threshold] * len(terms)
    if not card.classes:
        sums = [card.target]
    elif card.positive is not None:
        sums = [f"log-odds of {card.positive}"]
    else:
        sums = [f"logit of {name}" for name in card.classes]
        if isinstance(model.estimator, DecisionModel):
            thresholds = model.estimator.cutoffs.tolist()
    rows = []
    for coefficients, gives, threshold in zip(terms, sums, thresholds, strict=True):
        features = list(_in_file_units(model, coefficients[1:]))
        intercept = coefficients[0] + sum(shift for shift, _ in features)
        rows.append([INTERCEPT, intercept, None, None, None, gives, threshold])
        rows += [[*row, gives, None] for _, own in features for row in own]
    return pd.DataFrame(rows, columns=COLUMNS)


def _terms(model: Model) -> Array:
    """The terms on prepared columns, with any correction of the risks, and for the positive class."""
    estimator, card = model.estimator, model.card
    is_wrapped = isinstance(estimator, DecisionModel)
    terms = linear_terms(estimator.estimator if is_wrapped else estimator)
    if is_wrapped and estimator.sigmoids is not None:
        ((slope, shift),) = estimator.sigmoids  # The risk is 1 / (1 + exp(slope * log-odds + shift)).
        terms *= -slope
        terms[:, 0] -= shift
    return -terms if card.classes and card.positive == card.classes[0] else terms


def _in_file_units(model: Model, coefficients: Array) -> Iterator[tuple[float, list[list[Any]]]]:
    """For each feature, what it adds to the intercept, and its rows."""
    steps, owners = model.preprocessor, model.preprocessor.owners_
    for column, name in enumerate(model.card.features):
        own, fill = coefficients[owners.searchsorted(column) :], steps.fill_[column]
        gap = []
        if column in steps.indicated_:  # It is added to the term of the value that fills the gap.
            gap = [
                [f"{name} is missing", coefficients[owners.searchsorted(column, "right") - 1], name, None, 1]
            ]
        if name not in model.card.levels:
            term = FORMULAS[model.card.transform if name in model.card.measured else "none"].format(name)
            slope = own[0] / steps.spread_[column]
            yield -slope * steps.centre_[column], [[term, slope, name, None, fill], *gap]
            continue
        levels = model.card.levels[name]
        if column in steps.effects_:  # Against the value that fills a gap, which is no level's.
            slope = own[0] / steps.spread_[column]
            effects = slope * (effects_of(np.arange(len(levels)), steps.effects_[column]) - fill)
            rows = [
                [f"{name}: {level}", effect, name, level, None]
                for level, effect in zip(levels, effects, strict=True)
            ]
            yield slope * (fill - steps.centre_[column]), rows + gap
            continue
        coded, effects = steps.levels_[column].astype(int), np.zeros(len(levels))
        effects[coded] = own[: len(coded)]
        reference = int(fill)  # The most common level.
        rows = [
            [f"{name}: {level}", effect - effects[reference], name, level, levels[reference]]
            for level, effect in zip(levels, effects, strict=True)
        ]
        yield effects[reference], rows + gap
