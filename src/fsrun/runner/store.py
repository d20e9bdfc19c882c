"""One SQLite file that keeps every finished cell. Only the parent process writes it."""

import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from fsrun.errors import InputError
from fsrun.runner.records import Cell, FinalFit, Record, Run

FILE_NAME = "store.sqlite"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"fsrn")
WAIT_SECONDS = 3600  # For another program to let go of the file.
_RETRY_SECONDS = 1  # Ctrl-C is seen only between tries.

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE records (key TEXT PRIMARY KEY, record TEXT NOT NULL)",
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL, run TEXT NOT NULL)",
    """CREATE TABLE cells (run INTEGER NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL,
                           cell TEXT NOT NULL, PRIMARY KEY (run, position))""",
    "CREATE TABLE failures (key TEXT PRIMARY KEY, cause TEXT NOT NULL)",
)
# A store may lack these. A reader then makes empty ones in memory, and leaves the file alone.
_OPTIONAL_TABLES = {
    "checksums": "(key TEXT PRIMARY KEY, checksum INTEGER NOT NULL)",
    "facts": "(name TEXT PRIMARY KEY, value TEXT NOT NULL)",
}
Parsed = TypeVar("Parsed", bound=BaseModel)


class DamagedRun(InputError):
    """The description of a run cannot be read. Its cells' records may be whole."""


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path, on_wait: Callable[[str], None]) -> None:
        self._db, self._path, self._on_wait = connection, path, on_wait

    def begin(self, run: Run, cells: list[Cell]) -> None:
        """Make this the latest run. Failed cells get another try."""
        text, grid = run.model_dump_json(), [(cell.key, cell.model_dump_json()) for cell in cells]
        texts = [text, *chain.from_iterable(grid)]
        latest = self.latest()
        is_new = latest is None or not self._is_whole(latest) or list(self._texts(latest)) != texts
        if not (is_new or self.failures()):
            return
        with self._writing():
            self._db.execute("DELETE FROM failures")
            if is_new:
                started = datetime.now(UTC).isoformat(timespec="seconds")
                number = (latest or 0) + 1
                self._db.execute("INSERT INTO runs VALUES (?, ?, ?)", (number, started, text))
                self._db.execute("DELETE FROM cells WHERE run = ?", (number,))
                rows = ((number, place, *cell) for place, cell in enumerate(grid))
                self._db.executemany("INSERT INTO cells VALUES (?, ?, ?, ?)", rows)
                self._db.execute("REPLACE INTO checksums VALUES (?, ?)", (f"run {number}", _checksum(texts)))

    def add(self, records: Iterable[tuple[str, str]], failures: Iterable[tuple[str, str]]) -> None:
        """Keep finished cells (key, record as JSON) and failed ones (key, cause)."""
        records, failures = list(records), list(failures)
        if records or failures:
            with self._writing():
                self._db.executemany("REPLACE INTO records VALUES (?, ?)", records)
                checksums = ((key, _checksum([record])) for key, record in records)
                self._db.executemany("REPLACE INTO checksums VALUES (?, ?)", checksums)
                self._db.executemany("REPLACE INTO failures VALUES (?, ?)", failures)

    def finished(self) -> set[str]:
        """The keys of the records that are whole."""
        query = "SELECT key, CAST(record AS TEXT), checksum FROM records LEFT JOIN checksums USING (key)"
        return {
            key
            for key, text, checksum in self._execute(query)
            if (_record(text, None) if checksum is None else checksum == _checksum([text]))
        }

    def failures(self) -> dict[str, str]:
        """The cause of each failed cell of the latest run, by key."""
        return dict(self._execute("SELECT key, CAST(cause AS TEXT) FROM failures"))

    def fact(self, name: str) -> str | None:
        return self._value("SELECT CAST(value AS TEXT) FROM facts WHERE name = ?", name)

    def set_fact(self, name: str, value: str) -> None:
        if self.fact(name) != value:
            with self._writing():
                self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def final_fits(self) -> dict[str, FinalFit]:
        """Methods fitted on all rows, by the key of the method's first cell. A damaged one is left out."""
        found = {}
        for name, text in self._execute(
            "SELECT name, CAST(value AS TEXT) FROM facts WHERE name LIKE 'final %'"
        ):
            with suppress(ValidationError):
                found[name.removeprefix("final ")] = FinalFit.model_validate_json(text)
        return found

    def add_final_fit(self, key: str, text: str) -> None:
        self.set_fact(f"final {key}", text)

    def latest(self) -> int | None:
        """The latest run's number."""
        return self._value("SELECT max(id) FROM runs")

    def latest_complete(self) -> int | None:
        """The number of the latest run that has a record for every cell."""
        gaps = "SELECT run FROM cells WHERE key NOT IN (SELECT key FROM records)"
        return self._value(f"SELECT max(id) FROM runs WHERE id NOT IN ({gaps})")

    def latest_run(self, number: int | None = None) -> Run:
        """The latest run, or the one with this number."""
        if (number := number or self.latest()) is None:
            raise InputError("the store holds no run yet; start one with `fsrun run`")
        if not self._is_whole(number):
            raise self._damaged()
        return self._parsed(Run, next(self._texts(number)))

    def latest_cells(self, number: int | None = None) -> Iterator[tuple[Cell, Record | None]]:
        """That run's grid in order, one cell in memory at a time. An unfinished cell has no record."""
        query = """SELECT cell, CAST(record AS TEXT), checksum FROM cells LEFT JOIN records USING (key)
                   LEFT JOIN checksums USING (key) WHERE run = ? ORDER BY position"""
        for cell, record, checksum in self._execute(query, number or self.latest()):
            yield self._parsed(Cell, cell), _record(record, checksum)

    def _texts(self, number: int) -> Iterator[str]:
        yield self._value("SELECT CAST(run AS TEXT) FROM runs WHERE id = ?", number) or ""
        query = "SELECT CAST(key AS TEXT), CAST(cell AS TEXT) FROM cells WHERE run = ? ORDER BY position"
        yield from chain.from_iterable(self._execute(query, number))

    def _is_whole(self, number: int) -> bool:
        checksum = self._value("SELECT checksum FROM checksums WHERE key = ?", f"run {number}")
        return checksum is None or checksum == _checksum(self._texts(number))

    def _parsed(self, model: type[Parsed], text: str) -> Parsed:
        try:
            return model.model_validate_json(text)
        except ValidationError as error:
            raise self._damaged() from error

    def _damaged(self) -> DamagedRun:
        return DamagedRun(
            f"the list of cells in {self._path} is damaged. `fsrun run` with the study's config mends it, "
            "and keeps the finished cells"
        )

    def _value(self, query: str, *values: object) -> Any:
        rows = self._execute(query, *values).fetchall()
        return rows[0][0] if rows else None

    def _execute(self, query: str, *values: object) -> sqlite3.Cursor:
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                return self._db.execute(query, values)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                self._on_wait(f"Waiting for another program to finish with {self._path}.")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db:
            self._execute("BEGIN EXCLUSIVE")  # After this, nothing has to wait for a reader.
            yield

    def _prepare(self, writes: bool) -> None:
        application, version = self._value("PRAGMA application_id"), self._value("PRAGMA user_version")
        tables = {name for (name,) in self._execute("SELECT name FROM sqlite_master")}
        statements: list[str] = []
        if not (application or version or tables):
            statements += _SCHEMA
        elif application != APPLICATION_ID:
            raise InputError(
                f"{self._path} is not an fsrun store; move it, or choose another folder with --out"
            )
        elif version > FORMAT_VERSION:
            raise InputError(
                f"{self._path} has format {version}, from a newer fsrun; this one reads format "
                f"{FORMAT_VERSION}. Upgrade fsrun, or choose another folder with --out"
            )
        for name in _OPTIONAL_TABLES.keys() - tables:
            if writes:
                statements.append(f"CREATE TABLE {name} {_OPTIONAL_TABLES[name]}")
            else:
                self._execute(f"CREATE TEMP TABLE {name} {_OPTIONAL_TABLES[name]}")
        if statements:
            with self._writing():
                for statement in statements:
                    self._db.execute(statement)


