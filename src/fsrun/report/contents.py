"""Every file of a report, as bytes."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2

from fsrun.analysis.prose import notes
from fsrun.analysis.study import Study
from fsrun.analysis.tables import csv_rows
from fsrun.analysis.tables.answer import ANSWER_COLUMNS, answer_rows, overview_of_answers
from fsrun.analysis.tables.table import Table
from fsrun.printable import one_line
from fsrun.report import flow, latex, manuscript, methods, office, plain
from fsrun.report.figures import Picture, pictures
from fsrun.runner.backends import Mapper
from fsrun.wording import count, listed

MOST_FEATURES_SHOWN = 20


def contents(study: Study, mapper: Mapper) -> dict[str, bytes]:
    rendering = pictures(study, mapper)  # Workers go on with these while the tables are made.
    tables = [*study.main_tables, *study.further_tables]
    title = study.experiment.title or study.experiment.name
    cells = csv_rows.cell_lines(study.series, study.experiment.seed)
    files = {
        "answer.csv": _csv(ANSWER_COLUMNS, answer_rows(study.answers)),
        "cells.csv": _csv(csv_rows.cell_columns(study.series), cells),
        "comparisons.csv": _csv(
            csv_rows.COMPARISON_COLUMNS, csv_rows.comparison_lines(study.all_comparisons)
        ),
        "tables.tex": latex.document_latex(tables).encode(),
    }
    if curves := list(csv_rows.curve_lines(study.series)):
        files["convergence-curves.csv"] = _csv(csv_rows.CURVE_COLUMNS, curves)
    for table in tables:
        files[f"{table.name}.md"] = plain.table_markdown(table).encode()
        files[f"{table.name}.csv"] = plain.csv_bytes(plain.table_csv(table))
        files[f"{table.name}.tex"] = latex.table_latex(table).encode()
    files["tables.xlsx"] = office.tables_excel(tables)
    drawn = list(rendering)
    files["tables.docx"] = manuscript.manuscript(study, title, tables, drawn)
    files["report.html"] = _page(study, title, tables, drawn).encode(errors="replace")
    for picture in drawn:
        files[f"figures/{picture.name}.png"], files[f"figures/{picture.name}.pdf"] = picture.png, picture.pdf
    return files


def _csv(columns: Sequence[str], rows: Iterable[csv_rows.Line]) -> bytes:
    return plain.csv_bytes(plain.csv_text(columns, (map(row.get, columns) for row in rows)))


def _page(study: Study, title: str, tables: Sequence[Table], drawn: Sequence[Picture]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: one_line(value) if type(value) is str else value,
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    facts = [
        listed((data.name for data in study.run.datasets), 4),
        count(len(study.experiment.methods), "method"),
        listed(study.experiment.splits),
        count(study.experiment.repeats, "run" if study.experiment.same_split else "repeat"),
        count(sum(len(series.finished) for series in study.series), "result"),
    ]
    return environment.get_template("page.html.jinja").render(
        title=title,
        facts=facts,
        study=study,
        cautions=[*study.failure_notes, *study.cautions],
        tables=[table.abridged() for table in tables if table is not study.answer_table],
        answer_table=study.answer_table and study.answer_table.abridged(MOST_FEATURES_SHOWN),
        overview=overview_of_answers(study.answers),
        pictures=drawn,
        datasets=[
            (data, f"{notes.describe_data(data)} {flow.parameters_sentence(data)}")
            for data in study.run.datasets
        ],
        paragraphs=methods.paragraphs(study),
        references=manuscript.references(study, tables, drawn),
    )
