import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsrun.config.errors import ConfigError
from fsrun.config.outputs import DIMENSIONS, FigureSpec, TableSpec, check_outputs
from fsrun.report import latex, office, plain

GRID = [
    {
        "dataset": dataset,
        "task": task,
        "split": split,
        "method": f"{name}+knn",
        "selector": name,
        "classifier": "knn",
    }
    for (dataset, task), split, name in itertools.product(
        [("cut", "classification"), ("dose", "regression")], ["80-20", "5-fold"], ["all", "PSO"]
    )
]


@pytest.mark.parametrize(
    ("spec", "place", "message"),
    [
        ({"rows": ["split", "selecter"]}, ("rows", 1), "Did you mean 'selector'"),
        ({"rows": "split", "columns": "split"}, ("columns", 0), "used twice"),
        ({"metrics": ["acuracy"]}, ("metrics", 0), "Did you mean 'accuracy'"),
        ({"metrics": ["r2"], "where": {"dataset": "cut"}}, ("metrics", 0), "regression metric"),
        ({"metrics": ["mae"], "rows": "method"}, ("metrics", 0), "metric_from"),
        ({"metrics": ["mse"], "percent": ["mse"]}, ("percent", 0), "has units"),
        ({"metrics": ["f1"], "percent": ["auc"]}, ("percent", 0), "unknown metric"),
        ({"metrics": ["r2"], "rows": "class"}, ("metrics", 0), "regression metric"),
        ({"where": {"selector": "pso"}}, ("where", "selector"), "Did you mean 'PSO'"),
        ({"where": {"selector": "all", "method": "PSO+knn"}}, ("where",), "no cell"),
        ({"kind": "data", "rows": "split"}, ("rows",), "no meaning"),
        ({"name": "../t"}, ("name",), "file's name"),
        ({"name": "nul"}, ("name",), "file's name"),
        ({"name": "Cells"}, ("name",), "already named"),
        ({"name": "FIRST"}, ("name",), "already named"),
        ({"metrics": "f1", "published": "absent.csv"}, ("published",), "cannot read"),
    ],
)
def test_a_fault_is_refused_at_its_place(tmp_path, spec, place, message):
    with pytest.raises(ConfigError, match=message) as caught:
        check_outputs([TableSpec(name="first"), TableSpec(**{"name": "t", **spec})], [], GRID, tmp_path)
    assert caught.value.place == ("tables", 1, *place)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("split,selector,f1\n80-20,GWO,0.9", "line 2 matches no cell"),
        ("split,selector,f1\n80-20,PSO,0.9\n\n80:20,PSO,0.8", "line 4 repeats line 2"),
        ("selector,f1\nPSO,0.9", "add a column for split"),
        ("split,selector,dataset,f1\n80-20,PSO,dose,0.9", "matches no cell"),
        ("split,selector,f_1\n80-20,PSO,0.9", "Did you mean 'f1'"),
        ("split,selector,auc\n80-20,PSO,0.9", "none of f1"),
        ("split,selector,f1\n80-20,PSO,91.5", "add it to `percent`"),
        ("split,selector,f1\n80-20,PSO,good", "not a number"),
    ],
)
def test_a_bad_published_file_is_refused(tmp_path, text, message):
    (tmp_path / "paper.csv").write_text(text)
    spec = TableSpec(name="t", rows=["split", "selector"], metrics=["f1"], published="paper.csv")
    with pytest.raises(ConfigError, match=message):
        check_outputs([spec], [], GRID, tmp_path)


def test_published_rows_keep_their_printed_digits(tmp_path):
    (tmp_path / "paper.csv").write_text("\ufeffsplit, selector,f1,auc\n80:20, PSO,0.90,0.8\n", "utf-8")
    spec = FigureSpec(name="f", x=["split"], series=["selector"], metrics=["f1"], published="paper.csv")
    expected = {"figures/f": [{"split": "80-20", "selector": "PSO", "f1": "0.90"}]}
    assert check_outputs([], [spec], GRID, tmp_path) == expected


@settings(max_examples=80)
@given(
    order=st.permutations(DIMENSIONS),
    n_rows=st.integers(0, 3),
    n_columns=st.integers(0, 3),
    metrics=st.lists(
        st.sampled_from(["sensitivity", "auc", "mae", "r2", "search_score", "n_features"]),
        max_size=3,
        unique=True,
    ),
    where=st.sampled_from([{}, {"dataset": "dose"}, {"selector": "pso", "split": "80-20"}]),
)
def test_any_accepted_layout_can_be_written(stores, order, n_rows, n_columns, metrics, where):
    spec = {
        "name": "t",
        "rows": order[:n_rows],
        "columns": order[n_rows:][:n_columns],
        "metrics": metrics,
        "where": where,
    }
    datasets = [stores.data("cut"), stores.data("dose", classes=())]
    try:
        study = stores.study(datasets=datasets, splits=["80-20", "2-fold"], tables=[spec])
    except ConfigError:
        return
    (table,) = study.main_tables
    assert all(len(entries) == len(table.columns) for _, entries in table.rows)
    assert len(plain.table_csv(table).splitlines()) == 1 + len(table.rows) == 1 + len(table.frame())
    assert all([plain.table_markdown(table), latex.table_latex(table), office.tables_excel([table])])
