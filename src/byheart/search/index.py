"""One brain's index: a SQLite file outside it, which can be thrown away at any moment."""

from __future__ import annotations

import json
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from byheart.model import likeness
from byheart.model.refusal import Failure
from byheart.model.scope import fold
from byheart.search import links, shortlist, triggered
from byheart.search.database import Database, column, meta, reading, set_meta, writing
from byheart.search.entry import embedded_text
from byheart.search.links import SqliteLinks
from byheart.search.query import Query
from byheart.search.ranking import Candidate, Pool, Question
from byheart.search.rows import PATHS_CHANGED, add_vector, text_digest
from byheart.search.schema import PASSAGE_BITS, WORD_TABLES
from byheart.search.updater import Updater
from byheart.search.walk import Tree, printable

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats, Matrix

T = TypeVar("T")

_ATTEMPTS = 5
_EMBEDDED_AT_ONCE = 128


class Index:
    """The search index of one brain. Paths are relative to the brain's root.

    It is safe to share between threads, and its file between processes. `patience` is how many
    seconds to wait for another process before going on in memory.
    """

    def __init__(
        self,
        root: Path,
        file: Path,
        *,
        brain: str,
        linked: bool = False,
        follow_links: bool = True,
        patience: float = 30,
    ) -> None:
        self.root = root
        self.brain = brain
        self.linked = linked
        self._database = Database(file, f"linked={linked}", patience)
        self._updater = Updater(Tree(os.path.abspath(root), linked, follow_links))
        self._lock = threading.RLock()
        self._epoch: str | None = None
        self._excluded: tuple[str, ...] = ()
        self._matrix: Matrix | None = None
        self._hidden: dict[str, set[int]] = {}
        self._hidden_as_of: object = None

    def close(self) -> None:
        """Release the file, the watch and the vectors. A later call opens them again."""
        with self._lock:
            self._updater.stop_watching()
            self._database.close()
            self._matrix = None

    def refresh(self, excluded: Collection[str] = ()) -> None:
        """Index every change on disk. `excluded` files and folders stay out of later answers."""
        self._exclude(excluded)
        self._run(self._updater.refresh, complete=False)

    def refresh_for_write(self, excluded: Collection[str] = ()) -> None:
        """Refresh at a fixed cost. In a large brain, an edit made in place may be missed."""
        self._exclude(excluded)
        self._run(self._updater.refresh_for_write)

    def read_lessons(self, read: Callable[[sqlite3.Connection], T], seconds: float) -> T:
        """Refresh `memory/` alone, for at most `seconds`, and return what `read` returns."""
        deadline = time.monotonic() + seconds

        def work(db: sqlite3.Connection) -> T:
            self._updater.refresh_lessons(db, deadline)
            return read(db)

        return self._run(work, complete=False, verified=False)

    def update(self, paths: Iterable[str]) -> None:
        """Index files that byheart has just written or removed."""
        written = list(paths)
        self._run(lambda db: self._updater.record_writes(db, written))

    def scrub(self) -> None:
        """Leave no trace in the file of text that has been removed, as `purge` requires."""

        def rewrite(db: sqlite3.Connection) -> None:
            with writing(db):
                for table in WORD_TABLES:
                    db.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")
            db.execute("VACUUM")

        self._run(rewrite)

    def find(self, id: str) -> list[str]:
        """Return the paths of the items with this id in any case, even retired or excluded."""
        return self._column("SELECT path FROM files WHERE name = ? ORDER BY 1", printable(fold(id)))

    def with_key(self, key: str) -> list[str]:
        """Return the paths of the live items with this key."""
        query = "SELECT path FROM files WHERE key = ? AND state = 'live'"
        return self._without_excluded(self._column(query, printable(fold(key))))

    def alike(self, text: str) -> list[str]:
        """Return the paths of live items that may be near-duplicates of this text.

        Every near-duplicate is among them.
        """
        query = (
            "SELECT DISTINCT path FROM likeness JOIN files ON id = file"
            " WHERE likeness.key IN (SELECT value FROM json_each(?))"
        )
        return self._without_excluded(self._column(query, json.dumps(likeness.probes(text))))

    def paths(self, after: str = "", limit: int | None = None) -> list[str]:
        """Return every item's path in order, even retired or excluded, or one page of them."""
        query = (
            "SELECT path FROM files WHERE name IS NOT NULL AND coalesce(state, problem) IS NOT NULL"
            " AND path > ? ORDER BY path LIMIT ?"
        )
        return self._column(query, printable(after), -1 if limit is None else limit)

    def hashes(self) -> dict[str, str]:
        """Return the digest of every Markdown file, item or not, by path."""
        query = "SELECT path, digest FROM files WHERE digest IS NOT NULL"
        return self._run(lambda db: dict(db.execute(query)))

    def projects(self) -> set[str]:
        """Return the slugs of the projects that have live items."""
        return set(self._column("SELECT project FROM tallies WHERE state = 'live'")) - {""}

    def shelves(self) -> set[str]:
        """Return the slugs of the shelves that have live items."""
        return set(self._column("SELECT shelf FROM tallies WHERE state = 'live'")) - {""}

    def counts(self) -> dict[str, int]:
        """Return how many live items there are of each kind."""
        query = "SELECT kind, sum(files) FROM tallies WHERE state = 'live' GROUP BY kind"
        return self._run(lambda db: dict(db.execute(query)))

    def links(self, path: str) -> list[str]:
        """Return the paths of the notes that this one links to."""
        return self._without_excluded(
            self._run(lambda db: links.outgoing(SqliteLinks(db), self.brain, path))
        )

    def backlinks(self, path: str) -> list[str]:
        """Return the paths of the notes that link to this one."""
        return self._without_excluded(
            self._run(lambda db: links.incoming(SqliteLinks(db), self.brain, path))
        )

    def skipped(self) -> list[tuple[str, str]]:
        """Return each path that could not be read, or not wholly, and why."""
        query = (
            "SELECT path, problem FROM files WHERE problem IS NOT NULL"
            " UNION SELECT path, problem FROM folders WHERE problem IS NOT NULL"
        )
        problems = self._run(lambda db: dict(db.execute(query)))
        return [(path or ".", problems[path]) for path in self._without_excluded(problems)]

    def pending(self, model: Model) -> tuple[int, int]:
        """Return how many items, and how many passages, this model has yet to embed."""

        def count(db: sqlite3.Connection) -> tuple[int, int]:
            query = f"SELECT count(DISTINCT passage >> {PASSAGE_BITS}), count(*) FROM pending"
            if meta(db, "model") != model.name:
                query = "SELECT count(*), total(passages) FROM files WHERE passages > 0"
            items, passages = db.execute(query).fetchone()
            return items, int(passages)

        return self._run(count)

    def embed(
        self,
        model: Model,
        progress: Callable[[int, int], None] | None = None,
        seconds: float = float("inf"),
    ) -> None:
        """Embed what is missing, newest first. `progress` gets the passages done and the total."""
        deadline = time.monotonic() + seconds
        done = 0
        while time.monotonic() < deadline:
            count = min(16 + done, _EMBEDDED_AT_ONCE)  # Small at first, to keep a short deadline.
            batch = self._run(partial(_next_to_embed, model=model, count=count))
            if not batch:
                break
            vectors = model.embed_passages([text for _, text in batch])
            left = self._run(partial(_store_vectors, model=model, batch=batch, vectors=vectors))
            done += len(batch)
            if progress:
                progress(done, done + left)

    def vectors(self, model: Model) -> tuple[list[str], Floats]:
        """Return the live items' paths, and a unit vector for each, embedding what is missing."""

        def means(db: sqlite3.Connection) -> tuple[list[str], Floats]:
            with reading(db):
                matrix = self._current_matrix(db)
                paths = dict(db.execute("SELECT id, path FROM files WHERE state = 'live'"))
            rows: dict[str, list[int]] = {}
            for row, passage in enumerate(matrix.passages.tolist()):
                if path := paths.get(passage >> PASSAGE_BITS):
                    rows.setdefault(path, []).append(row)
            visible = self._without_excluded(rows)
            return visible, matrix.means([rows[path] for path in visible])

        self.embed(model)
        return self._run(means)

    def statistics(self, question: Question) -> Pool:
        """Return how common the question's terms are, in a pool with no candidates yet."""
        return self._run(partial(shortlist.statistics, question=question))

    def candidates(
        self,
        query: Query,
        question: Question,
        pool: Pool,
        vector: tuple[str, Floats] | None,
    ) -> list[Candidate]:
        """Return the passages worth scoring. `vector` is a model's name and query vector."""

        def select(db: sqlite3.Connection) -> list[Candidate]:
            with reading(db):
                hidden_ids: list[int] = []
                for reason, ids in self._hidden_files(db).items():
                    if reason not in query.include:
                        hidden_ids += ids
                similarities = None
                if vector:
                    model_name, query_vector = vector
                    if meta(db, "model") == model_name:
                        similarities = self._current_matrix(db).compare(query_vector)
                where = shortlist.filter_for(db, query, hidden_ids)
                passages = shortlist.best_passages(
                    db, question, pool.frequencies, query.limit, where, similarities
                )
                return shortlist.with_neighbours(db, self.brain, passages, where, similarities)

        return self._run(select) if self.root.is_dir() else []

    def _current_matrix(self, db: sqlite3.Connection) -> Matrix:
        from byheart.search.vectors import Matrix  # NumPy is slow to import, and writes need none.

        self._matrix = self._matrix or Matrix()
        self._matrix.load(db)
        return self._matrix

    def _hidden_files(self, db: sqlite3.Connection) -> dict[str, set[int]]:
        """Return the ids of "excluded" and of "superseded" files, cached until a change."""
        state = (
            db,
            self._epoch,
            self._excluded,
            column(db, "PRAGMA data_version"),
            db.total_changes,
        )
        if state != self._hidden_as_of:
            pairs = links.supersessions(SqliteLinks(db), self.brain)
            superseded = [old for new, old in pairs if self._without_excluded([new])]
            self._hidden = {
                "excluded": _ids_at_or_under(db, self._excluded),
                "superseded": _ids_at_or_under(db, superseded),
            }
            self._hidden_as_of = state
        return self._hidden

    def _exclude(self, paths: Collection[str]) -> None:
        self._excluded = tuple(sorted(printable(path).strip("/") for path in paths))

    def _without_excluded(self, paths: Iterable[str]) -> list[str]:
        hidden = tuple(f"{path}/" for path in self._excluded)
        return sorted(path for path in paths if not f"{path}/".startswith(hidden))

    def _column(self, sql: str, *values: object) -> list[Any]:
        return self._run(lambda db: column(db, sql, *values))

    def _summarise_paths(self, db: sqlite3.Connection) -> None:
        """Tell the hook which files have lessons, if that has changed."""
        if meta(db, PATHS_CHANGED):
            with writing(db):
                triggered.save_summary(db, str(self.root))
                set_meta(db, PATHS_CHANGED, 0)

    def _run(
        self, work: Callable[[sqlite3.Connection], T], complete: bool = True, verified: bool = True
    ) -> T:
        """Do some work, and do it again on a new index if this one turns out to be broken.

        First the index is filled, if it must be `complete`, and checked, if it must be `verified`.
        """
        with self._lock:
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    if verified:
                        self._database.verify()
                    db = self._database.connect()
                    if (epoch := meta(db, "epoch")) != self._epoch:
                        self._updater.stop_watching()
                        self._epoch = epoch
                    if complete and not meta(db, "complete"):
                        self._updater.scan(db)
                    result = work(db)
                    self._summarise_paths(db)
                    return result
                except (sqlite3.Error, UnicodeDecodeError) as error:
                    self._updater.stop_watching()
                    last_error = error
                    self._database.recover(error, last_chance=attempts_left <= 1)
        raise Failure(
            "index_failed",
            f"The index of the {self.brain} brain cannot be built: {last_error}.",
            "Use a Python whose SQLite is 3.35 or later and has FTS5.",
        )


