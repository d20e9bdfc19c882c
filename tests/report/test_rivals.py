"""`compare` and the tables of a paper on a search, on stores whose every number the test chose."""

import io
import re
import shutil
import subprocess
from itertools import combinations

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from rich.console import Console
from scipy import stats
from statsmodels.stats.multitest import multipletests

from fsrun.analysis.statistics.ranks import rank_methods
from fsrun.analysis.tables.journal import journal_table
from fsrun.cli.show import show
from fsrun.config.load import load
from fsrun.config.outputs import TableSpec
from fsrun.errors import InputError
from fsrun.report import contents, latex, plain

SELECTORS = ("pso", "gwo", "de", "random", "all")
N_SETS, N_RUNS = 9, 16
_generator = np.random.default_rng(0)
# Data sets x searches x runs. PSO and GWO are alike; DE is worse, and random search is worst.
FITNESS = 0.2 + np.array([0, 0, 0.05, 0.1])[:, None] + _generator.normal(0, 0.01, (N_SETS, 4, N_RUNS))
SIZES = _generator.integers(1, 5, FITNESS.shape) + np.array([0, 0, 0, 4])[:, None]


def planted(cell, record):
    if not record.curve:
        return {}
    place = cell.dataset, cell.method % len(SELECTORS), cell.repeat
    return {"curve": [(1, 0.9), (20, FITNESS[place])], "features": list(range(SIZES[place]))}


def make(stores, methods=None, n_sets=1, change=planted, **settings):
    datasets = [stores.data(f"set{number}") for number in range(n_sets)]
    methods = methods or [stores.method(name) for name in SELECTORS]
    return stores.study(methods, datasets, change, **{"repeats": N_RUNS, "compare": "pso", **settings})


@pytest.fixture(scope="module")
def study(tmp_path_factory, stores_in):
    return make(stores_in(tmp_path_factory.mktemp("rivals")), n_sets=N_SETS)


@pytest.fixture(scope="module")
def files(study):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(contents, "pictures", lambda *_: [])
        return contents.contents(study, map)


def table(study, name):
    return next(each for each in (*study.main_tables, *study.further_tables) if each.name == name)


def holm(p_values):
    return multipletests(p_values, method="holm")[1]


def test_fitness_and_the_selection_ratio_are_in_the_cells(study):
    cells = study.cells.set_index("selector")
    assert cells.fitness["de"].tolist() == FITNESS[:, 2].ravel().tolist()
    assert cells.fitness["all"].isna().all()
    assert cells.selection_ratio.tolist() == (cells.n_features / 8).tolist()


def test_the_curves_end_at_the_mean_best_fitness(files):
    curves = pd.read_csv(io.BytesIO(files["convergence-curves.csv"]))
    curve = curves.query("dataset == 'set3' and selector == 'gwo'").set_index("evaluations").fitness
    assert curve[[1, 19, 20, 50]].tolist() == pytest.approx([0.9, 0.9, *[FITNESS[3, 1].mean()] * 2])
    assert set(curves.selector) == set(SELECTORS[:4])


def test_the_table_of_fitness(study):
    found = study.tables["journal-fitness"]
    assert list(found) == ["PSO", "GWO", "DE", "Random search"]
    runs = FITNESS[2]
    expected = [runs.mean(1), runs.std(1, ddof=1), runs.min(1), runs.max(1)]
    assert found.xs("set2").loc[["Mean", "SD", "Best", "Worst"]].to_numpy() == pytest.approx(
        np.array(expected)
    )
    means = FITNESS.mean(axis=2)
    footer = np.array([means.mean(axis=0), stats.rankdata(means, axis=1).mean(axis=0)])
    assert found.to_numpy()[-2:] == pytest.approx(footer)


def test_all_that_print_as_the_best_are_bold(stores):
    values = [0.1004, 0.0996, 0.1006, 0.3]

    def change(cell, record):
        return {"curve": [(1, values[cell.method])]} if record.curve else {}

    specs = [{"name": "t", "kind": "journal", "metrics": "fitness", "digits": 3}]
    found = table(make(stores, change=change, repeats=1, tables=specs), "t")
    assert [entry.bold for entry in found.rows[0][1]] == [True, True, False, False]


