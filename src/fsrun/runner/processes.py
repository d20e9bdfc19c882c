"""Worker processes that can each be lost or killed without harm to the others.

One loky executor aborts all its work when any worker dies, so each process has an executor to itself.
"""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import loky
import psutil

from fsrun.data.dataset import Dataset
from fsrun.errors import InputError
from fsrun.private_apis import kill_workers
from fsrun.runner.work import Done, Fit, Warm, Work, attempt
from fsrun.selection.registry import count_searches
from fsrun.user_code import UserCode

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# loky would take a large data set for a leak, and replace the process that holds it.
_ENVIRONMENT = {**dict.fromkeys(_THREAD_LIMITS, "1"), "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
DIED = "the worker process died (a crash, or out of memory)"

_datasets: dict[str, Dataset] = {}  # In a worker: what it has been sent.


def _start_worker(parent: int, code: UserCode) -> None:
    # Ctrl-C and a cluster's SIGTERM reach every process. Only the parent acts on them.
    for stop in _STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)
    code.install()
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()


def _exit_with(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    os._exit(1)


def _receive(key: str, data: Dataset) -> None:
    _datasets[key] = data


def _warm_up(work: Warm) -> None:
    _perform(work)
    gc.freeze()  # The libraries just loaded would slow every later collection.


def _perform(work: Work) -> Done:
    return attempt(work, _datasets[work.partition.data])


class _Process:
    def __init__(self, code: UserCode) -> None:
        self.executor = loky.ProcessPoolExecutor(
            1, env=_ENVIRONMENT, initializer=_start_worker, initargs=(os.getpid(), code)
        )
        self._sent: set[str] = set()
        self._warm: set[object] = set()

    def run(self, work: Work, data: Dataset, time_limit: float | None) -> Done:
        key = work.partition.data
        if key not in self._sent:
            self.executor.submit(_receive, key, data).result()
            self._sent.add(key)
        if (
            isinstance(work, Fit)
            and (kind := (key, count_searches(work.recipe), repr(work.recipe.classifier))) not in self._warm
        ):
            self.executor.submit(_warm_up, Warm(work.partition, work.recipe)).result()
            self._warm.add(kind)
        return self.executor.submit(_perform, work).result(None if isinstance(work, Warm) else time_limit)


class Processes:
    """Runs work from any number of threads, each in a process that it has to itself meanwhile."""

    def __init__(self, datasets: list[Dataset], code: UserCode, time_limit: float | None) -> None:
        self._datasets = {data.digest: data for data in datasets}
        self._code, self._time_limit = code, time_limit
        self._lock = threading.Lock()
        self._all: set[_Process] = set()
        self._idle: list[_Process] = []
        self._closed = False

    def run(self, work: Work) -> Done:
        started = time.perf_counter()
        try:
            with self._borrowed() as process:
                return process.run(work, self._datasets[work.partition.data], self._time_limit)
        except TimeoutError:
            cause = f"over the time limit of {self._time_limit:g} s"
        except BrokenExecutor:
            cause = DIED
        return Done(failure=cause, seconds=time.perf_counter() - started)

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        try:
            with self._borrowed() as process:
                return process.executor.submit(function, argument).result()
        except BrokenExecutor:
            raise InputError(f"{DIED}. Finished cells are kept; run again") from None

    @contextmanager
    def _borrowed(self) -> Iterator[_Process]:
        with self._lock:
            if self._closed:
                raise CancelledError
            process = self._idle.pop() if self._idle else _Process(self._code)
            self._all.add(process)
        try:
            yield process
        except (TimeoutError, BrokenExecutor):
            kill_workers(process.executor)
            self._all.discard(process)
            raise
        self._idle.append(process)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in list(self._all):
            kill_workers(process.executor)
