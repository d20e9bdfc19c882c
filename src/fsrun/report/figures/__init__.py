"""The figures that the config names, and one of each other kind that the run has something for."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import get_args

from fsrun.analysis.prose import notes
from fsrun.analysis.statistics.leading import leading
from fsrun.analysis.statistics.series import fullest_split, group_by
from fsrun.analysis.study import Study
from fsrun.analysis.tables.catalogue import unnamed
from fsrun.analysis.tables.pivot import chosen
from fsrun.config.outputs import FigureKind, FigureSpec
from fsrun.report.figures import bars, canvas, curves, grids, risks
from fsrun.report.figures.canvas import Drawing
from fsrun.runner.backends import Mapper

FEW_DATASETS = 3  # With more, a figure that the config does not name is drawn for the first alone.
_FIGURES = {
    "frequency": grids.frequency,
    "convergence": curves.convergence,
    "size": curves.size,
    "roc": curves.roc,
    "calibration": risks.calibration,
    "decision": risks.decision,
    "confusion": grids.confusion,
}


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


def _named_drawings(study: Study) -> Iterator[tuple[str, str, Drawing]]:
    named, taken = study.experiment.figures, set()
    for spec in [*named, *unnamed(FigureSpec, get_args(FigureKind)[1:], named)]:
        with canvas.house_style():
            drawings = list(_drawings(study, spec, spec in named or len(study.run.datasets) <= FEW_DATASETS))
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


def _drawings(study: Study, spec: FigureSpec, for_every_dataset: bool) -> Iterator[Drawing]:
    if spec.kind == "bars":
        yield from bars.bars(study, spec)
        return
    datasets = group_by(chosen(study.series, spec), "dataset")
    shown = list(datasets.items())[: None if for_every_dataset else 1]
    for (dataset,), many in shown:
        if spec.kind in ("calibration", "decision"):
            many = leading(many, study.answers, spec in study.experiment.figures)
        elif spec.kind != "frequency":
            many = fullest_split(many)
        if spec.kind == "differences":
            drawings = curves.differences([each for each in study.compared if each.ours in many])
        else:
            drawings = _FIGURES[spec.kind](many)
        for drawing in drawings:
            caption = " ".join([drawing.caption, *notes.gap_notes(many)])
            caption += canvas.left_out(len(shown), len(datasets), "data sets")
            suffix = [dataset] if len(datasets) > 1 else []
            yield replace(drawing, title=spec.title or drawing.title, caption=caption, suffix=suffix)