def test_the_best_test_score_is_the_highest(study):
    spec = TableSpec(name="t", kind="journal", statistics=["mean", "best"])
    found = journal_table(study.series, spec, "accuracy", {"de+knn": "A", "pso+knn": "B"})
    scores = study.cells.query("dataset == 'set0'").groupby("selector").accuracy.max()[["de", "pso"]]
    assert found.columns == [("A",), ("B",)]
    assert [(each.value, each.bold) for each in found.rows[1][1]] == [(s, s == max(scores)) for s in scores]


def test_a_slope_has_no_best_value(study):
    found = journal_table(study.series[:10], TableSpec(name="t", kind="journal"), "calibration_slope")
    assert not any(entry.bold for _, entries in found.rows for entry in entries)
    assert found.texts()[-1][0] == "Mean"


def test_each_rival_has_one_row_for_each_measure_with_scipys_p(study):
    rows = study.comparisons.query("selector == 'pso' and dataset == 'set1'").groupby("metric")
    assert rows.baseline.apply(list).to_dict() == {
        "balanced_accuracy": list(SELECTORS[1:]),
        "fitness": list(SELECTORS[1:4]),
        "n_features": list(SELECTORS[1:]),
    }
    sizes = np.vstack([SIZES[1], np.full(N_RUNS, 8)])
    for name, values, method in (("fitness", FITNESS[1], "exact"), ("n_features", sizes, "approx")):
        found = rows.get_group(name)
        expected = [stats.wilcoxon(values[0], rival, method=method).pvalue for rival in values[1:]]
        assert found.p_value.tolist() == pytest.approx(expected)
        assert found.p_adjusted.tolist() == pytest.approx(holm(expected))
        assert found.difference.tolist() == pytest.approx((values[0] - values[1:]).mean(axis=1))
        assert found.finding.iloc[-1] == "better"
    scores = study.cells.query("dataset == 'set1'").groupby("selector").balanced_accuracy.apply(np.array)
    t = stats.ttest_rel(scores["pso"], scores["gwo"]).statistic / np.sqrt(1 + N_RUNS / 4)
    found = rows.get_group("balanced_accuracy")
    assert found.p_value.iloc[0] == pytest.approx(2 * stats.t.sf(abs(t), N_RUNS - 1))
    assert found.p_adjusted.tolist() == pytest.approx(holm(found.p_value))


def test_wins_ties_and_losses(study, files):
    # By chance, PSO loses to GWO on one data set.
    p_values = [holm([stats.wilcoxon(runs[0], rival).pvalue for rival in runs[1:]]) for runs in FITNESS]
    (differing,) = np.flatnonzero(np.array(p_values)[:, 0] < 0.05)
    assert np.median(FITNESS[differing, 0] - FITNESS[differing, 1]) > 0
    assert table(study, "rivals-fitness").texts()[-1] == ["Win/tie/loss", "0/8/1", "9/0/0", "9/0/0"]
    assert study.tables["summary"]["Fitness", "W/T/L"]["DE"] == "9/0/0"
    saved = pd.read_csv(io.BytesIO(files["rivals-fitness.csv"]))
    assert (saved["GWO / Result"][0], saved["DE / Result"][0]) == ("tie", "win")


def test_friedman_and_the_pairs(study):
    means = FITNESS.mean(axis=2)
    found = study.tables["summary"]["Fitness", "Rank"][["Friedman χ²", "Friedman p"]].tolist()
    assert found == pytest.approx(tuple(stats.friedmanchisquare(*means.T)))
    pairs = list(combinations(range(4), 2))
    expected = holm([stats.wilcoxon(means[:, i], means[:, j]).pvalue for i, j in pairs])
    names, shown = ["PSO", "GWO", "DE", "Random search"], study.tables["pairwise-fitness"]
    assert [shown[names[i]][names[j]] for i, j in pairs] == pytest.approx(expected)
    (ranks,) = rank_methods(study.series, "fitness")
    assert [{series.method.selector for series in group} for group in ranks.groups] == [{"pso", "gwo"}]
    assert ranks.fewest_datasets == 8  # 6 pairs x 2 / 2**8 is the first below 0.05.


