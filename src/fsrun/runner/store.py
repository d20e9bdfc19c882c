"""One SQLite file that keeps every finished cell. Only the parent process writes it."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from fsrun.errors import InputError
from fsrun.runner.records import Cell, Record, Run

FILE_NAME = "store.sqlite"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"fsrn")

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE records (key TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE runs (id INTEGER PRIMARY KEY, started TEXT NOT NULL, run TEXT NOT NULL);
CREATE TABLE cells (run INTEGER NOT NULL, position INTEGER NOT NULL, key TEXT NOT NULL, cell TEXT NOT NULL,
                    PRIMARY KEY (run, position));
CREATE TABLE failures (key TEXT PRIMARY KEY, cause TEXT NOT NULL);
COMMIT;
"""
_LATEST = "(SELECT max(id) FROM runs)"


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def begin(self, run: Run, cells: list[Cell]) -> None:
        """Make this the latest run. Failed cells get another try."""
        text = run.model_dump_json()
        latest = self._db.execute(f"SELECT run FROM runs WHERE id = {_LATEST}").fetchone()
        keys = self._db.execute(f"SELECT key FROM cells WHERE run = {_LATEST} ORDER BY position").fetchall()
        with self._db:
            if self.failures():
                self._db.execute("DELETE FROM failures")
            if latest == (text,) and keys == [(cell.key,) for cell in cells]:
                return
            started = datetime.now(UTC).isoformat(timespec="seconds")
            number = self._db.execute("INSERT INTO runs VALUES (NULL, ?, ?)", (started, text)).lastrowid
            rows = ((number, place, cell.key, cell.model_dump_json()) for place, cell in enumerate(cells))
            self._db.executemany("INSERT INTO cells VALUES (?, ?, ?, ?)", rows)

    def add(self, records: Iterable[tuple[str, str]], failures: Iterable[tuple[str, str]]) -> None:
        """Keep finished cells (key, record as JSON) and failed ones (key, cause)."""
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO records VALUES (?, ?)", records)
            self._db.executemany("INSERT OR REPLACE INTO failures VALUES (?, ?)", failures)

    def finished(self) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM records")}

    def failures(self) -> dict[str, str]:
        """The cause of each failed cell of the latest run, by key."""
        return dict(self._db.execute("SELECT key, cause FROM failures"))

    def latest_run(self) -> Run:
        row = self._db.execute(f"SELECT run FROM runs WHERE id = {_LATEST}").fetchone()
        if row is None:
            raise InputError("the store holds no run yet; start one with `fsrun run`")
        return Run.model_validate_json(row[0])

    def latest_cells(self) -> Iterator[tuple[Cell, Record | None]]:
        """The latest run's grid in order, one cell in memory at a time. An unfinished cell has no record."""
        query = f"SELECT cell, record FROM cells LEFT JOIN records USING (key) WHERE run = {_LATEST}"
        for cell, record in self._db.execute(f"{query} ORDER BY position"):
            yield Cell.model_validate_json(cell), Record.model_validate_json(record) if record else None


@contextmanager
def open_store(folder: Path, create: bool = False) -> Iterator[Store]:
    """Open the store in an output folder. Any fault of the file or the disk becomes an InputError."""
    path = folder / FILE_NAME
    if not (create or path.is_file()):
        raise InputError(f"{folder} holds no {FILE_NAME}; `fsrun run` writes it")
    try:
        connection = sqlite3.connect(path)
        try:
            _prepare(connection, path)
            yield Store(connection)
        finally:
            connection.close()
    except sqlite3.Error as error:
        raise InputError(f"cannot use {path}: {error}. Cells stored before this are kept") from error


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    application, version, tables = (
        connection.execute(query).fetchone()[0]
        for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
    )
    if not (application or version or tables):
        connection.executescript(_SCHEMA)
    elif application != APPLICATION_ID:
        raise InputError(f"{path} is not an fsrun store; move it, or choose another folder with --out")
    elif version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, from a newer fsrun; this one reads format {FORMAT_VERSION}. "
            "Upgrade fsrun, or choose another folder with --out"
        )
