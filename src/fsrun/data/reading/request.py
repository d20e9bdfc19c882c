"""What a reader is asked to read."""

from dataclasses import dataclass
from pathlib import Path

from fsrun.data.spec import FileSpec


@dataclass(frozen=True)
class Request:
    source: str  # The file's name, for messages.
    path: Path
    suffix: str  # Of the name, after any that marks compression.
    options: FileSpec
    wanted: frozenset[str]  # Keys of column names, which help to find the header and the sheet.
    verbatim: frozenset[str]  # Keys of the columns that stay text, as the code 007 must.
    every_row: bool  # A row of empty cells is a row too, and so is a blank line in a table of one column.
