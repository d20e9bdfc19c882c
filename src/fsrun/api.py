"""`fsrun.run` and its kin. Nothing here prints: progress goes to a callback."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from fsrun import report
from fsrun.analysis import Study
from fsrun.compute import Computation
from fsrun.config.load import Config, Loaded, load
from fsrun.errors import InputError
from fsrun.report.folder import Folder as ReportFolder
from fsrun.report.ownership import Owner
from fsrun.runner.backends import Mapper
from fsrun.runner.folder import claim
from fsrun.runner.history import changes, reported_run, set_reported
from fsrun.runner.plan import expand
from fsrun.runner.progress import Listener, Progress
from fsrun.runner.store import FILE_NAME, open_store

Folder = str | os.PathLike[str]


def _quiet(progress: Progress) -> None:
    pass


def run(
    config: Config,
    out: Folder | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    data: pd.DataFrame | None = None,
    progress: Listener = _quiet,
) -> Study:
    """Compute the cells of a study that are not yet stored, and write its tables, figures and report.

    Parameters
    ----------
    config : path or mapping
        A YAML file, or a mapping of the same shape.
    out : path or None
        The output folder. The default is results/<config name>, or results/<config name>-2 if another
        study already uses that folder.
    jobs : int or None
        The number of worker processes. The default is one for each core. With 0, the work is done in
        this process.
    scheduler : str or None
        The address of a Dask scheduler to run on instead.
    data : DataFrame or None
        A table to use in place of the data set's file. The config then needs no `path`.
    progress : callable
        A function that is called with a `Progress` at each step of the run.

    Returns
    -------
    Study
        The results: `cells`, `tables`, `comparisons` and `verdict`. A failed cell raises no error, and is
        listed in `failures`.

    Examples
    --------
    >>> import fsrun
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True).frame
    >>> config = {"dataset": {"target": "target"}, "selectors": ["all"], "classifiers": ["nb"]}
    >>> study = fsrun.run(config, "results/iris", jobs=0, data=iris)
    >>> study.cells[["split", "n_features"]]
       split  n_features
    0  80-20           4
    """
    if jobs is not None and (jobs < 0 or scheduler is not None):
        raise InputError("jobs must be 0 or more, and has no meaning with a scheduler")
    loaded = _load(config, progress, data)
    with Computation(loaded, progress, jobs, scheduler) as computation:
        owner = Owner.of(config, computation.run)
        folder = owner.folder(None if out is None else Path(out))
        with claim(folder), loaded.code.in_use():
            study = computation.cells(folder, lambda store: owner.sign(folder, store))
            computation.final_fits(study)
            return _report(study, computation.mapper)


def plan(config: Config, out: Folder | None = None, *, progress: Listener = _quiet) -> pd.DataFrame:
    """Check a config and count its cells, without running any.

    Parameters
    ----------
    config : path or mapping
        A YAML file, or a mapping of the same shape.
    out : path or None
        The output folder in which to look for stored cells. The default is the same as for `run`.
    progress : callable
        A function that is called with a `Progress` for downloads and notes.

    Returns
    -------
    DataFrame
        A row for each `dataset`, `method` and `split`, with the number of `cells` and how many of them
        are already `stored`.

    Examples
    --------
    >>> import fsrun
    >>> grid = fsrun.plan({"dataset": "wdbc", "classifiers": ["knn"], "splits": ["5-fold"], "repeats": 2})
    >>> grid[["split", "cells", "stored"]]
        split  cells  stored
    0  5-fold     10       0
    """
    loaded = _load(config, progress)
    folder, finished = (
        Owner.of(config, Computation(loaded, progress).run).folder(None if out is None else Path(out)),
        set(),
    )
    if (folder / FILE_NAME).exists():
        with open_store(folder) as store:
            finished = store.finished()
            if changed := changes(store, loaded):
                progress(Progress("note", changed))
    methods = loaded.experiment.methods
    cells = pd.DataFrame(
        [
            (
                loaded.datasets[cell.dataset].name,
                methods[cell.method].name,
                cell.split,
                1,
                cell.key in finished,
            )
            for cell, _ in expand(loaded)
        ],
        columns=["dataset", "method", "split", "cells", "stored"],
    )
    return cells.groupby(["dataset", "method", "split"], sort=False, as_index=False).sum()


def rebuild_report(out: Folder) -> Study:
    """Write a folder's tables, figures and report again from its store. No model is fitted.

    The run need not be finished, but an unfinished run never replaces a finished report.

    Parameters
    ----------
    out : path
        The output folder of an earlier run.

    Returns
    -------
    Study
        The latest run, or the run before it if the latest has no result at all. Its `report_folder` says
        where the files are.

    Examples
    --------
    >>> import fsrun
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True).frame
    >>> config = {"dataset": {"target": "target"}, "selectors": ["all"], "classifiers": ["nb"]}
    >>> study = fsrun.run(config, "results/iris", jobs=0, data=iris)
    >>> (study.folder / "report.html").unlink()
    >>> study = fsrun.rebuild_report("results/iris")
    >>> (study.report_folder / "report.html").exists()
    True
    """
    folder = Path(out)
    with open_store(folder):  # Refuse a wrong folder before putting a lock in it.
        pass
    with claim(folder):
        latest = Study.load(folder)
        with open_store(folder) as store:
            number = reported_run(store)
        is_empty = not (latest.finished_counts.total() or latest.n_failed)
        is_lost = not ReportFolder(folder).is_whole()
        if number and (latest.n_waiting or latest.n_failed) and (is_empty or is_lost):
            earlier = Study.load(folder, number)
            if is_lost:
                _report(earlier)
            if is_empty:
                return earlier
        return _report(latest)


def _load(config: Config, progress: Listener, frame: Any = None) -> Loaded:
    return load(config, lambda text, done, total: progress(Progress("download", text, done, total)), frame)


def _report(study: Study, mapper: Mapper = map) -> Study:
    report.write(study, study.folder, mapper)
    if study.is_latest and study.report_folder == study.folder:
        with open_store(study.folder, create=True) as store:
            set_reported(store)
    return study
