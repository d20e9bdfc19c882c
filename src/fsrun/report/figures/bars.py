"""Bar charts of any pivot, with published numbers marked."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fsrun.analysis.prose import notes
from fsrun.analysis.prose.wording import fixed
from fsrun.analysis.statistics.series import defined
from fsrun.analysis.study import Study
from fsrun.analysis.tables.pivot import HEADINGS, CellScores, Key, Pivot
from fsrun.arrays import Array
from fsrun.config.outputs import FigureSpec
from fsrun.report.figures import canvas
from fsrun.report.figures.canvas import COLOURS, Drawing, short
from fsrun.wording import listed

MOST_FILES = 60
MOST_GROUPS = 40
_WIDEST = canvas.PAGE_WIDTH - 0.5
_FEW_GROUPS = 20  # With more, the labels stand upright.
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
            cut += canvas.left_out(len(found[:most]), len(found), f"values of '{place}'")
        panels, series, groups = levels
        width = min(max(3.0, len(groups) * max(0.13 * (len(series) + 1), 0.75)), _WIDEST)
        labels = [short(self._label("x", x), 30) for x in groups]
        room = int((width - 0.1) / len(groups) / 0.06)  # Characters under a group.
        words = [word for label in labels for word in label.split()]
        slot = (width - 0.5) / len(groups)  # In inches, beside the axis. Capitals are wider than `room` says.
        crowded = any(len(word) > room or canvas.inches(word) > slot for word in words)
        if not crowded:
            labels = [textwrap.fill(label, max(room, 1)) for label in labels]
        degrees, per_letter = (30, 0.03) if len(groups) <= _FEW_GROUPS else (90, 0.06)
        height = 2.0 + per_letter * max(map(len, labels)) if crowded else 2.0
        figure, axes = canvas.panels(len(panels), width, height, int(canvas.PAGE_WIDTH / width))
        handles: dict[str, Any] = {}
        raised = False
        for panel, ax in zip(panels, axes, strict=True):
            rows = {self._label("series", one): [here.get((panel, one, x)) for x in groups] for one in series}
            raised |= self._draw_panel(ax, rows, handles)
            ax.set_xticks(range(len(groups)), labels, **canvas.slant(degrees if crowded else 0))
            parts = [self._label("each", file), self._label("panels", panel)]
            ax.set_title(short(", ".join(filter(None, parts)), 50))
        if "" in handles:
            handles = {label or "Ours": handle for label, handle in handles.items()}
        if len(handles) > 1:
            canvas.legend(figure, dict(sorted(handles.items(), key=lambda pair: pair[0] == "Published")))
        title = self.pivot.title() + (f": {self._label('each', file)}" if file else "")
        return Drawing(figure, title, self._caption(list(here.values()), raised) + cut, file)

    def _whisker(self, sample: CellScores | None) -> tuple[float, float]:
        if sample is None:
            return np.nan, np.nan
        if sample.planned > 1 or "class" in self.pivot.dimensions:
            return sample.mean - sample.spread, sample.mean + sample.spread
        return self.study.sample_interval(sample)

    def _draw_panel(
        self, ax: Axes, rows: dict[str, list[CellScores | None]], handles: dict[str, Any]
    ) -> bool:
        """Returns whether the axis starts above zero."""
        samples = [sample for row in rows.values() for sample in row]
        step, n_groups = (0.8 if len(rows) > 1 else 0.6) / len(rows), len(samples) // len(rows)
        places = (np.arange(len(rows)) - (len(rows) - 1) / 2)[:, None] * step + np.arange(n_groups)
        means = np.array([sample.mean if sample else np.nan for sample in samples])
        for position, (label, heights) in enumerate(zip(rows, means.reshape(places.shape), strict=True)):
            lap, colour = divmod(position, len(COLOURS))
            style: dict[str, Any] = {"color": COLOURS[colour], "hatch": _HATCHES[lap], "edgecolor": "white"}
            handles[label] = ax.bar(places[position], heights, step, linewidth=0.4, **style)
        x = places.ravel()
        low, high = np.array([self._whisker(sample) for sample in samples]).T
        ax.vlines(x, low, high, color="#222222", linewidth=0.6)
        theirs = np.array([self.published.get(id(sample), np.nan) for sample in samples])
        if len(defined(theirs)):
            diamonds = ax.plot(x, theirs, "D", ms=3, c="black", mfc="white", mew=0.7, clip_on=False)
            handles["Published"] = diamonds[0]
        for place, sample, top in zip(x, samples, np.fmax.reduce([means, high, theirs]), strict=True):
            if len(rows) == 1 and sample and sample.n_defined:
                text = fixed(sample.mean, self.pivot.digits[sample.name])
                style = {"ha": "center", "fontsize": 7, "rotation": 0 if n_groups <= _FEW_GROUPS else 90}
                ax.annotate(text, (place, top), (0, 3), textcoords="offset points", **style)
        ax.set_xlim(-0.55, n_groups - 0.45)
        return self._set_axes(
            ax, [sample for sample in samples if sample], defined([*low, *high, *theirs, *means])
        )

    def _set_axes(self, ax: Axes, samples: list[CellScores], shown: Array) -> bool:
        names = list(dict.fromkeys(sample.name for sample in samples))
        percent = all(name in self.pivot.spec.percent for name in names)
        shared = "Score (%)" if percent else "Score"
        ax.set_ylabel(self.pivot.label(names[0]) if len(names) == 1 else shared)
        across = [HEADINGS[each] for each in self.pivot.layout["x"] if each not in ("metric", "method")]
        ax.set_xlabel(", ".join(across))
        ax.grid(axis="y")
        ax.margins(y=0.09)
        rates = all(sample.metric and not sample.metric.has_units for sample in samples)
        full = 100 if percent else 1
        if not (rates and len(shown) and 0.7 * full < shown.min() <= shown.max() < 1.1 * full):
            return False
        # From zero, bars this close to perfect would all look alike.
        ax.set_ylim(math.floor(shown.min() / full * 20 - 0.2) / 20 * full, max(full, shown.max()) * 1.003)
        return True

    def _caption(self, samples: list[CellScores], raised: bool) -> str:
        sources = list(dict.fromkeys(series for sample in samples for series in sample.sources))
        parts = [self.pivot.scope()]
        if any(each.planned == 1 and not np.isnan(self._whisker(each)[0]) for each in samples):
            parts.append("For scores on one test set, error bars are 95% confidence intervals.")
        if any(id(sample) in self.published for sample in samples):
            parts.append("Diamonds are the published numbers.")
        if raised:
            parts.append("The axis does not start at zero.")
        parts += self.pivot.class_notes(list(dict.fromkeys(sample.name for sample in samples)))
        parts += notes.gap_notes(sources)
        if undefined := [each.name for each in samples if each.n_defined < len(each.values)]:
            parts.append(f"Splits with no value for {listed(map(self.pivot.label, undefined))} are left out.")
        return " ".join(filter(None, parts))
