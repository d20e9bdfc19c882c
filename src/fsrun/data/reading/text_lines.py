"""The lines of a large text, found without copying it."""

import io
from collections.abc import Iterable, Iterator

import numpy as np

from fsrun.arrays import Array

_BLOCK = 1 << 18  # Bytes searched at a time, to stay in the processor's cache.


class Lines:
    """Numbered from 1. A skipped line reads as empty, so the others keep their numbers."""

    def __init__(self, utf8: bytes) -> None:
        self._text = utf8
        self._bytes = np.frombuffer(utf8, np.uint8)
        blocks = range(0, len(utf8), _BLOCK)
        breaks = [at + np.flatnonzero(self._bytes[at : at + _BLOCK] == ord("\n")) for at in blocks]
        self._ends = np.concatenate([*breaks, [len(utf8)]])
        self._starts = np.concatenate([[0], self._ends[:-1] + 1])
        self._skipped = np.zeros(len(self._ends), dtype=bool)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, line: int) -> str:
        return self._text[self._starts[line - 1] : self._ends[line - 1]].decode()

    def __iter__(self) -> Iterator[str]:
        return (self[line] for line in range(1, len(self) + 1))

    def skip(self, lines: Iterable[int]) -> None:
        index = np.fromiter(lines, int) - 1
        self._ends[index] = self._starts[index]
        self._skipped[index] = True

    def unfilled(self, separator: str) -> Array:
        """The numbers of the lines that hold nothing or only empty cells, and were not skipped."""
        empty = ~self._skipped & (self._starts < len(self._text))  # No line follows the last line end.
        empty[self.filled(separator) - 1] = False
        return np.flatnonzero(empty) + 1

    def filled(self, separator: str) -> Array:
        """The numbers of the lines that hold more than empty cells."""
        padding = f'{separator} \t"'
        lines = np.flatnonzero(self._ends > self._starts)
        edges = self._bytes[np.stack([self._starts[lines], self._ends[lines] - 1])]
        doubtful = np.flatnonzero(np.isin(edges, list(padding.encode())).all(axis=0))
        texts = (self[line] for line in (lines[doubtful] + 1).tolist())
        empty = [not text.lstrip(padding) and not text.count('"') % 2 for text in texts]
        return np.delete(lines, doubtful[np.array(empty, dtype=bool)]) + 1

    def counts(self, lines: Array, mark: str) -> Iterator[int]:
        starts, ends = self._starts[lines - 1].tolist(), self._ends[lines - 1].tolist()
        return map(self._text.count, [mark.encode()] * len(lines), starts, ends)

    def hold_spaces(self, lines: Array) -> bool:
        """Whether there is a space anywhere from the first of those lines on."""
        return self._text.find(b" ", self._starts[lines[0] - 1]) >= 0

    def stream(self, lines: Array) -> io.BytesIO:
        """Those lines as a file."""
        starts, ends = self._starts[lines - 1], self._ends[lines - 1]
        if (starts[1:] == ends[:-1] + 1).all() and ends[-1] >= len(self._text) - 1:
            stream = io.BytesIO(self._text)
            stream.seek(starts[0])
            return stream
        return io.BytesIO(b"\n".join(self._text[start:end] for start, end in zip(starts, ends, strict=True)))
