"""Tables that say what the scores are worth: differences, intervals, ranks, chance and optimism."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import confounding, few_units, undefined_scores
from fsrun.analysis.prose.wording import in_sentence, p_equals
from fsrun.analysis.statistics import significance
from fsrun.analysis.statistics.comparisons import (
    FEWEST_UNITS_FOR_INTERVAL,
    Comparison,
    permutation_test,
    rank_methods,
)
from fsrun.analysis.statistics.series import Series, defined
from fsrun.analysis.tables.listings import Listing, averaged
from fsrun.analysis.tables.pivot import metric_label
from fsrun.analysis.tables.table import BLANK, Entry, Table, interval, number, probability
from fsrun.config.outputs import TableSpec
from fsrun.metrics import Metric
from fsrun.wording import listed

TESTS = {
    "corrected t": "Nadeau and Bengio's corrected t test over the paired splits",
    "McNemar": "the exact McNemar test, with Newcombe's interval for paired proportions",
    "paired bootstrap": f"a paired bootstrap of test rows or groups ({significance.RESAMPLES} resamples)",
}
_PROPORTIONS = ("accuracy", "precision", "recall", "specificity")


def differences_table(comparisons: Sequence[Comparison], spec: TableSpec) -> Table | None:
    by_series: dict[Series, list[Comparison]] = {}
    for each in comparisons:
        by_series.setdefault(each.ours, []).append(each)
    if not by_series:
        return None
    listing = Listing(list(by_series), spec)
    besides = any(each.difference.test != "McNemar" and not np.isnan(each.mcnemar_p) for each in comparisons)
    for series in listing.series:
        digits = listing.digits(series)
        for each in by_series[series]:
            result = each.difference
            entries = [
                number(result.value, digits),
                interval(result.low, result.high, digits),
                probability(result.p_value),
                probability(each.p_adjusted),
                *[probability(each.mcnemar_p)] * besides,
                Entry(each.finding),
            ]
            listing.add(series, entries, each.baseline.labels[listing.dimensions[-1]])
    columns = ["Difference", "95% interval", "p", "Adjusted p", *["McNemar p"] * besides, "Finding"]
    remarks = [
        f"{listing.scored_by()} Each difference is the method's test score minus its baseline's.",
        f"Tested by {listed(TESTS[each.difference.test] for each in comparisons)}. Findings follow p-values "
        "adjusted by Holm's method within each data set and split; intervals are not adjusted.",
        *["McNemar p is the exact test of accuracy on the same rows, unadjusted."] * besides,
        *_pairing_notes(comparisons),
    ]
    return listing.table("Each selector against its baselines", columns, remarks, "Baseline")


def _pairing_notes(comparisons: Sequence[Comparison]) -> Iterator[str]:
    if any(each.result == "no test" and not each.mostly_undefined for each in comparisons):
        yield "No test: the difference never varied, or there were fewer than two splits, groups or cases."
    yield from confounding(comparisons)
    yield from undefined_scores([each.ours for each in comparisons], comparisons)
    yield from few_units(comparisons)
    partial = [
        f"{each.ours.method.name} ({each.n_pairs})"
        for each in comparisons
        if not (each.ours.one_test_set or each.mostly_undefined)
        and each.n_splits - each.n_undefined < len(each.ours.places)
    ]
    if partial:
        yield f"Over fewer pairs: {listed(partial)}."


def intervals_table(
    many: Sequence[Series], spec: TableSpec, bounds: Callable[[Series, Metric], tuple[float, float]]
) -> Table | None:
    if not (single := [series for series in many if series.outcomes]):
        return None
    listing = Listing(single, spec)
    names = [series.primary.name for series in single]
    if any(series.data.kind.has_classes for series in single):
        names += _PROPORTIONS if any(series.data.positive is not None for series in single) else ["accuracy"]
    labels = {name: metric_label(name) for name in names}
    for series in listing.series:
        entries, digits = [], listing.digits(series)
        for name in labels:
            if metric := series.metrics.get(name):
                entries += [
                    averaged(series.values(name).tolist(), digits),
                    interval(*bounds(series, metric), digits),
                ]
            else:
                entries += [BLANK, Entry()]
        listing.add(series, entries)
    remarks = [
        f"{listing.averaging()} Wilson's interval for a proportion of independent rows; otherwise the "
        "bootstrap's percentiles, left blank if every resample scores the same. They show what another "
        "sample of test rows could give, not what another training set could.",
        *notes.class_notes(single, list(labels)),
    ]
    if any(series.groups is not None or series.n_rare_units(series.primary) for series in single):
        remarks.append(
            "The bootstrap's intervals are widened where the test set has few groups or few rows of a rare "
            f"class, and left blank if it has fewer than {FEWEST_UNITS_FOR_INTERVAL}."
        )
    columns = [(label, side) for label in labels.values() for side in ("Score", "95% interval")]
    return listing.table("Test scores with their intervals", columns, remarks)


def search_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    selecting = [each for each in many if each.selects and each.finished]
    searched = any(len(defined(each.values("search_score"))) for each in selecting)
    repeated = any(len(each.finished) > 1 for each in selecting)
    if not (searched or repeated):
        return None
    listing = Listing(selecting, spec)
    for series in listing.series:
        search, test = series.values("search_score"), series.values(series.primary.name)
        optimism = test - search if series.primary.lower_is_better else search - test
        subsets = series.subsets_by_test_set
        stable = significance.stability(
            np.bincount(np.concatenate(subsets)).tolist(), len(subsets), series.width
        )
        scores = [search, test, optimism] if searched else [test]
        listing.add(
            series,
            [
                averaged(series.values("n_features").tolist(), int(repeated)),
                *(averaged(values.tolist(), listing.digits(series)) for values in scores),
                *[number(stable, 2)] * repeated,
            ],
        )
    remarks = [f"{listing.scored_by()} {listing.averaging()}"]
    if searched:
        remarks.append(
            "The search score is the subset's mean over the inner folds that chose it, so it flatters the "
            "subset. Optimism is how much better it is than the test score. Both are blank without a search."
        )
    if repeated:
        remarks.append(
            "Stability (Nogueira et al. 2018) is 1 if every cell chose the same features and about 0 for "
            "random choices; it is undefined for one cell, or when every feature is kept. Equal splits "
            "count once."
        )
    scored = ["Search score", "Test score", "Optimism"] if searched else ["Test score"]
    title = listed(["optimism"] * searched + ["stability"] * repeated).capitalize() + " of selection"
    return listing.table(title, ["Features", *scored, *["Stability"] * repeated], remarks)


def permutations_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    if not (shuffled := [series for series in many if series.shuffled]):
        return None
    listing = Listing(shuffled, spec)
    for series in listing.series:
        (null, p_value), digits = permutation_test(series), listing.digits(series)
        ours = number(series.mean(series.primary.name), digits)
        listing.add(
            series, [ours, averaged(null.tolist(), digits), number(len(null), 0), probability(p_value)]
        )
    remarks = [
        f"{listing.scored_by()} The whole pipeline, selection and tuning included, was run again on shuffled "
        "targets. p is (1 + the shuffles that scored as well) / (1 + the shuffles), unadjusted, and is blank "
        "until the method's own cells have all finished, or if most of them have no score.",
        *notes.shuffle_notes(shuffled),
    ]
    if any(series.shuffle_moves_chance for series in shuffled):
        remarks.append(
            "That changes the class shares, so p compares each score's lead over its chance level."
        )
    return listing.table("Permutation test", ["Test score", "Shuffled", "Shuffles", "p"], remarks)


def ranks_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    if not (found := rank_methods(many)):
        return None
    digits = 2 if spec.digits is None else spec.digits
    rows = [
        ((f"{ranks.metric.label}, {ranks.split}", method), [number(rank, digits)])
        for ranks in found
        for method, rank in ranks.mean_ranks.items()
    ]
    remarks = ["Rank 1 is the best mean test score. Only methods that finished on every data set are ranked."]
    for ranks in found:
        result = "every method ties" if np.isnan(ranks.p_value) else p_equals(ranks.p_value)
        rough = ", a rough figure with so few" * (ranks.n_datasets < 10)
        remarks.append(
            f"Friedman's test of {in_sentence(ranks.metric.label)} at {ranks.split}: {result} "
            f"({ranks.n_datasets} data sets{rough})."
        )
    title = spec.title or "Mean ranks over the data sets"
    footnotes = [*remarks, *notes.protocol_notes(many)]
    return Table(spec.name, title, ["Ranked by", "Method"], [("Mean rank",)], rows, footnotes)
