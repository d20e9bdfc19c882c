import numpy as np
import pytest

from fsrun.config.load import load
from fsrun.runner.forecast import Forecast
from fsrun.runner.plan import expand, tasks

SELECTORS = ["all", "pso", "de", "auto", "rfe"]


@pytest.fixture(scope="module")
def planned():
    grid = {"selectors": SELECTORS, "classifiers": ["knn", "lr", "rf"], "repeats": 20}
    return tasks([job for _, job in expand(load({"dataset": ["wine", "sonar"], **grid}))])


@pytest.mark.parametrize("seed", range(5))
def test_the_time_left_is_right_after_a_tenth_of_the_work(planned, seed):
    """Each kind of step takes from 0.01 to 10 seconds, whatever its guessed cost."""
    rng, usual = np.random.default_rng(seed), {}
    forecast = Forecast(planned)
    ordered = forecast.examples_first(planned)
    assert sorted(map(id, ordered)) == sorted(map(id, planned))
    steps = [step for task in ordered for step in [task, *([job] for job in task if len(task) > 1)]]
    kinds = [tuple(job.kind for job in step) for step in steps]
    seconds = np.array([usual.setdefault(kind, 10 ** rng.uniform(-2, 1)) for kind in kinds])
    seconds *= rng.uniform(0.8, 1.2, len(seconds))
    for step, spent, left in zip(steps[:-1], seconds, seconds.sum() - seconds.cumsum(), strict=False):
        forecast.finished(step, spent)
        if left < 0.9 * seconds.sum():
            assert 0.5 < forecast.seconds_left(1, []) / left < 2


def test_a_quick_cell_says_nothing_about_the_searches(planned):
    forecast = Forecast(planned)
    assert forecast.seconds_left(2, []) is None
    forecast.finished(planned[-1], 0.01)
    assert forecast.seconds_left(2, []) is None


def test_time_spent_on_running_cells_is_not_left(planned):
    same = [task for task in planned if task[0].kind == planned[0][0].kind][:5]
    forecast = Forecast(same)
    forecast.finished(same[0], 100)
    assert forecast.seconds_left(2, [(same[1], 60), (same[2], 20)]) == pytest.approx(160, abs=0.1)
