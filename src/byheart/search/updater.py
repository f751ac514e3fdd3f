"""Keep the index's tables up to date with the files."""

from __future__ import annotations

import os
import sqlite3
import stat
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from byheart.model import layout
from byheart.model.item import MAX_BYTES
from byheart.search import rows
from byheart.search.database import column, meta, set_meta, writing
from byheart.search.entry import Entry, read_entry, unreadable
from byheart.search.schema import settled_stamp, stamp
from byheart.search.walk import IGNORE_FILES, Listing, Tree, describe_error
from byheart.search.watch import Watch

SMALL_BRAIN = 300
"""Up to this many files, looking at every one costs less than anything cleverer."""

_LARGE_BRAIN = 20_000
"""From this many files on, even a process that may ask only once starts to watch."""

_BATCH_SIZE = 1000
_MAX_COMMITS = 15
"""A commit rewrites pages all over a large index, so a large job takes larger batches."""

_BATCH_SECONDS = 4.0


@dataclass(frozen=True)
class _FileRead:
    """What was found on reading one file."""

    path: str
    read_stamp: int | None
    """The file's stamp when it was read, or None if there was no file."""
    stamp_to_store: int = 0
    digest: str | None = None
    entry: Entry | None = None
    """None where the contents are those that the index has."""


class Updater:
    """Applies the changes in one tree of files to its index."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._watch: Watch | None = None
        self._scanned = False

    def refresh(self, db: sqlite3.Connection) -> None:
        """Index every change, from notifications if they can be trusted, or else by a scan."""
        if not self._apply_notifications(db):
            self.scan(db)

    def refresh_for_write(self, db: sqlite3.Connection) -> None:
        """Index the changes that can be found at a cost that does not grow with the brain."""
        if self._tree.linked or _file_count(db) <= SMALL_BRAIN:
            self.refresh(db)
        elif not self._apply_notifications(db):
            known = dict(db.execute("SELECT path, stamp FROM folders"))
            self._apply_listings(db, self._tree.walk(known))

    def scan(self, db: sqlite3.Connection) -> None:
        """Compare every file with the index, and start watching the tree if it is large."""
        self.stop_watching()
        if self._tree.linked and not os.path.isdir(self._tree.root):
            return  # An unplugged disk must not cost the vault its vectors.
        watch = None
        if _file_count(db) > (SMALL_BRAIN if self._scanned else _LARGE_BRAIN):
            try:
                watch = Watch(self._tree.root)
            except OSError:
                watch = None
        self._apply_listings(db, self._tree.walk(entering=watch.add if watch else None))
        if not meta(db, "complete"):
            with writing(db):
                set_meta(db, "complete", 1)
        self._watch = watch
        self._scanned = True

    def refresh_lessons(self, db: sqlite3.Connection, deadline: float) -> None:
        """Index the changes in `memory/`, until the deadline."""
        self.stop_watching()
        self._apply_listings(db, self._tree.walk(start="memory"), "memory", deadline)

    def record_writes(self, db: sqlite3.Connection, paths: Iterable[str]) -> None:
        """Index files that byheart has just written, and record their folders' new stamps."""
        included = sorted(filter(self._tree.includes, set(paths)))
        self._index_files(db, included)
        folders = {""}
        for folder in {path.rpartition("/")[0] for path in included}:
            while folder:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        touched = {path.rpartition("/")[0] for path in included}
        with writing(db):
            for folder in folders:
                if (folder_stamp := self._stamp(folder)) is None:
                    continue
                db.execute("INSERT OR IGNORE INTO folders VALUES (?, 0, NULL)", (folder,))
                if folder in touched:
                    db.execute(
                        "UPDATE folders SET stamp = ? WHERE path = ?", (folder_stamp, folder)
                    )

    def stop_watching(self) -> None:
        """Stop listening for notifications, so that the next refresh scans."""
        if self._watch:
            self._watch.close()
        self._watch = None

    def _apply_notifications(self, db: sqlite3.Connection) -> bool:
        """Index the notified changes. Return False if there may be others, so a scan is needed."""
        tree, watch = self._tree, self._watch
        if not watch:
            return False
        self._watch = None  # If this is interrupted, the announcements are lost.
        touched = watch.changes()
        if touched is None or any(map(self._needs_full_scan, touched)):
            watch.close()
            return False
        if any(tree.target_stamp(link) != target for link, target in tree.symlinks.items()):
            watch.close()
            return False
        walked = (path for path in touched if path.rpartition("/")[0] in tree.ignores)
        self._index_files(db, sorted(filter(tree.includes, walked)))
        self._watch = watch
        return True

    def _needs_full_scan(self, path: str) -> bool:
        """Return whether a change to this file may change which other files are indexed."""
        name = path.rpartition("/")[2]
        if self._tree.linked and name in (*IGNORE_FILES, layout.SETTINGS):
            return True
        return path in self._tree.symlinks or os.path.islink(os.path.join(self._tree.root, path))

    def _apply_listings(
        self,
        db: sqlite3.Connection,
        listings: Iterable[Listing],
        under: str = "",
        deadline: float = float("inf"),
    ) -> None:
        """Update the index to match these listings, which cover the folder `under`."""
        known = {path: rest for path, *rest in db.execute("SELECT * FROM folders")}
        changed: list[str] = []
        missing: list[str] = []
        folders: dict[str, list[object]] = {}
        for listing in listings:
            folders[listing.path] = [listing.stamp, listing.problem]
            if listing.files is not None:
                query = "SELECT path, stamp FROM files WHERE folder = ?"
                indexed = dict(db.execute(query, (listing.path,)))
                if indexed != listing.files:
                    changed += (
                        path
                        for path, file_stamp in listing.files.items()
                        if indexed.get(path) != file_stamp
                    )
                    missing += indexed.keys() - listing.files.keys()
        prefix = f"{under}/" if under else ""
        gone = [path for path in known.keys() - folders.keys() if f"{path}/".startswith(prefix)]
        for folder in gone:
            missing += column(db, "SELECT path FROM files WHERE folder = ?", folder)
        # Files are filed under their folders, so a folder is on record before its files are.
        if new := folders.keys() - known.keys():
            with writing(db):
                db.executemany("INSERT OR IGNORE INTO folders VALUES (?, 0, NULL)", zip(new))
        finished = self._index_files(db, sorted(changed), deadline)
        differing = [(path, *row) for path, row in folders.items() if known.get(path) != row]
        if missing or gone or differing:
            with writing(db):
                self._drop(db, missing)
                db.executemany("DELETE FROM folders WHERE path = ?", zip(gone))
                if finished:
                    db.executemany("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", differing)

    def _drop(self, db: sqlite3.Connection, paths: list[str]) -> None:
        """Remove files that a walk did not list, unless they have been created since."""
        tree = self._tree
        ids = []
        for path in paths:
            is_wanted = path.rpartition("/")[0] in tree.ignores and tree.includes(path)
            if not (is_wanted and os.path.isfile(os.path.join(tree.root, path))):
                ids += column(db, "SELECT id FROM files WHERE path = ?", path)
        rows.replace(db, ids, [])

    def _index_files(
        self, db: sqlite3.Connection, paths: Sequence[str], deadline: float = float("inf")
    ) -> bool:
        """Index these paths as they are now, and return whether it finished by the deadline.

        Files are read outside the transaction, so that other processes get a turn.
        """
        position = 0
        while position < len(paths) and time.monotonic() < deadline:
            batch_deadline = min(deadline, time.monotonic() + _BATCH_SECONDS)
            batch = []
            for path in paths[position : position + max(_BATCH_SIZE, len(paths) // _MAX_COMMITS)]:
                position += 1
                indexed = _indexed_file(db, path)
                if (indexed.stamp if indexed else None) != self._stamp(path):
                    batch.append(self._read(path, indexed.digest if indexed else None))
                if time.monotonic() > batch_deadline:
                    break
            if batch:
                with writing(db):
                    self._commit(db, batch)
        return position == len(paths)

    def _commit(self, db: sqlite3.Connection, batch: list[_FileRead]) -> None:
        """Store a batch, reading a file again if it or its row has changed in the meantime."""
        old_ids, new_files = [], []
        for file in batch:
            indexed = _indexed_file(db, file.path)
            digest = indexed.digest if indexed else None
            row_changed = file.entry is None and file.digest != digest
            if row_changed or file.read_stamp != self._stamp(file.path):
                file = self._read(file.path, digest)
            if indexed and digest and file.digest == digest:
                update = "UPDATE files SET stamp = ? WHERE id = ?"
                db.execute(update, (file.stamp_to_store, indexed.id))
                continue
            if indexed:
                old_ids.append(indexed.id)
            if file.entry:
                new_files.append((file.path, file.stamp_to_store, file.entry))
        rows.replace(db, old_ids, new_files)

    def _stamp(self, path: str) -> int | None:
        try:
            return stamp(os.stat(os.path.join(self._tree.root, path)))
        except OSError:
            return None

    def _read(self, path: str, indexed_digest: str | None) -> _FileRead:
        """Read a file, and parse it unless its digest is the one that the index has."""
        full_path = os.path.join(self._tree.root, path)
        linked = self._tree.linked
        try:
            status = os.stat(full_path)
        except OSError:
            return _FileRead(path, None)
        read_stamp = stamp(status)
        stamp_to_store = settled_stamp(status)
        problem = "It is over 1 MiB, the limit for one item."
        if not stat.S_ISREG(status.st_mode):
            problem = "It is not a regular file."
        elif status.st_size <= MAX_BYTES * (1 if linked else 64):
            try:
                with open(full_path, "rb") as file:
                    data = file.read()
            except OSError as error:
                problem = describe_error(error)
            else:
                digest = layout.digest(data)
                entry = None if digest == indexed_digest else read_entry(path, data, linked)
                return _FileRead(path, read_stamp, stamp_to_store, digest, entry)
        return _FileRead(
            path, read_stamp, stamp_to_store, None, unreadable(path, problem, None, linked)
        )


class _IndexedFile(NamedTuple):
    """What the index has on record for a path."""

    id: int
    stamp: int
    digest: str | None


def _indexed_file(db: sqlite3.Connection, path: str) -> _IndexedFile | None:
    row = db.execute("SELECT id, stamp, digest FROM files WHERE path = ?", (path,)).fetchone()
    return _IndexedFile(*row) if row else None


def _file_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT total(files) FROM tallies").fetchone()[0])
