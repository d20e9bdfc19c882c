"""The few methods and splits that a detailed table or figure shows, so that a default report stays short."""

from collections.abc import Sequence

from fsrun.analysis.statistics.answer import Answer
from fsrun.analysis.statistics.series import Series, fullest_split

FEW_METHODS = 3


def leading(
    many: Sequence[Series], answers: Sequence[Answer], listed: bool, most: int = FEW_METHODS
) -> list[Series]:
    """Of one data set: the answer's method and its baselines, or all if the config lists the output."""
    many = [series for series in many if series.finished]
    if not many:
        return []
    fullest = fullest_split(many)
    many = [series for series in many if series.split == fullest[0].split or not series.design.is_random]
    if listed:
        return many
    answer = next((each.series for each in answers if each.series.data is many[0].data), many[0]).method

    def rank(series: Series) -> tuple[bool, ...]:
        method, selector = series.method, series.method.recipe.selector.type
        same_classifier = method.classifier == answer.classifier
        is_baseline = selector == "fixed" or (selector == "all" and same_classifier)
        return method.name != answer.name, not is_baseline, not same_classifier, selector != "fixed"

    names = [series.method.name for series in sorted(fullest, key=rank)[:most]]
    return [series for series in many if series.method.name in names]
