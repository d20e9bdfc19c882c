"""A metric, a split design or a selector is one definition and one line in a registry."""

import numpy as np
import pytest
from pydantic import PositiveInt
from sklearn.naive_bayes import GaussianNB

import fsrun
from fsrun import metrics, splits
from fsrun.selection import registry
from fsrun.selection.problem import Selection
from fsrun.selection.selectors import Selector


def study(planted, tmp_path, **config):
    config = {"dataset": {"target": "y"}, "classifiers": ["nb"], **config}
    return fsrun.run(config, tmp_path, jobs=0, data=planted)


def test_a_new_metric(planted, tmp_path, monkeypatch):
    def error_rate(matrices):
        return 1 - np.trace(matrices, axis1=-2, axis2=-1) / matrices.sum((-2, -1))

    metric = metrics.Metric("error", "Error", "labels", error_rate, lower_is_better=True, unit="share")
    monkeypatch.setitem(metrics.METRICS["classification"], "error", metric)

    search = {"metric": "error", "evaluations": 40}
    result = study(planted, tmp_path, selectors=["all", "forward"], search=search)
    assert result.cells.error.tolist() == pytest.approx((1 - result.cells.accuracy).tolist())
    assert result.cells.search_score[1] < 0.2
    assert result.comparisons.metric.tolist() == ["error"]


def test_a_new_split_design(planted, tmp_path, monkeypatch):
    class LastRows(splits.SplitDesign):
        name = example = "last-rows"
        is_random = False

        @classmethod
        def parse(cls, text):
            return cls() if text == cls.name else None

        def outer_folds(self, cohort, seed):
            return [tuple(np.split(np.arange(cohort.n_rows), [-30]))]

    monkeypatch.setattr(splits.designs, "DESIGNS", [*splits.DESIGNS, LastRows])

    result = study(planted, tmp_path, splits=["last-rows"])
    X, y = planted.drop(columns="y"), planted.y
    assert result.cells.accuracy[0] == GaussianNB().fit(X[:-30], y[:-30]).score(X[-30:], y[-30:])


def test_a_new_selector(planted, tmp_path, monkeypatch):
    def first(problem, *, count: PositiveInt = 1):
        return Selection(problem.allowed.pool[:count])

    monkeypatch.setitem(registry.SELECTORS, "first", Selector("First", "the first columns", first))

    result = study(planted, tmp_path, selectors=[{"type": "first", "params": {"count": 2}}])
    assert result.cells.features[0] == '["x0", "x1"]'
    with pytest.raises(fsrun.InputError, match="count: should be greater than 0"):
        study(planted, tmp_path, selectors=[{"type": "first", "params": {"count": 0}}])