def test_the_verdict_keeps_fitness_and_test_scores_apart(study):
    said = " ".join(study.verdict)
    assert "PSO showed no detectable difference in 36 comparisons" in study.verdict[0]
    assert "In fitness, it was better in 18 of 27 comparisons and worse in 1." in said
    assert "A better fitness is not a better test score: none of those wins" in said
    assert "0/9/0 in test score and 9/0/0 in fitness" in said
    assert "better than on test rows" in said


@pytest.mark.parametrize("split", ["80-20", "2-fold"])
def test_runs_on_one_split_are_not_paired(stores, split):
    rows = make(stores, change=on_one_split, splits=[split]).comparisons.query("metric == 'fitness'")
    assert set(rows.test) == {"Wilcoxon rank-sum"}
    assert rows.p_value.tolist() == pytest.approx(
        stats.mannwhitneyu(FITNESS[0, :1], FITNESS[0, 1:], axis=1)[1]
    )


def test_one_run_has_no_test_of_fitness(stores):
    study = make(stores, repeats=1)
    assert set(study.comparisons.query("metric == 'fitness'").finding) == {"no test"}
    assert "rivals-fitness" not in study.tables


@pytest.mark.parametrize(("repeats", "too_few"), [(1, True), (7, True), (8, False)])
def test_too_few_runs_for_any_win_are_named(stores, repeats, too_few):
    study = make(stores, repeats=repeats)
    assert ("needs more runs" in " ".join(study.verdict)) == too_few
    assert ("better" in set(study.comparisons.query("metric == 'n_features'").finding)) != too_few


def on_one_split(cell, record):
    return {**planted(cell, record), "rows": list(range(40 * cell.fold, 40 * cell.fold + 40))}


@pytest.mark.parametrize(("runs", "too_few"), [(4, True), (5, False)])
def test_too_few_runs_on_one_split_are_named(stores, runs, too_few):
    study = make(stores, change=on_one_split, repeats=runs, same_split=True)
    assert ("set `runs` to 10" in " ".join(study.verdict)) == too_few
    assert ("better" in set(study.comparisons.query("metric == 'fitness'").finding)) != too_few
    assert "`repeats` in place of `runs`" in study.verdict[-1]


@pytest.mark.parametrize(("split", "shared"), [("80-20", "rows"), ("2-fold", "2 folds")])
def test_runs_are_never_called_repeats(stores, split, shared):
    study = make(stores, change=on_one_split, repeats=3, same_split=True, splits=[split])
    notes = " ".join(note for each in (*study.main_tables, *study.further_tables) for note in each.notes)
    assert f"3 runs on the same {shared}" in notes
    assert "3 repeats" not in notes


def test_keeping_fewer_than_all_features_is_not_a_win_in_the_verdict(study):
    assert re.search(r"other selectors, it kept fewer features in \d+ of 27 ", " ".join(study.verdict))


def test_a_spreadsheet_finds_no_date_in_the_csv_files(files):
    assert b"9 won, 0 tied, 0 lost" in files["rivals-fitness.csv"]
    assert not any(re.search(rb"\d/\d+/\d", text) for name, text in files.items() if name.endswith(".csv"))


def test_the_first_value_of_a_list_faces_the_rivals(stores):
    selectors = [{"type": "pso", "params": {"w": [0.9, 0.4]}}, "gwo"]
    experiment = load(config(selectors=selectors, compare="pso")).experiment
    study = make(stores, experiment.methods, compare=experiment.compare, repeats=3)
    assert {(each.ours.method.selector, each.baseline.method.selector) for each in study.rivals} == {
        ("PSO (w=0.9)", "gwo")
    }
    assert list(study.tables["journal-fitness"]) == ["PSO (w=0.9)", "GWO"]
    assert list(study.tables["sensitivity-pso"]) == ["w = 0.9", "w = 0.4"]
    assert "The first listed values stand for PSO." in " ".join(study.verdict)


def test_the_values_of_a_list_are_rivals_if_there_is_no_other():
    selectors = [{"type": "pso", "params": {"w": [0.9, 0.4]}}]
    assert load(config(selectors=selectors, compare="pso")).experiment.compare == "PSO (w=0.9)"


