"""Which study an output folder belongs to, so that no study replaces another's files."""

import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, product
from pathlib import Path

from fsrun.data.summary import DataSummary
from fsrun.errors import InputError
from fsrun.imports import content_hash
from fsrun.report.folder import Folder
from fsrun.runner.records import Run
from fsrun.runner.store import FILE_NAME, DamagedRun, Store, open_store

RESULTS = Path("results")
_CONFIG = "config"  # In the store: the config's path from the output folder, or nothing for a mapping.


@dataclass(frozen=True)
class Owner:
    """A study that needs a folder. It has no `config` if it is a mapping, and no `run` for `fsrun report`."""

    config: Path | None
    run: Run | None = None

    @classmethod
    def of(cls, config: object, run: Run) -> "Owner":
        return cls(Path(config) if isinstance(config, str | os.PathLike) else None, run)

    def folder(self, out: Path | None) -> Path:
        """`out` unless another study has it; else this study's folder under results/, or a new one."""
        if out is not None:
            if not self._may_use(out, named=True):
                raise InputError(
                    f"{out} holds the results of another study{_whose(out)}. Choose another folder with "
                    "--out, or delete this one if you no longer need those results"
                )
            return out
        name = self.config.stem if self.config else "study"
        numbered = [
            path
            for path in sorted(RESULTS.glob("*-*"))
            if path.name.startswith(f"{name}-") and path.name.removeprefix(f"{name}-").isdecimal()
        ]
        first = RESULTS / name
        for folder in (first, *numbered):
            if Folder(folder).manifest.study == self._key(folder):
                return folder
        # A numbered folder from which nothing is known may be the user's own copy.
        for folder in (first, *(each for each in numbered if Folder(each).manifest.study)):
            if self._may_use(folder, named=False):
                return folder
        if self.run is None:
            raise InputError(
                f"{first} holds the results of another study{_whose(first)}. Run {self.config} first, "
                "or give its output folder"
            )
        return next(path for number in count(2) if not (path := RESULTS / f"{name}-{number}").exists())

    def sign(self, folder: Path, store: Store) -> None:
        """Only the store has the path. The manifest, which may be committed, has a hash of it."""
        store.set_fact(_CONFIG, self._path_from(folder))
        Folder(folder).assign(self._key(folder))

    def _path_from(self, folder: Path) -> str:
        if self.config is None:
            return ""
        path = self.config.parent.resolve() / self.config.name
        with suppress(ValueError):  # On Windows, no relative path leads to another drive.
            path = Path(os.path.relpath(path, folder.resolve()))
        return os.fsencode(path.as_posix()).decode(errors="replace")

    def _key(self, folder: Path) -> str:
        # With the folder's name in it, a folder that was renamed to keep it is not found again.
        return content_hash(
            repr((folder.resolve().name, self._path_from(folder) or self._run_text())).encode()
        )

    def _run_text(self) -> str:
        return self.run.model_dump_json() if self.run else ""

    def _may_use(self, folder: Path, named: bool) -> bool:
        manifest = Folder(folder).manifest
        if manifest.study == self._key(folder):
            return True
        config, earlier = _stored(folder)
        if config and self.config and (path := _config_file(folder, config)).is_file():
            return path.samefile(self.config) and path.parent.samefile(self.config.parent)
        if self.config is None and named and not config:
            return True  # The folder is the only name that a mapping has.
        if earlier is None:  # As in a fresh clone: only the report is here.
            same_run = manifest.run == content_hash(self._run_text().encode())
            if same_run or not manifest.files:
                return True
            return not manifest.study and self.run is None
        if self.run is None:
            return config != "" or named
        if self.config is None or config == "":
            return _extends(self.run, earlier)
        # The config has moved, or the folder does not say which it was.
        return _resembles(self.run, earlier, named)


def _stored(folder: Path) -> tuple[str | None, Run | None]:
    if not (folder / FILE_NAME).is_file():
        return None, None
    with open_store(folder) as store:
        with suppress(DamagedRun):
            return store.fact(_CONFIG), store.latest_run() if store.latest() else None
        return store.fact(_CONFIG), None


def _config_file(folder: Path, config: str) -> Path:
    return Path(os.path.normpath(folder.resolve() / config))


def _whose(folder: Path) -> str:
    config, _ = _stored(folder)
    return f", {_config_file(folder, config)}" if config else ""


def _resembles(run: Run, earlier: Run, named: bool) -> bool:
    """Whether two runs share a method and a data set. In a folder that the user named, the data may vary."""
    methods = {method.name for method in run.experiment.methods}
    return any(method.name in methods for method in earlier.experiment.methods) and any(
        new.target == old.target and ((named and new.name == old.name) or _share_most_features(new, old))
        for new, old in product(run.datasets, earlier.datasets)
    )


def _share_most_features(new: DataSummary, old: DataSummary) -> bool:
    ours, theirs = (
        {(each.name, each.minimum, each.maximum) for each in data.features} for data in (new, old)
    )
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _extends(run: Run, earlier: Run) -> bool:
    """Whether a run has the title, all the data and all the methods of an earlier one."""
    methods = {method.name for method in run.experiment.methods}
    return (
        run.experiment.title == earlier.experiment.title
        and all(data in run.datasets for data in earlier.datasets)
        and all(method.name in methods for method in earlier.experiment.methods)
    )
