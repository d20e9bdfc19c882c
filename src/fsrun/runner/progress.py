"""What a run tells its caller as it goes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Progress:
    stage: Literal["download", "plan", "compile", "cells", "report", "note"]
    text: str = ""
    done: int = 0  # Bytes for a download; else cells, the stored ones included.
    total: int | None = None
    seconds_left: float | None = None


Listener = Callable[[Progress], None]
