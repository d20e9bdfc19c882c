import csv
import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from typing import get_args

import docx
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from fsrun import report
from fsrun.analysis.tables.table import Entry, Table
from fsrun.cli.show import show
from fsrun.errors import InputError
from fsrun.models.preprocess import Balance, Missing, Scale
from fsrun.report import contents, folder, plain
from fsrun.report import methods as prose

AWKWARD = ["<script>", "=1+1", "a_b & 5%", "$x$", "[red]", "_a|b*", "\\input{x}", "β-é ≥µ°ą«~^#", "\x1b[31mE"]
NAMES = [name.replace("\x1b", " ").strip() for name in AWKWARD]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text.strip())


def terminal(study, width=100):
    screen = io.StringIO()
    show(study, Console(file=screen, width=width))
    return screen.getvalue()


@pytest.fixture
def without_figures(monkeypatch):
    monkeypatch.setattr(contents, "pictures", lambda *_: [])


@pytest.fixture
def awkward(stores):
    data = stores.data("$x$ <b>", ("=1+1", "$\\frac$"), AWKWARD, notes=["<script> [red]"])
    methods = [
        stores.method("all", shown=("[red]", "a_b & 5%")),
        stores.method("pso", shown=("=1+1", "a_b & 5%")),
    ]
    spec = {
        "name": "t",
        "title": "<script>",
        "rows": "class",
        "columns": ["selector", "metric"],
        "metrics": "recall",
    }
    figure = {"name": "bars", "x": "selector", "series": "class", "each": "dataset", "metrics": "recall"}
    return stores.study(methods, [data], tables=[spec], figures=[figure], title="</title><script>")


def test_names_stay_text_in_every_file(awkward):
    out = awkward.folder
    written = {path.relative_to(out).as_posix() for path in report.write(awkward, out)}
    kinds = ["bars-x-b", "differences", "convergence", "size", "frequency", "roc", "confusion"]
    assert {f"figures/{kind}.{suffix}" for kind in kinds for suffix in ("png", "pdf")} < written

    page = Page((out / "report.html").read_text("utf-8"))
    assert set(NAMES) < set(page.texts)
    assert "script" not in dict(page.tags)
    assert all(attributes["src"].startswith("data:") for _, attributes in page.tags if "src" in attributes)
    assert next(attributes["id"] for tag, attributes in page.tags if tag == "section") == "answer"

    markdown = Page(MarkdownIt("commonmark").enable("table").render((out / "data.md").read_text("utf-8")))
    assert set(NAMES) < set(markdown.texts)

    cells = [cell for sheet in openpyxl.load_workbook(out / "tables.xlsx") for row in sheet for cell in row]
    assert set(NAMES) < {str(cell.value).strip() for cell in cells}
    assert "f" not in {cell.data_type for cell in cells}

    word = docx.Document(out / "tables.docx")
    assert set(NAMES) < {cell.text.strip() for cell in word.tables[-1].column_cells(0)}

    for path in out.glob("*.csv"):
        fields = [field for row in csv.reader(io.StringIO(path.read_text("utf-8"))) for field in row]
        assert not [field for field in fields if field.startswith(("=", "+", "@"))]
    assert json.loads(pd.read_csv(out / "cells.csv").features[0]) == AWKWARD

    if shutil.which("pdftotext"):
        drawn = subprocess.run(["pdftotext", out / "figures/confusion.pdf", "-"], capture_output=True).stdout
        assert "$\\frac$" in drawn.decode()


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler"
)
def test_the_latex_compiles_and_keeps_names(awkward, without_figures):
    report.write(awkward, awkward.folder)
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "tables.tex"],
        cwd=awkward.folder,
        check=True,
        capture_output=True,
    )
    text = subprocess.run(
        ["pdftotext", awkward.folder / "tables.pdf", "-"], capture_output=True
    ).stdout.decode()
    for name in ("<script>", "=1+1", "& 5%", "[red]", "input{x}"):
        assert name in text
    assert r"\multicolumn{1}{c}{{[}red{]}}" in (awkward.folder / "t.tex").read_text("utf-8")


def test_names_stay_text_in_the_terminal(awkward):
    screen = terminal(awkward)
    assert "\x1b" not in screen
    assert all(name in screen for name in ("<script> [red]", "=1+1", "a_b & 5%", "$x$"))


