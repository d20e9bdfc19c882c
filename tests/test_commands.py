import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fsrun.cli import COMMANDS, app
from fsrun.models.registry import MODELS
from fsrun.selection.registry import SELECTORS


@pytest.fixture
def fsrun(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line.split())


def test_help_names_every_command_and_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "fsrun", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert set(COMMANDS) <= set(done.stdout.split())
    assert not {"numpy", "pandas", "sklearn", "numba", "pydantic"} & set(done.stderr.split())


def test_list_names_every_selector_and_model(fsrun):
    assert {*SELECTORS, *MODELS, "wdbc", "kappa"} <= set(fsrun("list").output.split())


def test_a_dry_run_counts_what_is_stored_and_writes_nothing(fsrun):
    Path("study.yaml").write_text("dataset: wdbc\nclassifiers: [nb]\nsplits: [3-fold]")
    assert "3 cells: 0 stored, 3 to compute" in fsrun("run study.yaml --dry-run").output
    assert not Path("results").exists()
    assert fsrun("run study.yaml --jobs 0").exit_code == 0
    Path("study.yaml").write_text("dataset: wdbc\nclassifiers: [nb, dt]\nsplits: [3-fold]")
    assert "6 cells: 3 stored, 3 to compute" in fsrun("run study.yaml --dry-run").output
    Path("results/study/scores.md").unlink()
    assert fsrun("report study.yaml").exit_code == 0
    assert "nb" in Path("results/study/scores.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run absent.yaml", "cannot read absent.yaml"),
        ("report nowhere", "holds no store.sqlite"),
        ("init --example wdcb", "Did you mean 'wdbc'"),
        ("predict absent.skops new.csv", "cannot read absent.skops"),
    ],
)
def test_bad_input_is_a_message_and_status_2(fsrun, line, message):
    result = fsrun(line)
    assert result.exit_code == 2
    assert message in result.output
