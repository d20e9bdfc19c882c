"""Run work on a Dask cluster. Each Dask worker drives the same child processes as a local run."""

import math
import multiprocessing
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, WorkerPlugin, get_worker

from fsrun.config.load import Loaded
from fsrun.errors import InputError
from fsrun.runner.backends import Backend
from fsrun.runner.keys import library_versions, source_digest
from fsrun.runner.processes import Processes
from fsrun.runner.progress import Listener, Progress
from fsrun.runner.work import Done, Fit, Work

CONNECT_SECONDS = 10
RECOUNT_SECONDS = 2


class _Site(WorkerPlugin):
    """Carries the data to the scheduler once, which hands it to every worker, however late it joins."""

    def __init__(self, loaded: Loaded) -> None:
        self.loaded, self.source = loaded, source_digest()

    def setup(self, worker: Any) -> None:
        # A daemon may not start children, lest they be orphaned. Ours exit when their parent does.
        multiprocessing.current_process().daemon = False
        self.processes = Processes(self.loaded.datasets, self.loaded.code, self.loaded.experiment.time_limit)

    def teardown(self, worker: Any) -> None:
        self.processes.close()


def _run_on_worker(site_name: str, work: Work) -> Done:
    site: Any = get_worker().plugins[site_name]
    if site.source != source_digest() or (
        isinstance(work, Fit) and work.versions != library_versions(work.recipe)
    ):
        return Done(failure="a Dask worker has other versions of fsrun or its libraries; install the same")
    return site.processes.run(work)


@contextmanager
def dask_cluster(loaded: Loaded, address: str, listener: Listener) -> Iterator[Backend]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    name = f"fsrun-{uuid.uuid4().hex}"
    counted = (-math.inf, 1)

    def workers() -> int:
        nonlocal counted
        if time.monotonic() - counted[0] > RECOUNT_SECONDS:
            if client.status != "running":
                raise InputError(f"lost the Dask scheduler at {address}. Finished cells are kept; run again")
            if not (threads := sum(client.nthreads().values())):
                waiting = f"The Dask scheduler has no workers. Waiting for one: `dask worker {address}`."
                listener(Progress("note", waiting))
            counted = (time.monotonic(), max(1, threads))
        return counted[1]

    def submit(work: Work) -> "Future[Done]":
        answer: Future[Done] = Future()
        remote = client.submit(_run_on_worker, name, work, pure=False)
        remote.add_done_callback(lambda finished: answer.set_result(_collect(finished)))
        return answer

    try:
        client.register_plugin(_Site(loaded), name=name)
        yield Backend(submit, workers)
    finally:
        with suppress(Exception):  # The scheduler may be gone, and that has been reported.
            client.unregister_worker_plugin(name)
        client.close(timeout=1)


def _collect(remote: Any) -> Done:
    try:
        return remote.result()
    except BaseException as error:  # Dask gives up on work whose workers keep dying, or cancels it.
        return Done(failure=f"Dask could not finish it ({type(error).__name__})")
