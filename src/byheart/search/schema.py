"""The index's tables, and how it tells that a file has changed. The prompt hook imports this."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    Answer = TypeVar("Answer")

VERSION = 5
"""Raise it with any change to the tables, or to the terms or passages that a text gives."""

UNSETTLED = 0
"""The stamp of a file so fresh that another save might leave its times as they are."""

PASSAGE_BITS = 16
"""A passage's id is its file's id, then this many bits that number it within the file."""

WORD_TABLES = ("words", "lesson_words")
TABLES = f"""
CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE folders (path TEXT PRIMARY KEY, stamp INTEGER, problem TEXT) WITHOUT ROWID;
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, folder TEXT, stamp INTEGER,
    digest TEXT, problem TEXT, name TEXT, state TEXT, kind TEXT, category TEXT, realm TEXT,
    collection TEXT, project TEXT, shelf TEXT, key TEXT, scope TEXT, tags TEXT, created REAL,
    lapses REAL, thread TEXT, place TEXT, lesson INTEGER, passages INTEGER, length INTEGER
);
CREATE INDEX files_by_folder ON files (folder, path, stamp);
CREATE INDEX files_by_name ON files (name);
CREATE INDEX files_by_key ON files (key) WHERE key IS NOT NULL;
CREATE INDEX files_by_thread ON files (thread, place) WHERE thread IS NOT NULL;
CREATE INDEX files_by_time ON files (created) WHERE created IS NOT NULL;
CREATE INDEX files_with_problems ON files (path) WHERE problem IS NOT NULL;
CREATE TABLE tallies (
    state TEXT, kind TEXT, project TEXT, shelf TEXT, scope TEXT, lesson INTEGER,
    files INTEGER, passages INTEGER, length INTEGER,
    PRIMARY KEY (state, kind, project, shelf, scope, lesson)
) WITHOUT ROWID;
CREATE TABLE passages (
    id INTEGER PRIMARY KEY, label_terms TEXT, terms TEXT, label TEXT, heading TEXT, text TEXT,
    checksum INTEGER
);
CREATE VIRTUAL TABLE words USING fts5 (
    label_terms, terms, content=passages, content_rowid=id, tokenize=ascii
);
CREATE VIRTUAL TABLE word_counts USING fts5vocab (words, row);
CREATE TABLE lessons (id INTEGER PRIMARY KEY, terms TEXT, shown TEXT);
CREATE VIRTUAL TABLE lesson_words USING fts5 (
    terms, content=lessons, content_rowid=id, tokenize=ascii, detail=none
);
CREATE VIRTUAL TABLE lesson_word_counts USING fts5vocab (lesson_words, row);
CREATE TABLE lesson_cues (
    sort TEXT, cue TEXT, file INTEGER, PRIMARY KEY (sort, cue, file)
) WITHOUT ROWID;
CREATE INDEX lesson_cues_by_file ON lesson_cues (file);
CREATE TABLE likeness (file INTEGER, key INTEGER, PRIMARY KEY (file, key)) WITHOUT ROWID;
CREATE INDEX likeness_by_key ON likeness (key);
CREATE TABLE links (
    file INTEGER, kind TEXT, target TEXT, name TEXT, PRIMARY KEY (file, kind, target)
) WITHOUT ROWID;
CREATE INDEX links_by_name ON links (name, kind);
CREATE INDEX supersessions ON links (file) WHERE kind = 'supersedes';
CREATE TABLE pending (passage INTEGER PRIMARY KEY);
CREATE TABLE vectors (
    serial INTEGER PRIMARY KEY AUTOINCREMENT, passage INTEGER UNIQUE, digest INTEGER, vector BLOB,
    checksum INTEGER
);
CREATE INDEX vectors_by_digest ON vectors (digest);
PRAGMA user_version = {VERSION}
"""

IS_IN_FORCE = """(lapses IS NULL OR lapses >= ?) AND NOT EXISTS (
    SELECT 1 FROM links CROSS JOIN files AS newer ON newer.id = links.file
    WHERE links.name = files.name AND links.kind = 'supersedes'
    AND newer.state = 'live' AND newer.id != files.id
)"""
"""SQL for a row of `files` that is not superseded, and has not lapsed by the time given."""

_SAMPLE_SIZE = 1000
"""How many files are checked for edits made in place. A larger brain is sampled."""

# SQL for "at or under memory/". The character after `/` is `0`.
_IN_MEMORY = "({0} = 'memory' OR ({0} >= 'memory/' AND {0} < 'memory0'))"


def stamp(status: os.stat_result) -> int:
    """Return a number that changes when the file or folder does."""
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def settled_stamp(status: os.stat_result) -> int:
    """Return the stamp to store for a file about to be read, or `UNSETTLED` if it is too new.

    File times move in ticks, so a second save within one tick may not change them.
    """
    has_coarse_times = status.st_ctime_ns % 10_000_000 == 0
    tick = 2_000_000_000 if has_coarse_times else 20_000_000
    now = time.time_ns()
    fresh = abs(now - status.st_ctime_ns) < tick or abs(now - status.st_mtime_ns) < tick
    return UNSETTLED if fresh else stamp(status)


def ask_index(
    file: str, ask: Callable[[sqlite3.Connection], Answer], patience: float
) -> Answer | None:
    """Return an answer from the index in a file, or None if that is missing or cannot be read.

    `patience` is how many seconds to wait for a process that is writing to it.
    """
    import _sqlite3  # The `sqlite3` package imports `datetime`, which costs as much as a search.

    if not os.path.isfile(file):
        return None
    try:
        db = _sqlite3.connect(file, timeout=patience, isolation_level=None)
        try:
            db.execute("BEGIN")
            return ask(db)
        finally:
            db.close()
    except (_sqlite3.Error, ValueError):
        return None  # The next prompt or start rebuilds an index that is old or damaged.


def are_lessons_current(db: sqlite3.Connection, root: str, check_all: bool = False) -> bool:
    """Return whether the index still matches the files in `memory/`.

    A folder's stamp shows lessons added, removed or replaced. A file's shows an edit in place.
    Unless `check_all`, the files of a large brain are only sampled.
    """
    if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
        return False
    folders = db.execute(
        f"SELECT path, stamp FROM folders WHERE {_IN_MEMORY.format('path')} AND problem IS NULL"
    ).fetchall()
    if not folders or not are_unchanged(root, folders):
        return False
    files = (
        "SELECT path, stamp FROM files INDEXED BY files_by_folder"
        f" WHERE folder >= 'memory' AND folder < 'memory0' AND {_IN_MEMORY.format('folder')}"
    )
    if check_all:
        return are_unchanged(root, db.execute(files))
    total = db.execute(f"SELECT count(*) FROM ({files})").fetchone()[0]
    start = int.from_bytes(os.urandom(4)) % (total // _SAMPLE_SIZE + 1) * _SAMPLE_SIZE
    sample = db.execute(f"{files} LIMIT ? OFFSET ?", (_SAMPLE_SIZE, start)).fetchall()
    if total > _SAMPLE_SIZE:  # What was last changed is the likeliest to be changed again.
        sample += db.execute(
            "SELECT path, stamp FROM lessons CROSS JOIN files USING (id)"
            " ORDER BY lessons.id DESC LIMIT 100"
        )
    return are_unchanged(root, sample)


def are_unchanged(root: str, stamps: Iterable[tuple[str, int]]) -> bool:
    """Return whether each of these paths still has its stamp."""
    try:
        return all(stamp(os.stat(f"{root}/{path}")) == known for path, known in stamps)
    except OSError:
        return False


def is_markdown(name: str) -> bool:
    """Return whether a file name ends in `.md` or `.markdown`, in any letter case."""
    return name.endswith(".md") or name.lower().endswith((".md", ".markdown"))


def any_of(terms: list[str]) -> str:
    """Return an FTS5 query for any of these terms. The quotes keep `OR` and `NEAR` plain words."""
    return " OR ".join(f'"{term}"' for term in terms)
