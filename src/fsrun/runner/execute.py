"""Hand jobs to workers, and store each cell as soon as it is finished."""

import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

from fsrun.config.load import Loaded
from fsrun.fitness import needs_compiling
from fsrun.runner.backends import Backend
from fsrun.runner.forecast import Forecast
from fsrun.runner.keys import library_versions
from fsrun.runner.plan import Job, tasks
from fsrun.runner.progress import Listener, Progress
from fsrun.runner.store import Store
from fsrun.runner.work import Done, Fit, Rank, Warm, search_estimator, uses_kernel
from fsrun.selection.stages import SharedWork

WAKE_SECONDS = 0.25  # Also how soon Ctrl-C is seen on Windows, where it cannot break a wait.


def compile_kernels(loaded: Loaded, jobs: list[Job], backend: Backend, listener: Listener) -> None:
    """Compile each kernel that the jobs need in one worker, so that the others find it on disk."""
    wanted = {}
    for job in {job.kind: job for job in jobs if uses_kernel(job.recipe)}.values():
        if needs_compiling(search_estimator(job.recipe, loaded.datasets[job.kind[0]].kind.task)):
            wanted[job.recipe.classifier.type] = job
    if wanted:
        listener(Progress("compile", ", ".join(wanted)))
        running = {backend.submit(Warm(job.partition, job.recipe)) for job in wanted.values()}
        while running := wait(running, WAKE_SECONDS).not_done:
            backend.workers()


def execute(jobs: list[Job], total: int, backend: Backend, store: Store, listener: Listener) -> None:
    forecast = Forecast(planned := tasks(jobs))
    # A task of several jobs first has its rankings made; then each job returns to the front with them.
    queue: deque[tuple[list[Job], SharedWork | None]] = deque(
        (task, None) for task in forecast.examples_first(planned)
    )
    running: dict[Future[Done], list[Job]] = {}
    versions = {job.kind: library_versions(job.recipe) for job in {job.kind: job for job in jobs}.values()}
    begun: dict[Future[Done], float] = {}
    done, told = total - len(jobs), 0.0
    while queue or running:
        workers = backend.workers()
        # With a job waiting behind each running one, no worker idles while the store is written.
        while queue and len(running) < max(1, 2 * workers):
            task, shared = queue.popleft()
            job = task[0]
            if len(task) > 1:
                running[backend.submit(Rank(job.partition, [each.recipe for each in task]))] = task
            else:
                running[backend.submit(Fit(job.partition, job.recipe, shared, versions[job.kind]))] = task
        begun = {future: begun.get(future, time.monotonic()) for future in islice(running, workers)}
        records, failures = [], []
        for future in wait(running, WAKE_SECONDS, FIRST_COMPLETED).done:
            task, result = running.pop(future), future.result()
            forecast.finished(task, result.seconds)
            if len(task) > 1:  # If ranking failed, each cell tries for itself and tells its own cause.
                shared = result.value if isinstance(result.value, SharedWork) else None
                queue.extendleft(([job], shared) for job in reversed(task))
                continue
            if result.failure is None:
                records.append((task[0].key, str(result.value)))
            else:
                failures.append((task[0].key, result.failure))
        store.add(records, failures)
        done += len(records) + len(failures)
        if done == total or time.monotonic() - told > WAKE_SECONDS / 2:
            doing = "ranking features" if any(len(task) > 1 for task in running.values()) else ""
            told = time.monotonic()
            busy = [(running[future], told - start) for future, start in begun.items() if future in running]
            listener(Progress("cells", doing, done, total, forecast.seconds_left(workers, busy)))
