"""What all figures share: style, layout and saving."""

import io
import math
import textwrap
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from PIL import Image

from fsrun.printable import one_line

# Okabe and Ito's colours, which stay distinct with any common colour blindness.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777", "#F0E442"]
MOST_PANELS = 12
MOST_LINES = 24
# A journal's page is 17 cm wide. A figure that fits it is not shrunk, so its text keeps its size.
PAGE_WIDTH, PAGE_HEIGHT = 6.69, 8.5  # Inches.
SMALLEST_TEXT = 7  # Points.
_KEY, _WIDEST_LABEL = 0.48, 2.8  # Inches, in a legend.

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


def inches(text: str, points: float = SMALLEST_TEXT, weight: str = "normal") -> float:
    """The width of a line of text."""
    font = FontProperties(size=points, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def fitted(text: str, room: float, points: float = SMALLEST_TEXT) -> str:
    """The text, made as short as it must be to fit in this many inches."""
    label = short(text, 80)
    while len(label) > 3 and (width := inches(label, points)) > room:
        label = short(text, min(len(label) - 1, math.ceil(len(label) * room / width)))
    return label


def panels(
    count: int, width: float, height: float, most_across: int = 3, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, each about `width` by `height` inches, but narrower if the page needs it."""
    down = math.ceil(count / most_across)
    across = math.ceil(count / down)
    figure = Figure((min(width * across + 0.5, PAGE_WIDTH), height * down + 0.4), layout="constrained")
    FigureCanvasAgg(figure)
    axes = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for position in range(count, len(axes)):
        axes[position].remove()
        axes[position - across].tick_params(labelbottom=True)
    return figure, axes[:count]


def title_panels(
    axes: Sequence[Axes], titles: Sequence[str], margin: float = 0.5, inner_margin: float = 0.15
) -> None:
    """A title wider than its panel takes two lines. The margins are left of all panels, and of each one."""
    across = axes[0].get_gridspec().ncols  # type: ignore[union-attr]
    room = (axes[0].figure.bbox.width / axes[0].figure.dpi - margin) / across - inner_margin
    for ax, title in zip(axes, map(one_line, titles), strict=True):
        share = room / max(inches(title, 8), room)
        first, *rest = textwrap.wrap(title, max(int(len(title) * share), 1)) or [""]
        lines = [first, title.removeprefix(first).strip()] if rest else [first]
        ax.set_title("\n".join(fitted(line, room, 8) for line in lines), fontsize=8, pad=4)


def slant(degrees: int) -> dict[str, Any]:
    """Options that turn tick labels, keeping their ends at their ticks."""
    if degrees == 90:
        return {"rotation": degrees}
    return {"rotation": degrees, "ha": "right", "rotation_mode": "anchor"} if degrees else {}


def label_axes(figure: Figure, axes: Sequence[Axes], x: str, y: str) -> None:
    if len(axes) == 1:
        axes[0].set(xlabel=x, ylabel=y)
    else:
        figure.supxlabel(x, fontsize=8)
        if y:
            figure.supylabel(y, fontsize=8)


def legend(figure: Figure, handles: dict[str, Any], bold: Collection[str] = ()) -> None:
    """Above all panels, in as few rows as the width allows."""
    room = figure.get_figwidth() - 0.1
    labels = [fitted(label, _WIDEST_LABEL, 7.5) for label in handles]
    weights = ["bold" if label in bold else "normal" for label in handles]
    widths = [_KEY + inches(label, 7.5, weight) for label, weight in zip(labels, weights, strict=True)]
    for down in range(1, len(labels) + 1):
        across = math.ceil(len(labels) / down)
        if sum(column.max() for column in np.array_split(widths, across)) <= room:
            break
    figure.set_figheight(figure.get_figheight() + 0.17 * down)
    options = {"ncols": across, "columnspacing": 1.0, "handletextpad": 0.4, "handlelength": 3}
    drawn = figure.legend(list(handles.values()), labels, loc="outside upper center", **options)
    for text, weight in zip(drawn.get_texts(), weights, strict=True):
        text.set_fontweight(weight)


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
