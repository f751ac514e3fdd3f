"""A SQLite index of the ledger, so that no write has to read all of it. It can be deleted.

`sources` has each ledger file's size and last bytes when it was read, `ops` has a row for each
line, and `touches` has a row for each file that an operation changed.
"""

from __future__ import annotations

import heapq
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from byheart.machine import stash
from byheart.model.layout import stem
from byheart.model.scope import fold
from byheart.stores.ledger_format import parse

T = TypeVar("T")

ARRIVALS = "local/arrivals.jsonl"
"""The ledger file for what sync and purge did to this clone's files.

It is never shared, or each sync would give the other machines something new to sync.
"""

_VERSION = 2
_TAIL_BYTES = 96
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS sources(name TEXT PRIMARY KEY, size INTEGER, tail BLOB);
CREATE TABLE IF NOT EXISTS ops(
    n INTEGER PRIMARY KEY, op TEXT UNIQUE, seq INTEGER, actor TEXT, session TEXT, verb TEXT,
    id TEXT, undoes TEXT, files INTEGER, source TEXT, offset INTEGER);
CREATE INDEX IF NOT EXISTS ops_by_source ON ops(source, seq);
CREATE INDEX IF NOT EXISTS ops_by_actor ON ops(actor, n);
CREATE INDEX IF NOT EXISTS ops_by_undone ON ops(undoes);
CREATE INDEX IF NOT EXISTS ops_by_id ON ops(id);
CREATE TABLE IF NOT EXISTS touches(
    path TEXT, n INTEGER, id TEXT, after TEXT, PRIMARY KEY(path, n)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS touches_by_id ON touches(id);
PRAGMA user_version = {_VERSION};
"""


class _Line(NamedTuple):
    """A parsed line of the ledger, and where it is."""

    values: dict[str, Any]
    source: str
    offset: int


class LedgerIndex:
    """The index, kept in `file`, of the ledger files in the folder `ledger`."""

    def __init__(self, ledger: Path, file: Path) -> None:
        self._ledger = ledger
        self._file = file

    def rows(self, query: str, *arguments: object) -> list[Any]:
        """Run a query on the up-to-date index, and return its rows."""
        return self.using(lambda db: db.execute(query, arguments).fetchall())

    def using(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Call `work` with a connection to the up-to-date index, and return its result.

        A damaged index is rebuilt. If the file cannot be written, it is built in memory.
        """
        for _ in range(2):
            try:
                if not self._file.exists():
                    stash.make_private_folder(self._file.parent)
                    self._file.touch(0o600)
                return self._run(str(self._file), work)
            except (OSError, sqlite3.DatabaseError):
                with suppress(OSError):
                    self._file.unlink()
        return self._run(":memory:", work)

    def _run(self, database: str, work: Callable[[sqlite3.Connection], T]) -> T:
        with closing(sqlite3.connect(database, timeout=60, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = OFF")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            elif version != _VERSION:
                raise sqlite3.DatabaseError("another release made this index")
            if _indexed_ends(db) != self._current_ends():
                db.execute("BEGIN IMMEDIATE")
                self._catch_up(db)
                db.execute("COMMIT")
            return work(db)

    def sources(self) -> list[str]:
        """Return the paths of the ledger's readable files, from its folder."""
        shared = sorted(file.name for file in self._ledger.glob("*.jsonl"))
        return [name for name in (*shared, ARRIVALS) if is_readable(self._ledger / name)]

    def drop(self) -> None:
        """Delete the index, so that nothing of a rewritten line stays in its file."""
        for suffix in ("", "-journal"):
            Path(f"{self._file}{suffix}").unlink(missing_ok=True)

    def _current_ends(self) -> dict[str, tuple[int, bytes]]:
        """Return each ledger file's size and last bytes, which show whether it has changed."""
        sizes = {name: (self._ledger / name).stat().st_size for name in self.sources()}
        return {name: (size, _tail(self._ledger / name, size)) for name, size in sizes.items()}

    def _catch_up(self, db: sqlite3.Connection) -> None:
        """Index the lines that have been added to any ledger file, oldest first."""
        indexed = _indexed_ends(db)
        if any(_tail(self._ledger / name, size) != tail for name, (size, tail) in indexed.items()):
            indexed = {}  # The ledger was replaced, as by a checkout.
            for table in ("sources", "ops", "touches"):
                db.execute(f"DELETE FROM {table}")
        sizes = {name: size for name, (size, _) in indexed.items()}
        offsets = {name: sizes.get(name, 0) for name in self.sources()}
        streams = [_new_lines(self._ledger, name, offsets) for name in offsets]
        for line in heapq.merge(*streams, key=lambda line: line.values["at"]):
            _insert(db, line)
        db.executemany(
            "INSERT OR REPLACE INTO sources VALUES (?, ?, ?)",
            [(name, size, _tail(self._ledger / name, size)) for name, size in offsets.items()],
        )


def is_readable(file: Path) -> bool:
    """Return whether a path is a regular file that this user may read."""
    return os.path.isfile(file) and os.access(file, os.R_OK)


def _indexed_ends(db: sqlite3.Connection) -> dict[str, tuple[int, bytes]]:
    """Return each ledger file's size and last bytes as they were when it was indexed."""
    return {name: (size, tail) for name, size, tail in db.execute("SELECT * FROM sources")}


def _insert(db: sqlite3.Connection, line: _Line) -> None:
    """Index one operation and its files, unless it is there already."""
    values = line.values
    row = (
        values["op"],
        values["seq"],
        values["by"],
        values.get("session", ""),
        values["verb"],
        fold(values["id"]),
        values.get("undoes"),
        len(values["files"]),
        line.source,
        line.offset,
    )
    added = db.execute("INSERT OR IGNORE INTO ops VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    if added.rowcount:
        touches = [
            (path, added.lastrowid, fold(stem(path)), after) for path, _, after in values["files"]
        ]
        db.executemany("INSERT OR IGNORE INTO touches VALUES (?, ?, ?, ?)", touches)


def _tail(source: Path, size: int) -> bytes:
    """Return the last few of a file's first `size` bytes."""
    try:
        with source.open("rb") as file:
            file.seek(max(size - _TAIL_BYTES, 0))
            return file.read(min(size, _TAIL_BYTES))
    except OSError:
        return b"gone"


def _new_lines(ledger: Path, name: str, offsets: dict[str, int]) -> Iterator[_Line]:
    """Yield a file's valid lines from `offsets[name]` on, and advance that offset past them."""
    with (ledger / name).open("rb") as file:
        file.seek(offsets[name])
        for raw in file:
            if not raw.endswith(b"\n"):
                return  # Torn, or still being written: either way it has not committed.
            offset = offsets[name]
            offsets[name] += len(raw)
            with suppress(ValueError):
                yield _Line(parse(raw), name, offset)
