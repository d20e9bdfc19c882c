"""The one way that code is compiled."""

from collections.abc import Callable
from typing import Any

import numba


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` without the GIL, cached on disk where a folder is writable.

    numba's cache misses edits to a function in another file, so keep a kernel with its helpers.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return numba.njit(cache=True, **settings)(function)
        except RuntimeError:  # No writable folder: compile in each process instead.
            return numba.njit(**settings)(function)

    return decorate
