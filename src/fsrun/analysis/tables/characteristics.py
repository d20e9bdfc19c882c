"""A paper's Table 1: who was in the study."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.wording import digits_for, fixed
from fsrun.analysis.statistics.series import Series
from fsrun.analysis.tables.table import Entry, Table, TableRow
from fsrun.config.outputs import TableSpec
from fsrun.data.characteristics import MOST_DESCRIBED, MOST_SKEWNESS, Stratum, Variable
from fsrun.data.summary import DataSummary
from fsrun.wording import count

_FORMS = {"mean": "mean (SD)", "median": "median [IQR]", "counts": "n (%)"}
_YES_BY_NO = {"0": "1", "no": "yes", "n": "y", "false": "true", "f": "t"}
_MISSING = "Missing"


def characteristics_table(many: Sequence[Series], spec: TableSpec) -> Table | None:
    """Of the first data set, since each has its own classes for columns."""
    datasets = [data for data in notes.datasets_of(many) if data.characteristics.variables]
    if not datasets:
        return None
    data = datasets[0]
    strata, variables = data.characteristics.strata, data.characteristics.variables
    cohorts = [list(places) for _, places in groupby(range(len(strata)), lambda i: strata[i].external)]
    has_gaps = any(any(variable.missing) for variable in variables)
    # Each column is a stratum's figures, or the missing values of a whole cohort.
    columns = [
        (place, shows_missing)
        for places in cohorts
        for place, shows_missing in [*((each, False) for each in places), (places[0], True)]
        if has_gaps or not shows_missing
    ]
    sizes = [Entry() if gaps else Entry(str(n := strata[place].n_rows), n) for place, gaps in columns]
    rows: list[TableRow] = [(("Rows, n", ""), sizes)]
    for variable in variables:
        rows += _rows(variable, columns, spec.digits)
    headings = [_heading(strata[place], gaps, data) for place, gaps in columns]
    stubs = ["Characteristic", "Level"]
    if not any(labels[1] for labels, _ in rows):
        stubs, rows = stubs[:1], [(labels[:1], entries) for labels, entries in rows]
    title = spec.title or f"Characteristics of the rows{f', by {data.target}' if strata[-1].label else ''}"
    return Table(spec.name, title, stubs, headings, rows, list(_notes(data, len(datasets))))


def _heading(stratum: Stratum, shows_missing: bool, data: DataSummary) -> tuple[str, ...]:
    label = _MISSING if shows_missing else "All" if stratum.label is None else stratum.label
    if not shows_missing and stratum.label and (len(label) == 1 or label in ("All", _MISSING)):
        label = f"{data.target} = {label}"
    return ("Validation" if stratum.external else "Development", label) if data.n_external else (label,)


def _rows(variable: Variable, columns: Sequence[tuple[int, bool]], digits: int | None) -> Iterator[TableRow]:
    levels = list(enumerate(variable.levels)) or [(0, "")]
    if len(levels) == 2 and _YES_BY_NO.get(levels[0][1].lower()) == levels[1][1].lower():
        levels = levels[1:]  # The other level is the rest.
    if digits is None:
        digits = min(digits_for(variable.figures[0][:2]), 6)
    for position, label in levels:
        entries = []
        for place, shows_missing in columns:
            if not shows_missing:
                entries.append(Entry(_text(variable.form, variable.figures[place], position, digits)))
            elif position == levels[0][0]:
                entries.append(Entry(str(variable.missing[place]), variable.missing[place]))
            else:
                entries.append(Entry())
        yield (f"{variable.name}, {_FORMS[variable.form]}", label), entries


def _text(form: str, values: Sequence[float], level: int, digits: int) -> str:
    if not values:
        return ""
    if form == "counts":
        return f"{values[level]:.0f} ({100 * values[level] / sum(values):.1f})"
    centre, *spread = (fixed(value, digits) for value in values)
    if form == "median":
        return f"{centre} [{', '.join(spread)}]"
    return f"{centre} ({spread[0]})" if spread else centre


def _notes(data: DataSummary, n_datasets: int) -> Iterator[str]:
    forms = {variable.form for variable in data.characteristics.variables}
    yield f"Data set {data.name}, before any missing value was filled."
    if data.n_external:
        yield "The validation cohort is the separate test file."
    if data.n_groups:
        yield f"The table counts rows, which come from {count(data.n_groups, 'group')}."
    if "counts" in forms:
        yield "Percentages are of the rows that have a value."
    if "median" in forms:
        yield f"The median and quartiles (IQR) are given where the skewness is beyond ±{MOST_SKEWNESS}."
    if not any(any(variable.missing) for variable in data.characteristics.variables):
        yield "No value is missing."
    if len(data.features) > MOST_DESCRIBED:
        yield f"Of the {len(data.features):,} features, only those in `always` or `subgroups` are shown."
    if n_datasets > 1:
        yield "For another data set, list a table of this kind with `where: {dataset: NAME}`."
