import re
from unittest.mock import patch

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import fsrun
from fsrun import InputError
from fsrun.config.examples import example_names, write_example
from fsrun.config.load import load
from fsrun.config.schema import ConfigFile

START = "dataset: wdbc\nclassifiers: [knn]\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "study.yaml").write_text(text, encoding=encoding)
        return load(tmp_path / "study.yaml").experiment

    return read


def test_the_grid_and_its_defaults(read):
    experiment = read("""
dataset: wdbc
preprocess: {scale: minmax, missing: median}
search: {evaluations: 50}
selectors: [all, {type: PSO, name: Swarm}]
classifiers: [svm, knn]
methods:
  - {name: Own, selector: de, classifier: lr, preprocess: {scale: none}, search: {metric: f1}}
""")
    assert [method.name for method in experiment.methods] == [
        "all+svm",
        "Swarm+svm",
        "all+knn",
        "Swarm+knn",
        "Own",
    ]
    own = experiment.methods[-1].recipe
    assert (own.preprocess.scale, own.preprocess.missing) == ("none", "median")
    assert (own.search.metric, own.search.evaluations, own.search.folds) == ("f1", 50, 5)
    assert (experiment.splits, experiment.repeats, experiment.seed) == (["80-20"], 1, 42)


def test_values_mean_what_they_look_like(read):
    experiment = read("""
dataset: wdbc
splits: [90:10]
classifiers:
  - &base {type: lr, name: no, params: {C: 1e-3, fit_intercept: False, class_weight: None}}
  - {<<: *base, name: 007}
""")
    assert experiment.splits == ["90-10"]
    assert [method.classifier for method in experiment.methods] == ["no", "007"]
    params = experiment.methods[1].recipe.classifier.params
    assert params == {"C": 0.001, "fit_intercept": False, "class_weight": None}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows(read, encoding):
    assert read(f"title: Größe\n{START}".replace("\n", "\r\n"), encoding).title == "Größe"


