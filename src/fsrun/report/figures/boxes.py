"""Box plots over the runs of each method, with a panel for each data set."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.wording import in_sentence
from fsrun.analysis.statistics.comparisons import main_metric
from fsrun.analysis.statistics.series import Series, by_target_kind, defined
from fsrun.analysis.tables.pivot import metric_label
from fsrun.config.outputs import MEASURES, FigureSpec
from fsrun.report.figures import canvas
from fsrun.report.figures.canvas import Drawing
from fsrun.report.figures.pages import Page, Panel, uncut_pages
from fsrun.report.figures.styles import COMPARED, Line, Styles

MOST_BOXES = 60
_ROW, _AROUND_ROWS = 0.125, 0.45  # Inches: for a box, and for a panel's title and numbers.
_NARROWEST, _WIDEST_NAME = 1.25, 2.0
_HALF_BOX = 0.32
_SIZES = ("n_features", "selection_ratio")
_INK = "#222222"


def boxes(many: Sequence[Series], styles: Styles, spec: FigureSpec) -> Iterator[Drawing]:
    subjects = _subjects(many, spec)
    for name, some in subjects:
        usable = [
            series
            for series in some
            if spec.reads(name, series.data.name, series.data.task)
            and len(series.places) > 1
            and len(defined(series.cell_values(name)))
            and (series.selects or name not in _SIZES)  # The full size would squash the others.
        ]
        for whole in uncut_pages(usable, styles, MOST_BOXES):
            for page, figure in _draw_pages(whole, name, name in spec.percent):
                title = page.title(f"{measure_label(name)} in each run")
                suffix = [name, *page.suffix] if len(subjects) > 1 else page.suffix
                yield Drawing(figure, title, page.caption(_caption(page, name)), suffix)


def _draw_pages(whole: Page, name: str, in_percent: bool) -> Iterator[tuple[Page, Figure]]:
    methods = whole.methods
    labels = [canvas.fitted(line.label, _WIDEST_NAME) for line in methods]
    margin = max(map(canvas.inches, labels)) + 0.15
    most_across = min(int((canvas.PAGE_WIDTH - margin) / _NARROWEST), 4 if len(whole.panels) > 9 else 3)
    height = _AROUND_ROWS + max(_ROW * len(methods), 0.6)
    most_down = max(int((canvas.PAGE_HEIGHT - 0.4) / height), 1)
    for page in whole.cut(most_across * most_down, most_across):
        across = min(len(page.panels), most_across)
        figure, axes = canvas.panels(len(page.panels), 3.4 + margin / across, height, across)
        for ax, panel in zip(axes, page.panels, strict=True):
            _draw_panel(ax, panel, methods, name, 100 if in_percent else 1)
            ax.locator_params(axis="x", nbins=max(6 // across, 3))
            _name_rows(ax, methods, labels)
        canvas.title_panels(axes, [panel.title for panel in page.panels], margin)
        canvas.label_axes(figure, axes, measure_label(name) + (" (%)" if in_percent else ""), "")
        yield page, figure


def _subjects(many: Sequence[Series], spec: FigureSpec) -> list[tuple[str, Sequence[Series]]]:
    """Each metric, with the series that it is shown for."""
    if spec.metrics:
        return [(name, many) for name in spec.metrics]
    scores = [(main_metric(some).name, some) for some in by_target_kind(many)]
    return [*scores, ("fitness", many), ("n_features", many)]


def measure_label(name: str) -> str:
    if name == "n_features":
        return "Number of features"
    return metric_label(name) if name in MEASURES else f"Test {in_sentence(metric_label(name))}"


def _draw_panel(ax: Axes, panel: Panel, methods: Sequence[Line], name: str, factor: int) -> None:
    """A few collections, since `Axes.boxplot` makes seven artists for every box and takes far longer."""
    rows = [line.name for line in methods]
    values = [factor * defined(line.series.cell_values(name)) for line in panel.lines]
    y = [rows.index(line.name) for line in panel.lines]
    outlines, whiskers, medians, outliers = [], [], [], []
    summaries = boxplot_stats(values)
    for row, box in zip(y, summaries, strict=True):
        top, bottom = row - _HALF_BOX, row + _HALF_BOX
        outlines.append([(box["q1"], top), (box["q3"], top), (box["q3"], bottom), (box["q1"], bottom)])
        whiskers.append([(box["whislo"], row), (box["whishi"], row)])
        medians.append([(box["med"], top), (box["med"], bottom)])
        outliers += [(value, row) for value in box["fliers"]]
    colours = [line.style.colour for line in panel.lines]
    tints = 1 - 0.4 * (1 - np.array([to_rgb(colour) for colour in colours]))
    ax.add_collection(LineCollection(whiskers, colors=colours, linewidths=0.8, zorder=2))
    ax.add_collection(
        PolyCollection(outlines, facecolors=tints, edgecolors=colours, linewidths=0.6, zorder=2)
    )
    ax.add_collection(LineCollection(medians, colors=_INK, linewidths=1.1, zorder=3))
    ax.plot(*np.reshape(outliers, (-1, 2)).T, "o", color=_INK, markersize=1.6, markeredgewidth=0)
    ax.plot([box["mean"] for box in summaries], y, "D", color=_INK, markersize=2.4, mfc="white", mew=0.5)
    is_count = all((each == each.round()).all() for each in values)
    ax.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 2.5, 5, 10], integer=is_count))
    ax.grid(axis="x")


def _name_rows(ax: Axes, methods: Sequence[Line], labels: Sequence[str]) -> None:
    """Only the first panel of a row has the names. The compared method's row is shaded in all of them."""
    is_first = ax.get_subplotspec().is_first_col()  # type: ignore[union-attr]
    ax.set_yticks(*((range(len(labels)), labels) if is_first else ([], [])), fontsize=canvas.SMALLEST_TEXT)
    for text, line in zip(ax.get_yticklabels(), methods, strict=False):
        text.set_fontweight(line.weight)
    for row, line in enumerate(methods):
        if line.style is COMPARED:
            ax.axhspan(row - 0.5, row + 0.5, color="#e4e4e4", linewidth=0, zorder=0)
    ax.set_ylim(len(methods) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def _caption(page: Page, name: str) -> str:
    text = [
        "A box spans the middle half of a method's runs. Its line is the median, and its diamond is the "
        "mean. Whiskers reach the furthest runs within 1.5 times the length of the box, and dots are runs "
        "beyond them."
    ]
    if len(page.panels) > 1:
        text.append("Each panel has its own scale.")
    if name in _SIZES:
        text.append("Only methods that select features are shown.")
    if name == "fitness":
        text.append(
            "Lower fitness is better. It is measured within the training rows, so it is not a test score."
        )
        text += page.fitness_notes()
    if any(len(defined(series.cell_values(name))) < len(series.finished) for series in page.series):
        text.append("Runs with no value are left out.")
    return " ".join([*text, *notes.class_notes(page.series, [name])])
