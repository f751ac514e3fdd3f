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
from byheart.search import gather, links
from byheart.search.catchup import Catchup
from byheart.search.database import Database, column, meta, reading, set_meta, writing
from byheart.search.entry import embedded_text
from byheart.search.links import SqliteLinks
from byheart.search.query import Query
from byheart.search.ranking import Candidate, Pool, Question
from byheart.search.rows import add_vector, text_digest
from byheart.search.schema import PASSAGE_BITS, WORD_TABLES
from byheart.search.walk import Tree, printable

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats, Matrix

T = TypeVar("T")

_ATTEMPTS = 5
_EMBEDDED_AT_ONCE = 128


class Index:
    """Safe to share between threads, and its file between processes. Paths are the brain's own.

    `patience` is how many seconds to wait for another process before going on in memory.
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
        self._catchup = Catchup(Tree(os.path.abspath(root), linked, follow_links))
        self._lock = threading.RLock()
        self._epoch: str | None = None
        self._excluded: tuple[str, ...] = ()
        self._matrix: Matrix | None = None
        self._hidden: tuple[object, dict[str, set[int]]] = (None, {})

    def close(self) -> None:
        with self._lock:
            self._catchup.stop()
            self._database.close()
            self._matrix = None

    def refresh(self, excluded: Collection[str] = ()) -> None:
        """See every change on disk. `excluded` files and folders stay out of later answers."""
        self._exclude(excluded)
        self._run(self._catchup.everything, whole=False)

    def refresh_for_write(self, excluded: Collection[str] = ()) -> None:
        """The same at a steady cost: in a large brain, an edit made in place may go unseen."""
        self._exclude(excluded)
        self._run(self._catchup.before_write)

    def read_lessons(self, read: Callable[[sqlite3.Connection], T], seconds: float) -> T:
        """Read after seeing to `memory/` alone, leaving for next time what takes longer."""
        deadline = time.monotonic() + seconds

        def work(db: sqlite3.Connection) -> T:
            self._catchup.lessons(db, deadline)
            return read(db)

        return self._run(work, whole=False, verified=False)

    def update(self, paths: Iterable[str]) -> None:
        """Take in files that we have just written or removed."""
        written = list(paths)
        self._run(lambda db: self._catchup.written(db, written))

    def scrub(self) -> None:
        """Leave no trace in the file of text that has been removed, as `purge` requires."""

        def rewrite(db: sqlite3.Connection) -> None:
            with writing(db):
                for table in WORD_TABLES:
                    db.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")
            db.execute("VACUUM")

        self._run(rewrite)

    def find(self, id: str) -> list[str]:
        """The items with this id in any letter case, even retired or excluded ones."""
        return self._column("SELECT path FROM files WHERE name = ? ORDER BY 1", printable(fold(id)))

    def with_key(self, key: str) -> list[str]:
        query = "SELECT path FROM files WHERE key = ? AND state = 'live'"
        return self._shown(self._column(query, printable(fold(key))))

    def alike(self, text: str) -> list[str]:
        """Live items among which is every near-duplicate of this text."""
        query = (
            "SELECT DISTINCT path FROM likeness JOIN files ON id = file"
            " WHERE likeness.key IN (SELECT value FROM json_each(?))"
        )
        return self._shown(self._column(query, json.dumps(likeness.probes(text))))

    def paths(self, after: str = "", limit: int | None = None) -> list[str]:
        """Every item in order, even retired or excluded ones, or one page of them."""
        query = (
            "SELECT path FROM files WHERE name IS NOT NULL AND coalesce(state, problem) IS NOT NULL"
            " AND path > ? ORDER BY path LIMIT ?"
        )
        return self._column(query, printable(after), -1 if limit is None else limit)

    def hashes(self) -> dict[str, str]:
        """The digest of every Markdown file, item or not."""
        query = "SELECT path, digest FROM files WHERE digest IS NOT NULL"
        return self._run(lambda db: dict(db.execute(query)))

    def projects(self) -> set[str]:
        return set(self._column("SELECT project FROM tallies WHERE state = 'live'")) - {""}

    def shelves(self) -> set[str]:
        return set(self._column("SELECT shelf FROM tallies WHERE state = 'live'")) - {""}

    def counts(self) -> dict[str, int]:
        """How many live items there are of each kind."""
        query = "SELECT kind, sum(files) FROM tallies WHERE state = 'live' GROUP BY kind"
        return self._run(lambda db: dict(db.execute(query)))

    def links(self, path: str) -> list[str]:
        return self._shown(self._run(lambda db: links.outgoing(SqliteLinks(db), self.brain, path)))

    def backlinks(self, path: str) -> list[str]:
        return self._shown(self._run(lambda db: links.incoming(SqliteLinks(db), self.brain, path)))

    def skipped(self) -> list[tuple[str, str]]:
        """What could not be read, or not wholly, and why."""
        query = (
            "SELECT path, problem FROM files WHERE problem IS NOT NULL"
            " UNION SELECT path, problem FROM folders WHERE problem IS NOT NULL"
        )
        found = self._run(lambda db: dict(db.execute(query)))
        return [(path or ".", found[path]) for path in self._shown(found)]

    def pending(self, model: Model) -> tuple[int, int]:
        """How many items, and how many passages of them, this model has yet to embed."""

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
        """Embed what is missing, newest first. `progress` hears of passages done and in all."""
        deadline, done = time.monotonic() + seconds, 0
        while time.monotonic() < deadline:
            batch = self._run(partial(_next, model=model, count=min(16 + done, _EMBEDDED_AT_ONCE)))
            if not batch:
                break
            vectors = model.embed_passages([text for _, text in batch])
            left = self._run(partial(_keep, model=model, batch=batch, vectors=vectors))
            done += len(batch)
            if progress:
                progress(done, done + left)

    def vectors(self, model: Model) -> tuple[list[str], Floats]:
        """The live items' paths, and a unit vector for each. It embeds what is missing."""

        def means(db: sqlite3.Connection) -> tuple[list[str], Floats]:
            with reading(db):
                matrix = self._loaded(db)
                paths = dict(db.execute("SELECT id, path FROM files WHERE state = 'live'"))
            rows: dict[str, list[int]] = {}
            for row, passage in enumerate(matrix.passages.tolist()):
                if path := paths.get(passage >> PASSAGE_BITS):
                    rows.setdefault(path, []).append(row)
            shown = self._shown(rows)
            return shown, matrix.means([rows[path] for path in shown])

        self.embed(model)
        return self._run(means)

    def statistics(self, question: Question) -> Pool:
        """How common the question's terms are here. The pool has no candidates yet."""
        return self._run(partial(gather.statistics, question=question))

    def candidates(
        self,
        query: Query,
        question: Question,
        pool: Pool,
        vector: tuple[str, Floats] | None,
    ) -> list[Candidate]:
        """What is worth scoring. `vector` is a model's name and its embedding of the question."""

        def draw(db: sqlite3.Connection) -> list[Candidate]:
            with reading(db):
                hidden = self._hidden_files(db)
                out = [file for why in hidden if why not in query.include for file in hidden[why]]
                near = None
                if vector and meta(db, "model") == vector[0]:
                    near = self._loaded(db).compare(vector[1])
                sieve = gather.sieve_for(db, query, out)
                found = gather.promising(db, question, pool.frequencies, query.limit, sieve, near)
                return gather.with_neighbours(db, self.brain, found, sieve, near)

        return self._run(draw) if self.root.is_dir() else []

    def _loaded(self, db: sqlite3.Connection) -> Matrix:
        from byheart.search.vectors import Matrix  # NumPy is slow to import, and writes need none.

        self._matrix = self._matrix or Matrix()
        self._matrix.load(db)
        return self._matrix

    def _hidden_files(self, db: sqlite3.Connection) -> dict[str, set[int]]:
        """The ids of the files that are excluded and superseded, kept until something changes."""
        state = (
            db,
            self._epoch,
            self._excluded,
            column(db, "PRAGMA data_version"),
            db.total_changes,
        )
        if state != self._hidden[0]:
            at_or_under = "SELECT id FROM files WHERE path = ? OR (path > ? AND path < ?)"
            pairs = links.supersessions(SqliteLinks(db), self.brain)
            reasons = {
                "excluded": self._excluded,
                "superseded": [old for new, old in pairs if self._shown([new])],
            }
            ids = {
                why: {id for p in paths for id in column(db, at_or_under, p, f"{p}/", f"{p}0")}
                for why, paths in reasons.items()
            }
            self._hidden = (state, ids)
        return self._hidden[1]

    def _exclude(self, paths: Collection[str]) -> None:
        self._excluded = tuple(sorted(printable(path).strip("/") for path in paths))

    def _shown(self, paths: Iterable[str]) -> list[str]:
        hidden = tuple(f"{path}/" for path in self._excluded)
        return sorted(path for path in paths if not f"{path}/".startswith(hidden))

    def _column(self, sql: str, *values: object) -> list[Any]:
        return self._run(lambda db: column(db, sql, *values))

    def _run(
        self, work: Callable[[sqlite3.Connection], T], whole: bool = True, verified: bool = True
    ) -> T:
        """Do some work, and do it again on a new index if this one turns out to be broken.

        First the index is filled, if it must be `whole`, and checked, if it must be `verified`.
        """
        with self._lock:
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    if verified:
                        self._database.verify()
                    db = self._database.connect()
                    if (epoch := meta(db, "epoch")) != self._epoch:
                        self._catchup.stop()
                        self._epoch = epoch
                    if whole and not meta(db, "complete"):
                        self._catchup.scan(db)
                    return work(db)
                except (sqlite3.Error, UnicodeDecodeError) as error:
                    self._catchup.stop()
                    trouble = error
                    self._database.recover(error, last_chance=attempts_left <= 1)
        raise Failure(
            "index_failed",
            f"The index of the {self.brain} brain cannot be built: {trouble}.",
            "Use a Python whose SQLite is 3.35 or later and has FTS5.",
        )


def _next(db: sqlite3.Connection, model: Model, count: int) -> list[tuple[int, str]]:
    """Some passages that want a vector. With a new model, they all do."""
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


def _keep(
    db: sqlite3.Connection, model: Model, batch: list[tuple[int, str]], vectors: Floats
) -> int:
    """Store the vectors whose passages are still as they were, and count those left to do."""
    from byheart.search.vectors import rounded

    with writing(db):
        if meta(db, "model") == model.name:
            for (passage, text), vector in zip(batch, rounded(vectors), strict=True):
                now = db.execute(
                    "SELECT label, text FROM pending JOIN passages ON id = passage WHERE id = ?",
                    (passage,),
                ).fetchone()
                if now and embedded_text(*now) == text:
                    db.execute("DELETE FROM pending WHERE passage = ?", (passage,))
                    add_vector(db, passage, text_digest(text), vector.tobytes())
        return int(column(db, "SELECT count(*) FROM pending")[0])