def method(text):
    return f"dataset: wdbc\nmethods:\n  - {{name: M, {text}}}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "repeat: 3", r"line 3: repeat: unknown key 'repeat'. Did you mean 'repeats'"),
        ("datset: wdbc\nclassifiers: [knn]", r"line 1: .*Did you mean 'dataset'"),
        (START + "search:\n  folds: 3\n  evalutions: 9", r"line 5: search.evalutions: .*'evaluations'"),
        (START + "selectors:\n  - all\n  - gow", r"line 5: selectors\[1\]: .*Did you mean 'gwo'"),
        (START + "selectors: [{type: pso, after: {type: anova, parms: {}}}]", r"line 3.*'params'"),
        (START + "selectors: [{type: anova, params: {k: 0}}]", r"line 3.*params.k: should be greater than 0"),
        (START + "selectors: [{type: gwo, params: {evaluations: 5}}]", r"belongs under `search`"),
        (START + "selectors: [{type: rf_importance, params: {n_estimator: 5}}]", r"'n_estimators'"),
        (START + "selectors: [pso, pso]", r"line 3.*listed twice"),
        (START + "preprocess: {scale: minimax}", r"line 3: preprocess.scale: .*'minmax'"),
        (START + "preprocess: {balance: weights}", r"line 3.*'knn' takes no weights"),
        (START + "preprocess: {fit_on: all_rows}", r"line 3.*needs a table with `published:`"),
        (START + "search: {metric: r2}", r"line 3: search.metric: unknown classification metric"),
        (START + "splits: [80-30]", r"line 3: splits\[0\]: .*add up to 100"),
        (START + "splits: [test-file]", r"line 3.*needs `test: FILE`"),
        (START + "repeats: many", r"line 3: repeats: .*integer.*'many'"),
        (START + "repeats: 99999999", r"limit is 500,000"),
        (START + "seed: 1\nseed: 2", r"line 4: 'seed' is also set on line 3"),
        (START + "search: {folds: 3", r"line 3: not valid YAML"),
        (START + "search:\n\tfolds: 3", r"line 4.*not tabs"),
        ("title:\xa0T\n" + START, r"Line 1 has a no-break space"),
        ("dataset: wdcb\nclassifiers: knn", r"line 1: dataset: .*'wdbc'"),
        ("dataset: wdbc\nselectors: [pso]", r"line 2.*add, say, `classifiers"),
        ("dataset: wdbc", r"nothing to run"),
        ("", r"`key: value` lines"),
        (method("classifier: {type: svm, params: {gama: 1}}"), r"line 3.*params.gama: .*'gamma'"),
        (method("classifier: {type: svm, params: {C: -1}}"), r"line 3.*'C' parameter"),
        (method("classifier: {type: svm, params: {class_weight: {benin: 2}}}"), r"line 3.*'benign'"),
        (method("classifier: {type: mlp, search_params: {alfa: 1}}"), r"search_params.alfa: .*'alpha'"),
        (method("classifier: sklearn.svm.SVR"), r"line 3.*not a scikit-learn estimator for classification"),
        (method("classifier: nowhere.Model"), r"line 3.*cannot import"),
        (method("classifier: svm, tune: {C: [1]}"), r"line 3.*starts with one of"),
        (method("classifier: svm, tune: {classifier.C: [1, x]}"), r"tune.classifier.C: .*'C' parameter"),
        (method("classifier: svm, tune: {preprocess.scal: [none]}"), r"Did you mean 'scale'"),
        (method("classifier: svm, tune: {selector.k: [3]}"), r"All features takes no parameters"),
    ],
)
def test_an_error_names_the_place_and_the_fix(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 300_000, "over 250,000 bytes"),
        ("a: " + "[" * 100_000, "nested more than 30"),
        ("- " * 5000 + "a", "nested more than 30"),
        ("a: &a [*a]", "nested more than 30"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
            "100,000 values",
        ),
    ],
    ids=["size", "flow", "block", "cycle", "aliases"],
)
def test_limits(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_an_example_comes_with_its_published_numbers_and_overwrites_nothing(tmp_path):
    assert {"wdbc", "thyroid", "drug-response"} <= set(example_names())
    write_example("wdbc", tmp_path / "wdbc.yaml")
    assert fsrun.plan(tmp_path / "wdbc.yaml", tmp_path / "out").cells.sum() == 80
    with pytest.raises(InputError, match="already exists"):
        write_example("smoke", tmp_path / "wdbc.yaml")


WORDS = st.sampled_from(
    [*ConfigFile.model_fields, "type", "name", "params", "after", "k", "tune", "selector", "classifier",
     "metric", "rows", "columns", "metrics", "where", "kind", "all", "pso", "anova", "knn", "nb", "auc",
     "3-fold", "", "a.b"]
)  # fmt: skip
JUNK = st.recursive(
    WORDS
    | st.none()
    | st.booleans()
    | st.integers(-1, 3)
    | st.sampled_from([0.5, 1e300])
    | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=4,
)


def places(value):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    return [place for key, child in children for place in [(value, key), *places(child)]]


@settings(max_examples=150)
@given(st.data())
def test_a_damaged_config_gives_results_or_a_clear_error(tmp_path_factory, data):
    config = {
        "dataset": {"name": "wdbc", "drop": []},
        "positive": "benign",
        "preprocess": {"scale": "minmax", "bins": 3},
        "selectors": [{"type": "de", "params": {"f": 0.5}, "after": {"type": "anova", "params": {"k": 3}}}],
        "classifiers": [{"type": "nb", "name": "NB", "params": {}}],
        "methods": [{"name": "M", "classifier": "knn", "tune": {"classifier.n_neighbors": [1, 3]}}],
        "splits": ["80-20"],
        "seed": 1,
        "search": {"evaluations": 3, "folds": 2, "metric": "f1", "max_features": 2},
        "tables": [{"name": "t", "rows": ["method"], "metrics": ["f1"], "where": {"split": "80-20"}}],
    }
    parent, key = data.draw(st.sampled_from(places(config)))
    parent[key] = data.draw(JUNK)
    path = tmp_path_factory.mktemp("config") / "study.yaml"
    path.write_text(yaml.safe_dump(config), encoding="utf-8")
    try:
        with patch("fsrun.report.write"):
            study = fsrun.run(path, path.parent, jobs=0)
    except InputError as error:
        assert re.match(r".*study\.yaml|wdbc|`time_limit`", str(error))  # noqa: PT017
    else:
        assert not study.failures
        assert study.tables
        assert study.verdict
