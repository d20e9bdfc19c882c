"""Sole use of an output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from fsrun.errors import InputError


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, however it ends."""
    lock = FileLock(folder / ".fsrun.lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another fsrun is using {folder}. Wait for it, or choose a folder with --out"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}. Choose a folder with --out") from error
    try:
        yield
    finally:
        lock.release()
