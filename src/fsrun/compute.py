"""Bring a study's store up to date: every cell of the grid, and then the answer's method on all rows."""

from collections.abc import Callable
from concurrent.futures import wait
from contextlib import ExitStack
from pathlib import Path

from fsrun.analysis import Study
from fsrun.config.load import Loaded
from fsrun.data import summarise
from fsrun.errors import import_extra
from fsrun.runner.backends import Backend, Mapper, local_processes, this_process
from fsrun.runner.execute import WAKE_SECONDS, compile_kernels, execute
from fsrun.runner.history import changes, remember
from fsrun.runner.plan import Job, expand
from fsrun.runner.progress import Listener, Progress
from fsrun.runner.records import FinalFit, Run
from fsrun.runner.store import Store, open_store
from fsrun.runner.work import FitOnAllRows


class Computation(ExitStack):
    """Workers start when they are first needed, and stop when this context ends."""

    def __init__(
        self, loaded: Loaded, progress: Listener, jobs: int | None = None, scheduler: str | None = None
    ) -> None:
        super().__init__()
        self.run = Run(experiment=loaded.experiment, datasets=[summarise(each) for each in loaded.datasets])
        self._loaded, self._progress, self._jobs, self._scheduler = loaded, progress, jobs, scheduler
        self._backend: Backend | None = None
        self._jobs_by_key: dict[str, Job] = {}

    @property
    def mapper(self) -> Mapper:
        """Spreads other work over the workers, if they are running."""
        return self._backend.map if self._backend else map

    def cells(self, folder: Path, sign: Callable[[Store], None] = lambda store: None) -> Study:
        """Compute the cells that the folder's store lacks."""
        loaded, progress, grid = self._loaded, self._progress, list(expand(self._loaded))
        self._jobs_by_key = {job.key: job for _, job in grid}
        with open_store(folder, True, self._note) as store:
            finished, changed = store.finished(), changes(store, loaded)
            n_stored = sum(job.key in finished for _, job in grid)
            sign(store)
            if store.latest() is None:
                remember(store, loaded)
            store.begin(self.run, [cell for cell, _ in grid])
            waiting = [job for key, job in self._jobs_by_key.items() if key not in finished]
            if waiting and changed:
                self._note(changed)
            progress(Progress("plan", str(folder), n_stored, len(grid)))
            if waiting:
                compile_kernels(loaded, waiting, self._workers(), progress)
                execute(waiting, len(grid), self._workers(), store, progress)
            remember(store, loaded)
        progress(Progress("report", str(folder)))
        return Study.load(folder)

    def final_fits(self, study: Study) -> None:
        """Fit each answer's method on all rows, unless that is stored."""
        jobs = [self._jobs_by_key[each.series.first_key] for each in study.answers if each.final is None]
        running = [self._workers().submit(FitOnAllRows(job.partition, job.recipe)) for job in jobs]
        while wait(running, WAKE_SECONDS).not_done:
            self._workers().workers()
        for job, future in zip(jobs, running, strict=True):
            if (done := future.result()).failure:
                study.failures.setdefault(done.failure, []).append("the answer's method, on all rows")
                continue
            with open_store(study.folder, True, self._note) as store:
                store.add_final_fit(job.key, str(done.value))
            study.finals[job.key] = FinalFit.model_validate_json(str(done.value))

    def _note(self, text: str) -> None:
        self._progress(Progress("note", text))

    def _workers(self) -> Backend:
        if self._backend is None:
            if self._scheduler is not None:
                cluster = import_extra("fsrun.runner.cluster", "dask", "--scheduler")
                workers = cluster.dask_cluster(self._loaded, self._scheduler, self._progress)
            elif self._jobs == 0:
                workers = this_process(self._loaded)
            else:
                workers = local_processes(self._loaded, self._jobs)
            self._backend = self.enter_context(workers)
        return self._backend