def test_compare_may_give_only_the_class_of_an_import_path():
    path = "sklearn.feature_selection.SelectKBest"
    assert load(config(selectors=[path, "gwo"], compare="SelectKBest")).experiment.compare == path


@pytest.mark.parametrize(
    "settings",
    [
        {"search": {"size_weight": 0.1}},
        {"search": {"folds": 3}},
        {"search": {"metric": "accuracy"}},
        {"params": {"n_neighbors": 1}},
        {"preprocess": {"scale": "minmax"}},
    ],
)
def test_another_fitness_function_is_not_compared(stores, settings):
    methods = [stores.method(name, **(settings if name == "gwo" else {})) for name in SELECTORS]
    study = make(stores, methods, n_sets=2, repeats=3)
    assert set(study.comparisons.query("metric == 'fitness'").baseline) == {"de", "random"}
    found = table(study, "journal-fitness")
    assert not any(entry.bold for entry in found.column(1))
    assert found.texts()[-1][3] == ""
    assert "The fitness of GWO is not compared" in " ".join(found.notes)


def test_an_unequal_budget_is_named(stores):
    methods = [stores.method("pso"), stores.method("gwo", search={"evaluations": 10})]
    rows = make(stores, methods).comparisons
    assert set(rows.also_differs_in) == {"budget (1,000 evaluations against 10)"}


def test_like_is_compared_with_like(stores):
    methods = [stores.method(name, classifier) for classifier in ("knn", "svm") for name in SELECTORS]
    study = make(stores, methods, repeats=2, splits=["80-20", "2-fold"])
    rows = study.comparisons
    assert (rows.baseline_method.str.split("+").str[1] == rows.classifier).all()
    names = {name for name in study.tables if name.startswith("journal-fitness")}
    assert names == {f"journal-fitness-{c}-{s}" for c in ("knn", "svm") for s in ("80-20", "2-fold")}


def test_a_method_with_its_own_classifier_faces_all(stores):
    methods = [stores.method("pso", "svm", name="Ours"), stores.method("gwo"), stores.method("all")]
    rows = make(stores, methods, compare="Ours", repeats=3).comparisons.query("method == 'Ours'")
    assert set(rows.baseline) == {"gwo", "all"}
    assert "fitness" not in set(rows.metric)
    assert rows.also_differs_in.str.contains("the classifier").all()


def test_failed_cells_are_marked_and_not_ranked(stores):
    def change(cell, record):
        failed = cell.dataset == 0 and (cell.method == 2 or (cell.method, cell.repeat) == (1, 0))
        return "no memory" if failed else planted(cell, record)

    texts = table(make(stores, n_sets=2, change=change, repeats=3), "journal-fitness").texts()
    assert (texts[0][3][-1], texts[0][4]) == ("†", "n/a")
    assert texts[-1][2:] == ["1.00", "", "", "2.00"]


def test_an_unfinished_summary_is_explained_and_keeps_its_headings_whole(stores):
    def change(cell, record):
        return "no memory" if (cell.dataset, cell.repeat) == (0, 0) else planted(cell, record)

    study, console = make(stores, n_sets=2, change=change, repeats=3), Console(file=io.StringIO(), width=200)
    show(study, console)
    assert re.search(r"Fitness +Features", console.file.getvalue())
    assert "A method with missing results has no mean or rank." in table(study, "summary").notes


def test_classes_and_numbers_get_their_own_tables(stores):
    datasets = [stores.data("a"), stores.data("b", classes=()), stores.data("c", classes=())]
    specs = [{"name": "t", "kind": "journal", "metrics": ["accuracy", "rmse"]}]
    study = stores.study(datasets=datasets, compare="pso", repeats=2, tables=specs)
    assert {"summary-classification", "summary-regression", "t-accuracy-classification"} < set(study.tables)
    assert [row[0] for row in table(study, "t-rmse-regression").texts()] == ["b", "b", "c", "c", "Mean rank"]
    assert table(study, "datasets").texts()[:2] == [["a", "200", "8", "2"], ["b", "200", "8", ""]]


def test_two_entries_never_share_a_file(stores):
    specs = [
        {"name": "t", "kind": "journal", "metrics": ["fitness", "accuracy"]},
        {"name": "t-fitness", "kind": "journal", "metrics": "n_features"},
    ]
    study = make(stores, repeats=2, splits=["80-20", "2-fold"], tables=specs)
    assert len({each.name for each in study.requested_tables}) == 6


