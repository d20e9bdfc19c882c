"""Convergence curves: a panel for each data set, with all searches on it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fsrun.analysis.statistics.convergence import checkpoints, mean_curve
from fsrun.analysis.statistics.series import Series
from fsrun.arrays import Array
from fsrun.report.figures import canvas
from fsrun.report.figures.canvas import Drawing
from fsrun.report.figures.pages import Page, Panel, uncut_pages
from fsrun.report.figures.styles import Styles

ACROSS, MOST_DOWN = 3, 5
MARKERS_ON_A_LINE = 3
EARLY = 0.1  # The share of the evaluations in which a typical search may be above the axis.


def convergence(many: Sequence[Series], styles: Styles) -> Iterator[Drawing]:
    for whole in uncut_pages([series for series in many if series.curves], styles, canvas.MOST_LINES):
        yield from map(_draw_page, whole.cut(ACROSS * MOST_DOWN, ACROSS))


def _draw_page(page: Page) -> Drawing:
    n_panels = len(page.panels)
    size = (4.4, 2.8) if n_panels == 1 else (3.1, 2.4) if n_panels in (2, 4) else (2.1, 1.9)
    height = min(size[1], (canvas.PAGE_HEIGHT - 1) / np.ceil(n_panels / ACROSS))
    figure, axes = canvas.panels(n_panels, size[0], height, ACROSS)
    handles: dict[str, Any] = {}
    is_cut = [_draw_panel(ax, panel, handles) for ax, panel in zip(axes, page.panels, strict=True)]
    canvas.title_panels(axes, [panel.title for panel in page.panels], inner_margin=0.45)
    canvas.label_axes(figure, axes, "Evaluations", "Best fitness (lower is better)")
    canvas.legend(figure, handles, [line.label for line in page.methods if line.weight == "bold"])
    text = [
        "A line is the best fitness that a search has found so far, averaged over its runs. Fitness is the "
        "error within the training rows plus a penalty for size, so it is not a test score."
    ]
    if n_panels > 1:
        text.append("Each panel has its own scale.")
    if any(is_cut):
        text.append("High early values lie above the axis, so that the ends can be told apart.")
    text += page.fitness_notes()
    return Drawing(
        figure, page.title("Convergence of the searches"), page.caption(" ".join(text)), page.suffix
    )


def _draw_panel(ax: Axes, panel: Panel, handles: dict[str, Any]) -> bool:
    """Returns whether some values lie above the axis."""
    spent = checkpoints([line.series for line in panel.lines])
    curves = [mean_curve(line.series, spent) for line in panel.lines]
    low, high = fitness_range(spent, curves)
    for position, (line, curve) in enumerate(zip(panel.lines, curves, strict=True)):
        # Each line has its markers at other places, so that they show even where the lines coincide.
        shares = (np.arange(MARKERS_ON_A_LINE) + (position + 0.5) / len(curves)) / MARKERS_ON_A_LINE
        in_view = np.flatnonzero(curve <= high)
        marked = in_view[(len(in_view) * (EARLY + (1 - EARLY) * shares)).astype(int)].tolist()
        handles[line.label] = ax.plot(spent, curve, markevery=marked, **line.style.line())[0]
    margin = 0.06 * (high - low) or 0.05 * high or 0.01
    ax.set(xlim=(0, spent[-1] * 1.02), ylim=(low - margin, high + margin))
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))
    ax.grid()
    return bool(np.nanmax(curves) > high + margin)


def fitness_range(spent: Array, curves: Sequence[Array]) -> tuple[float, float]:
    """From the best end to above the worst, and as far up as a typical search is after its early part."""
    ends = np.nanmin(curves, axis=1)
    later = [curve[spent >= EARLY * spent[np.isfinite(curve)][-1]] for curve in curves]
    low, worst = ends.min(), ends.max()
    high = max(np.median([np.nanmax(each) for each in later]), worst + 0.25 * (worst - low))
    highest = np.nanmax(curves)
    return low, min(high, highest) if high > low else highest
