"""Heat maps: how often each feature was chosen, and confusion matrices."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import PercentFormatter

from fsrun.analysis.prose.names import display_names
from fsrun.analysis.prose.wording import span
from fsrun.analysis.statistics.series import Series, group_by
from fsrun.arrays import Array
from fsrun.report.figures import canvas
from fsrun.report.figures.canvas import Drawing, short
from fsrun.wording import count, listed

MOST_FEATURES = 40
MOST_METHODS = 30
MOST_MATRICES = 20
MOST_NUMBERED_CLASSES = 8
MOST_NAMED_CLASSES = 30
_NARROWEST_COLUMN = 0.11  # Inches, for an upright name.
_COUNT_STYLE: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 7, "in_layout": False}


def frequency(many: Sequence[Series]) -> Iterator[Drawing]:
    """Pools a method's cells over every split."""
    selecting = [series for series in many if series.selects and series.finished]
    if not any(series.chosen for series in selecting):
        return
    every = list(group_by(selecting, "method").values())
    methods = every[:MOST_METHODS]
    cells = [sum(len(series.finished) for series in some) for some in methods]
    shares = np.zeros((len(methods), many[0].width))
    for row, some, total in zip(shares, methods, cells, strict=True):
        chosen = sum((series.chosen for series in some), Counter())
        row[list(chosen)] = np.array(list(chosen.values())) / total
    strength = np.zeros(many[0].width)  # Settles ties, which are many when a ranker keeps hundreds.
    for series in selecting:
        strength[list(series.ranking)] += [total for total, _ in series.ranking.values()]
    labels = [short(name, 30) for name in display_names([some[0] for some in methods]).values()]
    margins = max(map(canvas.inches, labels)) + 0.9  # For the names and the colour bar.
    most = min(MOST_FEATURES, int((canvas.PAGE_WIDTH - margins) / _NARROWEST_COLUMN))
    columns = np.lexsort([-strength, -shares.sum(axis=0)])[:most]
    names = [short(name, 28) for name in many[0].names(columns)]
    width = max(1.2, 0.16 * len(columns)) + margins - 0.4
    height = max(0.7, 0.16 * len(methods)) + 0.055 * max(map(len, names))
    figure, (ax,) = canvas.panels(1, width, height)
    mesh = ax.pcolormesh(shares[:, columns], cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=0.4)
    ax.set_xticks(np.arange(len(names)) + 0.5, names, fontsize=7, **canvas.slant(90))
    ax.set_yticks(np.arange(len(labels)) + 0.5, labels, fontsize=7)
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    bar = figure.colorbar(
        mesh, ticks=[0, 0.5, 1], format=PercentFormatter(1), pad=0.015, aspect=max(6, len(methods))
    )
    bar.set_label("Chosen")
    caption = (
        f"{many[0].data.display_name}, {listed(series.split for series in selecting)}. Shading shows the "
        f"share of splits that kept the feature, out of {span(cells)} for each method. The most often kept "
        "come first."
    )
    if len(columns) < many[0].width:
        caption += f" The top {len(columns)} of {count(many[0].width, 'feature')} are shown."
    caption += canvas.left_out(len(methods), len(every), "methods")
    yield Drawing(figure, "How often each feature was chosen", caption)


def counts_in_one_repeat(series: Series) -> Array:
    """The mean of the repeats' confusion matrices, rounded so that each true class keeps its total."""
    repeats = {series.places[position][0] for position in series.finished}
    mean = np.sum(series.matrices, axis=0) / len(repeats)
    return np.diff(np.floor(mean.cumsum(axis=1) + 0.5), prepend=0).astype(int)


def confusion(many: Sequence[Series]) -> Iterator[Drawing]:
    every = [series for series in many if series.matrices]
    if not every:
        return
    classes = [short(name, 12) for name in every[0].data.classes]
    k = len(classes)
    shown = every[: MOST_MATRICES if k <= 4 else 6]
    side = min(0.7 + 0.3 * k, 3.3)
    figure, axes = canvas.panels(len(shown), side + 0.15, side, 4 if k <= 4 else 2)
    ticks = np.arange(k if k <= MOST_NAMED_CLASSES else 0) + 0.5
    upright = max(map(len, classes)) * k * 0.06 > side - 0.1
    across = axes[0].get_gridspec().ncols  # type: ignore[union-attr]
    for position, (series, ax) in enumerate(zip(shown, axes, strict=True)):
        matrix = counts_in_one_repeat(series)
        shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
        ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, rasterized=k > MOST_NAMED_CLASSES)
        for (true, predicted), rows in np.ndenumerate(matrix) if k <= MOST_NUMBERED_CLASSES else []:
            colour = "white" if shares[true, predicted] > 0.6 else "black"
            ax.text(predicted + 0.5, true + 0.5, str(rows), color=colour, **_COUNT_STYLE)
        x = ticks if position // across == (len(shown) - 1) // across else ticks[:0]
        y = ticks if position % across == 0 else ticks[:0]
        ax.set_xticks(x, classes[: len(x)], fontsize=7, **canvas.slant(40 if upright else 0))
        ax.set_yticks(y, classes[: len(y)], fontsize=7)
        ax.set_ylim(k, 0)
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    margin = 0.05 * max(map(len, classes))
    width, height = figure.get_size_inches()
    figure.set_size_inches(min(width + margin, canvas.PAGE_WIDTH), height + (0.6 * margin if upright else 0))
    canvas.title_panels(axes, list(display_names(shown).values()), margin + 0.4)
    canvas.label_axes(figure, axes, "Predicted class", "True class")
    caption = f"{shown[0].data.display_name}, {shown[0].split}. Each test row counts once"
    repeats = len({repeat for repeat, _ in shown[0].places})
    caption += f": the numbers are means over {repeats} repeats, rounded." if repeats > 1 else "."
    caption += " Shading shows their share of the true class."
    yield Drawing(figure, "Confusion matrices", caption + canvas.left_out(len(shown), len(every), "methods"))
