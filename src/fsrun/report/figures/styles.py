"""How each method is drawn. Colour is never the only difference, so that grey print loses nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fsrun.analysis.prose.names import classifier_name, display_names
from fsrun.analysis.statistics.series import Series, group_by, telling_dimensions

# Six of Okabe and Ito's colours, then five of Paul Tol's. Both sets are made for colour-blind readers.
_COLOURS = [
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#332288", "#999933", "#882255", "#117733", "#AA4499",
]  # fmt: skip
_DASHES = ["-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1.2, 1.2)), (0, (8, 1.5))]
_MARKERS = "osD^vP<>pXd"


@dataclass(frozen=True)
class Style:
    colour: str
    dash: Any
    marker: str
    width: float = 1.0
    layer: float = 2.2
    marker_size: float = 3.8
    is_hollow: bool = False

    def line(self, **changes: Any) -> dict[str, Any]:
        """Options for `plot`."""
        return {
            "color": self.colour,
            "linestyle": self.dash,
            "linewidth": self.width,
            "zorder": self.layer,
            "marker": self.marker,
            "markersize": self.marker_size,
            "markerfacecolor": "white" if self.is_hollow else self.colour,
            "markeredgewidth": 0.8,
            **changes,
        }


COMPARED = Style("#000000", "-", "*", width=1.7, layer=2.4, marker_size=6.5)
CONTROL = Style("#8c8c8c", (0, (2, 1)), "x", width=1.9, layer=2.1, marker_size=4.5)


def _nth_style(n: int) -> Style:
    """There are 11 markers and 5 dashes, so a pair of them comes round again only after 55 methods."""
    colour, dash, marker = _COLOURS[n % len(_COLOURS)], _DASHES[n % len(_DASHES)], _MARKERS[n % len(_MARKERS)]
    return Style(colour, dash, marker, is_hollow=n % 2 == 0)


class Styles:
    """Styles go by place in the whole study, so that a method keeps its own in every figure."""

    def __init__(self, many: Sequence[Series], compare: str | None = None) -> None:
        self._styles = {
            dimension: _deal(group_by(many, dimension), None if dimension == "classifier" else compare)
            for dimension in ("selector", "classifier", "method")
        }

    def lines(self, many: Sequence[Series]) -> list["Line"]:
        """The series of one panel, named and styled by what tells them apart."""
        dimension = telling_dimensions(many)[-1]
        if dimension == "selector" and len(group_by(many, "classifier")) > 1:
            dimension = "method" if len(group_by(many, "selector")) > 1 else "classifier"
        names = display_names(many)
        return [
            Line(
                series,
                classifier_name(series.method) if dimension == "classifier" else names[series.method.name],
                self._styles[dimension][series.labels[dimension]],
            )
            for series in many
        ]


@dataclass(frozen=True)
class Line:
    series: Series
    name: str
    style: Style

    @property
    def label(self) -> str:
        return f"{self.name} (control)" if self.style is CONTROL else self.name

    @property
    def weight(self) -> str:
        return "bold" if self.style is COMPARED else "normal"


def _deal(groups: dict[tuple[str, ...], list[Series]], compare: str | None) -> dict[str, Style]:
    """The compared method and the control each have a style of their own, which only one may take."""
    styles: dict[str, Style] = {}
    n_plain = 0
    # The clearest colours go to the selectors, which are in most figures.
    for (name,), some in sorted(groups.items(), key=lambda pair: not pair[1][0].selects):
        if COMPARED not in styles.values() and any(each.method.is_named(compare) for each in some):
            styles[name] = COMPARED
        elif CONTROL not in styles.values() and all(_is_control(each) for each in some):
            styles[name] = CONTROL
        else:
            styles[name] = _nth_style(n_plain)
            n_plain += 1
    return styles


def _is_control(series: Series) -> bool:
    return series.method.recipe.selector.type == "random"


def at_most(lines: Sequence[Line], most: int) -> list[Line]:
    """The first of these, but always the compared method and the control."""
    kept = sorted(lines, key=lambda line: line.style not in (COMPARED, CONTROL))[:most]
    return [line for line in lines if line in kept]


def by_classifier(many: Sequence[Series]) -> list[tuple[str, list[Series]]]:
    """What shares a panel, with its title: each classifier of a crossed grid, or else all methods."""
    if telling_dimensions(many)[-1] == "method" or len(group_by(many, "selector")) == 1:
        return [("", list(many))]
    return [(classifier_name(some[0].method), some) for some in group_by(many, "classifier").values()]
