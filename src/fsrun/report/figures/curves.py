"""Line and point figures: differences, convergence, score against size, and ROC."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter
from sklearn.metrics import roc_curve

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.caveats import confounding
from fsrun.analysis.prose.names import display_names
from fsrun.analysis.prose.wording import in_sentence
from fsrun.analysis.statistics.comparisons import Comparison, main_metric
from fsrun.analysis.statistics.series import Series, mean_of, spread_of
from fsrun.arrays import Array
from fsrun.metrics import Outcome
from fsrun.report.figures import canvas
from fsrun.report.figures.canvas import COLOURS, Drawing, short
from fsrun.report.figures.styles import Style, Styles, at_most, by_classifier

MOST_DIFFERENCES = 60
FEW_LINES = 8  # More need larger panels.
FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
Draw = Callable[[Axes, Series, Style], Any]  # Returns the legend's handle.


def _lines(
    many: Sequence[Series], styles: Styles, draw: Draw, x: str, y: str
) -> tuple[Figure, list[Axes], str]:
    """Panels on one scale, with one legend. Also returns a sentence on what is left out."""
    panels = [
        (title, at_most(styles.lines(some), canvas.MOST_LINES))
        for title, some in by_classifier(many)[: canvas.MOST_PANELS]
    ]
    crowded = max(len(lines) for _, lines in panels) > FEW_LINES
    size = (3.6, 2.6) if len(panels) == 1 else (3.1, 2.6) if crowded else (2.25, 1.9)
    if crowded and len(panels) == 1:
        size = (4.6, 3.2)
    figure, axes = canvas.panels(len(panels), *size, 2 if crowded else 3, sharex=True, sharey=True)
    handles: dict[str, Any] = {}
    drawn = []
    for (_, lines), ax in zip(panels, axes, strict=True):
        handles |= {line.label: draw(ax, line.series, line.style) for line in lines}
        drawn += lines
        ax.grid()
    canvas.title_panels(axes, [title for title, _ in panels])
    canvas.label_axes(figure, axes, x, y)
    canvas.legend(figure, handles, [line.label for line in drawn if line.weight == "bold"])
    return figure, axes, canvas.left_out(len(drawn), len(many), "methods")


def _over(many: Sequence[Series]) -> str:
    return f"{many[0].data.display_name}, {many[0].split}, {notes.cells_text(many)}."


def size(many: Sequence[Series], styles: Styles) -> Iterator[Drawing]:
    metric = main_metric(many)

    def draw(ax: Axes, series: Series, style: Style) -> Any:
        sizes = list(series.common_panels) if series.primary == metric and series.has_tested_panels else []
        scores = [mean_of(series.panels[each].test_scores) for each in sizes]
        ax.plot(sizes, scores, **style.line(marker=""))
        x, y = series.mean("n_features"), series.mean(metric.name)
        dx, dy = spread_of(series.values("n_features")), spread_of(series.values(metric.name))
        cross = [max(x - dx, 1), x + dx, np.nan, x, x], [y, y, np.nan, y - dy, y + dy]
        ax.plot(*cross, color=style.colour, linewidth=0.6)
        return ax.plot(x, y, **style.line(linestyle="", markersize=style.marker_size + 1, zorder=3))[0]

    scored = [series for series in many if not np.isnan(series.mean(metric.name))]
    has_curves = any(series.has_tested_panels for series in scored)
    if len({series.mean("n_features") for series in scored}) < 2 and not has_curves:
        return
    label = f"Test {in_sentence(metric.label)}"
    figure, axes, cut = _lines(scored, styles, draw, "Features", label)
    if max(series.mean("n_features") for series in scored) > notes.WIDE:
        axes[0].set_xscale("log")
        axes[0].xaxis.set_major_locator(LogLocator(subs=[1, 3] if len(axes) < 3 else [1]))
        axes[0].xaxis.set_major_formatter("{x:,.0f}")
        axes[0].xaxis.set_minor_formatter(NullFormatter())
    else:
        axes[0].set_xlim(left=0)
        axes[0].xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    caption = ""
    if len(many[0].places) > 1:
        caption += " Points are means, and error bars are one standard deviation."
    if has_curves:
        caption += " Curves follow the best subset at each size."
    yield Drawing(figure, "Score against the number of features", f"{_over(many)}{caption}{cut}")


def mean_roc(outcomes: Sequence[Outcome]) -> Array:
    """The true positive rate at each of FALSE_POSITIVE_RATES, over splits and any classes that count."""
    curves = []
    for outcome in outcomes:
        tested = np.unique(outcome.truth)  # As in the AUC, a class with no test rows is left out.
        if outcome.scores is not None and len(tested) > 1:
            numbers = tested if outcome.positive is None else [outcome.positive]
            points = [roc_curve(outcome.truth == n, outcome.scores[:, n])[:2] for n in numbers]
            curves.append(np.mean([np.interp(FALSE_POSITIVE_RATES, *each) for each in points], axis=0))
    return np.mean(curves, axis=0)


def roc(many: Sequence[Series], styles: Styles) -> Iterator[Drawing]:
    def draw(ax: Axes, series: Series, style: Style) -> Any:
        if not ax.lines:
            ax.plot([0, 1], [0, 1], color="#aaaaaa", linewidth=0.6)
        curve = np.append(0, FALSE_POSITIVE_RATES), np.append(0, mean_roc(series.predictions))
        marked = (0.05 + 0.618 * len(ax.lines) % 1 * 0.4, 0.4)  # Each line starts its markers elsewhere.
        return ax.plot(*curve, **style.line(), markevery=marked, label=f"{series.mean('auc'):.3f}")[0]

    if scored := [series for series in many if series.data.classes and series.mean("auc") >= 0]:
        figure, axes, cut = _lines(scored, styles, draw, "False positive rate", "True positive rate")
        for ax in axes:
            curves, areas = ax.get_legend_handles_labels()
            layout: dict[str, Any] = {"loc": "lower right", "labelspacing": 0.2, "title_fontsize": 7.5}
            layout |= {"handlelength": 2.6, "ncols": 1 + len(curves) // 13, "columnspacing": 0.8}
            ax.add_artist(Legend(ax, curves, areas, title="AUC", **layout)).set_in_layout(False)
        averaged = ["The curves and their AUCs are means over the splits."] if len(many[0].places) > 1 else []
        caption = " ".join([_over(many), *averaged, *notes.class_notes(scored, ["auc"])])
        yield Drawing(figure, "ROC curves", caption + cut)


def differences(comparisons: Sequence[Comparison]) -> Iterator[Drawing]:
    """A forest plot, with a panel for each kind of baseline."""
    if not comparisons:
        return
    metric = main_metric([each.ours for each in comparisons])
    alike = [each for each in comparisons if each.ours.primary == metric]
    methods = list(dict.fromkeys(each.ours for each in alike))
    classifiers = list(dict.fromkeys(series.method.classifier for series in methods))
    shown = sorted(methods, key=lambda series: classifiers.index(series.method.classifier))[:MOST_DIFFERENCES]
    sides = sorted({each.against for each in alike})
    factor, unit = (100, " (points)") if metric.unit == "share" else (1, "")
    figure, axes = canvas.panels(
        len(sides), 3.4 if len(sides) > 1 else 5.2, 0.45 + 0.15 * len(shown), sharex=True, sharey=True
    )
    for against, ax in zip(sides, axes, strict=True):
        ax.axvline(0, color="#222222", linewidth=0.6)
        for finding, colour in (("better", COLOURS[2]), ("worse", COLOURS[5]), ("no", COLOURS[0])):
            here = [each for each in alike if each.against == against and each.ours in shown]
            here = [each for each in here if each.result.startswith(finding)]
            y = [shown.index(each.ours) for each in here]
            bounds = [(each.difference.value, each.difference.low, each.difference.high) for each in here]
            value, low, high = factor * np.reshape(bounds, (-1, 3)).T
            ax.hlines(y, low, high, color=colour, linewidth=1.2)
            ax.plot(value, y, "o", color=colour, mfc="white" if finding == "no" else colour, markersize=4)
        ax.set_title(f"Against {short(against.name)}")
        ax.set_xlabel(f"Change in test {in_sentence(metric.label)}{unit}")
        ax.grid(axis="x")
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
    names = display_names(methods)
    axes[0].set_yticks(range(len(shown)), [short(names[series.method.name]) for series in shown])
    axes[0].set_ylim(len(shown) - 0.4, -0.6)
    side = "left" if metric.lower_is_better else "right"
    caption = (
        f"{_over(shown)} Lines are 95% confidence intervals. A point to the {side} of zero means that the "
        "selector did better. A filled point is a detectable difference after Holm's correction."
    )
    others = list(confounding([each for each in alike if each.ours in shown]))
    title = "Each method against its baselines" if others else "What selection changed"
    cut = canvas.left_out(len(shown), len({each.ours for each in comparisons}), "methods")
    yield Drawing(figure, title, " ".join([caption, *others]) + cut)
