"""Grids with a panel for each data set, cut into pages."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fsrun.analysis.prose import notes
from fsrun.analysis.statistics.fitness import fitness_function
from fsrun.analysis.statistics.series import Series, group_by
from fsrun.report.figures import canvas
from fsrun.report.figures.styles import Line, Styles, at_most, by_classifier


@dataclass(frozen=True)
class Panel:
    title: str
    lines: list[Line]
    n_left_out: int


@dataclass(frozen=True)
class Page:
    """One file. All its panels are of one split."""

    panels: list[Panel]
    suffix: list[str]
    classifier: str  # Empty unless all panels share it.
    number: int = 1
    n_pages: int = 1

    @property
    def lines(self) -> list[Line]:
        return [line for panel in self.panels for line in panel.lines]

    @property
    def series(self) -> list[Series]:
        return [line.series for line in self.lines]

    @property
    def methods(self) -> list[Line]:
        """One line for each name, since every panel has the same names."""
        return list({line.name: line for line in self.lines}.values())

    def title(self, what: str) -> str:
        with_classifier = f"{what}, with {self.classifier}" if self.classifier else what
        return with_classifier + (f" (part {self.number} of {self.n_pages})" if self.n_pages > 1 else "")

    def caption(self, text: str) -> str:
        many = self.series
        if len(group_by(many, "dataset")) > 1:
            scope = f"Each panel is one data set. The split is {many[0].split}"
        else:
            scope = f"The data set is {many[0].data.display_name}, and the split is {many[0].split}"
        total = len(many) + sum(panel.n_left_out for panel in self.panels)
        caption = " ".join([f"{scope} ({notes.cells_text(many)}).", text, *notes.gap_notes(many)])
        return caption + canvas.left_out(len(many) // len(self.panels), total // len(self.panels), "methods")

    def fitness_notes(self) -> Iterator[str]:
        if any(len({fitness_function(line.series) for line in panel.lines}) > 1 for panel in self.panels):
            yield "The searches do not all define fitness in the same way, so a lower one may not be better."

    def cut(self, most: int, across: int) -> Iterator["Page"]:
        """Pages of about equal length, in whole rows."""
        n_pages = math.ceil(len(self.panels) / most)
        size = math.ceil(len(self.panels) / n_pages / across) * across
        starts = range(0, len(self.panels), size)
        for number, start in enumerate(starts, 1):
            suffix = [*self.suffix, str(number)] if len(starts) > 1 else self.suffix
            yield Page(self.panels[start : start + size], suffix, self.classifier, number, len(starts))


def uncut_pages(many: Sequence[Series], styles: Styles, most_lines: int) -> Iterator[Page]:
    """A page for each split and classifier. With one data set, the classifiers are panels of one page."""

    def panel(title: str, some: Sequence[Series]) -> Panel:
        return Panel(title, at_most(styles.lines(some), most_lines), max(len(some) - most_lines, 0))

    splits = group_by(many, "split")
    for (split,), of_split in splits.items():
        suffix, groups = [split] if len(splits) > 1 else [], by_classifier(of_split)
        if len(group_by(of_split, "dataset")) == 1 and len(groups) > 1:
            yield Page([panel(*group) for group in groups], suffix, "")
            continue
        for classifier, some in groups:
            panels = [panel(each[0].data.display_name, each) for each in group_by(some, "dataset").values()]
            yield Page(panels, [*suffix, classifier] if len(groups) > 1 else suffix, classifier)