def test_digits_apply_to_mean_counts(stores):
    study = make(stores, tables=[{"name": "t", "metrics": "n_features", "digits": 3}])
    assert table(study, "t").rows[0][1][0].text.startswith(f"{SIZES[0, 0].mean():.3f} ± ")


def test_a_huge_number_does_not_fill_the_page(stores):
    study = make(stores, repeats=1, change=lambda _, record: {"ranking": [1.7e308] * len(record.features)})
    assert table(study, "ranking").texts()[0][-1] == "1.70e+308"


def test_bold_reaches_every_format(study, files):
    best = f"{FITNESS[0].mean(axis=1).min():.4f}"
    assert f"**{best}**" in files["journal-fitness.md"].decode()
    assert rf"\textbf{{{best}}}" in files["journal-fitness.tex"].decode()
    assert f'<td class="best">{best}</td>' in files["report.html"].decode()
    assert f",{best}," in plain.table_csv(table(study, "journal-fitness"))
    sheet = openpyxl.load_workbook(io.BytesIO(files["tables.xlsx"]))["journal-fitness"]
    assert [f"{cell.value:.4f}" for cell in sheet[4] if cell.font.b] == [best]
    assert docx.Document(io.BytesIO(files["tables.docx"])).element.xpath(f"//w:r[w:rPr/w:b][w:t='{best}']")


@pytest.mark.parametrize("compare", ["pso", None])
def test_the_terminal_stays_short(stores, compare):
    console = Console(file=io.StringIO(), width=80, force_terminal=True)
    show(make(stores, n_sets=N_SETS, repeats=2, compare=compare), console)
    shown = console.file.getvalue()
    assert len(shown.splitlines()) < 70
    assert re.search(rf"\x1b\[1m *{FITNESS[..., :2].mean(axis=(0, 2)).min():.4f}", shown)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_fits_a_page_unshrunk(stores, tmp_path):
    names = ["HPSOGWO", "W" * 40, "A search with a long name", *(f"Search {n}" for n in range(9))]
    methods = [stores.method("pso", shown=(name, "knn")) for name in names]
    features = ["measurement_" * 8 + str(number) for number in range(8)]
    datasets = [stores.data(f"data set number {number}", features=features) for number in range(15)]
    study = stores.study(methods, datasets, compare="HPSOGWO", repeats=2)
    tables = [*study.main_tables, table(study, "pairwise-fitness"), table(study, "features").abridged(20)]
    source = "\\clearpage\n".join(map(latex.table_latex, tables))
    assert not re.search(r"resizebox|scalebox|scriptsize|tiny", source)
    start = rf"\documentclass[12pt]{{article}}{latex.PACKAGES}\begin{{document}}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{source}\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout.decode("latin-1")
    assert not re.findall(r"Overfull.*|Float too large.*", log)


def config(**settings):
    selectors = ["gwo", {"type": "pso", "name": "Ours"}]
    return {"dataset": "wdbc", "selectors": selectors, "classifiers": ["knn"], **settings}


@pytest.mark.parametrize(("written", "meant"), [("GWO", "gwo"), ("pso", "Ours"), ("Ours+knn", "Ours+knn")])
def test_compare_names_a_selector_or_a_method(written, meant):
    assert load(config(compare=written)).experiment.compare == meant


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"compare": "gwoo"}, "unknown selector or method 'gwoo'. Did you mean 'gwo'"),
        ({"compare": "gwo", "selectors": ["gwo"]}, "has no rival"),
        ({"compare": "gwo", "methods": [{"name": "B", "selector": "gwo", "classifier": "knn"}]}, "name one"),
        ({"tables": [{"name": "t", "kind": "rivals"}]}, "needs `compare"),
        ({"tables": [{"name": "t", "statistics": "best"}]}, "`statistics` has no meaning"),
        ({"compare": "gwo", "tables": [{"name": "t", "kind": "rivals", "metrics": "mcc"}]}, "tested only"),
    ],
)
def test_a_wrong_compare_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        load(config(**settings))
