import itertools

import numpy as np
import pytest
from matplotlib.text import Text
from scipy import stats

import fsrun
from fsrun.metrics import Outcome
from fsrun.report import figures
from fsrun.report.figures import canvas, convergence, curves, styles

SEARCHES = ["pso", "gwo", "hpsogwo", "de", "boa", "deboa", "ga", "woa", "hho", "ssa", "random"]


def drawings(study):
    return {name: drawing for name, _, drawing in figures._named_drawings(study)}


def varied(cell, record):
    """A later method has a higher fitness on every data set, and the runs differ."""
    end = 0.1 + 0.01 * cell.method + 0.001 * cell.repeat + 0.0001 * cell.dataset * cell.method
    return {"curve": [(1, 0.9), (3, 0.25), (20, end)]} if record.curve else {}


def grid(stores, selectors, n_datasets, classifiers=("knn",), repeats=2, **settings):
    methods = [stores.method(*pair) for pair in itertools.product(selectors, classifiers)]
    datasets = [stores.data(f"set_{n} $x$") for n in range(n_datasets)]
    return stores.study(methods, datasets, varied, repeats=repeats, **settings)


def faults(figure):
    """Text that is too small for a journal's page, runs off the figure, or lies on other text."""
    with canvas.house_style():
        figure.draw_without_rendering()
        hidden = {text for ax in figure.axes for axis in (ax.xaxis, ax.yaxis) for text in _unused(axis)}
        texts = [each for each in figure.findobj(Text) if each.get_visible() and each.get_text()]
        boxes = {each: each.get_window_extent() for each in texts if each not in hidden}
    found = ["too wide"] if figure.get_figwidth() > 17 / 2.54 else []
    found += [text for text in boxes if text.get_fontsize() < 7]
    found += [text for text, box in boxes.items() if figure.bbox.padded(1).count_contains(box.corners()) < 4]
    level = [(text, box.padded(-1.5)) for text, box in boxes.items() if text.get_rotation() % 90 == 0]
    return found + [
        (a, b) for (a, one), (b, other) in itertools.combinations(level, 2) if one.overlaps(other)
    ]


def _unused(axis):
    low, high = sorted(axis.get_view_interval())
    ticks = axis.get_major_ticks()
    shown = [tick for tick, at in zip(ticks, axis.get_majorticklocs(), strict=True) if low <= at <= high]
    return [text for tick in axis.majorTicks if tick not in shown for text in (tick.label1, tick.label2)]


def test_an_empty_list_draws_nothing_and_removes_earlier_figures(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "_default_kinds", lambda _: ["roc"])
    config = {"dataset": "wdbc", "classifiers": ["nb"]}
    fsrun.run(config, tmp_path, jobs=0)
    assert (tmp_path / "figures" / "roc.png").exists()
    fsrun.run(config | {"figures": []}, tmp_path, jobs=0)
    assert not (tmp_path / "figures").exists()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<img" not in page
    assert "#figures" not in page
    assert 'id="tables"' in page


def test_a_comparison_of_searches_fits_a_page_and_tells_them_apart(stores):
    drawn = drawings(grid(stores, ["all", *SEARCHES], 5, compare="de"))
    measures = ["balanced-accuracy", "fitness", "n-features"]
    kinds = ["boxes", "critical-difference"]
    assert list(drawn) == ["convergence", *(f"{kind}-{name}" for kind in kinds for name in measures)]
    for name in ("convergence", "boxes-fitness", "critical-difference-fitness"):
        assert faults(drawn[name].figure) == []

    figure = drawn["convergence"].figure
    assert [ax.get_title() for ax in figure.axes] == [f"set_{n} $x$" for n in range(5)]
    looks = [[(line.get_color(), line.get_marker()) for line in ax.lines] for ax in figure.axes]
    assert all(each == looks[0] for each in looks)
    assert [len(set(part)) for part in zip(*looks[0], strict=True)] == [len(SEARCHES)] * 2
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.texts if text.get_fontweight() == "bold"] == ["DE"]
    assert legend.texts[-1].get_text() == "Random search (control)"
    ranked = drawn["critical-difference-fitness"].figure.axes[0].lines[: len(SEARCHES)]
    assert [(line.get_color(), line.get_marker()) for line in ranked] == looks[0]


