"""A result always comes from the plug-in code that its key names."""

import os
import sys
from importlib import import_module

import pytest

import fsrun
from fsrun import InputError

MODEL = """
from sklearn.dummy import DummyClassifier
{top}
class Mine(DummyClassifier):
    def fit(self, X, y):
        {inside}
        self.strategy, self.constant = "constant", {answer}
        return super().fit(X, y)
"""


def model(answer, top="", inside="pass"):
    """A classifier that always gives the class `answer`, so a result shows which code ran."""
    return MODEL.format(answer=answer, top=top, inside=inside)


def write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (1e9, 1e9))  # To a .pyc file, an edit of the same length then looks like none.


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr("fsrun.report.write", lambda *_: [])


@pytest.fixture
def answers(records):
    def answers(folder, kind="plug.Mine", **options):
        write(folder, {"study.yaml": f"dataset: wdbc\nclassifiers: [{kind}]"})
        study = fsrun.run(folder / "study.yaml", folder / "out", **{"jobs": 0, **options})
        assert not study.failures
        return {value for record in records(folder / "out") for value in record["test"]["predicted"]}

    return answers


LIB = "import sys, pathlib; sys.path.append(str(pathlib.Path(__file__).parent / 'lib'))"
LAYOUTS = {  # The class, the files, and which of them holds the answer.
    "itself": ("plug.Mine", {}, "plug.py"),
    "named like a library": ("sklearn_models.Mine", {}, "sklearn_models.py"),
    "helper": ("plug.Mine", {"plug.py": model("ANSWER", "from aid import ANSWER")}, "aid.py"),
    "helper's helper in a function": (
        "plug.Mine",
        {"plug.py": model("aid.ANSWER", inside="import aid"), "aid.py": "from deep.er import *"},
        "deep/er.py",
    ),
    "package": (
        "pack.models.Mine",
        {"pack/__init__.py": "", "pack/models.py": model("aid.ANSWER", inside="from . import aid")},
        "pack/aid.py",
    ),
    "computed name": (
        "plug.Mine",
        {"plug.py": model("importlib.import_module('a' + 'id').ANSWER", "import importlib")},
        "aid.py",
    ),
    "own sys.path": ("plug.Mine", {"plug.py": model("aid.ANSWER", f"{LIB}; import aid")}, "lib/aid.py"),
    "own sys.path in a function": (
        "plug.Mine",
        {"plug.py": model("aid.ANSWER", inside=f"{LIB}; import aid")},
        "lib/aid.py",
    ),
    "ensemble member": ("{type: ensemble, params: {members: [plug.Mine, plug.Also]}}", {}, "plug.py"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_anywhere_in_a_plug_in_changes_the_result(tmp_path, answers, layout):
    kind, files, edited = LAYOUTS[layout]
    write(tmp_path, files)
    for answer in (0, 1):
        write(tmp_path, {edited: f"ANSWER = {answer}" if files else model(answer) + "Also = Mine"})
        assert answers(tmp_path, kind) == {answer}


def test_fit_runs_the_edited_code_even_if_the_script_imported_the_old(tmp_path, monkeypatch):
    files = {"plug.py": model("aid.ANSWER", inside="import aid"), "aid.py": "ANSWER = 1"}
    write(tmp_path, files | {"study.yaml": "dataset: wdbc\nclassifiers: [plug.Mine]"})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "aid", raising=False)
    assert import_module("aid").ANSWER == 1
    for answer in (0, 1, 0):
        write(tmp_path, {"aid.py": f"ANSWER = {answer}"})
        estimator = fsrun.fit(tmp_path / "study.yaml").model.estimator
        assert estimator.predict([[0.0] * 30]).tolist() == [answer]


def test_an_edit_during_a_run_does_not_reach_its_workers(tmp_path, answers):
    write(tmp_path, {"plug.py": model("aid.ANSWER", inside="import aid"), "aid.py": "ANSWER = 0"})
    assert answers(tmp_path, jobs=1, progress=lambda _: write(tmp_path, {"aid.py": "ANSWER = 1"})) == {0}
    assert answers(tmp_path) == {1}


@pytest.mark.parametrize("layout", ["helper", "package", "own sys.path"])
def test_each_study_runs_the_modules_beside_its_own_config(tmp_path, answers, layout):
    kind, files, edited = LAYOUTS[layout]
    for answer in (0, 1):
        write(tmp_path / str(answer), files | {edited: f"ANSWER = {answer}"})
        assert answers(tmp_path / str(answer), kind) == {answer}
    with pytest.raises(InputError, match="No module named"):
        answers(tmp_path / "empty", kind)


@pytest.mark.parametrize("package", ["", "pack."])
def test_an_edit_affects_only_the_methods_that_use_the_module(tmp_path, package):
    config = f"""
dataset: wdbc
classifiers: [{package}one.Mine, {package}two.Mine]
methods:
  - name: tuned
    classifier: ensemble
    search: {{folds: 2}}
    tune: {{classifier.members: [[nb, {package}three.Mine]]}}
"""
    files = {name: f"{package.replace('.', '/')}{name}.py" for name in ("one", "two", "three")}
    write(tmp_path, {"study.yaml": config} | dict.fromkeys(files.values(), model(0)))
    assert not fsrun.run(tmp_path / "study.yaml", tmp_path / "out", jobs=0).failures
    for position, path in enumerate(files.values()):
        write(tmp_path, {path: model(1)})
        stored = fsrun.plan(tmp_path / "study.yaml", tmp_path / "out").stored.tolist()
        assert stored == [other != position for other in range(3)]
        write(tmp_path, {path: model(0)})


def test_a_failure_names_the_plug_ins_file_and_line(tmp_path):
    files = {"plug.py": model(0, inside="import aid; aid.go()"), "aid.py": "def go():\n    1 / 0"}
    write(tmp_path, files | {"study.yaml": "dataset: wdbc\nclassifiers: [plug.Mine]"})
    [cause] = fsrun.run(tmp_path / "study.yaml", tmp_path / "out", jobs=0).failures
    assert cause == "ZeroDivisionError: division by zero (aid.py, line 2)"


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("plug.Mine", model(0, "{}['x']"), r"plug.py, line 3"),
        ("plug.Mine", model(0, "raise SystemExit"), r"plug.py, line 3"),
        ("plug.Mine", model(0, "def"), r"plug.py, line 3"),
        ("plug.Mine", model(0) + "    def __init__(self): 1 / 0", r"ZeroDivision.*plug.py, line 9"),
        ("plug.Mine", model(0) + "    def get_params(self, deep=True): 1 / 0", r"plug.py, line 9"),
        ("__main__.Mine", "", "Move it to a file"),
    ],
    ids=["import", "exit", "syntax", "constructor", "parameters", "script"],
)
def test_a_plug_in_that_cannot_start_is_refused_with_the_cause(tmp_path, answers, kind, text, message):
    write(tmp_path, {"plug.py": text})
    with pytest.raises(InputError, match=message):
        answers(tmp_path, kind)
