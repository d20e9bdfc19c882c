"""Stores built by hand, so that a test chooses every prediction and fits nothing."""

import itertools

import numpy as np
import pytest

from fsrun.analysis import Study
from fsrun.config.experiment import Experiment, Method
from fsrun.config.outputs import FigureSpec, TableSpec, check_outputs
from fsrun.data import DataSpec
from fsrun.data.summary import DataSummary, FeatureSummary
from fsrun.runner.records import Cell, Predictions, Record, Run
from fsrun.runner.store import open_store
from fsrun.selection.settings import Recipe
from fsrun.splits import parse_split


class Stores:
    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def data(name="toy", classes=("ill", "well"), features=8, **more):
        names = [f"x{i}" for i in range(features)] if isinstance(features, int) else features
        ranges = {"kind": "numeric", "missing": 0, "minimum": 0, "maximum": 9.5, "mean": 4.25}
        settings = {"n_rows": 200, "positive": 0 if len(classes) == 2 else None, "target": "y", **more}
        return DataSummary(
            name=name,
            task="classification" if classes else "regression",
            features=[FeatureSummary(name=each, **ranges) for each in names],
            classes=list(classes),
            class_counts=[200 // len(classes) for _ in classes],
            **settings,
        )

    @staticmethod
    def method(selector, classifier="knn", name=None, shown=None, params=None, **recipe):
        shown = shown or (selector, classifier)
        model = {"type": classifier, "params": params or {}, "search_params": recipe.pop("search_params", {})}
        settings = Recipe.model_validate({"selector": {"type": selector}, "classifier": model, **recipe})
        return Method(name=name or "+".join(shown), selector=shown[0], classifier=shown[1], recipe=settings)

    @staticmethod
    def record(data, method, cell, skill=1.5, rows=40):
        """Noisy predictions of true values that depend on the split alone."""
        generator = np.random.default_rng(
            [cell.dataset, cell.method, cell.repeat, cell.fold, cell.permutation]
        )
        skill, k = 0 if cell.permutation else skill, len(data.classes)
        if k:
            truth = np.arange(rows) % k
            odds = np.exp(generator.normal(size=(rows, k)) + skill * np.eye(k)[truth])
            made = Predictions(
                predicted=odds.argmax(1).tolist(), scores=(odds / odds.sum(1)[:, None]).tolist()
            )
        else:
            truth = np.linspace(0, 10, rows)
            made = Predictions(predicted=(skill / 1.5 * truth + generator.normal(size=rows)).tolist())
        width, selects = len(data.features), method.recipe.selector.type != "all"
        split_number = 0 if cell.split == "test-file" else 100 * cell.repeat + cell.fold
        search = {"evaluations": 50, "search_score": 0.95, "curve": [(1, 0.3), (20, 0.1 / (1 + cell.method))]}
        return Record(
            features=sorted(generator.choice(width, width // 2, replace=False).tolist())
            if selects
            else range(width),
            n_train=4 * rows,
            rows=np.arange(rows) + rows * split_number,
            truth=truth.tolist(),
            test=made,
            select_seconds=0.5,
            fit_seconds=0.25,
            versions={"scikit-learn": "1.9.0"},
            **(search if selects else {}),
        )

    def study(self, methods=None, datasets=None, change=None, tables=(), figures=(), **settings):
        """`change(cell, record)` gives fields to replace, a cause of failure, or None for no record."""
        methods = methods or [self.method("all"), self.method("pso")]
        datasets = datasets or [self.data()]
        settings = {
            "name": "toy",
            "splits": ["80-20"],
            "repeats": 1,
            "seed": 42,
            "permutations": 0,
            **settings,
        }
        tables, figures = [TableSpec(**each) for each in tables], [FigureSpec(**each) for each in figures]
        grid = [
            {"dataset": data.name, "split": split, "task": data.task, "method": method.name}
            | {"selector": method.selector, "classifier": method.classifier}
            for data, split, method in itertools.product(datasets, settings["splits"], methods)
        ]
        experiment = Experiment(
            datasets=[DataSpec(name="wdbc")] * len(datasets),
            methods=methods,
            tables=tables,
            figures=figures,
            published=check_outputs(tables, figures, grid, self.folder),
            **settings,
        )
        cells = [
            Cell(key="", dataset=d, method=m, split=split, repeat=repeat, fold=fold, permutation=permutation)
            for d, split in itertools.product(range(len(datasets)), settings["splits"])
            for permutation, repeat in np.ndindex(settings["permutations"] + 1, settings["repeats"])
            for fold, m in np.ndindex(parse_split(split).n_folds, len(methods))
        ]
        records, failures = [], []
        for position, cell in enumerate(cells):
            record = self.record(datasets[cell.dataset], methods[cell.method], cell)
            result = change(cell, record) if change else {}
            cells[position] = cell.model_copy(update={"key": f"{position} {hash(repr(result))}"})
            if isinstance(result, str):
                failures.append((cells[position].key, result))
            elif result is not None:
                changed = Record.model_validate({**dict(record), **result})
                records.append((cells[position].key, changed.model_dump_json()))
        out = self.folder / "out"
        out.mkdir(exist_ok=True)
        (out / "store.sqlite").unlink(missing_ok=True)
        with open_store(out, create=True) as store:
            store.begin(Run(experiment=experiment, datasets=datasets), cells)
            store.add(records, failures)
        return Study.load(out)


@pytest.fixture
def stores(tmp_path):
    return Stores(tmp_path)


@pytest.fixture(scope="session")
def stores_in():
    """For a store that several tests share."""
    return Stores
