"""The answer in plain sentences."""

from collections.abc import Iterator, Sequence

import numpy as np

from fsrun.analysis.prose.wording import digits_for, fixed, in_sentence
from fsrun.analysis.statistics.answer import Answer
from fsrun.analysis.statistics.baselines import ALL_FEATURES
from fsrun.analysis.statistics.best import AS_GOOD_AS
from fsrun.analysis.statistics.comparisons import Comparison
from fsrun.analysis.statistics.risks import Pool, gives_risks
from fsrun.analysis.statistics.significance import FEWEST_UNITS
from fsrun.data.summary import DataSummary
from fsrun.runner.records import FeatureFacts
from fsrun.wording import count, quoted

FAIR_SLOPES = (0.8, 1.25)


def answer_sentences(answer: Answer, comparisons: Sequence[Comparison]) -> list[str]:
    """The first sentence can stand alone."""
    sentences = [_headline(answer), _expected_score(answer)]
    if answer.estimate.n_sites and not np.isnan(answer.estimate.low):
        sites = "tested group" if (n_sites := answer.estimate.n_sites) == 1 else f"{n_sites} tested groups"
        sentences.append(f"The interval is for the {sites} only, and another group may score outside it.")
    if answer.final and not answer.features:
        sentences.append(
            f"On all rows, {answer.series.method.name} kept no feature, so its prediction is a constant."
        )
    elif answer.estimate.beats_chance:
        sentences += [*_false_share(answer), *_at_threshold(answer), *_calibration(answer)]
        sentences += [*_why_this_method(answer), *_cost(answer, comparisons)]
    if answer.final is None:
        sentences.append("Run the study again to choose its features on all rows.")
    return sentences


def _headline(answer: Answer) -> str:
    series, data = answer.series, answer.series.data
    if np.isnan(answer.estimate.low) and not answer.estimate.beats_chance:
        return f"There are too few test results to say whether any method can predict {quoted(data.target)}."
    if not answer.estimate.beats_chance:
        return (
            f"No method was shown to predict {quoted(data.target)} better than chance, "
            "so do not rely on any model or list of features from this study."
        )
    size = answer.n_features
    if answer.final and not size:
        return f"{quoted(data.target)} was predicted better than chance, but no feature can be relied on."
    share = (
        f"all {count(size, 'feature')}"
        if size == series.width
        else f"{size:,} of the {series.width:,} features"
    )
    return f"To predict {quoted(data.target)}, use {series.method.name} with {share}."


def score_text(answer: Answer, value: float) -> str:
    return fixed(value, digits_for([answer.estimate.score]) if answer.metric.has_units else 3)


def _expected_score(answer: Answer) -> str:
    estimate, label, data = answer.estimate, in_sentence(answer.metric.label), answer.series.data
    if np.isnan(estimate.score):
        return f"The {label} is undefined for these test rows."
    owner = "Its" if estimate.beats_chance else f"For {answer.series.method.name}, the"
    sentence = f"{owner} expected {label} on new rows is {score_text(answer, estimate.score)}"
    if np.isnan(estimate.low):
        units = f"{'groups' if data.n_groups else 'rows'}{' of each class' if data.classes else ''}"
        judged = " The larger classes were told apart better than chance." if estimate.beats_chance else ""
        return f"{sentence}. An interval needs at least {FEWEST_UNITS} tested {units}.{judged}"
    sentence += f" (95% interval {score_text(answer, estimate.low)} to {score_text(answer, estimate.high)})"
    if answer.tested is not answer.series:
        internal = score_text(answer, answer.choice.score)
        return f"{sentence}, from the test file. It was {internal} in the main file."
    if answer.n_candidates > 1:
        return f"{sentence}, corrected for choosing among {answer.n_candidates:,} methods."
    return f"{sentence}."


def _false_share(answer: Answer) -> Iterator[str]:
    if answer.final and (share := answer.final.false_share):
        amount = f"An estimated {share:.0%}" if share >= 0.01 else "By estimate, under 1%"
        yield f"{amount} of the selected features are false discoveries."


def _at_threshold(answer: Answer) -> Iterator[str]:
    data = answer.series.data
    if data.positive is None:
        return
    matrix, name = np.sum(answer.tested.matrices, axis=0), _class_name(data, data.positive)
    right = np.diag(matrix) / np.maximum(matrix.sum(axis=1), 1)
    rates = (
        f"its sensitivity was {right[data.positive]:.0%} and its specificity {right[1 - data.positive]:.0%}"
    )
    if answer.final is None or (threshold := answer.final.decision_threshold) is None:
        yield f"In the tests, {rates}, for {name}."
    else:
        yield f"It predicts {name} at a risk of {threshold:.2g} or more. In the tests, {rates}."


def _calibration(answer: Answer) -> Iterator[str]:
    """Said only when the slope is clearly wrong."""
    if not gives_risks(answer.tested):
        return
    slope = Pool.of(answer.tested).within_few_groups(answer.tested.design.folds_are_groups).slope()
    if slope.high < FAIR_SLOPES[0] or slope.low > FAIR_SLOPES[1]:
        fault = "extreme" if slope.value < 1 else "cautious"
        yield (
            f"Its risks are too {fault} (calibration slope {slope.value:.2f}), "
            "so use them to rank rows and not as probabilities."
        )


def _why_this_method(answer: Answer) -> Iterator[str]:
    choice = answer.choice
    ours, best = (score_text(answer, choice.pooled_scores[number]) for number in (choice.chosen, choice.best))
    if ours != best:
        margin = "about as good" if answer.metric.has_units else f"within {AS_GOOD_AS:g} of it"
        rival = f"{answer.best.method.name} scored best ({best} against {ours})"
        yield f"{rival}, but this method is simpler and {margin}."


def _cost(answer: Answer, comparisons: Sequence[Comparison]) -> Iterator[str]:
    for each in comparisons:
        if each.ours is answer.series and not (
            each.against != ALL_FEATURES or each.also_differs_in or np.isnan(each.largest_loss)
        ):
            label, loss = in_sentence(each.ours.primary.label), each.largest_loss
            cost = f"costs at most {score_text(answer, loss)} of {label}" if loss > 0 else f"costs no {label}"
            yield f"Against all features, the shorter list {cost}, with 95% confidence."


def _class_name(data: DataSummary, number: int) -> str:
    """A label such as 1 or yes says nothing without the target's name."""
    label = data.classes[number]
    is_code = len(label) < 4 or not label[0].isalpha() or label.casefold() in ("true", "false")
    return f"{data.target} = {label}" if is_code else label


def direction(feature: FeatureFacts, data: DataSummary) -> str:
    """How the feature goes with the target when it is looked at on its own."""
    if not feature.direction:
        return "unclear on its own"
    if feature.by_gaps:
        often = f"{'more' if feature.direction > 0 else 'less'} often missing"
        if feature.towards is None:
            return f"{often} as {data.target} rises"
        return f"{often} in {_class_name(data, feature.towards)}"
    level = None if feature.level is None else data.features[feature.column].levels[feature.level]
    if feature.towards is None:
        if level is None:
            return f"{'rises' if feature.direction > 0 else 'falls'} as {data.target} rises"
        return f"{data.target} is highest with {quoted(level)}"
    group = _class_name(data, feature.towards)
    if level is None:
        return f"{'higher' if feature.direction > 0 else 'lower'} in {group}"
    return f"{quoted(level)} is more common in {group}"
