"""The output folder. A manifest says which files fsrun wrote, and it touches no others."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError

from fsrun.errors import InputError
from fsrun.imports import content_hash
from fsrun.output_files import replace_file
from fsrun.report import stamps

MANIFEST = ".fsrun-files.json"

Name = Annotated[str, StringConstraints(pattern=r"^(figures/)?[A-Za-z0-9][A-Za-z0-9_.-]*$")]


class Coverage(BaseModel):
    """How many of its run's cells a report shows."""

    finished: dict[str, int] = {}  # By a hash of the data set, split and method.
    failed: int = 0
    waiting: int = 0


class Manifest(BaseModel):
    study: str = ""  # A hash that stands for the study whose folder this is.
    coverage: Coverage | None = None
    run: str = ""
    fingerprint: str = ""  # Empty until every file is in place.
    files: dict[Name, list[str]] = {}  # Hashes: both the old and the new while files are being replaced.
    diverted: dict[Name, Name] = {}  # A user's file, and where ours went.
    outdated: list[Name] = []  # Files of an earlier report that the user has edited.


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write the report: {error}. The results are stored. Fix this, then run `fsrun report`"
        ) from error


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.manifest = Manifest.model_validate_json((path / MANIFEST).read_bytes())
        except (OSError, ValidationError):
            self.manifest = self._manifest_from_stamps()

    def _manifest_from_stamps(self) -> Manifest:
        """For a folder without a manifest, as in a clone. Files without a stamp count as the user's."""
        manifest = Manifest()
        for path in sorted([*self.path.glob("*.md"), *self.path.glob("figures/*.png")]):
            name = path.relative_to(self.path).as_posix()
            content = self._content(name)
            if (study := stamps.study_of(name, content)) and manifest.study in ("", study):
                manifest.study, manifest.files[name] = study, [content_hash(content)]
        return manifest

    def paths(self) -> list[Path]:
        return [self.path / name for name in self.manifest.files]

    def shows(self, fingerprint: str) -> bool:
        """Whether that report is here, whole."""
        return (
            self.manifest.fingerprint == fingerprint
            and all(map(self._is_unchanged, self.manifest.files))
            and all(map(self._exists, self.manifest.diverted))
        )

    def is_whole(self) -> bool:
        """Whether a report is here, with all its files."""
        return bool(self.manifest.fingerprint) and all(map(self._exists, self.manifest.files))

    def has_more_than(self, new: Coverage) -> bool:
        """Whether the report here has results that a new one lacks because cells failed or did not run."""
        old = self.manifest.coverage
        if not (new.failed or new.waiting) or not any(map(self._exists, self.manifest.files)):
            return False
        return (
            old is None
            or (new.waiting > 0 and old.waiting == 0)
            or sum(new.finished.values()) < sum(old.finished.values())
            or any(number < old.finished.get(method, 0) for method, number in new.finished.items())
        )

    @_clear_errors()
    def assign(self, study: str) -> None:
        if self.manifest.study != study:
            self._save(self.manifest.model_copy(update={"study": study}))

    def remove(self) -> None:
        """Delete our files, and the folder if that leaves it empty."""
        if self.manifest.files:
            self.replace({}, "", "")
            with suppress(OSError):
                (self.path / MANIFEST).unlink()
                self.path.rmdir()

    def notes(self) -> list[str]:
        diverted = [
            f"{theirs} was edited, or is not from fsrun, so it was kept; the current one is {ours}."
            for theirs, ours in self.manifest.diverted.items()
        ]
        return diverted + [
            f"{name} is from an earlier run, and was left alone because it has been edited."
            for name in self.manifest.outdated
            if self._exists(name)
        ]

    @_clear_errors()
    def replace(
        self, contents: Mapping[str, bytes], run: str, fingerprint: str, coverage: Coverage | None = None
    ) -> None:
        """Put these files in place of our earlier ones. Stopped at any point, it can be run again."""
        old = self.manifest
        placed = {name: self._place(name, content, contents) for name, content in contents.items()}
        hashes = {placed[name]: [content_hash(content)] for name, content in contents.items()}
        both = {name: [*old.files.get(name, []), *hashes.get(name, [])] for name in {**old.files, **hashes}}
        self._save(old.model_copy(update={"files": both, "fingerprint": "", "run": ""}))
        for name in old.files:
            if name not in hashes and self._is_ours(name):
                (self.path / name).unlink()
        for name, content in contents.items():
            replace_file(self.path / placed[name], content)
        with suppress(OSError):  # It goes only if it is empty.
            (self.path / "figures").rmdir()
        earlier = {*old.files, *old.diverted, *old.outdated} - {*contents, *hashes}
        self._save(
            Manifest(
                study=old.study,
                coverage=coverage,
                run=run,
                fingerprint=fingerprint,
                files=hashes,
                diverted={name: place for name, place in placed.items() if place != name},
                outdated=sorted(filter(self._exists, earlier)),
            )
        )

    def _place(self, name: str, content: bytes, wanted: Collection[str]) -> str:
        place = PurePosixPath(name)
        while (str(place) != name and str(place) in wanted) or (
            self._exists(str(place)) and not self._is_ours(str(place), content_hash(content))
        ):
            place = place.with_suffix(f".new{place.suffix}")
        return str(place)

    def _exists(self, name: str) -> bool:
        return os.path.lexists(self.path / name)

    def _content(self, name: str) -> bytes:
        path = self.path / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""

    def _is_unchanged(self, name: str, *also: str) -> bool:
        return content_hash(self._content(name)) in [*self.manifest.files.get(name, []), *also]

    def _is_ours(self, name: str, *also: str) -> bool:
        """The stamp identifies a file that came with `git pull`, which the manifest here does not know."""
        return (
            self._is_unchanged(name, *also)
            or stamps.study_of(name, self._content(name)) == self.manifest.study
        )

    def _save(self, manifest: Manifest) -> None:
        replace_file(self.path / MANIFEST, manifest.model_dump_json(indent=1, exclude_defaults=True).encode())
        self.manifest = manifest
