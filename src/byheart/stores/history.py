"""A disposable index of the ledger, so that no write has to read all of it."""

from __future__ import annotations

import heapq
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from byheart.model.layout import stem
from byheart.model.scope import fold

T = TypeVar("T")

ARRIVALS = "local/arrivals.jsonl"
"""What sync and purge did to this clone's files. Shared, it would echo between machines."""

_VERSION = 2
_TAIL = 96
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
_KEYS = {"op", "seq", "at", "by", "verb", "id", "kind", "files"}


class History:
    def __init__(self, ledger: Path, file: Path) -> None:
        self._ledger = ledger
        self._file = file

    def rows(self, query: str, *arguments: object) -> list[Any]:
        """Answer from the index, having first read whatever the ledger has gained."""
        return self.using(lambda db: db.execute(query, arguments).fetchall())

    def using(self, work: Callable[[sqlite3.Connection], T]) -> T:
        for _ in range(2):
            try:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                return self._run(str(self._file), work)
            except (OSError, sqlite3.DatabaseError):
                with suppress(OSError):
                    self._file.unlink()
        return self._run(":memory:", work)

    def _run(self, where: str, work: Callable[[sqlite3.Connection], T]) -> T:
        with closing(sqlite3.connect(where, timeout=60, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = OFF")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                db.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
            elif version != _VERSION:
                raise sqlite3.DatabaseError("another release made this index")
            if {row[0]: row[1:] for row in db.execute("SELECT * FROM sources")} != self._ends():
                db.execute("BEGIN IMMEDIATE")
                self._catch_up(db)
                db.execute("COMMIT")
            return work(db)

    def sources(self) -> list[str]:
        shared = sorted(file.name for file in self._ledger.glob("*.jsonl"))
        return [*shared, ARRIVALS] if (self._ledger / ARRIVALS).exists() else shared

    def drop(self) -> None:
        """For when lines have been rewritten, and no page of the file may remember them."""
        for suffix in ("", "-journal"):
            Path(f"{self._file}{suffix}").unlink(missing_ok=True)

    def _ends(self) -> dict[str, tuple[int, bytes]]:
        sizes = {name: (self._ledger / name).stat().st_size for name in self.sources()}
        return {name: (size, _tail(self._ledger / name, size)) for name, size in sizes.items()}

    def _catch_up(self, db: sqlite3.Connection) -> None:
        known = {name: (size, tail) for name, size, tail in db.execute("SELECT * FROM sources")}
        if any(_tail(self._ledger / name, size) != tail for name, (size, tail) in known.items()):
            known = {}  # The ledger was replaced, as by a checkout.
            for table in ("sources", "ops", "touches"):
                db.execute(f"DELETE FROM {table}")
        reached = {name: known.get(name, (0,))[0] for name in self.sources()}
        streams = [_lines(self._ledger, name, reached) for name in reached]
        for line, source, offset in heapq.merge(*streams, key=lambda found: found[0]["at"]):
            names = (line["by"], line.get("session", ""), line["verb"], fold(line["id"]))
            row = (line["op"], line["seq"], *names, line.get("undoes"), len(line["files"]))
            added = db.execute(
                "INSERT OR IGNORE INTO ops VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*row, source, offset),
            )
            if added.rowcount:
                db.executemany(
                    "INSERT OR IGNORE INTO touches VALUES (?, ?, ?, ?)",
                    [(path, added.lastrowid, fold(stem(path)), a) for path, _, a in line["files"]],
                )
        db.executemany(
            "INSERT OR REPLACE INTO sources VALUES (?, ?, ?)",
            [(name, size, _tail(self._ledger / name, size)) for name, size in reached.items()],
        )


def _tail(source: Path, size: int) -> bytes:
    try:
        with source.open("rb") as file:
            file.seek(max(size - _TAIL, 0))
            return file.read(min(size, _TAIL))
    except FileNotFoundError:
        return b"gone"


def _lines(
    ledger: Path, name: str, reached: dict[str, int]
) -> Iterator[tuple[dict[str, Any], str, int]]:
    with (ledger / name).open("rb") as file:
        file.seek(reached[name])
        for raw in file:
            if not raw.endswith(b"\n"):
                return  # Torn, or still being written: either way it has not committed.
            offset = reached[name]
            reached[name] += len(raw)
            with suppress(ValueError):
                line = json.loads(raw)
                if isinstance(line, dict) and line.keys() >= _KEYS:
                    yield line, name, offset
