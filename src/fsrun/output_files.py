"""Write a command's file without losing one that exists."""

import os
from pathlib import Path

from fsrun.errors import InputError

FilePath = str | os.PathLike[str]


def require_free(path: FilePath | None, overwrite: bool, *others: FilePath | None) -> None:
    """Checked before any work. `others` are the command's other files, which nothing may replace."""
    if path is None:
        return
    if any(other is not None and Path(path).resolve() == Path(other).resolve() for other in others):
        raise InputError(f"{path} is named twice in this command. Choose another name for the output.")
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Give a file's name.")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path} already exists. Choose another name, or replace it with --force.")


def write(path: FilePath, content: bytes, overwrite: bool) -> None:
    """A full disk leaves the old file, or none."""
    require_free(path, overwrite)
    try:
        replace_file(Path(path), content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def replace_file(path: Path, content: bytes) -> None:
    """Write a file in one step, so that nobody ever sees half of it. Raises OSError if that fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".fsrun-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
