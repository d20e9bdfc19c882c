import numpy as np
import pytest

from fsrun.analysis.statistics.convergence import checkpoints, mean_curve


def test_the_mean_curve_matches_one_worked_on_paper(stores):
    runs = [
        {"curve": [(1, 0.5), (4, 0.3)], "evaluations": 5},
        {"curve": [(2, 0.4), (3, 0.2), (7, 0.1)], "evaluations": 8},
    ]
    (series,) = stores.study(
        [stores.method("pso")], repeats=2, change=lambda cell, _: runs[cell.repeat % 2]
    ).series
    assert checkpoints([series]).tolist() == [2, 3, 4, 5, 6, 7, 8]
    expected = [np.nan, 0.45, 0.35, 0.25, 0.25, 0.25, 0.2, 0.2, np.nan]
    assert mean_curve(series, np.arange(1, 10)) == pytest.approx(expected, nan_ok=True)
