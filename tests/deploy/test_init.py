import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

import fsrun
from fsrun.cli import app
from fsrun.config.load import load
from fsrun.config.schema import ConfigFile
from fsrun.data.dataset import Dataset
from fsrun.starter_study import study_lines

WALK = Path(__file__).parents[2] / "docs" / "own-data.md"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_init_closes_each_leak_and_says_so(planted):
    frame = planted.assign(y=planted.y.mask(planted.index < 2, "no"), patient=np.arange(200) // 2)
    frame = frame.assign(**{"leak: #1": frame.y.str[0]})
    pd.concat([frame, frame[10:40].assign(patient=range(500, 530))]).to_csv("t.csv", index=False)
    proposal = fsrun.init("t.csv", "Y", "configs/study.yaml")
    loaded = load("configs/study.yaml")
    spec = loaded.experiment.datasets[0]
    assert (spec.path, spec.group, spec.drop, spec.drop_classes) == (
        "../t.csv",
        "patient",
        ("leak: #1",),
        ("no",),
    )
    assert loaded.datasets[0].X.shape == (198, 12)
    assert len(proposal.choices) == 4


@pytest.mark.parametrize("labels", [("true", "false"), ("01", "1e3"), ("null,", "a: b"), ("é\x1b", "[x")])
def test_odd_labels_survive_the_config(planted, labels):
    planted.assign(y=np.resize(labels, 200)).to_csv("t.csv", index=False)
    proposal = fsrun.init("t.csv", "y")
    assert load("t.yaml").datasets[0].positive == proposal.summary.positive


def test_a_message_spells_out_the_option(planted):
    planted.rename(columns={"x0": "é"}).to_csv("t.csv", index=False, encoding="cp1252")
    command = ["init", "t.csv", "--target", "y"]
    refused = CliRunner().invoke(app, command)
    assert refused.exit_code == 2
    assert re.search("encoding: cp1252.*--set", refused.output, re.DOTALL)
    assert "Did you mean 'encoding'" in CliRunner().invoke(app, [*command, "--set", "encodng: x"]).output
    assert CliRunner().invoke(app, [*command, "--set", "encoding: cp1252"]).exit_code == 0
    assert load("t.yaml").datasets[0].features[0] == "é"


def test_the_walk_in_the_manual():
    walk = WALK.read_text(encoding="utf-8").split("\n## ")[1]
    for language, block in re.findall(r"```(python|sh)\n(.*?)```", walk, re.DOTALL):
        if language == "python":
            exec(block, {})
            continue
        for line in block.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            result = CliRunner().invoke(app, arguments)
            assert (program, result.exit_code) == ("fsrun", 0), result.output
    assert Path("results/tumours/report.html").exists()
    both = pd.read_csv("predictions.csv").merge(pd.read_csv("new.csv"), on="patient_id")
    assert len(both) == 50
    assert (both.prediction == both.diagnosis).mean() > 0.85


@pytest.mark.parametrize(
    ("rows", "case_share", "rows_per_group", "repeats", "tree_share", "tested_panels"),
    [
        (2000, 0.5, 1, 2, None, [True, True]),
        (5000, 0.5, 1, 5, None, [True, False]),
        (100_000, 0.5, 1, 1, 0.25, [False, False]),
        (100_000, 0.004, 1, 5, 0.5, [True, False]),  # Each tree still gets 200 of the 400 cases.
        (100_000, 0.5, 1000, 5, 0.25, [True, False]),
    ],
)
def test_the_study_suits_the_size(rows, case_share, rows_per_group, repeats, tree_share, tested_panels):
    y = (np.arange(rows) < case_share * rows).astype(int)
    X, groups = np.random.default_rng(0).normal(size=(rows, 2)), np.arange(rows) // rows_per_group
    table = Dataset("t", X, y, ("a", "b"), classes=("no", "yes"), positive=1, groups=groups)
    config = ConfigFile.model_validate(yaml.safe_load("dataset: wdbc\n" + study_lines([table])))
    forest = config.classifiers[1].settings
    assert (config.repeats, forest.params.get("max_samples")) == (repeats, tree_share)
    assert forest.while_searching.get("max_samples") is None
    assert [each.test_panels for each in config.classifiers] == tested_panels


def test_a_forest_for_a_number_does_not_try_thousands_of_features_at_a_node():
    rng = np.random.default_rng(0)
    table = Dataset("t", rng.normal(size=(30, 2001)), rng.normal(size=30), tuple(map(str, range(2001))))
    assert yaml.safe_load(study_lines([table]))["classifiers"][1]["params"] == {"max_features": 1000}
