"""Tables, figures and the page, written from a Study."""

from pathlib import Path
from typing import TYPE_CHECKING

import fsrun
from fsrun.imports import content_hash, files_hash
from fsrun.report.folder import Coverage, Folder
from fsrun.report.stamps import stamped

if TYPE_CHECKING:
    from fsrun.analysis.study import Study
    from fsrun.runner.backends import Mapper

__all__ = ["write"]

UNFINISHED = "unfinished"


def write(study: "Study", folder: Path, mapper: "Mapper" = map) -> list[Path]:
    """Write every file of the report, unless the folder already holds just this one.

    A report that lacks results which the folder's report has goes into a folder below it. Either way,
    `study.report_folder` says where.
    """
    main, aside = Folder(folder), Folder(folder / UNFINISHED)
    coverage = Coverage(
        finished={content_hash(repr(labels).encode()): n for labels, n in study.finished_counts.items()},
        failed=study.n_failed,
        waiting=study.n_waiting,
    )
    target = aside if main.has_more_than(coverage) else main
    fingerprint = content_hash((study.fingerprint + files_hash(_sources())).encode())
    if not target.shows(fingerprint):
        from fsrun.report.contents import contents  # Loads matplotlib and the office libraries.

        run = content_hash(study.run.model_dump_json().encode())
        key = target.manifest.study
        files = {name: stamped(name, content, key) for name, content in contents(study, mapper).items()}
        target.replace(files, run, fingerprint, coverage)
    if target is main:
        aside.remove()
    study.report_folder = target.path
    return target.paths()


def _sources() -> list[Path]:
    package = Path(fsrun.__file__).parent
    return [*package.rglob("*.py"), *package.rglob("*.jinja")]
