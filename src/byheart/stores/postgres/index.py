"""A tenant's index. It answers what `search.index.Index` answers."""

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
from byheart.stores.postgres import gather
from byheart.stores.postgres.database import OURS, SEEN, Rows
from byheart.stores.postgres.entries import LONGEST_KEY

if TYPE_CHECKING:
    from byheart.search.embedding import Model
    from byheart.search.vectors import Floats

_EMBEDDED_AT_ONCE = 32
_PATIENCE = 1.0
"""Seconds for which a recall waits for another's embedding, which in a `reindex` can be long."""
_LINKED = (
    "SELECT path, links.kind, target FROM links, LATERAL (SELECT path, state FROM entries"
    f" WHERE {SEEN} AND id = entry OFFSET 0) AS source WHERE {OURS}"
)


class Index:
    def __init__(self, rows: Rows, brain: str) -> None:
        self._rows = rows
        self.brain = brain

    def refresh_for_write(self, excluded: Collection[str] = ()) -> None:
        """It changes in the same transaction as the files, so it is never behind."""

    def find(self, id: str, hidden_too: bool = False) -> list[str]:
        query = f"SELECT path FROM entries WHERE {OURS if hidden_too else SEEN} AND name = %(id)s"
        return sorted(self._rows.column(query, id=fold(id)))

    def with_key(self, key: str) -> list[str]:
        query = f"SELECT path FROM entries WHERE {SEEN} AND key = %(key)s AND state = 'live'"
        return sorted(self._rows.column(query, key=fold(key)))

    def alike(self, text: str) -> list[str]:
        query = (
            f"SELECT path FROM entries WHERE {SEEN} AND id = ANY(ARRAY("
            f"SELECT entry FROM likeness WHERE {OURS} AND key = ANY(%(keys)s::bigint[])))"
        )
        return sorted(self._rows.column(query, keys=likeness.probes(text)))

    def paths(self, after: str = "", limit: int | None = None) -> list[str]:
        return self._rows.column(
            f"SELECT path FROM entries WHERE {SEEN} AND path > %(after)s"
            " AND name IS NOT NULL AND coalesce(state, problem) IS NOT NULL"
            " ORDER BY path LIMIT %(limit)s::bigint",
            after=after,
            limit=limit,
        )

    def hashes(self) -> dict[str, str]:
        found = self._rows.all(f"SELECT path, version FROM files WHERE {SEEN} AND data IS NOT NULL")
        return {path: v for path, v in found if path.lower().endswith((".md", ".markdown"))}

    def counts(self) -> dict[str, int]:
        query = f"SELECT kind, count(*) FROM entries WHERE {SEEN} AND state = 'live' GROUP BY kind"
        return dict(self._rows.all(query))

    def skipped(self) -> list[tuple[str, str]]:
        query = f"SELECT path, problem FROM entries WHERE {SEEN} AND problem IS NOT NULL"
        return sorted(self._rows.all(query))

    def links(self, path: str) -> list[str]:
        return sorted(links.outgoing(_Links(self._rows), self.brain, path))

    def backlinks(self, path: str) -> list[str]:
        return sorted(links.incoming(_Links(self._rows), self.brain, path))

    def pending(self, model: Model) -> tuple[int, int]:
        """How many items, and how many passages of them, this model has yet to embed."""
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

    def _is_busy(self, model: Model) -> bool:
        """Whether to leave it to someone who is embedding, and answer with the vectors so far."""
        rows, deadline = self._rows, time.monotonic() + _PATIENCE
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
        """Embed what is missing, newest first. True if it ran out of time."""
        rows, deadline, done = self._rows, time.monotonic() + seconds, 0
        if math.isfinite(seconds) and self._is_busy(model):
            return True
        self.hold_vectors()
        changed = "ON CONFLICT (tenant) DO UPDATE SET name = %(name)s WHERE models.name != %(name)s"
        if rows.run(
            f"INSERT INTO models VALUES (%(tenant)s, %(name)s) {changed}", name=model.name
        ).rowcount:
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
            if texts := {n: embedded_text(*said) for n, *said in batch if said[1] is not None}:
                vectors = map(_literal, model.embed_passages(list(texts.values())))
                made = ({"passage": n, "vector": v} for n, v in zip(texts, vectors, strict=True))
                rows.insert("vectors", made, "ON CONFLICT DO NOTHING")
            done += len(batch)
            if progress:
                progress(done, done + self.pending(model)[1])
            if len(batch) == _EMBEDDED_AT_ONCE and time.monotonic() >= deadline:
                return True
        return False

    def vectors(self, model: Model) -> tuple[list[str], Floats]:
        """The live items' paths, and a unit vector for each. It embeds what is missing."""
        import numpy as np

        self.embed(model)
        found = self._rows.all(
            "SELECT path, (SELECT l2_normalize(sum(l2_normalize(vector::vector)))::text"
            f" FROM vectors WHERE {OURS} AND passage >= id << {PASSAGE_BITS}"
            f" AND passage < (id + 1) << {PASSAGE_BITS})"
            f" FROM entries WHERE {SEEN} AND state = 'live' ORDER BY path"
        )
        means = {path: json.loads(mean) for path, mean in found if mean}
        return list(means), np.array(list(means.values()), np.float32, ndmin=2)[: len(means)]

    def statistics(self, question: Question) -> Pool:
        return gather.statistics(self._rows, question)

    def candidates(
        self, query: Query, question: Question, pool: Pool, vector: tuple[str, Floats] | None
    ) -> list[Candidate]:
        """`search` has had the index embed with this model, so its vectors can be compared."""
        table = _Links(self._rows)
        pairs = () if "superseded" in query.include else links.supersessions(table, self.brain)
        sieve = gather.sieve_for(query, [old for _, old in pairs])
        near = _literal(vector[1]) if vector else None
        found = gather.promising(self._rows, question, pool, query.limit, sieve, near)
        return gather.with_neighbours(self._rows, self.brain, found, sieve, near) if found else []


def _literal(vector: Floats) -> str:
    """Rounded as in SQLite, so that both give the same cosines. Half floats hold these exactly."""
    from byheart.search.vectors import rounded

    return str(rounded(vector).tolist())


class _Links:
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
