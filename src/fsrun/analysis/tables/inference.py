"""Tables that say what the scores are worth: differences, intervals, ranks, chance and optimism."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import confounding, few_units, undefined_scores
from fsrun.analysis.prose.wording import in_sentence, p_equals
from fsrun.analysis.statistics import significance
from fsrun.analysis.statistics.comparisons import (
    Comparison,
    permutation_test,
)
from fsrun.analysis.statistics.ranks import rank_methods
from fsrun.analysis.statistics.series import Series, defined
from fsrun.analysis.tables.listings import Listing, averaged
from fsrun.analysis.tables.pivot import metric_label
from fsrun.analysis.tables.table import BLANK, Entry, Table, interval, number, probability
from fsrun.config.outputs import TableSpec, canonical
from fsrun.metrics import Metric
from fsrun.wording import listed

TESTS = {
    "corrected t": "Nadeau and Bengio's corrected t test over the paired splits",
    "McNemar": "the exact McNemar test, with Newcombe's interval for paired proportions",
    "paired bootstrap": f"a paired bootstrap of test rows or groups ({significance.RESAMPLES} resamples)",
    significance.SHORT_BOOTSTRAP: f"a {significance.SHORT_BOOTSTRAP} of the test rows or groups",
    significance.SIGNED_RANK: "Wilcoxon's signed-rank test over the paired splits",
    significance.RANK_SUM: "Wilcoxon's rank-sum test over the runs on one split",
}
_PROPORTIONS = ("accuracy", "precision", "recall", "specificity")


def differences_table(comparisons: Sequence[Comparison], spec: TableSpec) -> Table | None:
    if not comparisons:
        return None
    by_series: dict[Series, list[Comparison]] = {}
    for each in comparisons:
        by_series.setdefault(each.ours, []).append(each)
    listing = Listing(list(by_series), spec)
    for series in listing.series:
        digits = listing.digits(series)
        for each in by_series[series]:
            result = each.difference
            entries = [number(result.value, digits), interval(result.low, result.high, digits)]
            entries += map(probability, [result.p_value, each.p_adjusted, each.mcnemar_p])
            listing.add(series, [*entries, Entry(each.finding)], each.baseline.labels[listing.dimensions[-1]])
    columns = ["Difference", "95% interval", "p", "Adjusted p", "McNemar p", "Finding"]
    remarks = [
        f"{listing.scored_by()} Each difference is the method's test score minus its baseline's.",
        f"The test is {listed(TESTS[each.difference.test] for each in comparisons)}. Findings follow the "
        "p-values after Holm's correction within each data set and split. The intervals are not corrected.",
    ]
    if any(each.difference.test != "McNemar" and not np.isnan(each.mcnemar_p) for each in comparisons):
        remarks.append("McNemar p is from the exact test of accuracy on the same rows, without correction.")
    else:
        listing.hidden.add("McNemar p")
    remarks += _pairing_notes(comparisons)
    return listing.table("Each selector against its baselines", columns, remarks, "Baseline")


def _pairing_notes(comparisons: Sequence[Comparison]) -> Iterator[str]:
    if any(each.result == "no test" and not each.mostly_undefined for each in comparisons):
        yield "A test needs a difference that varies, and at least two splits, groups or cases."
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
        yield f"These comparisons use fewer splits, as given in brackets: {listed(partial)}."


def intervals_table(
    many: Sequence[Series], spec: TableSpec, bounds: Callable[[Series, Metric], tuple[float, float]]
) -> Table:
    listing = Listing(many, spec)
    names = [series.primary.name for series in many]
    if any(series.data.kind.has_classes for series in many):
        names += _PROPORTIONS if any(series.data.positive is not None for series in many) else ["accuracy"]
    labels = {name: metric_label(name) for name in spec.metrics or names}
    for series in listing.series:
        entries, digits = [], listing.digits(series)
        for name in labels:
            if metric := series.metrics.get(canonical(name)):
                entries.append(
                    averaged(series.values(name) if series.one_test_set else [series.mean(name)], digits)
                )
                entries.append(interval(*bounds(series, metric), digits))
            else:
                entries += [BLANK, Entry()]
        listing.add(series, entries)
    averaging = f"The scores are over {notes.cells_text(many)}."
    if any(series.one_test_set for series in many):
        averaging = listing.averaging()
    remarks = [averaging, *_interval_notes(many), *notes.class_notes(many, list(labels))]
    columns = [(label, side) for label in labels.values() for side in ("Score", "95% interval")]
    return listing.table("Test scores with their intervals", columns, remarks)


def _interval_notes(many: Sequence[Series]) -> Iterator[str]:
    single = [series for series in many if series.one_test_set]
    pooled = [series for series in many if series.is_pooled(series.primary.name)]
    if pooled:
        yield (
            "For all groups together, the intervals are from a bootstrap of whole groups, and are blank "
            f"with fewer than {significance.FEWEST_UNITS}."
        )
    if len(single) + len(pooled) < len(many):
        yield (
            "Over several splits, the intervals are from Nadeau and Bengio's corrected t distribution, which "
            "allows for shared training rows. They are blank if every split has the same score."
        )
    if single:
        yield (
            "On one test set, the intervals show how much a score could change with other test rows, but "
            "not with other training rows. They are Wilson's for a proportion of independent rows. Otherwise "
            "they are bootstrap percentiles, and are blank if every resample has the same score."
        )
    if any(series.groups is not None or series.n_rare_units(series.primary) for series in single):
        yield (
            "The bootstrap's intervals are widened where the test set has few groups or few rows of a rare "
            f"class, and left blank if it has fewer than {significance.FEWEST_UNITS}."
        )


def search_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    searched = any(len(defined(each.values("search_score"))) for each in many)
    repeated = any(len(each.finished) > 1 for each in many)
    if not (searched or repeated):
        return None
    listing = Listing(many, spec)
    for series in listing.series:
        search, test = series.values("search_score"), series.values(series.primary.name)
        scores = listing.scores(series, search, test, series.optimism)
        size = averaged(series.values("n_features"), 1 if repeated else 0)
        listing.add(series, [size, *scores, number(series.stability, 2)])
    topics, remarks = [], [listing.score_note()]
    if searched:
        topics.append("optimism")
        remarks.append(
            "The search score comes from the inner folds that chose the features, so it is usually too good. "
            "Optimism is how much better it is than the test score. Both are blank if there was no search."
        )
    else:
        listing.hidden |= {"Search score", "Optimism"}
    if repeated:
        topics.append("stability")
        remarks.append(
            "Stability (Nogueira et al. 2018) is 1 if every split chose the same features, and about 0 for "
            "random choices. It is blank for one split, or if all features are kept. Equal splits count once."
        )
    else:
        listing.hidden.add("Stability")
    columns = ["Features", "Search score", "Test score", "Optimism", "Stability"]
    return listing.table(f"{listed(topics).capitalize()} of selection", columns, remarks)


def permutations_table(many: Sequence[Series], spec: TableSpec) -> Table:
    listing = Listing(many, spec)
    for series in listing.series:
        null, p_value = permutation_test(series)
        scores = listing.scores(series, [series.mean(series.primary.name)], null)
        listing.add(series, [*scores, number(len(null), 0), probability(p_value)])
    remarks = [
        f"{listing.scored_by()} The whole pipeline, selection and tuning included, was run again on shuffled "
        "targets. p is (1 + the shuffles that scored at least as well) / (1 + all shuffles), without "
        "correction. It is blank until all the method's splits have finished, or if most have no score.",
        *notes.shuffle_notes(many),
    ]
    if any(series.shuffle_moves_chance for series in many):
        remarks.append("This changes the class shares, so p compares how far scores are above chance.")
    return listing.table("Permutation test", ["Test score", "Shuffled", "Shuffles", "p"], remarks)


def ranks_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    if not (found := rank_methods(many)):
        return None
    digits = 2 if spec.digits is None else spec.digits
    rows = [
        ((f"{ranks.label}, {ranks.split}", series.method.name), [number(rank, digits)])
        for ranks in found
        for series, rank in ranks.mean_ranks.items()
    ]
    remarks = ["Rank 1 is the best mean test score. Only methods that finished on every data set are ranked."]
    for ranks in found:
        p_value = ranks.friedman.p_value
        result = "every method ties" if np.isnan(p_value) else p_equals(p_value)
        rough = "; with so few, p is only approximate" if ranks.n_datasets < 10 else ""
        remarks.append(
            f"Friedman's test of {in_sentence(ranks.label)} at {ranks.split}: {result} "
            f"({ranks.n_datasets} data sets{rough})."
        )
    title = spec.title or "Mean ranks over the data sets"
    footnotes = [*remarks, *notes.protocol_notes(many)]
    return Table(spec.name, title, ["Ranked by", "Method"], [("Mean rank",)], rows, footnotes)
