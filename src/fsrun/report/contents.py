"""Every file of a report, as bytes."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import jinja2

from fsrun.analysis import notes
from fsrun.analysis.study import COMPARISON_COLUMNS, Study
from fsrun.analysis.table import Table
from fsrun.analysis.wording import count, listed
from fsrun.report import latex, methods, office, plain
from fsrun.report.figures import Picture, pictures


def contents(study: Study) -> dict[str, bytes]:
    tables, drawn = [*study.main_tables, *study.further_tables], pictures(study)
    title, columns = study.experiment.title or study.experiment.name, study.cell_columns
    texts = {
        "report.html": _page(study, title, tables, drawn),
        "cells.csv": plain.csv_text(columns, (map(line.get, columns) for line in study.cell_lines())),
        "comparisons.csv": plain.csv_text(
            COMPARISON_COLUMNS, (map(line.get, COMPARISON_COLUMNS) for line in study.comparison_lines())
        ),
        "tables.tex": latex.document_latex(tables),
    }
    for table in tables:
        texts[f"{table.name}.md"] = plain.table_markdown(table)
        texts[f"{table.name}.csv"] = plain.table_csv(table)
        texts[f"{table.name}.tex"] = latex.table_latex(table)
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    files["tables.docx"], files["tables.xlsx"] = (
        office.tables_word(tables, title),
        office.tables_excel(tables),
    )
    for picture in drawn:
        files[f"figures/{picture.name}.png"], files[f"figures/{picture.name}.pdf"] = picture.png, picture.pdf
    return files


def _page(study: Study, title: str, tables: Sequence[Table], drawn: Sequence[Picture]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: plain.printable(value) if type(value) is str else value,
    )
    environment.filters.update(base64=lambda content: b64encode(content).decode(), listed=listed)
    paragraphs = methods.paragraphs(study)
    facts = [
        listed((data.name for data in study.run.datasets), 4),
        count(len(study.experiment.methods), "method"),
        listed(study.experiment.splits),
        count(study.experiment.repeats, "repeat"),
        count(sum(len(series.finished) for series in study.series), "cell"),
    ]
    return environment.get_template("page.html.jinja").render(
        title=title,
        facts=facts,
        study=study,
        cautions=[*study.failure_notes, *study.cautions],
        tables=[table.abridged() for table in tables],
        pictures=drawn,
        datasets=[(data, notes.describe_data(data)) for data in study.run.datasets],
        paragraphs=paragraphs,
        references=methods.references(paragraphs),
    )
