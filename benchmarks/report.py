"""Time `fsrun report` on stores of 5,000 cells. The records are made up, since only their size matters.

python benchmarks/report.py [--keep DIR]
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

from fsrun.config.experiment import Experiment, Method
from fsrun.data import DataSpec
from fsrun.data.summary import DataSummary, FeatureSummary
from fsrun.runner.records import Cell, Predictions, Record, Run
from fsrun.runner.store import open_store
from fsrun.selection.settings import Recipe
from fsrun.splits import parse_split

TEST_ROWS = 114
SELECTORS, CLASSIFIERS = ["all", "random", "pso", "auto", "anova"], ["svm", "knn", "lr", "rf", "mlp"]
SHAPES = {  # Features, data sets, splits, repeats.
    "repeats": (30, 1, ["5-fold"], 40),
    "wide": (5000, 1, ["5-fold"], 40),
    "single-splits": (30, 40, ["90-10", "80-20", "70-30", "60-40", "50-50"], 1),
}
# Prints the command's own CPU seconds and peak memory, imports included.
TIMED = """
import resource, sys
from fsrun.cli import app
app(["report", sys.argv[1]], standalone_mode=False)
used = resource.getrusage(resource.RUSAGE_SELF)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def made_up(generator, selector, width):
    truth = np.arange(TEST_ROWS) % 2
    chance = 1 / (1 + np.exp(generator.normal(size=TEST_ROWS) - 3 * (truth - 0.5)))
    size = {"all": width, "random": width // 2, "pso": width // 2}.get(selector, 10)
    weights = 1 / (1 + np.arange(width))
    columns = np.argsort(generator.exponential(size=width) / (weights if size == 10 else 1))[:size]
    curve = list(zip(range(1, 1000, 100), np.sort(generator.random(10))[::-1] / 5, strict=True))
    search = {"evaluations": 1000, "search_score": 0.95, "curve": curve}
    return Record(
        features=np.sort(columns).tolist(),
        n_train=4 * TEST_ROWS,
        rows=generator.choice(5 * TEST_ROWS, TEST_ROWS, replace=False).tolist(),
        truth=truth.tolist(),
        test=Predictions(predicted=chance.round().tolist(), scores=np.c_[1 - chance, chance].tolist()),
        select_seconds=1,
        fit_seconds=0.1,
        **({} if selector in ("all", "anova") else search),
    )


def fill(folder, width, n_datasets, splits, repeats):
    methods = [
        Method(
            name=f"{selector}+{classifier}",
            selector=selector,
            classifier=classifier,
            recipe=Recipe(selector={"type": selector}, classifier={"type": classifier}),
        )
        for selector, classifier in itertools.product(SELECTORS, CLASSIFIERS)
    ]
    features = [FeatureSummary(name=f"gene_{i}", kind="numeric", missing=0) for i in range(width)]
    facts = {"target": "y", "task": "classification", "n_rows": 5 * TEST_ROWS, "classes": ["well", "ill"]}
    datasets = [
        DataSummary(name=f"set{i}", features=features, positive=1, **facts) for i in range(n_datasets)
    ]
    grid = {"methods": methods, "splits": splits, "repeats": repeats, "seed": 42}
    experiment = Experiment(name=folder.name, datasets=[DataSpec(name="wdbc")] * n_datasets, **grid)
    cells = [
        Cell(key=f"{d} {split} {r} {f} {m}", dataset=d, split=split, repeat=r, fold=f, method=m)
        for d, split in itertools.product(range(n_datasets), splits)
        for r, f, m in np.ndindex(repeats, parse_split(split).n_folds, len(methods))
    ]
    generator = np.random.default_rng(0)
    records = ((cell.key, made_up(generator, methods[cell.method].selector, width)) for cell in cells)
    folder.mkdir(parents=True)
    with open_store(folder, create=True) as store:
        store.begin(Run(experiment=experiment, datasets=datasets), cells)
        store.add(((key, record.model_dump_json()) for key, record in records), [])
    return len(cells)


def timed(folder):
    output = subprocess.run([sys.executable, "-c", TIMED, folder], check=True, capture_output=True).stdout
    return [float(each) for each in output.split()[-2:]]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the reports")
    keep = parser.parse_args().keep
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, shape in SHAPES.items():
            folder = (keep or Path(scratch)) / name
            cells = fill(folder, *shape)
            (first, memory), (again, _) = timed(folder), timed(folder)
            rows.append([name, cells, shape[0], f"{first:.1f}", f"{again:.1f}", f"{memory:.0f}"])
    print(tabulate(rows, ["Shape", "Cells", "Features", "First (s)", "Unchanged (s)", "Peak (MB)"], "github"))


if __name__ == "__main__":
    main()
