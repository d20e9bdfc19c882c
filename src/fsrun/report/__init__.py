"""Tables, figures and the page, written from a Study."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

import fsrun
from fsrun.report.folder import Folder

if TYPE_CHECKING:
    from fsrun.analysis.study import Study
    from fsrun.runner.backends import Mapper
    from fsrun.runner.records import Run

__all__ = ["retire", "write"]


def write(study: "Study", folder: Path, mapper: "Mapper" = map) -> list[Path]:
    """Write every file of the report, unless the folder already holds just this one."""
    target = Folder(folder)
    fingerprint = _digest(study.fingerprint, *(path.read_text("utf-8") for path in _sources()))
    if not target.shows(fingerprint):
        from fsrun.report.contents import contents  # Loads matplotlib and the office libraries.

        target.replace(contents(study, mapper), _digest(study.run.model_dump_json()), fingerprint)
    return target.paths()


def retire(folder: Path, run: "Run") -> None:
    """Remove the report of a different run, which would look current if this one were interrupted."""
    target = Folder(folder)
    if target.manifest.files and target.manifest.run != _digest(run.model_dump_json()):
        target.replace({}, run="", fingerprint="")


def _sources() -> list[Path]:
    package = Path(fsrun.__file__).parent
    return sorted([*package.rglob("*.py"), *package.rglob("*.jinja")])


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]
