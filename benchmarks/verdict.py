"""How often the verdict claims a difference: between equally good methods, and between unequal ones.

Each study draws a fresh data set with three independent blocks of columns. The first two carry equal signal,
so by symmetry a model fitted on one is exactly as good as a model fitted on the other. The third has more.
Every split refits a scikit-learn model, and the predictions go through the code that writes a run's verdict.

    python benchmarks/verdict.py [--studies 1000]
"""

import argparse
from collections import defaultdict

import numpy as np
import sklearn
from scipy.special import ndtri
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from tabulate import tabulate

from fsrun.analysis.comparisons import FixedTestSet, compare
from fsrun.analysis.series import Series
from fsrun.analysis.verdict import verdict
from fsrun.config.experiment import Method
from fsrun.data.summary import DataSummary, FeatureSummary
from fsrun.runner.records import Cell, Predictions, Record
from fsrun.selection.recipe import Recipe
from fsrun.splits import Cohort, parse_split

ROWS, POSITIVE_SHARE, BLOCK = 200, 0.4, 4
BEST_ACCURACY = {
    "baseline": 0.75,
    "equal": 0.75,
    "better": 0.85,
}  # Balanced, of the ideal rule on each block.
MODELS = {
    "logistic regression": lambda: LogisticRegression(solver="liblinear"),
    "decision tree": lambda: DecisionTreeClassifier(random_state=0),
}
DESIGNS = [
    ("80-20", 1, "accuracy"),
    ("80-20", 1, "balanced_accuracy"),
    ("5-fold", 1, "balanced_accuracy"),
    ("80-20", 10, "balanced_accuracy"),
    ("80-20", 20, "balanced_accuracy"),
]
DATA = DataSummary(
    name="simulated",
    target="y",
    task="classification",
    n_rows=ROWS,
    features=[FeatureSummary(name=f"x{i}", kind="numeric", missing=0) for i in range(BLOCK)],
    classes=["well", "ill"],
    positive=1,
)


def draw(generator):
    y = (generator.random(ROWS) < POSITIVE_SHARE).astype(int)
    shifts = {name: 2 * ndtri(best) / BLOCK**0.5 for name, best in BEST_ACCURACY.items()}
    return {
        name: generator.normal(size=(ROWS, BLOCK)) + shift * y[:, None] for name, shift in shifts.items()
    }, y


def refit(model, X, y, train, test):
    made = Predictions(predicted=model.fit(X[train], y[train]).predict(X[test]).tolist())
    facts = {"n_train": len(train), "select_seconds": 0, "fit_seconds": 0, "features": range(BLOCK)}
    return Record(rows=test.tolist(), truth=y[test].tolist(), test=made, **facts)


def series_of(name, split, metric, cells):
    selector = "all" if name == "baseline" else "anova"
    recipe = Recipe(selector={"type": selector}, classifier={"type": "lr"}, search={"metric": metric})
    series = Series(
        DATA, split, Method(name=name, selector=name, classifier="lr", recipe=recipe), max(cells)[0] + 1
    )
    for (repeat, fold), record in cells.items():
        series.add(Cell(key="", dataset=0, method=0, split=split, repeat=repeat, fold=fold), record, False)
    return series


def study(number):
    """For each model, design and rival: the test used, whether a difference was claimed, and its size."""
    blocks, y = draw(np.random.default_rng(number))
    splits = {
        (split, repeat, fold): rows
        for split, repeat in {(split, repeat) for split, repeats, _ in DESIGNS for repeat in range(repeats)}
        for fold, rows in enumerate(parse_split(split).outer_folds(Cohort(ROWS, y), 1000 * number + repeat))
    }
    for label, model in MODELS.items():
        fits = {
            name: {key: refit(model(), X, y, *rows) for key, rows in splits.items()}
            for name, X in blocks.items()
        }
        for split, repeats, metric in DESIGNS:
            keys = sorted(key for key in splits if key[0] == split and key[1] < repeats)
            series = {
                name: series_of(name, split, metric, {key[1:]: fits[name][key] for key in keys})
                for name in blocks
            }
            for rival in ("equal", "better"):
                pair = [series["baseline"], series[rival]]
                (comparison,) = compare(pair, FixedTestSet(pair))
                claims = (
                    ("Selection helped",) if rival == "better" else ("Selection helped", "Selection hurt")
                )
                claimed = verdict(pair, [comparison])[0].startswith(claims)
                design = (label, f"{repeats} x {split}", metric, comparison.difference.test)
                yield design, rival, claimed, comparison.difference.value


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    results = defaultdict(lambda: defaultdict(list))
    for number in range(studies):
        for design, rival, claimed, difference in study(number):
            results[design][rival].append((claimed, difference))
    rows = []
    for design, rivals in results.items():
        (false, _), (power, effect) = (100 * np.mean(rivals[rival], axis=0) for rival in ("equal", "better"))
        rows.append([*design, f"{false:.1f}%", f"{effect:.1f}", f"{power:.0f}%"])
    margin = 196 * (0.05 * 0.95 / studies) ** 0.5
    headers = ["Model", "Splits", "Metric", "Test", "False claims", "Effect (points)", "Power"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
    print(f"\n{studies} studies of {ROWS} rows. A true 5% would show as 5 ± {margin:.1f}%.")


if __name__ == "__main__":
    main()
