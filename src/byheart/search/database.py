"""The index's SQLite file, which may vanish, break or turn read-only at any moment.

It keeps a rollback journal and no write-ahead log. A log needs a writable folder even to read,
and maps a file into memory, whose truncation would kill the process.

After each commit of ours the file is sealed: its modification time is set to a whole second.
A file that is not sealed has been written by something else, and is checked before it is used.
"""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from byheart.machine.stash import make_private_folder
from byheart.search import schema

_FILE_UNUSABLE_CODES = (
    *(sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_FULL),
    *(sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_NOLFS),
)
_CHECKSUMMED_ROWS = """SELECT CAST(heading || text AS BLOB), checksum FROM passages
UNION ALL SELECT CAST(vector AS BLOB), checksum FROM vectors"""
_SEALING_SECONDS = 0.01
"""Seconds for another process to seal the file after its commit."""


class Database:
    """One connection, for one thread at a time. `subject` says what the file is an index of."""

    def __init__(self, file: Path, subject: str, patience: float) -> None:
        self._file = file
        self._subject = subject
        self._lock_wait_seconds = patience
        self._connection: sqlite3.Connection | None = None
        self._opened_identity: tuple[int, int, int] | None = None
        self._in_memory = False

    def connect(self) -> sqlite3.Connection:
        """Return a connection to the file that is at the path now, or to a copy in memory."""
        if self._is_replaced():
            self.close()
        if not self._connection:
            try:
                make_private_folder(self._file.parent)
            except OSError:
                return self._switch_to_memory()
            self._connection = _open(self._file, self._lock_wait_seconds)
            self._opened_identity = self._identity()
            with suppress(OSError):
                if self._file.stat().st_mode & 0o077:  # It holds the text of private notes.
                    self._file.chmod(self._file.stat().st_mode & 0o700)
            self._prepare(self._connection)
        return self._connection

    def verify(self) -> None:
        """Check the whole file if it is not sealed, and raise DatabaseError if it is damaged.

        SQLite notices most damage only if a query happens upon it, and some not even then.
        """
        if self._in_memory or _is_sealed(self._file):
            return
        self.close()  # Its cached pages would hide the damage.
        db = self.connect()
        with writing(db):
            time.sleep(_SEALING_SECONDS)
            if self._in_memory or _is_sealed(self._file):
                return
            is_intact = column(db, "PRAGMA integrity_check(1)") == ["ok"] and all(
                crc32(data or b"") == checksum for data, checksum in db.execute(_CHECKSUMMED_ROWS)
            )
            if not is_intact:
                raise sqlite3.DatabaseError("the index is damaged")
            for table in schema.WORD_TABLES:
                db.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('integrity-check', 1)")
        _seal(self._file)

    def recover(self, error: Exception, last_chance: bool) -> None:
        """Prepare to try again after an error: with a new file, or else in memory."""
        replaced = self._is_replaced()
        if last_chance or self._in_memory:
            self._switch_to_memory(copy=False)
        elif replaced:
            self.close()
        elif getattr(error, "sqlite_errorcode", 0) & 0xFF in _FILE_UNUSABLE_CODES:
            self._switch_to_memory()
        else:
            self.close()
            try:
                self._file.unlink(missing_ok=True)
            except OSError:
                self._switch_to_memory(copy=False)

    def close(self) -> None:
        """Close the connection. The next one tries the file again."""
        if self._connection:
            self._connection.close()
        self._connection, self._in_memory = None, False

    def _is_replaced(self) -> bool:
        """Return whether the open connection is to a file that is no longer the one at the path."""
        is_on_file = self._connection is not None and not self._in_memory
        return is_on_file and self._opened_identity != self._identity()

    def _identity(self) -> tuple[int, int, int] | None:
        """Return a value that changes if the file is replaced or the process forks."""
        try:
            status = self._file.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino, os.getpid()

    def _prepare(self, db: sqlite3.Connection) -> None:
        """Create the tables in a new index. Raise DatabaseError if it is not the index expected."""
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")
        if not db.execute("PRAGMA user_version").fetchone()[0]:
            with writing(db):
                if not db.execute("PRAGMA user_version").fetchone()[0]:
                    for statement in schema.TABLES.split(";"):
                        db.execute(statement)
                    set_meta(db, "subject", self._subject)
                    set_meta(db, "epoch", os.urandom(8).hex())
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version != schema.VERSION or meta(db, "subject") != self._subject:
            raise sqlite3.DatabaseError("the index is of another version or folder")

    def _switch_to_memory(self, copy: bool = True) -> sqlite3.Connection:
        """Carry on in memory, from what the file holds if it can be read."""
        memory = _open(":memory:", 0)
        try:
            if copy and self._connection:
                with reading(self._connection):
                    meta(self._connection, "epoch")  # Fails on a lock, where a backup would spin.
                    self._connection.backup(memory)
            self._prepare(memory)
        except sqlite3.Error:
            memory.close()
            memory = _open(":memory:", 0)
            self._prepare(memory)
        self.close()
        self._connection, self._in_memory = memory, True
        return memory


def _open(file: Path | str, patience: float) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=patience, isolation_level=None, check_same_thread=False)


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    """Run a write transaction. A file that was sealed before it is sealed again after it."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        file = db.execute("PRAGMA database_list").fetchone()[2]
        sealed = _is_sealed(file)
        yield
    if sealed:
        _seal(file)


def _seal(file: Path | str) -> None:
    """Round the file's time to a second, which a write by anything else is sure to undo."""
    with suppress(OSError):
        os.utime(file, (int(time.time()),) * 2)


def _is_sealed(file: Path | str) -> bool:
    try:
        status = os.stat(file)
    except OSError:
        return False
    return not status.st_size or status.st_mtime_ns % 1_000_000_000 == 0


@contextmanager
def reading(db: sqlite3.Connection) -> Iterator[None]:
    """Let several statements see one state of the index."""
    db.execute("BEGIN")
    with db:
        yield


def meta(db: sqlite3.Connection, name: str) -> Any:
    """Return a value from the `meta` table, or None."""
    row = db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return row and row[0]


def set_meta(db: sqlite3.Connection, name: str, value: str | int) -> None:
    """Store a value in the `meta` table."""
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))


def column(db: sqlite3.Connection, sql: str, *values: object) -> list[Any]:
    """Run a query and return its first column."""
    return [row[0] for row in db.execute(sql, values)]
