"""The tests behind a comparison of methods: on each data set, and over them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import confounding, few_units
from fsrun.analysis.prose.names import display_names
from fsrun.analysis.prose.rivals import other_fitness, outcome_of, tally, too_few_runs
from fsrun.analysis.prose.verdict import optimism
from fsrun.analysis.statistics.comparisons import Comparison
from fsrun.analysis.statistics.ranks import Ranks, rank_methods
from fsrun.analysis.statistics.series import Series, group_by
from fsrun.analysis.statistics.significance import ALPHA
from fsrun.analysis.tables.inference import TESTS
from fsrun.analysis.tables.journal import overall_means, rank_entries, setting_of, subject_of
from fsrun.analysis.tables.pivot import HEADINGS, metric_label
from fsrun.analysis.tables.table import BLANK, SIGNS, Entry, Heading, Table, TableRow, number, probability
from fsrun.config.outputs import TableSpec, canonical
from fsrun.wording import count, listed

_SIGNS = {outcome: sign for sign, outcome in SIGNS.items()}
_FEWEST_FOR_CHI_SQUARED = 10  # Data sets.


def _of(comparisons: Sequence[Comparison], many: Sequence[Series], metric: str) -> list[Comparison]:
    shown = set(many)
    return [each for each in comparisons if each.metric_name == canonical(metric) and each.baseline in shown]


def _wins_ties_losses(comparisons: Sequence[Comparison]) -> Entry:
    counts = tally(comparisons)
    if not any(counts):
        return Entry()
    return Entry("/".join(map(str, counts)), in_csv="{} won, {} tied, {} lost".format(*counts))


def _p_and_sign(comparison: Comparison | None) -> Entry:
    if comparison is None or not (sign := _SIGNS.get(outcome_of(comparison))):
        return BLANK
    entry = probability(comparison.p_adjusted)
    return replace(entry, text=f"{entry.text} {sign}".strip(), sign=sign)


def rivals_table(
    many: Sequence[Series], spec: TableSpec, metric: str, comparisons: Sequence[Comparison]
) -> Table | None:
    found = _of(comparisons, many, metric)
    if not any(tally(found)):
        return None
    names = display_names([*many, found[0].ours])
    ours = names[found[0].ours.method.name]
    rivals = list(dict.fromkeys(each.baseline.method.name for each in found))
    placed = {(each.baseline.data.name, each.baseline.method.name): each for each in found}
    rows: list[TableRow] = [
        ((data.display_name,), [_p_and_sign(placed.get((data.name, rival))) for rival in rivals])
        for data in notes.datasets_of(many)
    ]
    totals = [[each for each in found if each.baseline.method.name == rival] for rival in rivals]
    rows.append((("Win/tie/loss",), list(map(_wins_ties_losses, totals))))
    remarks = [
        setting_of(many),
        f"{ours} is better (+), worse (-) or not detectably different (=) at the level {ALPHA}. "
        f"The test is {listed(TESTS[each.difference.test] for each in found)}, two-sided.",
        "The p-values are adjusted by Holm's method for the rivals of one data set, but not for the number "
        "of data sets.",
    ]
    if any(each.result == "no test" for each in found):
        remarks.append(
            "A test needs a difference that varies, and at least two splits, groups or cases. "
            "Without one, equal scores count as a tie, and others are left blank."
        )
    if metric == "fitness":
        remarks += [*other_fitness(many, names, found[0].ours), *optimism(many)]
    remarks += [*too_few_runs(found), *confounding(found), *few_units(found)]
    remarks += [*notes.gap_notes(many), *notes.protocol_notes(many, [metric])]
    title = spec.title or f"{subject_of(metric)}: p-values of {ours} against each rival"
    columns = [(names[rival],) for rival in rivals]
    return Table(spec.name, title, [HEADINGS["dataset"]], columns, rows, remarks, n_footer=1)


def pairwise_table(many: Sequence[Series], spec: TableSpec, metric: str) -> Table | None:
    if not (found := rank_methods(many, metric)):
        return None
    ranks, names = found[0], display_names(many)
    ordered = list(ranks.mean_ranks)

    def entry(one: Series, other: Series) -> Entry:
        shown = probability(float(ranks.pairwise[ranks.series.index(one), ranks.series.index(other)]))
        return replace(shown, bold=ranks.differ(one, other))

    rows: list[TableRow] = [
        ((names[one.method.name],), [BLANK if other is one else entry(one, other) for other in ordered])
        for one in ordered
    ]
    remarks = [
        setting_of(many),
        f"Each p-value is from Wilcoxon's signed-rank test of the means on {ranks.n_datasets} data sets, "
        f"adjusted by Holm's method for {count(len(ordered) * (len(ordered) - 1) // 2, 'pair')} (Benavoli et "
        f"al. 2016). It is in bold if both it and Friedman's p are below {ALPHA}. The methods are in the "
        "order of their mean ranks.",
        *_too_few(ranks),
        *notes.protocol_notes(many, [metric]),
    ]
    title = spec.title or f"{subject_of(metric)}: p-values of each pair over the data sets"
    return Table(
        spec.name, title, ["Method"], [(names[each.method.name],) for each in ordered], rows, remarks
    )


def _too_few(ranks: Ranks) -> Iterator[str]:
    if ranks.n_datasets < ranks.fewest_datasets:
        yield f"No pair of so many methods can differ with fewer than {ranks.fewest_datasets} data sets."


def summary_table(
    many: Sequence[Series], spec: TableSpec, metrics: Sequence[str], comparisons: Sequence[Comparison]
) -> Table | None:
    """A row for each method, and for each metric its mean, its mean rank and the tests' results."""
    names, n_datasets = display_names(many), len(group_by(many, "dataset"))
    columns: dict[Heading, list[Entry]] = {}
    for metric in metrics:
        label = metric_label(metric) + (" (%)" if metric in spec.percent else "")
        found = _of(comparisons, many, metric)
        by_rival = [[each for each in found if each.baseline.method.name == name] for name in names]
        columns[label, "Mean"] = [*overall_means(many, spec, metric, list(names)), BLANK, BLANK]
        for ranks in rank_methods(many, metric):
            test = [number(ranks.friedman.statistic, 1), probability(ranks.friedman.p_value)]
            columns[label, "Rank"] = [*rank_entries(ranks, list(names)), *test]
        columns[label, "W/T/L"] = [*map(_wins_ties_losses, by_rival), BLANK, BLANK]
    columns = {heading: entries for heading, entries in columns.items() if any(each.text for each in entries)}
    if not columns:
        return None
    is_ranked = any(heading[1] == "Rank" for heading in columns)
    footer = ["Friedman χ²", "Friedman p"] if is_ranked else []
    labels = [*names.values(), *footer]
    rows = [((label,), [entries[i] for entries in columns.values()]) for i, label in enumerate(labels)]
    remarks = [setting_of(many)]
    if n_datasets > 1:
        what = "Means and mean ranks (1 is best)" if is_ranked else "Means"
        remarks.append(f"{what} are over {n_datasets} data sets.")
        if any(len(series.finished) < len(series.places) for series in many):
            remarks.append("A method with missing results has no mean or rank.")
    if is_ranked and n_datasets < _FEWEST_FOR_CHI_SQUARED:
        remarks.append(
            f"With fewer than {_FEWEST_FOR_CHI_SQUARED} data sets, Friedman's p is only approximate."
        )
    tested = [each for metric in metrics for each in _of(comparisons, many, metric)]
    if any(tally(tested)):
        ours = display_names([*many, tested[0].ours])[tested[0].ours.method.name]
        remarks.append(
            f"W/T/L counts the data sets on which {ours} was better than that method, not detectably "
            "different, and worse, after Holm's correction for the rivals."
        )
    if 0 < sum(tally(tested)) < len(tested):
        remarks.append("Comparisons without a test are not counted.")
    if "fitness" in metrics:
        remarks += [*other_fitness(many, names), *optimism(many)]
    remarks += [*notes.gap_notes(many), *notes.protocol_notes(many, metrics)]
    where = f"over {n_datasets} data sets" if n_datasets > 1 else f"on {many[0].data.display_name}"
    title = spec.title or f"The methods {where}"
    return Table(spec.name, title, ["Method"], list(columns), rows, remarks, len(footer))