def _ids_at_or_under(db: sqlite3.Connection, paths: Iterable[str]) -> set[int]:
    """Return the ids of the files at these paths, or in these folders."""
    # The character after `/` is `0`, so the range holds all that is in the folder.
    query = "SELECT id FROM files WHERE path = ? OR (path > ? AND path < ?)"
    return {id for path in paths for id in column(db, query, path, f"{path}/", f"{path}0")}


def _next_to_embed(db: sqlite3.Connection, model: Model, count: int) -> list[tuple[int, str]]:
    """Return the id and text of passages that lack a vector. With a new model, they all do."""
    if meta(db, "model") != model.name:
        with writing(db):
            if meta(db, "model") != model.name:
                db.execute("DELETE FROM vectors")
                db.execute("INSERT OR IGNORE INTO pending SELECT id FROM passages")
                set_meta(db, "model", model.name)
    rows = db.execute(
        "SELECT id, label, text FROM pending CROSS JOIN passages ON id = passage"
        f" ORDER BY passage DESC LIMIT {count}"
    )
    return [(passage, embedded_text(label, text)) for passage, label, text in rows]


def _store_vectors(
    db: sqlite3.Connection, model: Model, batch: list[tuple[int, str]], vectors: Floats
) -> int:
    """Store the vectors of passages that have not changed meanwhile. Return how many are left."""
    from byheart.search.vectors import rounded

    with writing(db):
        if meta(db, "model") == model.name:
            for (passage, text), vector in zip(batch, rounded(vectors), strict=True):
                current = db.execute(
                    "SELECT label, text FROM pending JOIN passages ON id = passage WHERE id = ?",
                    (passage,),
                ).fetchone()
                if current and embedded_text(*current) == text:
                    db.execute("DELETE FROM pending WHERE passage = ?", (passage,))
                    add_vector(db, passage, text_digest(text), vector.tobytes())
        return int(column(db, "SELECT count(*) FROM pending")[0])
