"""Sentences that say what limits a comparison. The verdict, tables and methods text share them."""

from collections.abc import Iterator, Sequence

import numpy as np

from fsrun.analysis.statistics.comparisons import Comparison
from fsrun.analysis.statistics.series import Series, subject
from fsrun.wording import count, listed, quoted

MOST_NAMED = 4
FEW_UNITS = 10  # Up to this many groups or cases, the verdict says how few there are.


def confounding(comparisons: Sequence[Comparison]) -> Iterator[str]:
    unequal = [
        f"{each.ours.method.name} also differs from {each.baseline.method.name} in {listed(settings)}"
        for each in comparisons
        if (settings := each.also_differs_in)
    ]
    if unequal := list(dict.fromkeys(unequal)):
        rest = len(unequal) - MOST_NAMED
        more = f" comparisons.csv names {rest:,} more." if rest > 0 else ""
        yield f"Selection is not the only change: {'; '.join(unequal[:MOST_NAMED])}.{more}"


def undefined_scores(many: Sequence[Series], comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Say where a score is missing from too many splits for any conclusion."""
    lacking = [
        (each, each.n_undefined(each.primary.name), len(each.finished))
        for each in many
        if each.mostly_undefined(each.primary.name)
    ]
    lacking += [(each.ours, each.n_undefined, each.n_splits) for each in comparisons if each.mostly_undefined]
    lacking = [each for each in lacking if not each[0].one_test_set]
    for metric in dict.fromkeys(series.primary for series, _, _ in lacking):
        cases = [each for each in lacking if each[0].primary == metric]
        shares = listed((f"{undefined:,} of {total:,}" for _, undefined, total in cases), 3)
        names = listed((subject(series, many) for series, _, _ in cases), 3)
        kind = cases[0][0].data.kind
        always_defined = next(name for name in kind.usual_metrics if kind.metric(name).is_row_mean)
        yield (
            f"{metric.label} is undefined in {shares} splits ({names}), where "
            f"{metric.undefined_when}. That leaves too few scores for a conclusion. "
            f"Use larger test sets (fewer folds), or `search: {{metric: {always_defined}}}`."
        )


def repeated_splits(comparisons: Sequence[Comparison]) -> Iterator[str]:
    repeated = [
        f"{each.n_pairs:,} of the {each.n_splits - each.n_undefined:,} at {each.ours.split}"
        for each in comparisons
        if 0 < each.n_pairs < each.n_splits - each.n_undefined
    ]
    if repeated:
        yield f"Splits with the same test rows count once. Distinct splits: {listed(repeated, 3)}."


def few_units(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """Say when the evidence is less than the number of repeats suggests."""
    yield from repeated_splits(comparisons)
    scarce = [text for each in comparisons if (text := _scarce_units(each))]
    if scarce:
        yield (
            f"The test rows hold only {listed(scarce, 3)}, so the test can find only a large difference. "
            "More data would help more than more repeats."
        )


def _scarce_units(comparison: Comparison) -> str:
    n_groups, n_rare = comparison.n_groups, comparison.n_rare_units
    if n_groups and n_groups <= FEW_UNITS:
        return count(n_groups, "group")
    if n_rare and n_rare <= FEW_UNITS:
        return f"{count(n_rare, 'group' if n_groups else 'row')} of the rarest class"
    return ""


def never_predicted(many: Sequence[Series]) -> Iterator[str]:
    """A model can rank rows well and still find none of the cases."""
    silent: dict[str, list[str]] = {}
    for series in many:
        uses_features = series.method.recipe.classifier.type != "majority" and any(map(len, series.subsets))
        if series.matrices and uses_features:
            matrix = np.sum(series.matrices, axis=0)
            for number in np.flatnonzero(matrix.any(axis=1) & ~matrix.any(axis=0)):
                silent.setdefault(quoted(series.data.classes[number]), []).append(subject(series, many))
    if silent:
        methods = listed((name for names in silent.values() for name in names), 4)
        noun, verb = ("class", "was") if len(silent) == 1 else ("classes", "were")
        yield (
            f"The {noun} {listed(silent)} {verb} never predicted by {methods}. "
            "Add `threshold: youden` to the config, so that rare classes are predicted too."
        )
