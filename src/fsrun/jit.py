"""The one way that code is compiled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache

_LOCK_SECONDS = 10


class _Cache(FunctionCache):
    """numba's own cache passes on the errors of a damaged file or a full disk. This one compiles again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        # Without the lock, two processes could give one file name to two signatures.
        with suppress(Exception), FileLock(Path(self.cache_path, "fsrun.lock"), timeout=_LOCK_SECONDS):
            super().save_overload(sig, data)


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` without the GIL, cached on disk where a folder is writable.

    numba's cache misses edits to a function in another file, so keep a kernel with its helpers.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", **options}
        dispatcher = numba.njit(**settings)(function)
        with suppress(RuntimeError):  # No writable folder: compile in each process instead.
            dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate
