"""The figures that the config names, and one of each other kind that the run has something for."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

from fsrun.analysis.prose import notes
from fsrun.analysis.statistics.leading import leading
from fsrun.analysis.statistics.rivals import without_other_values
from fsrun.analysis.statistics.series import Series, fullest_split, group_by
from fsrun.analysis.study import Study
from fsrun.analysis.tables.catalogue import unnamed
from fsrun.analysis.tables.pivot import chosen
from fsrun.config.outputs import FigureKind, FigureSpec
from fsrun.report.figures import bars, boxes, canvas, convergence, curves, grids, ranks, risks
from fsrun.report.figures.canvas import Drawing
from fsrun.report.figures.styles import Styles, by_classifier
from fsrun.runner.backends import Mapper

FEW_DATASETS = 3  # With more, a figure of one data set is drawn for the first alone, unless it is listed.
# One figure of these kinds shows all data sets.
OVER_DATASETS: tuple[FigureKind, ...] = ("convergence", "boxes", "critical-difference")


@dataclass(frozen=True)
class Picture:
    name: str
    kind: str
    title: str
    caption: str
    inches: float  # Across.
    fits_a_screen: bool
    png: bytes
    pdf: bytes


def pictures(study: Study, mapper: Mapper) -> Iterable[Picture]:
    """Figures are built here, and `mapper` has them rendered, which takes five times as long."""
    return mapper(_rendered, _named_drawings(study)) if study.experiment.draws_figures else []


def _default_kinds(study: Study) -> list[str]:
    """A study with `compare` is about its methods over all data sets, which no figure of one can show."""
    kinds = list(get_args(FigureKind)[1:])
    if not study.experiment.compare:
        return [kind for kind in kinds if kind not in ("boxes", "critical-difference")]
    others = [kind for kind in kinds if kind not in OVER_DATASETS]
    return [*OVER_DATASETS, *(others if len(study.run.datasets) <= FEW_DATASETS else [])]


def _named_drawings(study: Study) -> Iterator[tuple[str, str, Drawing]]:
    named, taken = study.experiment.figures, set()
    styles = Styles(study.series, study.experiment.compare)
    for spec in [*named, *unnamed(FigureSpec, _default_kinds(study), named)]:
        with canvas.house_style():
            drawings = list(_drawings(study, spec, styles))
        for drawing in drawings:
            name = "-".join([spec.name, *map(_slug, drawing.suffix)])[:150]
            while name.casefold() in taken or (drawing.suffix and any(name == each.name for each in named)):
                name += "_"
            taken.add(name.casefold())
            yield name, spec.kind, drawing


def _rendered(job: tuple[str, str, Drawing]) -> Picture:
    name, kind, drawing = job
    width, height = drawing.figure.get_size_inches()
    with canvas.house_style():
        files = canvas.render(drawing.figure)
    return Picture(name, kind, drawing.title.rstrip("."), drawing.caption, width, height < 5, *files)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", text).lower()))[:40] or "x"


def _drawings(study: Study, spec: FigureSpec, styles: Styles) -> Iterator[Drawing]:
    if spec.kind == "bars":
        return bars.bars(study, spec)
    draw = _over_datasets if spec.kind in OVER_DATASETS else _of_each_dataset
    return draw(study, spec, styles)


def _over_datasets(study: Study, spec: FigureSpec, styles: Styles) -> Iterator[Drawing]:
    many, compare, cut = chosen(study.series, spec), study.experiment.compare, ""
    if spec not in study.experiment.figures:
        many = without_other_values(many, compare)
    if not (compare or spec in study.experiment.figures):
        many = fullest_split(many)
        if len(study.run.datasets) > FEW_DATASETS:
            groups = by_classifier([series for series in many if series.curves] or many)
            many, cut = groups[0][1], canvas.left_out(1, len(groups), "classifiers")
    if spec.kind == "convergence":
        drawings = convergence.convergence(many, styles)
    elif spec.kind == "boxes":
        drawings = boxes.boxes(many, styles, spec)
    else:
        drawings = ranks.critical_difference(many, styles, spec, compare)
    for drawing in drawings:
        yield replace(drawing, title=spec.title or drawing.title, caption=drawing.caption + cut)


def _of_each_dataset(study: Study, spec: FigureSpec, styles: Styles) -> Iterator[Drawing]:
    figures: dict[str, Callable[[list[Series]], Iterator[Drawing]]] = {
        "differences": lambda many: curves.differences(
            [each for each in study.compared if each.ours in many]
        ),
        "size": partial(curves.size, styles=styles),
        "roc": partial(curves.roc, styles=styles),
        "calibration": risks.calibration,
        "decision": partial(risks.decision, styles=styles),
        "frequency": grids.frequency,
        "confusion": grids.confusion,
    }
    is_listed, datasets = spec in study.experiment.figures, group_by(chosen(study.series, spec), "dataset")
    shown = list(datasets.items())[: None if is_listed or len(datasets) <= FEW_DATASETS else 1]
    for (dataset,), many in shown:
        if spec.kind in ("calibration", "decision"):
            many = leading(many, study.answers, is_listed)
        elif spec.kind != "frequency":
            many = fullest_split(many)
        for drawing in figures[spec.kind](many):
            caption = " ".join([drawing.caption, *notes.gap_notes(many)])
            caption += canvas.left_out(len(shown), len(datasets), "data sets")
            suffix = [dataset] if len(datasets) > 1 else []
            yield replace(drawing, title=spec.title or drawing.title, caption=caption, suffix=suffix)
