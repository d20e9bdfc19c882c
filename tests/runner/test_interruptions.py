"""The real command, with failing cells, signals, a full disk and a cluster."""

import os
import random
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest
import yaml

import fsrun

KILLS = int(os.environ.get("FSRUN_TEST_KILLS", "3"))
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def troubled(name, **params):
    return {"type": "troubled.Troubled", "name": name, "params": params}


@pytest.fixture
def start(tmp_path):
    """Start a command in a folder that holds the plug-in. Whatever is left of it is killed at the end."""
    shutil.copy(Path(__file__).with_name("troubled.py"), tmp_path)
    started = []

    def start(*arguments, module="fsrun", config=None, **options):
        if config:
            (tmp_path / "study.yaml").write_text(yaml.safe_dump({"dataset": "wdbc", **config}))
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options}
        command = [sys.executable, "-m", module, *arguments]
        started.append(psutil.Popen(command, cwd=tmp_path, start_new_session=True, **output))
        return started[-1]

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:
                each.kill()
        process.communicate()


def finish(process):
    output = process.communicate(timeout=300)[0]
    assert "Traceback" not in output
    return process.returncode, " ".join(output.split())


def stored(folder):
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"file:{folder}/store.sqlite?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM records").fetchone()[0]
    return 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def all_gone(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return not any(map(alive, processes))


RUN = ("run", "study.yaml", "--out", "out")


def test_failed_cells_stop_nothing_and_are_retried(start, tmp_path, records):
    flag = tmp_path / "trouble"
    flag.touch()
    classifiers = [
        troubled("raises", trouble="raise", while_exists=str(flag)),
        troubled("dies", trouble="die", while_exists=str(flag)),
        troubled("hangs", seconds=1000, while_exists=str(flag)),
        troubled("warns", trouble="warn"),
    ]
    config = {"classifiers": classifiers, "repeats": 2, "time_limit": 2}
    status, output = finish(start(*RUN, "--jobs", "2", config=config))
    assert status == 1
    for text in ("RuntimeError: it broke", "worker process died", "time limit of 2 s", "mind the gap"):
        assert output.count(text) == 1
    assert [record is not None for record in records(tmp_path / "out")] == [False, False, False, True] * 2
    flag.unlink()
    status, output = finish(start(*RUN, "--jobs", "1"))
    assert status == 0
    assert "2 stored, 6 to compute" in output


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_and_keeps_finished_cells(start, tmp_path, stop):
    config = {"classifiers": [troubled("quick"), troubled("slow", seconds=1000)], "repeats": 2}
    process = start(*RUN, "--jobs", "2", config=config)
    wait_until(lambda: stored(tmp_path / "out") == 2)
    workers = process.children(recursive=True)
    os.killpg(process.pid, stop)
    status, output = finish(process)
    assert status == 130
    assert "Run the same command to continue" in output
    wait_until(lambda: all_gone(workers))
    assert fsrun.rebuild_report(tmp_path / "out").cells.accuracy.count() == 2


def busy_grid(repeats):
    selectors = ["all", "de", {"type": "anova", "params": {"k": 5}}]
    search = {"evaluations": 4, "folds": 2}
    return {
        "selectors": selectors,
        "classifiers": ["knn", troubled("slow", seconds=0.01)],
        "repeats": repeats,
        "search": search,
    }


def test_runs_killed_at_random_moments_add_up_to_an_unbroken_one(start, tmp_path, records):
    rng, out, config = random.Random(0), tmp_path / "out", busy_grid(4 * KILLS)
    for _ in range(KILLS):
        before, process = stored(out), start(*RUN, "--jobs", "2", config=config)
        if rng.random() < 0.2:
            time.sleep(rng.uniform(0, 3))  # While it starts up.
        else:
            wait_until(lambda: stored(out) > before or process.poll() is not None)  # noqa: B023
            time.sleep(rng.uniform(0, 0.2))
        workers = process.children(recursive=True)
        process.kill()
        process.wait()
        wait_until(lambda: all_gone(workers))  # noqa: B023
    assert 0 < stored(out) < 24 * KILLS
    assert finish(start(*RUN))[0] == 0
    assert finish(start("run", "study.yaml", "--out", "unbroken"))[0] == 0
    assert records(out) == records(tmp_path / "unbroken")


@posix_only
def test_a_full_disk_is_a_clear_error_and_leaves_the_store_whole(start, tmp_path, records):
    # Not `preexec_fn`: it forks, which can deadlock once another test has started JAX's threads.
    (tmp_path / "capped.py").write_text(
        "import resource, runpy\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))\n"
        "runpy.run_module('fsrun', run_name='__main__')\n"
    )
    config = {"classifiers": ["nb"], "repeats": 60}
    status, output = finish(start(*RUN, "--jobs", "1", config=config, module="capped"))
    assert status == 2
    assert "Cells stored before this are kept" in output
    assert 0 < sum(record is not None for record in records(tmp_path / "out")) < 60
    assert finish(start(*RUN, "--jobs", "1"))[0] == 0
    assert all(records(tmp_path / "out"))


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(start, tmp_path, records):
    from distributed import Client

    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = str(spare.getsockname()[1])
    address, quiet = f"tcp://127.0.0.1:{port}", {"module": "dask", "stdout": subprocess.DEVNULL}
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    start("scheduler", "--port", port, *loopback, **quiet)
    workers = [start("worker", address, "--nthreads", "1", *loopback, **quiet) for _ in range(2)]
    with Client(address, timeout=120) as client:
        client.wait_for_workers(2, timeout=120)
    process = start(*RUN, "--scheduler", address, config=busy_grid(15))
    wait_until(lambda: stored(tmp_path / "out") >= 5 or process.poll() is not None)
    for each in [workers[0], *workers[0].children()]:
        each.kill()
    assert stored(tmp_path / "out") < 90
    assert finish(process)[0] == 0
    assert finish(start("run", "study.yaml", "--out", "local"))[0] == 0
    assert records(tmp_path / "out") == records(tmp_path / "local")
