"""What all figures share: style, layout and saving."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from fsrun.analysis.statistics.series import Series, group_by, telling_dimensions
from fsrun.printable import one_line

# Okabe and Ito's colours, which stay distinct with any common colour blindness.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777", "#F0E442"]
DASHES = ["-", "--", "-.", ":"]
MARKERS = "osD^vPXh"
MOST_PANELS = 12
MOST_LINES = len(COLOURS)

_STYLE: dict[Any, Any] = {
    "figure.dpi": 200,
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # A fixed place spares matplotlib a costly search for one.
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "grid.color": "#e3e6ea",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handlelength": 1.6,
    "text.parse_math": False,  # A name like $x$ is no formula.
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
}


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    title: str
    caption: str
    suffix: Sequence[str] = ()  # Tells apart the files of one spec.


@contextmanager
def house_style() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def short(text: str, most: int = 36) -> str:
    """A label that fits. The middle goes, since long names tend to differ at their ends."""
    text = one_line(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def panels(
    count: int, width: float, height: float, most_across: int = 3, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, each about `width` by `height` inches."""
    down = math.ceil(count / most_across)
    across = math.ceil(count / down)
    figure = Figure((width * across + 0.5, height * down + 0.4), layout="constrained")
    FigureCanvasAgg(figure)
    axes = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for position in range(count, len(axes)):
        axes[position].remove()
        axes[position - across].tick_params(labelbottom=True)
    return figure, axes[:count]


def slant(degrees: int) -> dict[str, Any]:
    """Options that turn tick labels, keeping their ends at their ticks."""
    return {"rotation": degrees, "ha": "right", "rotation_mode": "anchor"} if degrees else {}


def label_axes(figure: Figure, axes: Sequence[Axes], x: str, y: str) -> None:
    if len(axes) == 1:
        axes[0].set(xlabel=x, ylabel=y)
    else:
        figure.supxlabel(x, fontsize=8)
        figure.supylabel(y, fontsize=8)


def legend(figure: Figure, handles: dict[str, Any]) -> None:
    labels = [short(label) for label in handles]
    widths = [0.33 + 0.058 * len(label) for label in labels]
    room = figure.get_figwidth() - 0.1
    across = len(labels) if sum(widths) <= room else max(1, int(room / max(widths)))
    down = math.ceil(len(labels) / across)
    figure.set_figheight(figure.get_figheight() + 0.17 * down)
    options = {"ncols": math.ceil(len(labels) / down), "columnspacing": 1.0, "handletextpad": 0.4}
    figure.legend(list(handles.values()), labels, loc="outside upper center", **options)


def arrange(many: Sequence[Series]) -> tuple[str, list[tuple[str, dict[str, Series]]], str]:
    """What names a line; panels of lines, one for each classifier of a crossed grid; and what is left out."""
    dimension, groups = telling_dimensions(many)[-1], [("", list(many))]
    if dimension == "selector":
        groups = [(name, some) for (name,), some in group_by(many, "classifier").items()]
        if len(groups) == len(many) > 1 and len(group_by(many, "selector")) == 1:
            dimension, groups = "classifier", [(many[0].method.selector, list(many))]
    arranged = []
    for title, some in groups:
        size = math.ceil(len(some) / math.ceil(len(some) / MOST_LINES))
        for start in range(0, len(some), size):
            lines = {each.labels[dimension]: each for each in some[start : start + size]}
            arranged.append((short(title), lines))
    shown = sum(len(lines) for _, lines in arranged[:MOST_PANELS])
    return dimension, arranged[:MOST_PANELS], left_out(shown, len(many), "methods")


def left_out(shown: int, total: int, things: str) -> str:
    return f" {shown} of {total:,} {things} are shown. Choose others with 'where'." if shown < total else ""


def render(figure: Figure) -> tuple[bytes, bytes]:
    """The figure as PNG and as PDF."""
    engine = figure.get_layout_engine()
    assert engine is not None
    engine.execute(figure)
    figure.set_layout_engine(None)  # Or each format would be laid out again.
    pixels, _ = FigureCanvasAgg(figure).print_to_buffer()
    png, pdf = io.BytesIO(), io.BytesIO()
    image = Image.frombuffer("RGBA", figure.canvas.get_width_height(), pixels).convert("RGB")
    # A palette makes the file, and the page that embeds it, a third of the size.
    image.quantize(method=Image.Quantize.MEDIANCUT).save(png, "png", dpi=(figure.dpi, figure.dpi))
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Creator": "fsrun", "Producer": None})
    return png.getvalue(), pdf.getvalue()
