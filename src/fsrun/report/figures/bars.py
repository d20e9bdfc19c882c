"""Bar charts of any pivot, with published numbers marked."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fsrun.analysis import notes
from fsrun.analysis.pivot import HEADINGS, Key, Pivot, Sample
from fsrun.analysis.series import defined
from fsrun.analysis.study import Study
from fsrun.analysis.wording import listed
from fsrun.config.outputs import FigureSpec
from fsrun.report.figures import canvas
from fsrun.report.figures.canvas import COLOURS, Drawing, short

MOST_FILES = 60
MOST_GROUPS = 40
_HATCHES = ["", "////", "...."]


def bars(study: Study, spec: FigureSpec) -> Iterator[Drawing]:
    chart = _Chart(study, Pivot(study.series, spec))
    files = chart.pivot.levels(chart.pivot.layout["each"])
    for file in files[:MOST_FILES]:
        yield chart.draw(file, canvas.left_out(min(len(files), MOST_FILES), len(files), "charts"))


class _Chart:
    def __init__(self, study: Study, pivot: Pivot) -> None:
        self.study, self.pivot = study, pivot
        self.samples = pivot.arranged(*(pivot.layout[key] for key in ("each", "panels", "series", "x")))
        self.published = {id(claim.sample): claim.value for claim in study.claims(pivot).values()}

    def _label(self, place: str, key: Key) -> str:
        return ", ".join(self.pivot.shown(self.pivot.layout[place], key))

    def draw(self, file: Key, cut: str) -> Drawing:
        here = {key[1:]: sample for key, sample in self.samples.items() if key[0] == file}
        levels = []
        limits = {"panels": canvas.MOST_PANELS, "series": len(COLOURS) * len(_HATCHES), "x": MOST_GROUPS}
        for position, (place, most) in enumerate(limits.items()):
            used = {key[position] for key in here}
            found = [key for key in self.pivot.levels(self.pivot.layout[place]) if key in used]
            levels.append(found[:most])
            cut += canvas.left_out(len(found[:most]), len(found), f"values of `{place}`")
        panels, series, groups = levels
        width = min(max(2.55, len(groups) * max(0.13 * (len(series) + 1), 0.5)), 9.0)
        figure, axes = canvas.panels(len(panels), width, 2.0, max(1, int(8.5 / width)))
        handles: dict[str, Any] = {}
        raised = False
        for panel, ax in zip(panels, axes, strict=True):
            rows = {self._label("series", one): [here.get((panel, one, x)) for x in groups] for one in series}
            raised |= self._draw_panel(ax, rows, handles)
            labels = [short(self._label("x", x), 30) for x in groups]
            crowded = max(map(len, labels)) * 0.062 > width / len(groups)
            ax.set_xticks(
                range(len(groups)),
                labels,
                **({"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}),
            )
            ax.set_title(
                short(", ".join(filter(None, [self._label("each", file), self._label("panels", panel)])), 50)
            )
            if crowded and panel == panels[0]:
                figure.set_figheight(figure.get_figheight() + 0.03 * max(map(len, labels)))
        if "" in handles:
            handles = {label or "Ours": handle for label, handle in handles.items()}
        if len(handles) > 1:
            canvas.legend(figure, dict(sorted(handles.items(), key=lambda pair: pair[0] == "Published")))
        title = self.pivot.title() + (f": {self._label('each', file)}" if file else "")
        return Drawing(figure, title, self._caption(list(here.values()), raised) + cut, file)

    def _whisker(self, sample: Sample | None) -> tuple[float, float]:
        if sample is None:
            return np.nan, np.nan
        if sample.planned > 1 or "class" in self.pivot.dimensions:
            return sample.mean - sample.spread, sample.mean + sample.spread
        return self.study.sample_interval(sample)

    def _draw_panel(self, ax: Axes, rows: dict[str, list[Sample | None]], handles: dict[str, Any]) -> bool:
        """Returns whether the axis starts above zero."""
        step = (0.8 if len(rows) > 1 else 0.6) / len(rows)
        for position, (label, samples) in enumerate(rows.items()):
            x = np.arange(len(samples)) + (position - (len(rows) - 1) / 2) * step
            lap, colour = divmod(position, len(COLOURS))
            style = {"color": COLOURS[colour], "hatch": _HATCHES[lap], "edgecolor": "white", "linewidth": 0.4}
            drawn = ax.bar(x, [sample.mean if sample else np.nan for sample in samples], step, **style)
            handles[label] = drawn
        samples = [sample for row in rows.values() for sample in row]
        offsets = (np.arange(len(rows)) - (len(rows) - 1) / 2) * step
        x = (offsets[:, None] + np.arange(len(samples) // len(rows))).ravel()
        low, high = np.array([self._whisker(sample) for sample in samples]).T
        ax.vlines(x, low, high, color="#222222", linewidth=0.6)
        theirs = np.array([self.published.get(id(sample), np.nan) for sample in samples])
        if len(defined(theirs)):
            (handles["Published"],) = ax.plot(
                x, theirs, "D", ms=3, mfc="white", mec="black", mew=0.7, clip_on=False
            )
        present = [sample for sample in samples if sample]
        names = list(dict.fromkeys(sample.name for sample in present))
        percent = all(name in self.pivot.spec.percent for name in names)
        ax.set_ylabel(self.pivot.label(names[0]) if len(names) == 1 else "Score" + " (%)" * percent)
        if named := [HEADINGS[each] for each in self.pivot.layout["x"] if each not in ("metric", "method")]:
            ax.set_xlabel(", ".join(named))
        ax.grid(axis="y")
        ax.set_xlim(-0.55, len(samples) // len(rows) - 0.45)
        shown = defined([*low, *high, *theirs, *(sample.mean for sample in present)])
        rates = all(sample.metric and not sample.metric.has_units for sample in present)
        full = 100 if percent else 1
        if not (rates and len(shown) and 0.7 * full < shown.min() <= shown.max() < 1.1 * full):
            return False
        # From zero, bars this close to perfect would all look alike.
        ax.set_ylim(math.floor(shown.min() / full * 20 - 0.2) / 20 * full, max(full, shown.max()) * 1.003)
        return True

    def _caption(self, samples: list[Sample], raised: bool) -> str:
        sources = list(dict.fromkeys(series for sample in samples for series in sample.sources))
        single = all(sample.planned == 1 for sample in samples)
        intervals = (
            single and any(sample.metric for sample in samples) and "class" not in self.pivot.dimensions
        )
        parts = [
            self.pivot.scope(),
            "Lines are 95% intervals." * intervals,
            "Diamonds are the published numbers." * any(id(sample) in self.published for sample in samples),
            "The axis does not start at zero." * raised,
            *self.pivot.class_notes(list(dict.fromkeys(sample.name for sample in samples))),
            *notes.gap_notes(sources),
        ]
        if undefined := [
            self.pivot.label(each.name) for each in samples if each.n_defined < len(each.values)
        ]:
            parts.append(f"{listed(undefined)}: undefined in some cells, which are left out.")
        return " ".join(filter(None, parts))
