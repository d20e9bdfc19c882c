"""The features of each answer as a table, and the rows of answer.csv."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from fsrun.analysis.prose.answer import direction, score_text
from fsrun.analysis.prose.wording import in_sentence
from fsrun.analysis.statistics.answer import Answer
from fsrun.analysis.tables.table import Entry, Table, TableRow, number

ANSWER_COLUMNS = ["dataset", "method", "features", "metric", "score", "ci_low", "ci_high", "beats_chance"]
FEATURES_TABLE = "answer-features"
FEW_ANSWERS = 3  # More than this are shown as one table.


def answer_rows(answers: Sequence[Answer]) -> Iterator[dict[str, Any]]:
    for answer in answers:
        series, estimate = answer.series, answer.estimate
        names = json.dumps(series.names(each.column for each in answer.features), ensure_ascii=False)
        values: list[Any] = [
            series.data.name,
            series.method.name,
            names if answer.final else "",
            answer.metric.name,
        ]
        values += [estimate.score, estimate.low, estimate.high, estimate.beats_chance]
        yield dict(zip(ANSWER_COLUMNS, values, strict=True))


def overview_of_answers(answers: Sequence[Answer]) -> Table | None:
    """A row for each data set, if there are too many for a paragraph each."""
    if len(answers) <= FEW_ANSWERS:
        return None
    rows: list[TableRow] = []
    labels = {answer.metric.label for answer in answers}
    for answer in answers:
        estimate = answer.estimate
        ends = [score_text(answer, value) for value in (estimate.low, estimate.high)]
        score = score_text(answer, estimate.score)
        entries = [
            number(answer.n_features, 0),
            Entry(score if len(labels) == 1 else f"{answer.metric.label} {score}"),
            Entry(" to ".join(filter(None, ends))),
            Entry("yes" if estimate.beats_chance else "not shown"),
        ]
        rows.append(((answer.series.data.name, answer.series.method.name), entries))
    columns: list[tuple[str, ...]] = [
        ("Features",),
        (f"Expected {in_sentence(*labels) if len(labels) == 1 else 'score'}",),
        ("95% interval",),
        ("Beats chance",),
    ]
    note = (
        "The score is corrected for the choice of method. Do not rely on a method that was not shown to beat "
        "chance. answer.csv lists the features."
    )
    return Table("answer", "The answer for each data set", ["Data set", "Method"], columns, rows, [note])


def features_of_answers(answers: Sequence[Answer], most_substitutes: int | None = None) -> Table | None:
    """Only for answers that beat chance: any other list of features would be noise."""
    several, rows = len(answers) > 1, []
    shown = [answer for answer in answers if answer.estimate.beats_chance]
    for answer in shown:
        series = answer.series
        for feature in answer.features:
            (name,) = series.names([feature.column])
            share = 100 * series.chosen[feature.column] / len(series.finished)
            substitutes = [
                f"{series.data.features[column].name} ({link:.2f})"
                for column, link in feature.substitutes[:most_substitutes]
            ]
            entries = [
                Entry(direction(feature, series.data)),
                number(share, 0),
                Entry(", ".join(substitutes)),
            ]
            rows.append(((series.data.name, name) if several else (name,), entries))
    if not rows:
        return None
    columns: list[tuple[str, ...]] = [("Direction",), ("Chosen (%)",), ("Near substitutes",)]
    notes = {0: "The features were chosen on all rows. Direction describes each feature on its own."}
    if any(answer.series.selects and len(answer.series.finished) > 1 for answer in shown):
        notes[1] = "Chosen is the share of the splits that also kept it."
    if any(entries[2].text for _, entries in rows):
        notes[2] = "A substitute is a feature that was left out, with its rank correlation to this one."
    stubs = ["Data set", "Feature"] if several else ["Feature"]
    return Table(FEATURES_TABLE, "The features to use", stubs, columns, rows, list(notes.values())).take(
        list(notes)
    )
