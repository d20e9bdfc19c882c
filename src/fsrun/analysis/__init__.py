"""From stored cells to scores, tests, tables and a verdict."""

from typing import Any

__all__ = ["Study"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the audit does not wait for the runner's imports.
    if name != "Study":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fsrun.analysis.study import Study

    return Study