@settings(max_examples=150)
@given(st.text(st.sampled_from("ab1 _*`[]()<>&;#|\\!~$-=+."), min_size=1, max_size=8).filter(str.strip))
def test_any_text_survives_markdown(text):
    source = plain.table_markdown(Table("t", "Title", ["Name"], [("Value",)], [((text,), [Entry("v")])]))
    assert [each for each in Page(MarkdownIt("commonmark").enable("table").render(source)).texts if each][
        3:
    ] == [text.strip(), "v"]


@pytest.mark.parametrize("width", [80, 120])
def test_a_wide_table_fits_the_terminal_with_every_number(stores, width):
    methods = [stores.method(name) for name in ("all", "pso", "gwo", "de")]
    spec = {
        "name": "t",
        "rows": "split",
        "columns": ["selector", "metric"],
        "metrics": ["accuracy", "recall", "f1"],
    }
    study = stores.study(methods, repeats=2, tables=[spec, {"name": "f", "kind": "features"}])
    screen = terminal(study, width)
    assert max(map(len, screen.splitlines())) <= width
    assert re.findall(r"\d\.\d{3} ± \d\.\d{3}", screen) == [
        entry.text for entry in study.main_tables[0].rows[0][1]
    ]


def test_the_formats_hold_the_same_numbers(stores, without_figures):
    spec = {
        "name": "t",
        "rows": "split",
        "columns": ["selector", "metric"],
        "metrics": ["accuracy", "f1"],
        "percent": "f1",
        "digits": 2,
    }
    study = stores.study(repeats=3, tables=[spec])
    report.write(study, study.folder)
    values = study.tables["t"].iloc[0].tolist()
    expected = [f"{value:.2f}" for value in values]
    header, row = csv.reader(io.StringIO((study.folder / "t.csv").read_text("utf-8")))
    assert (header[:4], row[1:]) == (
        ["Split", "all / Accuracy", "all / Accuracy / SD", "all / F1 (%)"],
        expected,
    )
    for suffix in ("md", "tex"):
        assert re.findall(r"\d+\.\d\d", (study.folder / f"t.{suffix}").read_text("utf-8")) == expected
    word = docx.Document(study.folder / "tables.docx").tables[1]  # After the flow of rows.
    assert re.findall(r"\d+\.\d\d", " ".join(cell.text for cell in word.rows[2].cells)) == expected
    assert [cell.text for cell in word.rows[0].cells] == ["", "all", "all", "pso", "pso"]
    assert [
        cell.value for cell in openpyxl.load_workbook(study.folder / "tables.xlsx")["t"][6][1:]
    ] == pytest.approx(values)
    pd.testing.assert_frame_equal(pd.read_csv(study.folder / "cells.csv"), study.cells, check_dtype=False)


def test_the_same_results_give_the_same_bytes(stores):
    methods, data = [stores.method("anova")], [stores.data(classes=())]
    first, second = (contents.contents(stores.study(methods, data), map) for _ in range(2))
    assert first == second
    assert not [name for name, content in first.items() if b"CreationDate" in content]


@pytest.mark.parametrize("finished", [0, 1, 3])
def test_an_interrupted_run_gets_a_report(stores, finished):
    kinds = [
        "differences",
        "intervals",
        "ranks",
        "permutations",
        "search",
        "classes",
        "features",
        "panels",
        "ranking",
        "ensemble",
    ]
    study = stores.study(
        change=lambda cell, _: (
            {} if 2 * cell.repeat + cell.method < finished and not cell.permutation else None
        ),
        tables=[{"name": kind, "kind": kind} for kind in kinds],
        figures=[{"name": "bars"}, {"name": "curves", "kind": "convergence"}],
        repeats=2,
        permutations=1,
    )
    report.write(study, study.folder)
    assert len(pd.read_csv(study.folder / "cells.csv")) == finished
    screen = terminal(study, 200)
    assert f"{4 - finished} of 4 results failed or did not finish" in screen
    assert ("Figure curves was not drawn" in screen) == (finished < 2)


