"""Critical-difference diagrams: mean ranks over the data sets, with bars over methods not told apart."""

import math
from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.names import classifier_name, display_names
from fsrun.analysis.prose.wording import in_sentence, p_equals
from fsrun.analysis.statistics.ranks import Ranks, rank_methods
from fsrun.analysis.statistics.rivals import like_with_like
from fsrun.analysis.statistics.series import Series, group_by
from fsrun.analysis.statistics.significance import ALPHA
from fsrun.config.outputs import FigureSpec
from fsrun.report.figures import canvas
from fsrun.report.figures.boxes import measure_label
from fsrun.report.figures.canvas import Drawing
from fsrun.report.figures.styles import Line, Styles
from fsrun.wording import listed

_ROW, _BAR = 0.16, 0.075  # Inches, for a name and for a bar.
_WIDEST_NAME = 1.75


def critical_difference(
    many: Sequence[Series], styles: Styles, spec: FigureSpec, compare: str | None
) -> Iterator[Drawing]:
    names = spec.metrics or [None, "fitness", "n_features"]
    for group in like_with_like(many, compare):
        classifier = classifier_name(group[0].method) if len(group_by(group, "classifier")) == 1 else ""
        place = [group[0].split] if len(group_by(many, "split")) > 1 else []
        if classifier and len(group_by(many, "classifier")) > 1:
            place.append(classifier)
        for ranks in (each for name in names for each in rank_methods(group, name)):
            title = f"Mean ranks by {in_sentence(measure_label(ranks.name))}"
            yield Drawing(
                _draw(ranks, styles.lines(list(ranks.mean_ranks))),
                f"{title}, with {classifier}" if classifier else title,
                _caption(ranks, group),
                [ranks.name, *place] if len(names) > 1 else place,
            )


def _draw(ranks: Ranks, lines: Sequence[Line]) -> Figure:
    """The better half is named on the left. Heights are in inches below the scale."""
    k, n_left = len(lines), math.ceil(len(lines) / 2)
    first_name = 0.22 + _BAR * len(ranks.groups)
    depth = first_name + _ROW * (n_left - 0.5)
    labels = [canvas.fitted(line.label, _WIDEST_NAME) for line in lines]
    figure, (ax,) = canvas.panels(
        1, min(2 + 0.2 * k, 4) + 2 * max(map(canvas.inches, labels)) + 0.8, depth + 0.1
    )
    for position, (line, label) in enumerate(zip(lines, labels, strict=True)):
        rank, is_left = ranks.mean_ranks[line.series], position < n_left
        y, edge = first_name + _ROW * (position if is_left else k - 1 - position), 1 if is_left else k
        edge += (k - 1) * (-0.03 if is_left else 0.03)
        style = line.style.line | {"linestyle": "-", "linewidth": 0.8 * line.style.width, "clip_on": False}
        ax.plot([rank, rank, edge], [0, y, y], markevery=[2], **style)
        text = f"{label}  {rank:.2f}" if is_left else f"{rank:.2f}  {label}"
        place = {"ha": "right" if is_left else "left", "va": "center", "annotation_clip": False}
        ax.annotate(
            text,
            (edge, y),
            (-6 if is_left else 6, 0),
            textcoords="offset points",
            fontsize=7.5,
            weight=line.weight,
            **place,
        )
    for number, group in enumerate(ranks.groups):
        ends = [ranks.mean_ranks[group[0]], ranks.mean_ranks[group[-1]]]
        ax.plot(
            ends,
            [0.12 + _BAR * number] * 2,
            color="#222222",
            linewidth=2.6,
            solid_capstyle="round",
            zorder=3,
            clip_on=False,
        )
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
        text.append("Friedman's test finds no difference, so one thick bar joins all the methods.")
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
