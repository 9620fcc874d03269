"""One connection to a gallery's database."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from resight.gallery.sealed import PAGE

FORMAT = 2
PATIENCE = 120  # seconds that a writer waits for another
IN_LIST = "IN (SELECT value FROM json_each(?))"  # takes `as_json(ids)`, of any length


def as_json(ids: Iterable[Any]) -> str:
    return json.dumps([int(i) for i in ids])


class Database:
    """In memory without a `path`."""

    def __init__(self, path: Path | None, read_only: bool = False) -> None:
        place = path.as_uri() if path else "file::memory:"
        if path and read_only:  # without a journal to read, SQLite would insist on making one
            place += "?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1"
        self._db = sqlite3.connect(place, timeout=PATIENCE, isolation_level=None, check_same_thread=False, uri=True)
        self._db.executescript("PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY;")
        self.run, self.run_many = self._db.execute, self._db.executemany

    @property
    def format(self) -> int:
        """0 until it has been created."""
        return int(self.value("PRAGMA user_version"))

    def close(self) -> None:
        self._db.close()

    def create(self, model: str) -> None:
        schema = (Path(__file__).parent / "schema.sql").read_text()
        self._db.executescript(f"PRAGMA page_size={PAGE}; PRAGMA auto_vacuum=NONE; BEGIN; {schema}")
        with self._db:
            self.run(f"PRAGMA user_version={FORMAT}")
            self.insert("state", model=model)

    def share(self) -> None:
        """Let readers and a writer work at once."""
        self._db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;")

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE" if write else "BEGIN")
        with self._db:
            yield

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """Fail at once where the database is busy."""
        self.run("PRAGMA busy_timeout=50")
        try:
            yield
        finally:
            self.run(f"PRAGMA busy_timeout={PATIENCE * 1000}")

    def empty_journal(self, within: float) -> bool:
        """Whether every reader let go of the journal in time. Each try is short, as it holds all writers up."""
        deadline = time.monotonic() + within
        with self.impatient():
            while (busy := self.value("PRAGMA wal_checkpoint(TRUNCATE)")) and time.monotonic() < deadline:
                time.sleep(0.2)
        return not busy

    def row(self, query: str, *parameters: Any) -> Any:
        return self.run(query, parameters).fetchone()

    def value(self, query: str, *parameters: Any) -> Any:
        row = self.row(query, *parameters)
        return row and row[0]

    def column(self, query: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.run(query, parameters)]

    def insert(self, table: str, **values: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.run(query, [*values.values()]).lastrowid or 0

    def update(self, table: str, row: int, **values: Any) -> None:
        columns = ", ".join(f"{name} = ?" for name in values)
        self.run(f"UPDATE {table} SET {columns} WHERE id = ?", [*values.values(), row])
