"""A tenant's search index, with the same methods as `search.index.Index`."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from byheart.model import likeness
from byheart.model.scope import fold
from byheart.search import links
from byheart.search.entry import embedded_text
from byheart.search.query import Query
from byheart.search.ranking import Candidate, Pool, Question
from byheart.search.schema import PASSAGE_BITS
from byheart.stores.postgres import shortlist
from byheart.stores.postgres.database import OURS, SEEN, Rows
from byheart.stores.postgres.entries import LONGEST_KEY

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats

_EMBEDDED_AT_ONCE = 32
_LOCK_WAIT_SECONDS = 1.0
"""Seconds for which a recall waits for another's embedding, which in a `reindex` can be long."""
_LINKED = (
    "SELECT path, links.kind, target FROM links, LATERAL (SELECT path, state FROM entries"
    f" WHERE {SEEN} AND id = entry OFFSET 0) AS source WHERE {OURS}"
)


class Index:
    """Queries on one tenant's index, within one transaction and limited to the token's projects."""

    def __init__(self, rows: Rows, brain: str) -> None:
        self._rows = rows
        self.brain = brain

    def refresh_for_write(self, excluded: Collection[str] = ()) -> None:
        """Do nothing: the index changes in the same transaction as the files."""

    def find(self, id: str, hidden_too: bool = False) -> list[str]:
        """Return the paths of the items with this id. `hidden_too` looks in every project."""
        query = f"SELECT path FROM entries WHERE {OURS if hidden_too else SEEN} AND name = %(id)s"
        return sorted(self._rows.column(query, id=fold(id)))

    def with_key(self, key: str) -> list[str]:
        """Return the paths of the live items with this key."""
        query = f"SELECT path FROM entries WHERE {SEEN} AND key = %(key)s AND state = 'live'"
        return sorted(self._rows.column(query, key=fold(key)))

    def alike(self, text: str) -> list[str]:
        """Return the paths of live items that may be near-duplicates of this text."""
        query = (
            f"SELECT path FROM entries WHERE {SEEN} AND id = ANY(ARRAY("
            f"SELECT entry FROM likeness WHERE {OURS} AND key = ANY(%(keys)s::bigint[])))"
        )
        return sorted(self._rows.column(query, keys=likeness.probes(text)))

    def paths(self, after: str = "", limit: int | None = None) -> list[str]:
        """Return every item's path in order, even retired ones, or one page of them."""
        return self._rows.column(
            f"SELECT path FROM entries WHERE {SEEN} AND path > %(after)s"
            " AND name IS NOT NULL AND coalesce(state, problem) IS NOT NULL"
            " ORDER BY path LIMIT %(limit)s::bigint",
            after=after,
            limit=limit,
        )

    def hashes(self) -> dict[str, str]:
        """Return the digest of every Markdown file, item or not, by path."""
        files = self._rows.all(f"SELECT path, version FROM files WHERE {SEEN} AND data IS NOT NULL")
        return {
            path: digest for path, digest in files if path.lower().endswith((".md", ".markdown"))
        }

    def counts(self) -> dict[str, int]:
        """Return how many live items there are of each kind."""
        query = f"SELECT kind, count(*) FROM entries WHERE {SEEN} AND state = 'live' GROUP BY kind"
        return dict(self._rows.all(query))

    def skipped(self) -> list[tuple[str, str]]:
        """Return each path that could not be read, or not wholly, and why."""
        query = f"SELECT path, problem FROM entries WHERE {SEEN} AND problem IS NOT NULL"
        return sorted(self._rows.all(query))

    def links(self, path: str) -> list[str]:
        """Return the paths of the notes that this one links to."""
        return sorted(links.outgoing(_Links(self._rows), self.brain, path))

    def backlinks(self, path: str) -> list[str]:
        """Return the paths of the notes that link to this one."""
        return sorted(links.incoming(_Links(self._rows), self.brain, path))

    def pending(self, model: Model) -> tuple[int, int]:
        """Return how many items, and how many passages, this model has yet to embed."""
        current, items, passages = self._rows.one(
            f"SELECT (SELECT name FROM models WHERE {OURS}),"
            f" count(DISTINCT passage >> {PASSAGE_BITS}), count(*) FROM pending WHERE {OURS}"
        )
        if current != model.name:
            items, passages = self._rows.one(
                f"SELECT count(*), coalesce(sum(passages), 0) FROM entries"
                f" WHERE {OURS} AND passages > 0"
            )
        return items, passages

    def hold_vectors(self) -> None:
        """Wait for whoever is embedding, and keep others out until the transaction ends.

        Writers do not take this lock, so a slow model never holds them up.
        """
        self._rows.run("SELECT pg_advisory_xact_lock(-%(tenant)s::bigint)")

    def _leave_to_other_embedder(self, model: Model) -> bool:
        """Return whether someone else is embedding and the vectors so far are this model's.

        It waits briefly for the lock first, and keeps the lock if it gets it.
        """
        rows = self._rows
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while not rows.one("SELECT pg_try_advisory_xact_lock(-%(tenant)s::bigint)")[0]:
            if time.monotonic() > deadline:
                return rows.column(f"SELECT name FROM models WHERE {OURS}") in ([], [model.name])
            time.sleep(0.02)
        return False

    def embed(
        self,
        model: Model,
        progress: Callable[[int, int], None] | None = None,
        seconds: float = float("inf"),
    ) -> bool:
        """Embed what is missing, newest first. Return True if it ran out of time."""
        rows = self._rows
        deadline = time.monotonic() + seconds
        done = 0
        if math.isfinite(seconds) and self._leave_to_other_embedder(model):
            return True
        self.hold_vectors()
        record_model = (
            "INSERT INTO models VALUES (%(tenant)s, %(name)s)"
            " ON CONFLICT (tenant) DO UPDATE SET name = %(name)s WHERE models.name != %(name)s"
        )
        model_changed = rows.run(record_model, name=model.name).rowcount
        if model_changed:
            rows.run(f"DELETE FROM vectors WHERE {OURS}")
            every = f"SELECT tenant, id FROM passages WHERE {OURS}"
            rows.run(f"INSERT INTO pending {every} ON CONFLICT DO NOTHING")
        while batch := rows.all(
            f"WITH taken AS (DELETE FROM pending WHERE {OURS} AND passage = ANY(ARRAY("
            f"SELECT passage FROM pending WHERE {OURS} ORDER BY passage DESC"
            f" LIMIT {_EMBEDDED_AT_ONCE})) RETURNING passage)"
            " SELECT passage, label, text FROM taken LEFT JOIN LATERAL (SELECT label, text"
            f" FROM passages WHERE {OURS} AND id = passage OFFSET 0) AS p ON true"
        ):
            # A passage that was deleted while it was pending has no text.
            texts = {
                id: embedded_text(label, text) for id, label, text in batch if text is not None
            }
            if texts:
                vectors = model.embed_passages(list(texts.values()))
                new_rows = (
                    {"passage": id, "vector": _vector_literal(vector)}
                    for id, vector in zip(texts, vectors, strict=True)
                )
                rows.insert("vectors", new_rows, "ON CONFLICT DO NOTHING")
            done += len(batch)
            if progress:
                progress(done, done + self.pending(model)[1])
            if len(batch) == _EMBEDDED_AT_ONCE and time.monotonic() >= deadline:
                return True
        return False

    def vectors(self, model: Model) -> tuple[list[str], Floats]:
        """Return the live items' paths, and a unit vector for each, embedding what is missing."""
        import numpy as np

        self.embed(model)
        rows = self._rows.all(
            "SELECT path, mean_direction(ARRAY(SELECT vector"
            f" FROM vectors WHERE {OURS} AND passage >= id << {PASSAGE_BITS}"
            f" AND passage < (id + 1) << {PASSAGE_BITS}))"
            f" FROM entries WHERE {SEEN} AND state = 'live' ORDER BY path"
        )
        means = {path: json.loads(mean) for path, mean in rows if mean}
        return list(means), np.array(list(means.values()), np.float32, ndmin=2)[: len(means)]

    def statistics(self, question: Question) -> Pool:
        """Return how common the question's terms are, in a pool with no candidates yet."""
        return shortlist.statistics(self._rows, question)

    def candidates(
        self, query: Query, question: Question, pool: Pool, vector: tuple[str, Floats] | None
    ) -> list[Candidate]:
        """Return the passages worth scoring. `vector` is a model's name and query vector.

        The name is not checked: `search` has just had the index embed with that model.
        """
        table = _Links(self._rows)
        pairs = () if "superseded" in query.include else links.supersessions(table, self.brain)
        where = shortlist.filter_for(query, [old for _, old in pairs])
        literal = _vector_literal(vector[1]) if vector else None
        passages = shortlist.best_passages(self._rows, question, pool, query.limit, where, literal)
        if not passages:
            return []
        return shortlist.with_neighbours(self._rows, self.brain, passages, where, literal)


def _vector_literal(vector: Floats) -> str:
    """Return a vector as pgvector text, rounded as in SQLite so that the cosines are equal."""
    from byheart.search.vectors import rounded

    return str(rounded(vector).tolist())


class _Links:
    """The `search.links.Links` of a tenant's index."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def named(self, names: Iterable[str]) -> list[tuple[str, str]]:
        query = f"SELECT name, path FROM entries WHERE {SEEN} AND name = ANY(%(names)s::text[])"
        return self._rows.all(query, names=list(names))

    def written_in(self, path: str) -> list[links.Link]:
        entry = f"SELECT id FROM entries WHERE {OURS} AND path = %(path)s"
        return self._rows.all(f"{_LINKED} AND entry = ({entry})", path=path)

    def naming(self, name: str) -> list[links.Link]:
        return self._rows.all(f"{_LINKED} AND name = %(name)s", name=name[:LONGEST_KEY])

    def superseding(self) -> list[links.Link]:
        return self._rows.all(f"{_LINKED} AND kind = 'supersedes' AND state = 'live'")
