"""Critical-difference diagrams: mean ranks over the data sets, with bars over methods not told apart."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.names import classifier_name, display_names
from fsrun.analysis.prose.wording import in_sentence, p_equals
from fsrun.analysis.statistics.ranks import Ranks, rank_methods
from fsrun.analysis.statistics.rivals import like_with_like
from fsrun.analysis.statistics.series import Series, by_target_kind, group_by
from fsrun.analysis.statistics.significance import ALPHA
from fsrun.config.outputs import FigureSpec
from fsrun.report.figures import canvas
from fsrun.report.figures.boxes import measure_label
from fsrun.report.figures.canvas import Drawing
from fsrun.report.figures.styles import Line, Styles
from fsrun.wording import listed

_ROW, _BAR = 0.16, 0.075  # Inches, for a name and for a bar.
_WIDEST_NAME = 1.75
_NAME_STYLE: dict[str, Any] = {
    "textcoords": "offset points",
    "va": "center",
    "size": 7.5,
    "annotation_clip": False,
}
_BAR_STYLE: dict[str, Any] = {"color": "#222222", "linewidth": 2.6, "solid_capstyle": "round", "zorder": 3}


def critical_difference(
    many: Sequence[Series], styles: Styles, spec: FigureSpec, compare: str | None
) -> Iterator[Drawing]:
    names: Sequence[str | None] = spec.metrics or (None, "fitness", "n_features")
    for group in like_with_like(many, compare):
        classifier = classifier_name(group[0].method) if len(group_by(group, "classifier")) == 1 else ""
        place = [group[0].split] if len(group_by(many, "split")) > 1 else []
        if classifier and len(group_by(many, "classifier")) > 1:
            place.append(classifier)
        scope = f", with {classifier}" if classifier else ""
        if len(by_target_kind(many)) > 1:
            place.append(group[0].data.task)
            scope += f", on the {group[0].data.task} data sets"
        for ranks in (each for name in names for each in rank_methods(group, name)):
            figure = _draw(ranks, styles.lines(list(ranks.mean_ranks)))
            title = f"Mean ranks by {in_sentence(measure_label(ranks.name))}{scope}"
            suffix = [ranks.name, *place] if len(names) > 1 else place
            yield Drawing(figure, title, _caption(ranks, group), suffix)


def _draw(ranks: Ranks, lines: Sequence[Line]) -> Figure:
    """The better half is named on the left. Heights are in inches below the scale."""
    k, n_left = len(lines), math.ceil(len(lines) / 2)
    first_name = 0.22 + _BAR * len(ranks.groups)
    depth = first_name + _ROW * (n_left - 0.5)
    labels = [canvas.fitted(line.label, _WIDEST_NAME) for line in lines]
    width = min(2.8 + 0.2 * k, 4.8) + 2 * max(map(canvas.inches, labels))
    figure, (ax,) = canvas.panels(1, width, depth + 0.1)
    overhang = 0.03 * (k - 1)
    for position, (line, label) in enumerate(zip(lines, labels, strict=True)):
        rank = ranks.mean_ranks[line.series]
        if position < n_left:
            row, x, text, side, gap = position, 1 - overhang, f"{label}  {rank:.2f}", "right", -6
        else:
            row, x, text, side, gap = k - 1 - position, k + overhang, f"{rank:.2f}  {label}", "left", 6
        y = first_name + _ROW * row
        style = line.style.line(linestyle="-", linewidth=0.8 * line.style.width, clip_on=False)
        ax.plot([rank, rank, x], [0, y, y], markevery=[2], **style)
        ax.annotate(text, (x, y), (gap, 0), ha=side, weight=line.weight, **_NAME_STYLE)
    for number, group in enumerate(ranks.groups):
        ends = [ranks.mean_ranks[group[0]], ranks.mean_ranks[group[-1]]]
        ax.plot(ends, [0.12 + _BAR * number] * 2, clip_on=False, **_BAR_STYLE)
    _draw_scale(ax, k, depth, f"Mean rank by {in_sentence(measure_label(ranks.name))} (1 is best)")
    return figure


def _draw_scale(ax: Axes, k: int, depth: float, label: str) -> None:
    ticks = MaxNLocator(15, steps=[1, 2, 5, 10], integer=True).tick_values(1, k)
    ax.set(xticks=sorted({1, *(int(tick) for tick in ticks if 2 <= tick <= k)}), yticks=[])
    ax.set(xlim=(1, k), ylim=(depth, 0), xlabel=label)
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)


def _caption(ranks: Ranks, group: Sequence[Series]) -> str:
    text = [
        f"The methods are ranked by their mean on each of {ranks.n_datasets} data sets, and the ranks are "
        f"averaged. The split is {ranks.split} ({notes.cells_text(ranks.series)})."
    ]
    if ranks.friedman.p_value < ALPHA:
        text.append(
            f"Friedman's test finds that some methods differ ({p_equals(ranks.friedman.p_value)}). A thick "
            "bar joins methods of which no two are told apart by Wilcoxon's signed-rank test with Holm's "
            f"correction, at the {ALPHA:.0%} level (Benavoli et al. 2016)."
        )
    else:
        text.append("Friedman's test detects no difference, so one thick bar joins all the methods.")
    if ranks.groups:
        text.append("A bar does not show that the methods are equally good.")
    k = len(ranks.series)
    least_p_value = math.comb(k, 2) * 2 / 2**ranks.n_datasets  # If one method wins on every data set.
    if least_p_value >= ALPHA and [k] == [len(each) for each in ranks.groups]:
        text.append(f"With {k} methods, {ranks.n_datasets} data sets are too few to tell any two apart.")
    ranked = {series.method.name for series in ranks.series}
    if unranked := [name for method, name in display_names(group).items() if method not in ranked]:
        text.append(f"Methods without a comparable value on every data set are left out: {listed(unranked)}.")
    return " ".join(text)
