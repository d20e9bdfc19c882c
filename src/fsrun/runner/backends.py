"""Where work runs: in local processes, or in this one. Both look like the Dask cluster in cluster.py."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import loky
from threadpoolctl import threadpool_limits

from fsrun.config.load import Loaded
from fsrun.errors import InputError
from fsrun.runner.processes import Processes
from fsrun.runner.work import Done, Work, attempt

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Backend:
    submit: Callable[[Work], "Future[Done]"]
    workers: Callable[[], int]  # How many run at once. A cluster grows and shrinks.
    map: Mapper = map  # For the report's figures, once the cells are done.


@contextmanager
def local_processes(loaded: Loaded, jobs: int | None) -> Iterator[Backend]:
    count = jobs or loky.cpu_count()  # Which heeds affinity and container limits.
    processes = Processes(loaded.datasets, loaded.code, loaded.experiment.time_limit)
    threads = ThreadPoolExecutor(count)

    def spread(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
        return threads.map(partial(processes.call, function), items) if count > 1 else map(function, items)

    try:
        yield Backend(lambda work: threads.submit(processes.run, work), lambda: count, spread)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        processes.close()


@contextmanager
def this_process(loaded: Loaded) -> Iterator[Backend]:
    """For a debugger or profiler. Nothing guards against a cell that hangs or crashes."""
    if loaded.experiment.time_limit is not None:
        raise InputError("`time_limit` needs worker processes, so jobs must be at least 1")
    datasets = {data.digest: data for data in loaded.datasets}

    def submit(work: Work) -> "Future[Done]":
        future: Future[Done] = Future()
        future.set_result(attempt(work, datasets[work.partition.data]))
        return future

    with threadpool_limits(1):
        yield Backend(submit, lambda: 0)
