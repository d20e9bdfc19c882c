"""What pyproject.toml declares is true."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import fsrun
from fsrun.data.reading.columns import columns_of

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = [lines for name, lines in PROJECT["optional-dependencies"].items() if name not in ("bench", "test")]
DECLARED = [Requirement(line) for lines in (PROJECT["dependencies"], *EXTRAS) for line in lines]


def imported_packages():
    for path in ROOT.glob("src/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_every_imported_library_is_declared():
    declared = {canonicalize_name(name) for library in DECLARED for name in (library.name, *library.extras)}
    providers = packages_distributions()
    libraries = set(imported_packages()) - sys.stdlib_module_names - {"fsrun"}
    assert "sklearn" in libraries
    undeclared = [
        name for name in libraries if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    ]
    assert undeclared == []


def test_every_declared_library_is_pinned_within_its_bounds():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    for library in DECLARED:
        assert pins[library.name] in library.specifier, library


def test_the_version_is_the_same_everywhere():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    assert citation["version"] == PROJECT["version"] == fsrun.__version__


@pytest.mark.parametrize(
    ("value", "dtype"), [("a", object), ("a", "category"), (True, "boolean"), ("2020-01-01", "datetime64[s]")]
)
def test_a_missing_value_does_not_become_text_in_any_version_of_pandas(value, dtype):
    [column] = columns_of(pd.DataFrame({"x": pd.Series([value, None], dtype=dtype)}))
    assert list(column) == [str(value), ""]
