"""The flow of rows and events through a study, and the events per parameter."""

from collections.abc import Iterator, Sequence

from fsrun.analysis.tables.table import Entry, Table, TableRow
from fsrun.data.flow import Reason, RowFlow
from fsrun.data.spec import CutSpec, DataSpec
from fsrun.data.summary import DataSummary
from fsrun.wording import count, listed, quoted

REASONS: dict[Reason, str] = {
    "unmatched": "no match in the file of targets",
    "no_target": "no value of the target",
    "dropped_class": "an excluded class",
    "shared_subject": "a subject who is also in the main file",
    "copy": "the same values as an earlier row",
}
MOST_LISTED = 10


def cohorts(data: DataSummary) -> list[tuple[RowFlow, list[int]]]:
    """The flow of the main file and any test file, each with its class counts where those are known."""
    sizes = filter(None, [data.n_rows - data.n_external, data.n_external])
    flows = data.flow or [RowFlow(read=size) for size in sizes]
    mixed = data.is_from_earlier_release and data.n_external
    return list(zip(flows, ([] if mixed else data.class_counts, data.external_counts), strict=False))


def n_parameters(data: DataSummary) -> int:
    """The coefficients of a linear model on every candidate feature, without its intercept."""
    return sum(max(len(feature.levels) - 1, 1) for feature in data.features)


def per_parameter(data: DataSummary) -> tuple[str, float]:
    """What limits the number of parameters in the main file, and how much of it there is for each."""
    own, counts = cohorts(data)[0]
    if not counts:
        return "rows", own.analysed / n_parameters(data)
    fewest = min(counts)
    are_events = data.positive is not None and counts[data.positive] == fewest
    return "events" if are_events else "rows of the smallest class", fewest / n_parameters(data)


def _ratio(value: float) -> str:
    return f"{value:,.1f}" if value >= 1 else f"{value:.2g}"


def _share(n_rows: int, flow: RowFlow) -> str:
    return f"{n_rows:,} ({n_rows / flow.analysed:.1%})"


def _event(data: DataSummary, number: int) -> str:
    return f"{data.target} = {data.classes[number]}"


def flow_sentences(data: DataSummary, spec: DataSpec) -> Iterator[str]:
    for (flow, counts), name in zip(
        cohorts(data), (f"The data set {data.name}", "Its test file"), strict=False
    ):
        text = f"{name} gave {count(flow.analysed, 'row')} for the analysis"
        if flow.dropped:
            reasons = listed(f"{n_rows:,} with {REASONS[reason]}" for reason, n_rows in flow.dropped.items())
            yield f"{name} had {count(flow.read, 'row')}. We left out {reasons}."
            text = f"That left {count(flow.analysed, 'row')}"
        elif data.flow:
            text = f"{name} had {count(flow.read, 'row')}, and none was left out"
        yield f"{text}."
        if counts and data.positive is not None:
            events = _share(counts[data.positive], flow)
            yield f"The event ({_event(data, data.positive)}) occurred in {events}."
    if data.n_groups:
        yield f"In all, the rows came from {count(data.n_groups, 'group')}."
    if data.positive is None:
        kind = f"had {len(data.classes)} classes" if data.classes else "was a number"
        yield f"The target, {quoted(data.target)}, {kind}."
    elif not data.class_counts:
        cut = spec.cut or CutSpec(quantile=0.5)  # That of a built-in data set.
        place = (
            f"{cut.value:g}"
            if cut.quantile is None
            else f"the {cut.quantile:g} quantile of the training rows"
        )
        yield f"The target, {quoted(data.target)}, was cut into {listed(data.classes)} at {place}."
    if spec.drop:
        yield f"We excluded {listed(map(quoted, spec.drop), MOST_LISTED)} from the features beforehand."
    if data.n_complete is not None:
        incomplete = data.n_rows - data.n_complete
        yield f"{count(incomplete, 'row') if incomplete else 'No row'} had a missing feature value."
    yield parameters_sentence(data)


def parameters_sentence(data: DataSummary) -> str:
    unit, ratio = per_parameter(data)
    return (
        f"The {count(len(data.features), 'candidate feature')} had {count(n_parameters(data), 'parameter')}, "
        f"which gives {_ratio(ratio)} {unit} per parameter{' in the main file' if data.n_external else ''}."
    )


def _steps(data: DataSummary) -> Iterator[tuple[str, list[str]]]:
    flows, counts = zip(*cohorts(data), strict=True)
    if data.flow:
        yield "Rows read", [f"{flow.read:,}" for flow in flows]
        for reason, words in REASONS.items():
            if any(reason in flow.dropped for flow in flows):
                yield f"Left out: {words}", [f"{flow.dropped.get(reason, 0):,}" for flow in flows]
        if not any(flow.dropped for flow in flows):
            yield "Left out", ["0"] * len(flows)
    yield "Rows analysed", [f"{flow.analysed:,}" for flow in flows]
    numbers = sorted(range(len(counts[0])), key=lambda number: number != data.positive)
    for number in numbers[:MOST_LISTED]:
        role = "Class" if data.positive is None else "Events" if number == data.positive else "Non-events"
        yield f"{role} ({_event(data, number)})", [_share(each[number], flow) for flow, each in cohorts(data)]
    unit, ratio = per_parameter(data)
    yield "Candidate features", [f"{len(data.features):,}"]
    yield "Candidate parameters", [f"{n_parameters(data):,}"]
    yield f"{unit.capitalize()} per parameter", [_ratio(ratio)]


def flow_table(datasets: Sequence[DataSummary]) -> Table:
    several, has_test_file = len(datasets) > 1, any(data.n_external for data in datasets)
    columns = [("Development (main file)",), ("Validation (test file)",)] if has_test_file else [("Number",)]
    rows: list[TableRow] = []
    for data in datasets:
        for step, texts in _steps(data):
            entries = [Entry(text) for text in [*texts, ""][: len(columns)]]
            rows.append(((data.name, step) if several else (step,), entries))
    notes = [
        "A numeric feature counts as one parameter, and a categorical feature as one less than its number of "
        "levels. Every candidate counts, whether or not it was selected."
    ]
    if not all(data.flow for data in datasets):
        notes.append(
            "This store does not say how many rows were left out. Run the study again to count them."
        )
    title = (
        "Flow of rows and events" if any(data.positive is not None for data in datasets) else "Flow of rows"
    )
    return Table("flow", title, ["Data set", "Step"] if several else ["Step"], columns, rows, notes)
