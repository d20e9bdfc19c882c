"""How many rows a file had, and why some were left out."""

from typing import Literal, SupportsInt

from pydantic import BaseModel

Reason = Literal["unmatched", "no_target", "dropped_class", "shared_subject", "copy"]


class RowFlow(BaseModel):
    """One file's rows. A row that is left out counts under the first reason that applies."""

    read: int
    dropped: dict[Reason, int] = {}  # In the order of the steps.

    @property
    def analysed(self) -> int:
        return self.read - sum(self.dropped.values())

    def drop(self, reason: Reason, n_rows: SupportsInt) -> None:
        if n_rows:
            self.dropped[reason] = int(n_rows)
