"""No command replaces a finished report with a worse one, or one study's files with another's."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fsrun
from fsrun import InputError
from fsrun.cli import app
from fsrun.report.folder import Folder

OUT = Path("results/study")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty working folder, and reports of one file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "fsrun.report.contents.contents",
        lambda study, _: {"report.html": " ".join(study.cells.classifier).encode()},
    )


def config(path="study.yaml", classifiers="nb", more=""):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(f"dataset: wdbc\nclassifiers: [{classifiers}]\n{more}")
    return path


def run(study, out=None, **options):
    return fsrun.run(study, out, jobs=0, **options)


def shown(folder=OUT):
    return (folder / "report.html").read_text()


def command(*arguments):
    result = CliRunner().invoke(app, arguments)
    return result.exit_code, " ".join(result.output.split())


def interrupt(study, stage):
    events = []

    def listen(event):
        events.append(event.text)
        if event.stage == stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(study, progress=listen)
    return " ".join(events)


def break_cells(monkeypatch, classifiers):
    from fsrun.runner.work import run_cell

    def broken(data, partition, recipe, *rest):
        assert recipe.classifier.type not in classifiers
        return run_cell(data, partition, recipe, *rest)

    monkeypatch.setattr("fsrun.runner.work.run_cell", broken)


def upgrade(monkeypatch):
    monkeypatch.setattr("fsrun.runner.keys.source_digest", lambda: "next release")


def test_a_run_stopped_at_once_after_an_upgrade_costs_nothing_and_says_what_changed(monkeypatch):
    run(config())
    upgrade(monkeypatch)
    assert "Changed since the last run: fsrun." in interrupt("study.yaml", "plan")
    status, output = command("report", "study.yaml")
    assert (status, shown()) == (0, "nb")
    assert "an earlier run's results" in output
    (OUT / "report.html").unlink()
    assert len(fsrun.rebuild_report(OUT).cells) == 1
    assert shown() == "nb"


def test_an_interrupted_run_is_reported_beside_the_finished_one():
    run(config())
    interrupt(config(classifiers="lr", more="repeats: 2"), "cells")
    assert shown() == "nb"
    assert "was kept in" in command("report", str(OUT))[1]
    assert (shown(), shown(OUT / "unfinished")) == ("nb", "lr")
    run("study.yaml")
    assert shown() == "lr lr"
    assert not (OUT / "unfinished").exists()


@pytest.mark.parametrize("store", ["kept", "absent, as in a clone"])
@pytest.mark.parametrize(
    ("classifiers", "failing", "expected"),
    [
        ("nb, lr", {"nb", "lr"}, "nb lr"),
        ("nb, lr, dt", {"lr"}, "nb lr"),
        ("dt", {"dt"}, "nb lr"),
        ("nb, lr, dt, knn", {"knn"}, "nb lr dt"),
        ("nb", set(), "nb"),
    ],
    ids=["all fail", "one is lost", "replaced by a failure", "only a new one fails", "one is removed"],
)
def test_failed_cells_replace_no_result(monkeypatch, store, classifiers, failing, expected):
    run(config(classifiers="nb, lr"))
    if store != "kept":
        (OUT / "store.sqlite").unlink()
    upgrade(monkeypatch)
    break_cells(monkeypatch, failing)
    run(config(classifiers=classifiers))
    assert shown() == expected
    fsrun.rebuild_report(OUT)
    assert shown() == expected


@pytest.mark.parametrize("store", ["kept", "absent, as in a clone"])
def test_two_configs_of_one_name_each_keep_their_results(store):
    run(config("A/study.yaml"))
    if store != "kept":
        (OUT / "store.sqlite").unlink()
    assert command("report", config("B/study.yaml", "nb, lr"))[0] == 2
    with pytest.raises(InputError, match="another study"):
        run("B/study.yaml", OUT)
    second = run("B/study.yaml").folder
    assert (shown(), shown(second)) == ("nb", "nb lr")
    assert [run(f"{name}/study.yaml").folder for name in "BA"] == [second, OUT]
    for name, folder in (("A", OUT), ("B", second)):
        assert command("report", f"{name}/study.yaml")[1].endswith(f"are in {folder}")


def test_an_edited_or_moved_config_keeps_its_folder_and_cells(tmp_path, monkeypatch):
    run(config("A/study.yaml"))
    Path("A").rename("B")
    assert command("report", "B/study.yaml")[0] == 0
    assert fsrun.plan(config("B/study.yaml", "nb, lr")).stored.tolist() == [1, 0]
    assert run("B/study.yaml").folder == OUT
    assert run(Path(config("B/study.yaml", "dt")).resolve()).folder == OUT
    assert str(tmp_path.name) not in (OUT / ".fsrun-files.json").read_text()
    shutil.copytree(tmp_path, clone := tmp_path.with_name(f"{tmp_path.name}-clone"))
    monkeypatch.chdir(clone)
    (OUT / "store.sqlite").unlink()
    assert run(config("B/study.yaml", "lr")).folder == OUT


def test_a_folder_that_was_renamed_to_keep_it_is_left_alone():
    run(config())
    OUT.rename("results/study-1")
    assert run(config(classifiers="lr")).folder == OUT
    assert shown(Path("results/study-1")) == "nb"


def test_mappings_share_a_folder_only_if_one_extends_the_other(planted):
    def folder(frame, *classifiers):
        return run({"dataset": {"target": "y"}, "classifiers": classifiers}, data=frame).folder.name

    assert folder(planted, "nb") == folder(planted, "nb", "lr") == "study"
    assert folder(planted, "dt") == folder(planted, "dt") == "study-2"
    assert folder(planted[:150], "nb", "lr") == "study-3"
    assert run(config()).folder.name == "study-4"
    assert shown() == "nb lr"


def test_a_report_that_names_no_study_is_left_alone():
    Folder(OUT).replace({"report.html": b"earlier"}, "run", "fingerprint")
    assert (run(config()).folder.name, shown()) == ("study-2", "earlier")