def _checksum(texts: Iterable[str]) -> int:
    checksum = 0
    for text in texts:
        checksum = zlib.crc32(text.encode(), checksum)
    return checksum


def _record(text: str | None, checksum: int | None) -> Record | None:
    """A damaged record counts as an unfinished cell."""
    if text is None or (checksum is not None and checksum != _checksum([text])):
        return None
    try:
        return Record.model_validate_json(text)
    except ValidationError:
        return None


@contextmanager
def open_store(
    folder: Path, create: bool = False, on_wait: Callable[[str], None] = lambda message: None
) -> Iterator[Store]:
    """Open the store in an output folder. Any fault of the file or the disk becomes an InputError."""
    path = folder / FILE_NAME
    if not (create or path.is_file()):
        raise InputError(f"{folder} holds no {FILE_NAME}; `fsrun run` writes it")
    try:
        connection = sqlite3.connect(path, timeout=_RETRY_SECONDS, isolation_level=None)
        connection.text_factory = lambda content: content.decode(errors="replace")
        try:
            store = Store(connection, path, on_wait)
            store._prepare(create)
            yield store
        finally:
            connection.close()
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            advice = "Move this file away, and run the study again. The report is kept"
        else:
            advice = "Cells stored before this are kept"
        raise InputError(f"cannot use {path}: {error}. {advice}") from error
