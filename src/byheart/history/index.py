"""The search index of the digests: a cache in SQLite, rebuilt from them whenever it is lost."""

from __future__ import annotations

import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from byheart.history import digest, endings, folders
from byheart.history.passages import Passage, passages_of
from byheart.history.summary import ending_of
from byheart.machine import stash
from byheart.model.refusal import Failure, Refusal, cause_and_fix
from byheart.search.words import terms

_FILE = "index-1.sqlite"
"""Change the number when the tables, the passages or the terms change."""
_TABLES = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS sites (
    id INTEGER PRIMARY KEY, project TEXT, repository TEXT, UNIQUE (project, repository));
CREATE TABLE IF NOT EXISTS conversations (
    id TEXT PRIMARY KEY, stamp TEXT, problem TEXT, site INTEGER, client TEXT, branch TEXT,
    origin TEXT, title TEXT, started TEXT, ended TEXT, ending TEXT);
CREATE INDEX IF NOT EXISTS problems ON conversations (problem) WHERE problem IS NOT NULL;
CREATE INDEX IF NOT EXISTS by_site ON conversations (site, ended);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, conversation TEXT, number INTEGER, site INTEGER, at TEXT,
    speaker TEXT, line INTEGER, text TEXT, UNIQUE (conversation, number));
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (terms, content = '', tokenize = 'ascii');
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (words, row);
CREATE TABLE IF NOT EXISTS unembedded (passage INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS vectors (passage INTEGER PRIMARY KEY, vector BLOB);
CREATE TABLE IF NOT EXISTS centres (
    conversation TEXT PRIMARY KEY, site INTEGER, passages INTEGER, vector BLOB);
PRAGMA user_version = 1;
COMMIT;
"""
_LOCK_SECONDS = 60
_ENDINGS_PER_SITE = 30
_ENDINGS_PER_BRANCH = 4
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Site(NamedTuple):
    """A project and repository in which conversations were held."""

    id: int
    project: str
    repository: str


@dataclass(frozen=True)
class Listed:
    """One conversation in a list."""

    id: str
    project: str
    branch: str
    client: str
    title: str
    started: str
    ended: str
    origin: str


@contextmanager
def opened_index() -> Iterator[Index]:
    """Open the index. Where the cache cannot be written, as in a sandbox, use a copy in memory."""
    file = Path(folders.cache(_FILE))
    try:
        with closing(_connect(file)) as db:
            yield Index(db)
    except sqlite3.Error as error:
        if error.sqlite_errorcode & 0xFF in _DAMAGE:
            file.unlink(missing_ok=True)
        message = f"The index of conversations, {file}, cannot be used: {error}."
        fix = "Try again. If it fails again, delete that file: it is rebuilt from the digests."
        raise Failure("history_index", message, fix) from error


def _connect(file: Path) -> sqlite3.Connection:
    try:
        folders.make(str(file.parent))
        os.close(os.open(file, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError:
        return _prepared(_copy_in_memory(file))
    db = sqlite3.connect(file, timeout=_LOCK_SECONDS, isolation_level=None)
    try:
        return _prepared(db)
    except sqlite3.DatabaseError as error:
        db.close()
        if error.sqlite_errorcode & 0xFF not in _DAMAGE:
            raise
    file.unlink(missing_ok=True)
    return _connect(file)


def _copy_in_memory(file: Path) -> sqlite3.Connection:
    memory = sqlite3.connect(":memory:", isolation_level=None)
    if file.is_file():
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as stored:
            stored.backup(memory)
    return memory


def _prepared(db: sqlite3.Connection) -> sqlite3.Connection:
    db.execute("PRAGMA secure_delete = ON")
    db.execute("PRAGMA synchronous = NORMAL")
    if not db.execute("PRAGMA user_version").fetchone()[0]:
        db.executescript(_TABLES)
    return db


def _stamp(path: Path | str) -> str:
    return str(stash.stamp(str(path)))


class Index:
    """The digests' passages, with their terms and, once they are embedded, their vectors."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Run a write transaction."""
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def value(self, sql: str, *arguments: object) -> Any:
        """Return the first column of a query's first row, or None."""
        row = self.db.execute(sql, arguments).fetchone()
        return row[0] if row else None

    def refresh_if_folder_changed(self) -> None:
        """Refresh if a digest was added, replaced or deleted. An edit in place does not show."""
        indexed = self.value("SELECT value FROM meta WHERE name = 'folder'")
        if indexed != _stamp(folders.digests()):
            self.refresh()

    def are_current(self, ids: Iterable[str]) -> bool:
        """Return whether these digests are as they were when they were indexed."""
        query = "SELECT stamp FROM conversations WHERE id = ?"
        return all(self.value(query, id) == _stamp(digest.path_of(id)) for id in ids)

    def refresh(self) -> None:
        """Bring the index, and the file of endings, up to date with every digest."""
        folder_stamp = stash.stamp(folders.digests())
        is_settled = stash.is_settled(folder_stamp)
        indexed = dict(self.db.execute("SELECT id, stamp FROM conversations"))
        ids = sorted({*digest.all_ids(), *indexed})
        stale = [id for id in ids if indexed.get(id) != _stamp(digest.path_of(id))]
        for id in stale:
            with self.writing():
                self._update(id)
        with self.writing():
            self._save_endings()
            seen = str(folder_stamp) if is_settled else ""
            self.db.execute("REPLACE INTO meta VALUES ('folder', ?)", [seen])

    def drop_deleted_terms(self) -> None:
        """Rewrite the table of terms, which otherwise keeps those of deleted passages."""
        with self.writing():
            self.db.execute("DELETE FROM sites WHERE id NOT IN (SELECT site FROM conversations)")
            self.db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def sites(self) -> list[Site]:
        """Return every project and repository that has had a conversation."""
        return [Site(*row) for row in self.db.execute("SELECT id, project, repository FROM sites")]

    def conversations(self, sites: Sequence[int]) -> list[Listed]:
        """Return the conversations that were held at these sites, the latest first."""
        rows = self.db.execute(
            """SELECT conversations.id, project, branch, client, title, started, ended, origin
            FROM conversations JOIN sites ON sites.id = site
            WHERE site IN (SELECT value FROM json_each(?)) ORDER BY ended DESC, conversations.id""",
            [json.dumps(sites)],
        )
        return [Listed(*row) for row in rows]

    def passages(self, conversation: str, first: int, last: int) -> dict[int, Passage]:
        """Return a conversation's passages from one number to another, in order and by number."""
        rows = self.db.execute(
            "SELECT number, speaker, at, line, text FROM passages"
            " WHERE conversation = ? AND number BETWEEN ? AND ? ORDER BY number",
            [conversation, first, last],
        )
        return {number: Passage(*passage) for number, *passage in rows}

    def is_for_model(self, name: str) -> bool:
        """Return whether its vectors were made by the embedding model of this name."""
        return bool(self.value("SELECT value FROM meta WHERE name = 'model'") == name)

    def has_unembedded(self) -> bool:
        """Return whether any passage has no vector yet."""
        return bool(self.value("SELECT 1 FROM unembedded LIMIT 1"))

    def problems(self) -> list[str]:
        """Return the cause and fix for each digest that cannot be read."""
        rows = self.db.execute("SELECT problem FROM conversations WHERE problem IS NOT NULL")
        return [problem for (problem,) in rows]

    def _update(self, id: str) -> None:
        """Index one digest as it is now, which may be gone or unreadable."""
        stamp = _stamp(digest.path_of(id))
        self.db.execute("DELETE FROM conversations WHERE id = ?", [id])
        try:
            self._add(digest.read_header(id), stamp)
        except FileNotFoundError:
            self._delete_passages(id, 0)
        except (Refusal, OSError) as error:
            problem = cause_and_fix(error) if isinstance(error, Refusal) else str(error)
            self._delete_passages(id, 0)
            self.db.execute(
                "REPLACE INTO conversations (id, stamp, problem, site) VALUES (?, ?, ?, 0)",
                [id, stamp, problem],
            )

    def _add(self, header: digest.Digest, stamp: str) -> None:
        names = (header.project, header.repository)
        self.db.execute("INSERT OR IGNORE INTO sites (project, repository) VALUES (?, ?)", names)
        site = self.value("SELECT id FROM sites WHERE project = ? AND repository = ?", *names)
        ending = json.dumps(ending_of(header, digest.read_entries(header.id)))
        self.db.execute(
            """INSERT INTO conversations VALUES (:id, :stamp, NULL, :site, :client, :branch,
            :origin, :title, :started, :ended, :ending)""",
            {**vars(header), "stamp": stamp, "site": site, "ending": ending},
        )
        count = 0
        for count, passage in enumerate(passages_of(digest.read_entries(header.id)), 1):
            self._put_passage(header.id, count, site, passage)
        self._delete_passages(header.id, count + 1)

    def _put_passage(self, conversation: str, number: int, site: int, passage: Passage) -> None:
        """Store a passage. One that has not changed keeps its terms and its vector."""
        stored = self.db.execute(
            "SELECT id, site, speaker, at, line, text FROM passages"
            " WHERE conversation = ? AND number = ?",
            [conversation, number],
        ).fetchone()
        if stored and stored[1:] == (site, *passage):
            return
        if stored:
            self._delete_passage(stored[0])
        id = self.db.execute(
            "INSERT INTO passages (conversation, number, site, speaker, at, line, text)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            [conversation, number, site, *passage],
        ).lastrowid
        self.db.execute(
            "INSERT INTO words (rowid, terms) VALUES (?, ?)", [id, " ".join(terms(passage.text))]
        )
        self.db.execute("INSERT INTO unembedded VALUES (?)", [id])

    def _delete_passages(self, conversation: str, first_number: int) -> None:
        """Delete a conversation's passages from this number on."""
        query = "SELECT id FROM passages WHERE conversation = ? AND number >= ?"
        for (id,) in self.db.execute(query, [conversation, first_number]).fetchall():
            self._delete_passage(id)
        if first_number <= 1:
            self.db.execute("DELETE FROM centres WHERE conversation = ?", [conversation])

    def _delete_passage(self, id: int) -> None:
        text = self.value("SELECT text FROM passages WHERE id = ?", id)
        self.db.execute(
            "INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)",
            [id, " ".join(terms(text))],
        )
        self.db.execute("DELETE FROM passages WHERE id = ?", [id])
        self.db.execute("DELETE FROM unembedded WHERE passage = ?", [id])
        self.db.execute("DELETE FROM vectors WHERE passage = ?", [id])

    def _save_endings(self) -> None:
        """Save the endings of each site's latest conversations, a few for each branch."""
        query = """SELECT branch, ending FROM conversations WHERE site = ?
            ORDER BY ended DESC LIMIT ?"""
        latest = []
        for site in self.sites():
            per_branch: Counter[str] = Counter()
            for branch, ending in self.db.execute(query, [site.id, _ENDINGS_PER_SITE]):
                per_branch[branch] += 1
                if per_branch[branch] <= _ENDINGS_PER_BRANCH:
                    latest.append(json.loads(ending))
        endings.save(sorted(latest, key=lambda ending: ending["at"], reverse=True))