def test_an_unchanged_report_is_not_built_again(stores, without_figures, monkeypatch):
    study = stores.study()
    paths = report.write(study, study.folder)
    build, builds = contents.contents, []
    monkeypatch.setattr(contents, "contents", lambda *given: builds.append(1) or build(*given))
    assert (report.write(study, study.folder), builds) == (paths, [])
    (study.folder / "scores.md").unlink()
    report.write(study, study.folder)
    assert (study.folder / "scores.md").exists()
    # A fresh clone has the files but not the store, and its cells take other times.
    report.write(stores.study(change=lambda *_: {"fit_seconds": 0.75}), study.folder)
    assert set(pd.read_csv(study.folder / "cells.csv").fit_seconds) == {0.75}


def test_only_our_own_files_are_replaced_or_removed(stores, without_figures):
    old = stores.study(tables=[{"name": "old"}, {"name": "kept"}])
    out = old.folder
    (out / "cells.csv").write_text("mine")
    report.write(old, out)
    for name in ("old.tex", "kept.md"):
        (out / name).write_text("edited")
    (out / "kept.csv").write_bytes((out / "kept.csv").read_bytes().replace(b"\n", b"\r\n"))  # As Git may do.
    new = stores.study(tables=[{"name": "kept", "digits": 5}])
    report.write(new, out)
    assert [(out / name).read_text() for name in ("cells.csv", "old.tex", "kept.md")] == [
        "mine",
        "edited",
        "edited",
    ]
    assert [path.name for path in out.glob("old.*")] == ["old.tex"]
    assert {path.name for path in out.glob("*.new.*")} == {"cells.new.csv", "kept.new.md"}
    screen = terminal(new, 200)
    assert "the current one is kept.new.md" in screen
    assert "old.tex is from an earlier run" in screen
    (out / "kept.md").unlink()
    report.write(new, out)
    assert ((out / "kept.md").exists(), (out / "kept.new.md").exists()) == (True, False)


@pytest.mark.parametrize("stop", range(5))
def test_a_write_stopped_anywhere_can_be_done_again(tmp_path, monkeypatch, stop):
    folder.Folder(tmp_path).replace({"a.md": b"1", "b.md": b"1", "gone.md": b"1"}, "run", "first")
    put, calls = folder.replace_file, iter(range(9))

    def full_disk(path, content):
        if next(calls) == stop:
            raise OSError(28, "No space left on device")
        put(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "replace_file", full_disk)
        with pytest.raises(InputError, match="No space left"):
            folder.Folder(tmp_path).replace({"a.md": b"2", "b.md": b"2", "c.md": b"2"}, "run", "second")
    folder.Folder(tmp_path).replace({"a.md": b"3", "c.md": b"3"}, "run", "third")
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.md")} == {"a.md": b"3", "c.md": b"3"}


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "thesis.md").write_bytes(b"x")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / folder.MANIFEST).write_text(
        json.dumps({"files": {"../thesis.md": [folder.content_hash(b"x")]}})
    )
    folder.Folder(tmp_path / "out").replace({}, "", "")
    assert (tmp_path / "thesis.md").exists()


def test_the_methods_have_words_for_every_kind_of_preprocessing():
    worded = (prose._MISSING, prose._SCALE, ["none", *prose._BALANCE])
    assert list(map(set, worded)) == [set(get_args(each)) for each in (Missing, Scale, Balance)]


def test_the_methods_follow_the_config(stores, without_figures):
    methods = [
        stores.method("all", "svm", params={"C": 3}),
        stores.method("gwo", "svm", params={"C": 3}, search={"folds": 7}),
    ]
    study = stores.study(methods, splits=["5-fold"], repeats=2, seed=5)
    report.write(study, study.folder)
    text = " ".join(Page((study.folder / "report.html").read_text("utf-8")).texts)
    for expected in (
        "5-fold cross-validation",
        "seeds 5 to 6",
        "Mirjalili",
        "7 inner folds",
        "C = 3",
        "Nadeau C",
        "scikit-learn 1.9.0",
    ):
        assert expected in text
    assert "McNemar" not in text


def test_wide_data_stay_readable_and_the_csv_stays_whole(stores, without_figures):
    study = stores.study(datasets=[stores.data(features=1200)], tables=[{"name": "data", "kind": "data"}])
    report.write(study, study.folder)
    assert len(pd.read_csv(study.folder / "data.csv")) == 1200
    assert "The first 250 of 1,200 rows; data.csv has them all" in (study.folder / "data.md").read_text(
        "utf-8"
    )
    assert "and 570 more" in (study.folder / "features.md").read_text("utf-8")
