"""Bring the tables level with the files."""

from __future__ import annotations

import os
import sqlite3
import stat
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from byheart.model import layout
from byheart.model.item import MAX_BYTES
from byheart.search import rows
from byheart.search.database import column, meta, set_meta, writing
from byheart.search.entry import Entry, read_entry, unreadable
from byheart.search.schema import settled_stamp, stamp
from byheart.search.walk import IGNORE_FILES, Listing, Tree, cause
from byheart.search.watch import Watch

SMALL = 300
"""Up to this many files, looking at every one costs less than anything cleverer."""

_LARGE = 20_000
"""From this many files on, even a process that may ask only once starts to watch."""

_BATCH = 1000
_COMMITS = 15
"""A commit rewrites pages all over a large index, so a large job takes larger batches."""

_BATCH_SECONDS = 4.0


@dataclass(frozen=True)
class _Reading:
    path: str
    seen: int | None
    """The file's stamp when it was read, or None if there was no file."""
    kept: int = 0
    digest: str | None = None
    entry: Entry | None = None
    """None where the contents are those that the index has."""


class Catchup:
    """Follows one tree."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._watch: Watch | None = None
        self._scanned = False

    def everything(self, db: sqlite3.Connection) -> None:
        """See every change."""
        if not self._notified(db):
            self.scan(db)

    def before_write(self, db: sqlite3.Connection) -> None:
        """See what can be seen at a cost that does not grow with the brain."""
        if self._tree.linked or _size(db) <= SMALL:
            self.everything(db)
        elif not self._notified(db):
            known = dict(db.execute("SELECT path, stamp FROM folders"))
            self._apply(db, self._tree.walk(known))

    def scan(self, db: sqlite3.Connection) -> None:
        self.stop()
        if self._tree.linked and not os.path.isdir(self._tree.root):
            return  # An unplugged disk must not cost the vault its vectors.
        watch, size = None, _size(db)
        if size > (SMALL if self._scanned else _LARGE):
            try:
                watch = Watch(self._tree.root)
            except OSError:
                watch = None
        self._apply(db, self._tree.walk(entering=watch.add if watch else None))
        if not meta(db, "complete"):
            with writing(db):
                set_meta(db, "complete", 1)
        self._watch, self._scanned = watch, True

    def lessons(self, db: sqlite3.Connection, deadline: float) -> None:
        """See the changes in `memory/`, as far as time allows."""
        self.stop()
        self._apply(db, self._tree.walk(start="memory"), "memory", deadline)

    def written(self, db: sqlite3.Connection, paths: Iterable[str]) -> None:
        """Take in our own writes, and note that they explain their folders' new times."""
        held = sorted(filter(self._tree.holds, set(paths)))
        self._store(db, held)
        folders = {""}
        for folder in {path.rpartition("/")[0] for path in held}:
            while folder:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        touched = {path.rpartition("/")[0] for path in held}
        with writing(db):
            for folder in folders:
                if (now := self._stamp(folder)) is None:
                    continue
                db.execute("INSERT OR IGNORE INTO folders VALUES (?, 0, NULL)", (folder,))
                if folder in touched:
                    db.execute("UPDATE folders SET stamp = ? WHERE path = ?", (now, folder))

    def stop(self) -> None:
        if self._watch:
            self._watch.close()
        self._watch = None

    def _notified(self, db: sqlite3.Connection) -> bool:
        """Take in the announced changes, if they are sure to be all there are."""
        tree, watch = self._tree, self._watch
        if not watch:
            return False
        self._watch = None  # If this is interrupted, the announcements are lost.
        touched = watch.changes()
        if touched is None or any(map(self._reshapes, touched)):
            watch.close()
            return False
        if any(tree.far_end(link) != end for link, end in tree.symlinks.items()):
            watch.close()
            return False
        walked = (path for path in touched if path.rpartition("/")[0] in tree.ignores)
        self._store(db, sorted(filter(tree.holds, walked)))
        self._watch = watch
        return True

    def _reshapes(self, path: str) -> bool:
        """Whether a change to this file may change which other files count."""
        name = path.rpartition("/")[2]
        if self._tree.linked and name in (*IGNORE_FILES, layout.SETTINGS):
            return True
        return path in self._tree.symlinks or os.path.islink(os.path.join(self._tree.root, path))

    def _apply(
        self,
        db: sqlite3.Connection,
        listings: Iterable[Listing],
        under: str = "",
        deadline: float = float("inf"),
    ) -> None:
        known = {path: rest for path, *rest in db.execute("SELECT * FROM folders")}
        changed: list[str] = []
        missing: list[str] = []
        folders: dict[str, list[object]] = {}
        for listing in listings:
            folders[listing.path] = [listing.stamp, listing.problem]
            if listing.files is not None:
                query = "SELECT path, stamp FROM files WHERE folder = ?"
                held = dict(db.execute(query, (listing.path,)))
                if held != listing.files:
                    changed += (p for p, mark in listing.files.items() if held.get(p) != mark)
                    missing += held.keys() - listing.files.keys()
        gone = [
            f for f in known.keys() - folders.keys() if f"{f}/".startswith(under and f"{under}/")
        ]
        for folder in gone:
            missing += column(db, "SELECT path FROM files WHERE folder = ?", folder)
        # Files are filed under their folders, so a folder is on record before its files are.
        if new := folders.keys() - known.keys():
            with writing(db):
                db.executemany("INSERT OR IGNORE INTO folders VALUES (?, 0, NULL)", zip(new))
        finished = self._store(db, sorted(changed), deadline)
        differing = [(path, *row) for path, row in folders.items() if known.get(path) != row]
        if missing or gone or differing:
            with writing(db):
                self._drop(db, missing)
                db.executemany("DELETE FROM folders WHERE path = ?", zip(gone))
                if finished:
                    db.executemany("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", differing)

    def _drop(self, db: sqlite3.Connection, paths: list[str]) -> None:
        """Forget files that a walk did not list, unless they have been made since."""
        tree = self._tree
        ids = [
            file
            for path in paths
            if path.rpartition("/")[0] not in tree.ignores
            or not tree.holds(path)
            or not os.path.isfile(os.path.join(tree.root, path))
            for file in column(db, "SELECT id FROM files WHERE path = ?", path)
        ]
        rows.replace(db, ids, [])

    def _store(
        self, db: sqlite3.Connection, paths: Sequence[str], deadline: float = float("inf")
    ) -> bool:
        """Index these paths as they are now. Reading is done unlocked, so others get a turn."""
        at = 0
        while at < len(paths) and time.monotonic() < deadline:
            until = min(deadline, time.monotonic() + _BATCH_SECONDS)
            batch = []
            for path in paths[at : at + max(_BATCH, len(paths) // _COMMITS)]:
                at += 1
                held = _held(db, path)
                if (held[1] if held else None) != self._stamp(path):
                    batch.append(self._read(path, held[2] if held else None))
                if time.monotonic() > until:
                    break
            if batch:
                with writing(db):
                    self._commit(db, batch)
        return at == len(paths)

    def _commit(self, db: sqlite3.Connection, batch: list[_Reading]) -> None:
        old, new = [], []
        for reading in batch:
            held = _held(db, reading.path)
            digest = held[2] if held else None
            outdated = reading.entry is None and reading.digest != digest
            if outdated or reading.seen != self._stamp(reading.path):
                reading = self._read(reading.path, digest)
            if held and digest and reading.digest == digest:
                db.execute("UPDATE files SET stamp = ? WHERE id = ?", (reading.kept, held[0]))
                continue
            old += [held[0]] if held else []
            new += [(reading.path, reading.kept, reading.entry)] if reading.entry else []
        rows.replace(db, old, new)

    def _stamp(self, path: str) -> int | None:
        try:
            return stamp(os.stat(os.path.join(self._tree.root, path)))
        except OSError:
            return None

    def _read(self, path: str, known: str | None) -> _Reading:
        where, linked = os.path.join(self._tree.root, path), self._tree.linked
        try:
            status = os.stat(where)
        except OSError:
            return _Reading(path, None)
        seen, kept, digest = stamp(status), settled_stamp(status), None
        problem = "It is over 1 MiB, the limit for one item."
        if not stat.S_ISREG(status.st_mode):
            problem = "It is not a regular file."
        elif status.st_size <= MAX_BYTES * (1 if linked else 64):
            try:
                with open(where, "rb") as file:
                    data = file.read()
            except OSError as error:
                problem = cause(error)
            else:
                digest = layout.digest(data)
                entry = None if digest == known else read_entry(path, data, linked)
                return _Reading(path, seen, kept, digest, entry)
        return _Reading(path, seen, kept, None, unreadable(path, problem, None, linked))


def _held(db: sqlite3.Connection, path: str) -> tuple[int, int, str | None] | None:
    query = "SELECT id, stamp, digest FROM files WHERE path = ?"
    row: tuple[int, int, str | None] | None = db.execute(query, (path,)).fetchone()
    return row


def _size(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT total(files) FROM tallies").fetchone()[0])
