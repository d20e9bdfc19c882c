"""How a selector's results change with the values that were listed for its parameters."""

from collections import defaultdict
from collections.abc import Sequence

from fsrun.analysis.prose import notes
from fsrun.analysis.statistics.series import Series
from fsrun.analysis.tables.journal import journal_table, setting_of
from fsrun.analysis.tables.pivot import HEADINGS, metric_label
from fsrun.analysis.tables.table import BLANK, Table, TableRow
from fsrun.config.outputs import TableSpec
from fsrun.wording import listed


def varied_selectors(many: Sequence[Series]) -> dict[tuple[str, str], list[Series]]:
    """The series of each list of values, by the selector's name and the classifier's."""
    groups = defaultdict(list)
    for series in many:
        if series.method.variation:
            groups[series.method.variation.of, series.method.classifier].append(series)
    return groups


def sensitivity_table(many: Sequence[Series], spec: TableSpec, name: str, metrics: Sequence[str]) -> Table:
    """A column for each combination of values, and for each data set a row for each metric."""
    values = {each.method.name: each.method.variation.values for each in many if each.method.variation}
    labels = {method: method for method in values}
    means = spec.model_copy(update={"statistics": ["mean"]})
    body: dict[int, list[TableRow]] = defaultdict(list)
    footer: dict[str, list[TableRow]] = defaultdict(list)
    for metric in metrics:
        if table := journal_table(many, means, metric, labels):
            for number, ((stub,), entries) in enumerate(table.rows):
                found = dict(zip(table.columns, entries, strict=True))
                row = (stub, metric_label(metric)), [found.get((each,), BLANK) for each in values]
                (body[number] if number < table.n_body else footer[stub]).append(row)
    return Table(
        spec.name,
        spec.title or f"Sensitivity of {name} to {listed(next(iter(values.values())))}",
        [HEADINGS["dataset"], "Measure"],
        [tuple(f"{key} = {value}" for key, value in own.items()) for own in values.values()],
        [row for rows in (*body.values(), *footer.values()) for row in rows],
        [
            setting_of(many),
            "Each value is a mean, and the best of a row is in bold. This is not a test.",
            "If you choose a value by its test score, that score is too high. To choose fairly, use `tune`.",
            *notes.gap_notes(many),
        ],
        sum(map(len, footer.values())),
    )
