import re
from pathlib import Path

import pytest

import fsrun
from fsrun.selection.settings import PreprocessSettings, SearchSettings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("results/README.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/*.md")), ids=lambda page: page.name)
def test_the_paths_and_public_names_exist(page):
    text = page.read_text("utf-8")
    paths = re.findall(r"(?<![\w/])(?:benchmarks|configs|src|tests)/[\w./-]*[\w/]", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []
    assert set(re.findall(r"(?<![\w/.])fsrun\.(\w+)", text)) <= set(fsrun.__all__)


def test_the_code_map_matches_the_source():
    source, text = ROOT / "src/fsrun", (ROOT / "docs/code-map.md").read_text("utf-8")
    named = {source / path for path in re.findall(r"`(?!tests|configs|bench|src)([\w/]+(?:\.py|/))`", text)}
    assert [path for path in named if not path.exists()] == []
    assert {*source.glob("[a-z]*.py"), *(path.parent for path in source.glob("*/__init__.py"))} <= named
    for name, path in re.findall(r"`(\w+)` in `([\w/]+\.py)`", text):
        assert re.search(rf"^(class |def )?{name}\b", (source / path).read_text("utf-8"), re.MULTILINE)


def test_every_search_and_preprocess_key_is_described():
    rows = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/config.md").read_text("utf-8"), re.MULTILINE)
    assert {*SearchSettings.model_fields, *PreprocessSettings.model_fields} <= set(rows)


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL):
        exec(block, names)
    assert len(names["study"].cells) == 6
    assert set(names["selector"].get_feature_names_out()) < set(names["X"].columns)
