"""Figures of predicted risks: the calibration plot and the decision curve."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.names import display_names
from fsrun.analysis.prose.wording import fixed
from fsrun.analysis.statistics.risks import Pool, gives_risks, net_benefit, smooth
from fsrun.analysis.statistics.series import Series, group_by
from fsrun.analysis.statistics.significance import wilson
from fsrun.arrays import Array
from fsrun.report.figures import canvas
from fsrun.report.figures.canvas import COLOURS, Drawing
from fsrun.report.figures.styles import Styles, at_most

MOST_BINS, FEWEST_BINS, ROWS_IN_A_BIN = 10, 3, 25
_SHOWN_SHARE = 0.99  # Of the risks. A few high ones would squeeze the rest into a corner.
_RUG = 0.12  # The height of the histogram, as a share of the axis.
_GREY = "#888888"


def _over(many: Sequence[Series]) -> str:
    pooled = f", pooled over {notes.cells_text(many)}" if any(len(each.places) > 1 for each in many) else ""
    splits = "" if len(group_by(many, "split")) > 1 else f", {many[0].split}"
    data = many[0].data
    return (
        f"{data.display_name}{splits}{pooled}. The risk is that of class {data.classes[data.positive or 0]}."
    )


def _upper_end(pools: Sequence[Pool], *also: float) -> float:
    """A round risk above nearly all that were predicted."""
    highest = max(*(np.quantile(pool.risks, _SHOWN_SHARE) for pool in pools), *also)
    return next((end for end in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6) if highest < end), 1.0)


def risk_groups(pool: Pool) -> Array:
    """For groups of about equal size: the mean risk, the share of events, and the ends of its interval."""
    n_bins = min(max(pool.n_rows // ROWS_IN_A_BIN, FEWEST_BINS), MOST_BINS)
    bins = np.quantile(pool.risks, np.arange(1, n_bins) / n_bins).searchsorted(pool.risks)
    groups = []
    for number in np.unique(bins):
        part = pool.take(bins == number)
        size = max(round(len(part.rows) * pool.n_rows / len(pool.rows)), 1)  # Repeats add no rows.
        share = part.events.mean()
        groups.append((part.risks.mean(), share, *wilson(round(share * size), size)))
    return np.array(groups).T


def _draw_calibration(ax: Axes, pool: Pool, groups: Array, end: float) -> None:
    ax.plot([0, end], [0, end], color=_GREY, linewidth=0.7, linestyle="--")
    lowest, highest = np.quantile(pool.risks, [1 - _SHOWN_SHARE, _SHOWN_SHARE])
    points = np.linspace(lowest, highest, 40)
    ax.plot(points, smooth(pool.risks, pool.events, points), color=COLOURS[0])
    risk, share, low, high = groups
    ax.vlines(risk, low, high, color="#222222", linewidth=0.6)
    ax.plot(risk, share, "o", color="#222222", markersize=2.8)
    counts, edges = np.histogram(pool.risks, 40, (0, end))
    floor = -(_RUG + 0.02) * end
    heights = _RUG * end * counts / max(counts.max(), 1)
    ax.stairs(floor + heights, edges, baseline=floor, fill=True, color="#b8c0c8")
    figures = {"Intercept": pool.intercept().value, "Slope": pool.slope().value}
    text = "\n".join(f"{name} {fixed(value, 2)}" for name, value in figures.items() if np.isfinite(value))
    ax.text(0.04, 0.97, text, transform=ax.transAxes, va="top", fontsize=7, in_layout=False)
    ticks = np.linspace(0, end, 4 if end in (0.3, 0.6) else 5 if end in (0.02, 0.2, 0.4) else 6)
    ax.set(xlim=(-0.02 * end, 1.02 * end), ylim=(floor, 1.02 * end), xticks=ticks, yticks=ticks)
    ax.grid()


def calibration(many: Sequence[Series]) -> Iterator[Drawing]:
    if not (every := list(filter(gives_risks, many))):
        return
    shown = every[: canvas.MOST_PANELS]
    pools = [Pool.of(series) for series in shown]
    groups = [risk_groups(pool) for pool in pools]
    end = _upper_end(pools, *(each[3].max() for each in groups))
    size = (3.0, 3.0) if len(shown) == 1 else (2.15, 2.25)
    across = min(len(group_by(shown, "method")), 3) if len(shown) > 3 else 3
    figure, axes = canvas.panels(len(shown), *size, across, sharex=True, sharey=True)
    for pool, own, ax in zip(pools, groups, axes, strict=True):
        _draw_calibration(ax, pool, own, end)
    names, one_split = display_names(shown), len(group_by(shown, "split")) == 1
    titles = [names[each.method.name] + ("" if one_split else f" at {each.split}") for each in shown]
    canvas.title_panels(axes, titles)
    canvas.label_axes(figure, axes, "Predicted risk", "Observed share of events")
    caption = (
        f"{_over(shown)} Correct risks lie on the dashed line. The curve is a lowess smooth. Points are "
        "groups of rows with similar risks, with 95% intervals that take the rows as independent. The grey "
        "bars show how many rows have each risk."
    )
    yield Drawing(figure, "Calibration plot", caption + canvas.left_out(len(shown), len(every), "methods"))


def decision(many: Sequence[Series], styles: Styles) -> Iterator[Drawing]:
    if not (every := list(filter(gives_risks, many))):
        return
    methods = styles.lines([some[0] for some in group_by(every, "method").values()])
    lines = {line.series.method.name: line for line in at_most(methods, canvas.MOST_LINES)}
    pools = {each: Pool.of(each) for each in every if each.method.name in lines}
    end = _upper_end(list(pools.values()), *(1.5 * pool.events.mean() for pool in pools.values()))
    thresholds = np.linspace(0, end, 101)[1:-1]
    splits = group_by(pools, "split")
    figure, axes = canvas.panels(len(splits), *((3.6, 2.6) if len(splits) == 1 else (2.9, 2.3)), 2)
    handles: dict[str, Any] = {}
    for ((split,), some), ax in zip(splits.items(), axes, strict=True):
        for series in some:
            line, pool = lines[series.method.name], pools[series]
            benefit = net_benefit(pool.risks, pool.events, thresholds)
            marked = slice(5 + 7 * len(ax.lines) % 25, None, 25)  # Each line has its markers elsewhere.
            handles[line.label] = ax.plot(thresholds, benefit, **line.style.line(), markevery=marked)[0]
        events = pools[some[0]].events
        everyone = net_benefit(np.ones(len(events)), events, thresholds)
        defaults = {
            "Treat all": ax.plot(thresholds, everyone, color=_GREY, linewidth=0.9)[0],
            "Treat none": ax.axhline(0, color="#222222", linewidth=0.9),
        }
        top = max(events.mean(), 0.001)
        ax.set(xlim=(0, end), ylim=(-0.15 * top, 1.05 * top), title=split if len(splits) > 1 else "")
        ax.grid()
    canvas.label_axes(figure, axes, "Threshold: the risk from which a row is treated", "Net benefit")
    canvas.legend(figure, handles | defaults)
    caption = (
        f"{_over(list(pools))} Net benefit is the true positives per row, less the false positives "
        "weighted by the odds of the threshold. A model is useful at the thresholds where it lies above both "
        "treating all and treating none."
    )
    cut = canvas.left_out(len(lines), len(methods), "methods")
    yield Drawing(figure, "Decision curves", caption + cut)
