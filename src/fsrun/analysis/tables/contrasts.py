"""Paired tests of other things than selectors: of preprocessing, and of methods over many data sets."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import few_units
from fsrun.analysis.prose.wording import digits_for
from fsrun.analysis.statistics.comparisons import Comparison, Pairs
from fsrun.analysis.statistics.ranks import Ranks, rank_methods
from fsrun.analysis.statistics.rivals import like_with_like
from fsrun.analysis.statistics.series import Series, group_by
from fsrun.analysis.statistics.significance import holm, signed_rank
from fsrun.analysis.tables.inference import TESTS
from fsrun.analysis.tables.listings import Listing, averaged
from fsrun.analysis.tables.table import Entry, Table, TableRow, interval, number, probability
from fsrun.config.outputs import TableSpec
from fsrun.wording import listed


def preprocessing_pairs(family: Sequence[Series]) -> Pairs:
    """Each method with the first one that differs from it in nothing but `preprocess`."""
    firsts: dict[str, Series] = {}
    pairs = []
    for series in family:
        recipe = series.method.recipe
        first = firsts.setdefault(recipe.model_dump_json(exclude={"preprocess"}), series)
        if first.method.recipe.preprocess != recipe.preprocess:
            pairs.append((series, first))
    return pairs


def preprocessing_table(
    many: Sequence[Series], spec: TableSpec, compare: Callable[[Pairs], list[Comparison]]
) -> Table | None:
    families = map(preprocessing_pairs, group_by(many, "dataset", "split").values())
    found = {each.ours: each for pairs in families if pairs for each in compare(pairs)}
    if not found:
        return None
    listing = Listing(list(found), spec)
    for series in listing.series:
        each, digits = found[series], listing.digits(series)
        result = each.difference
        entries = [number(result.value, digits), interval(result.low, result.high, digits)]
        entries += [probability(result.p_value), probability(each.p_adjusted), Entry(each.result)]
        listing.add(series, entries, each.baseline.labels[listing.dimensions[-1]])
    remarks = [
        f"{listing.scored_by()} Each difference is the method's test score minus that of its baseline, which "
        "is the first method that differs from it only in preprocessing.",
        f"The test is {listed(TESTS[each.difference.test] for each in found.values())}. The adjusted p is "
        "Holm's, over this table's rows of one data set and split. The intervals are not corrected.",
        *few_units(list(found.values())),
    ]
    columns = ["Difference", "95% interval", "p", "Adjusted p", "Finding"]
    return listing.table("The effect of preprocessing", columns, remarks, "Baseline")


def wins_table(many: Sequence[Series], spec: TableSpec, compare: str | None) -> Table | None:
    rows: list[TableRow] = []
    for group in like_with_like(many, compare) if compare else [many]:
        named = [each.method.name for each in group if each.method.is_named(compare)]
        first = [*named, *spec.where.get("method", []), group[0].method.name][0]
        rows += [row for ranks in rank_methods(group) for row in _wins(ranks, first, spec)]
    if not rows:
        return None
    remarks = [
        "The first method is set against each other one that finished on every data set. The difference is "
        "its mean test score minus the rival's, as a mean ± standard deviation over the data sets.",
        "p is from Wilcoxon's signed-rank test, and the adjusted p is Holm's. The test needs six data sets "
        "to reach 0.05. It assumes that they are independent, so p is too small if they share rows.",
        *notes.protocol_notes(many, [series.primary.name for series in many]),
    ]
    if compare:
        remarks.insert(1, "Here a win is any better mean. The tables of rivals count only wins in a test.")
    columns = [(name,) for name in ("Difference", "Wins", "Ties", "Losses", "p", "Adjusted p")]
    title = spec.title or "Wins and losses over the data sets"
    return Table(spec.name, title, ["Score", "Method", "Rival"], columns, rows, remarks)


def _wins(ranks: Ranks, first: str, spec: TableSpec) -> Iterator[TableRow]:
    metric = ranks.series[0].metrics[ranks.name]
    scores = {series.method.name: row for series, row in zip(ranks.series, ranks.means.T, strict=True)}
    if first not in scores:
        return
    gaps = {name: (scores[first] - row).round(12) for name, row in scores.items() if name != first}
    p_values = [signed_rank(gap).p_value if gap.any() else np.nan for gap in gaps.values()]
    digits = digits_for(scores[first]) if metric.has_units else 3
    for (rival, gap), p_value, adjusted in zip(gaps.items(), p_values, holm(p_values), strict=True):
        lead = -gap if metric.lower_is_better else gap
        entries = [averaged(gap, digits if spec.digits is None else spec.digits)]
        entries += [number(int(which.sum()), 0) for which in (lead > 0, lead == 0, lead < 0)]
        entries += map(probability, [p_value, adjusted])
        yield (f"{metric.label}, {ranks.split}", first, rival), entries