def test_no_two_methods_look_alike_in_grey(stores):
    methods = [stores.method("pso", shown=(f"search {n}", "knn")) for n in range(canvas.MOST_LINES)]
    many = stores.study(methods).series
    lines = styles.Styles(many).lines(many)
    assert len({(line.style.dash, line.style.marker) for line in lines}) == len(many)
    assert styles.Styles(many).lines(many[5:7]) == lines[5:7]


def test_classifiers_splits_and_many_data_sets_get_their_own_files(stores, monkeypatch):
    monkeypatch.setattr(convergence, "MOST_DOWN", 1)
    monkeypatch.setattr(figures, "_default_kinds", lambda _: ["convergence"])
    study = grid(stores, ["pso", "de"], 4, ["knn", "svm"], 1, splits=["80-20", "70-30"], compare="de")
    drawn = drawings(study)
    places = itertools.product(["80-20", "70-30"], ["knn", "svm"], [1, 2])
    assert list(drawn) == ["convergence-{}-{}-{}".format(*place) for place in places]
    (ax,) = drawn["convergence-70-30-svm-2"].figure.axes
    own = [each for each in study.series if each.split == "70-30" and each.method.classifier == "svm"][-2:]
    assert [line.get_ydata()[-1] for line in ax.lines] == [each.curves[0][-1, 1] for each in own]


@pytest.mark.parametrize("ends", [[0.10, 0.11, 0.12], [0.1, 0.1, 0.1], [0.1, 0.1, 0.6]])
def test_the_axis_holds_every_end_and_not_the_start(ends):
    spent = np.arange(1, 101)
    low, high = convergence.fitness_range(spent, [end + 0.9 / spent**2 for end in ends])
    assert low == pytest.approx(min(ends), abs=1e-4)
    assert max(ends) < high < max(ends) + 0.15


def test_the_roc_curve_leaves_out_a_class_without_test_rows():
    truth = np.array([0, 0, 2, 2])
    assert curves.mean_roc([Outcome(truth, truth, np.eye(3)[truth], 3)]) == pytest.approx(1)


def test_boxes_show_the_quartiles_of_the_runs(stores, monkeypatch):
    monkeypatch.setattr(figures, "_default_kinds", lambda _: [])
    spec = {"name": "spread", "kind": "boxes", "metrics": "auc", "percent": "auc"}
    study = grid(stores, ["all", "pso"], 1, repeats=9, figures=[spec])
    (ax,) = drawings(study)["spread"].figure.axes
    _, outlines, medians = ax.collections
    for series, outline, median in zip(
        study.series, outlines.get_paths(), medians.get_segments(), strict=True
    ):
        drawn = [outline.vertices[0, 0], median[0, 0], outline.vertices[1, 0]]
        assert drawn == pytest.approx(100 * np.percentile(series.values("auc"), [25, 50, 75]))


@pytest.mark.parametrize(("n_datasets", "bars"), [(5, [[1, 3]]), (7, [])])
def test_bars_join_the_methods_that_scipy_does_not_tell_apart(stores, monkeypatch, n_datasets, bars):
    monkeypatch.setattr(figures, "_default_kinds", lambda _: [])
    assert (3 * stats.wilcoxon(np.arange(n_datasets) + 1).pvalue > 0.05) == bool(bars)
    spec = {"name": "ranks", "kind": "critical-difference", "metrics": "fitness"}
    study = grid(stores, ["pso", "gwo", "de"], n_datasets, repeats=1, figures=[spec])
    (ax,) = drawings(study)["ranks"].figure.axes
    assert [text.get_text() for text in ax.texts] == ["PSO  1.00", "GWO  2.00", "3.00  DE"]
    assert [list(line.get_xdata()) for line in ax.lines[3:]] == bars
