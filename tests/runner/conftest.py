import pytest

import fsrun
from fsrun.runner.store import open_store


def stored_records(folder):
    """The latest run's records in grid order, timings aside."""
    with open_store(folder) as store:
        return [
            record and record.model_dump(exclude={"select_seconds", "fit_seconds", "panel_seconds"})
            for _, record in store.latest_cells()
        ]


@pytest.fixture
def records():
    return stored_records


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a config with no report, and note its `events`, what was `computed` and the `records`."""
    monkeypatch.setattr("fsrun.report.write", lambda *_: [])

    def run(config, data=None, out="out", jobs=0):
        events = run.events = []
        config = {"dataset": "wdbc" if data is None else {"target": "y"}, **config}
        study = fsrun.run(config, tmp_path / out, jobs=jobs, data=data, progress=events.append)
        [plan] = [event for event in events if event.stage == "plan"]
        run.computed, run.records = plan.total - plan.done, stored_records(tmp_path / out)
        return study

    return run
