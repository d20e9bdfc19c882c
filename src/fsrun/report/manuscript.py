"""The Word file: what it says, and in which order."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from fsrun.analysis.statistics.answer import Answer
from fsrun.analysis.study import Study
from fsrun.analysis.tables.table import Table
from fsrun.report import flow, methods
from fsrun.report.figures import OVER_DATASETS, Picture
from fsrun.report.references import cited_in
from fsrun.report.word import WordFile
from fsrun.wording import listed

Item = TypeVar("Item", Table, Picture)

# Besides those that the config names. All others go into the supplement.
MAIN_TABLES = ("intervals", "calibration", "differences", "subgroups")
MAIN_FIGURES = ("roc", "calibration", "decision", "confusion")
BASELINE_TABLE = "characteristics"
MOST_NAMED_FEATURES = 15
MOST_ROWS = 60  # A longer table that the config does not name goes into the supplement.


def manuscript(study: Study, title: str, tables: Sequence[Table], pictures: Sequence[Picture]) -> bytes:
    short = {table.name: table for table in study.further_tables if len(table.rows) <= MOST_ROWS}
    baseline_names = [spec.name for spec in study.experiment.tables if spec.kind == BASELINE_TABLE]
    baselines = [table for table in tables if table.name in (baseline_names or [BASELINE_TABLE])]
    baselines = [table for table in baselines if baseline_names or len(table.rows) <= MOST_ROWS]
    data_tables = [*baselines, flow.flow_table(study.run.datasets)]
    names = [*([study.answer_table.name] if study.answer_table else []), *MAIN_TABLES]
    result_tables = [table for table in study.main_tables if table.name not in baseline_names]
    result_tables += [short[name] for name in names if name in short]
    other_tables = [each for each in tables if not any(each is one for one in [*data_tables, *result_tables])]
    figures = _main_figures(study, pictures)
    other_figures = [each for each in pictures if not any(each is one for one in figures)]

    word = WordFile(title)
    for answer, (heading, sentences) in zip(study.answers, study.answer_texts, strict=True):
        word.heading(heading)
        word.paragraph(" ".join([*_named_features(answer), *sentences[1:]]), lead=sentences[0])
    for note in study.failure_notes:
        word.paragraph(note)

    word.heading("Data")
    for data, spec in zip(study.run.datasets, study.experiment.datasets, strict=True):
        credit = [f"Source: {data.credit}."] if data.credit else []
        word.paragraph(" ".join([*flow.flow_sentences(data, spec), *credit]))
    word.paragraph(_pointers(_numbered("Table ", data_tables)))
    for label, table in _numbered("Table ", data_tables):
        word.table(label, table)

    word.heading("Methods")
    sections = methods.sections(study)
    for heading, text in sections.items():
        word.heading(heading, 2)
        word.paragraph(text)

    main = _numbered("Table ", result_tables, len(data_tables) + 1), _numbered("Figure ", figures)
    further = _numbered("Table S", other_tables), _numbered("Figure S", other_figures)
    word.heading("Results")
    for finding in study.verdict:
        word.paragraph(finding)
    if cautions := [text for text in study.cautions if not any(text in each for each in sections.values())]:
        word.paragraph(" ".join(cautions), lead="Cautions.")
    word.paragraph(_pointers([*main[0], *main[1]]))
    _show(word, *main)

    word.heading("References")
    for reference in references(study, tables, pictures):
        word.reference(reference)

    if other_tables or other_figures:
        word.heading("Supplement", new_page=True)
        word.paragraph(_pointers([*further[0], *further[1]]))
        _show(word, *further)
    return word.content()


def references(study: Study, tables: Sequence[Table], pictures: Sequence[Picture]) -> list[str]:
    """The works that the methods, the credits, the tables' notes and the captions cite."""
    texts = [*methods.paragraphs(study), *(data.credit for data in study.run.datasets)]
    texts += [note for table in tables for note in table.notes]
    return cited_in([*texts, *(picture.caption for picture in pictures)])


def _named_features(answer: Answer) -> list[str]:
    names = answer.series.names(feature.column for feature in answer.features)
    if not names or not answer.estimate.beats_chance or len(names) == answer.series.width:
        return []
    return [f"It uses {listed(names, MOST_NAMED_FEATURES)}."]


def _main_figures(study: Study, pictures: Sequence[Picture]) -> list[Picture]:
    """All those that the config asks for, by kind or with `compare`, and the first of each usual kind."""
    named = {spec.kind for spec in study.experiment.figures}
    if study.experiment.compare:
        named.update(OVER_DATASETS)
    firsts = {picture.kind: picture for picture in reversed(pictures)}
    kinds = MAIN_FIGURES if "roc" in firsts else ("size", "differences")
    usual = [firsts[kind] for kind in kinds if kind in firsts and kind not in named]
    return [*(picture for picture in pictures if picture.kind in named), *usual]


def _numbered(prefix: str, items: Iterable[Item], start: int = 1) -> list[tuple[str, Item]]:
    return [(f"{prefix}{number}", item) for number, item in enumerate(items, start)]


def _pointers(items: Sequence[tuple[str, Table | Picture]]) -> str:
    """Journals want every table and figure to be named in the text."""
    return f"See {listed((f'{label} ({item.title})' for label, item in items), len(items))}."


def _show(
    word: WordFile, tables: Sequence[tuple[str, Table]], figures: Sequence[tuple[str, Picture]]
) -> None:
    for label, table in tables:
        word.table(label, table)
    for label, picture in figures:
        word.figure(label, picture)
