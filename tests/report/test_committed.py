"""A report whose Markdown and PNG files are committed, and the rest is not."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import fsrun
from fsrun import metrics
from fsrun.report import contents, figures, stamps

OUT = Path("results/study")


def png():
    saved = io.BytesIO()
    Image.new("RGB", (2, 2), "red").save(saved, "png")
    return saved.getvalue()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture = figures.Picture("roc", "roc", "ROC", "", 1, True, png(), b"")
    monkeypatch.setattr(contents, "pictures", lambda *_: [picture])


def run(classifiers="nb", path="study.yaml"):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"dataset: wdbc\nclassifiers: [{classifiers}]\n")
    return fsrun.run(path, jobs=0).report_folder


def committed():
    return {path: path.read_bytes() for path in OUT.rglob("*") if path.suffix in (".md", ".png")}


def check_out(files):
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def clone(files):
    shutil.rmtree(OUT)
    check_out(files)


def test_a_clone_is_rebuilt_in_place(project):
    run()
    files = committed()
    clone(files)
    assert (run(), committed()) == (OUT, files)

    clone({**files, OUT / "scores.md": files[OUT / "scores.md"].replace(b"\n", b"\r\n")})
    assert run("dt", "other/study.yaml") != OUT
    assert run("nb, lr") == OUT
    changed = committed()
    assert changed.keys() == files.keys()
    assert changed != files

    check_out(files)  # As `git pull` does, beside a manifest that does not know these files.
    assert (run("nb, lr"), committed()) == (OUT, changed)


def test_a_clone_keeps_edited_and_copied_files(project):
    run()
    files = committed()
    own = {OUT / "scores.md": b"Note\n" + files[OUT / "scores.md"], OUT / "copy.md": files[OUT / "scores.md"]}
    clone({**files, **own})
    run("lr")
    assert own.items() < committed().items()
    assert (OUT / "scores.new.md").exists()


def test_a_stamped_png_is_still_a_png():
    content = stamps.stamped("figures/a.png", png(), "abc")
    Image.open(io.BytesIO(content)).verify()
    assert stamps.study_of("figures/a.png", content) == "abc"
    assert stamps.study_of("figures/b.png", content) is None


def test_only_a_csv_with_more_than_ascii_has_a_byte_order_mark(stores, project):
    files = contents.contents(stores.study(datasets=[stores.data(classes=())]), map)
    assert files["scores.csv"].startswith("\ufeff".encode())
    assert files["cells.csv"].startswith(b"dataset")
    assert list(pd.read_csv(io.BytesIO(files["scores.csv"])))[:3] == ["Classifier", "Selector", "R²"]


def test_a_metric_from_outside_reaches_the_tables(stores, monkeypatch):
    def formula(outcome):
        return outcome.mean((outcome.scores[:, 1] - outcome.truth) ** 2)

    metric = metrics.Metric("squared", "Squared error", "probabilities", formula, lower_is_better=True)
    monkeypatch.setitem(metrics.METRICS["classification"], "squared", metric)
    study = stores.study([stores.method(name, search={"metric": "squared"}) for name in ("all", "pso")])
    assert study.tables["scores"]["Squared error"].tolist() == study.cells.squared.tolist()
    assert study.tables["intervals"]["Squared error", "95% interval"].str.startswith("[").all()
    assert "squared error changed by" in study.verdict[1]
