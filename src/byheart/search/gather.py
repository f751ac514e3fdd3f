"""Draw from the index the passages that are worth scoring for a question."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from byheart.search.database import column
from byheart.search.query import Query
from byheart.search.ranking import REACH, Candidate, Pool, Question
from byheart.search.schema import PASSAGE_BITS, any_of

if TYPE_CHECKING:
    from byheart.search.vectors import Likeness

_DEPTH = 40
"""How many items the words put forward, at the least. Meaning adds a third as many."""

_MANY = 5000

_EACH = "(SELECT value FROM json_each(?))"

Filed = tuple[int, str]
"""A file's id and path."""
Around = dict[int, tuple[tuple[str, ...], tuple[str, ...]]]


@dataclass(frozen=True)
class SqlFilter:
    """A condition on the `files` table, with its values."""

    sql: str
    values: tuple[object, ...]

    def narrowed(self, sql: str, *values: object) -> SqlFilter:
        return SqlFilter(f"{self.sql} AND {sql}", (*self.values, *values))


def sieve_for(db: sqlite3.Connection, query: Query, hidden: Collection[int]) -> SqlFilter:
    sieve = SqlFilter("passages > 0" if "retired" in query.include else "state = 'live'", ())
    if hidden:
        sieve = sieve.narrowed(f"files.id NOT IN {_EACH}", json.dumps(list(hidden)))
    if "expired" not in query.include:
        sieve = sieve.narrowed("(lapses IS NULL OR lapses >= ?)", seconds(query.now))
    if query.situation:
        unmet = [
            scope
            for scope in column(db, "SELECT DISTINCT scope FROM tallies WHERE scope != ''")
            if query.situation.unmet(dict(line.split("=", 1) for line in scope.split("\n")))
        ]
        sieve = sieve.narrowed(f"scope NOT IN {_EACH}", json.dumps(unmet))
    if query.hidden_collections:
        sieve = sieve.narrowed(
            f"(project != '' OR shelf != '' OR coalesce(collection, '') NOT IN {_EACH})",
            json.dumps(list(query.hidden_collections)),
        )
    if not query.global_lessons:
        sieve = sieve.narrowed("NOT (lesson AND project = '')")
    for name, wanted in query.wanted().items():
        sieve = sieve.narrowed(f"{name} IN {_EACH}", json.dumps(wanted))
    for prefix in query.tag_prefixes():
        sieve = sieve.narrowed(
            "EXISTS (SELECT 1 FROM json_each(tags) WHERE instr(value || '/', ?) = 1)",
            prefix.encode("utf-8", "replace").decode(),
        )
    if query.since:
        sieve = sieve.narrowed("created >= ?", seconds(query.since))
    if query.until:
        sieve = sieve.narrowed("created <= ?", seconds(query.until))
    return sieve


def statistics(db: sqlite3.Connection, question: Question) -> Pool:
    counts = f"SELECT term, doc FROM word_counts WHERE term IN {_EACH}"
    frequencies = dict(db.execute(counts, (json.dumps(question.terms),)))
    passages, length = db.execute("SELECT total(passages), total(length) FROM tallies").fetchone()
    return Pool((), int(passages), int(length), frequencies)


def depth_for(limit: int) -> int:
    return max(_DEPTH, 4 * limit)


def promising(
    db: sqlite3.Connection,
    question: Question,
    frequencies: Mapping[str, int],
    limit: int,
    sieve: SqlFilter,
    likeness: Likeness | None,
) -> set[int]:
    """The passages that lead by words, by meaning, and within the dates that are named."""
    depth = depth_for(limit)
    found = _by_words(db, frequencies, sieve, depth)
    if likeness:
        found += _by_meaning(db, likeness, sieve, depth // 3)
    if question.periods:
        spans = " OR ".join("created BETWEEN ? AND ?" for _ in question.periods)
        dated = sieve.narrowed(f"({spans})", *(end for span in question.periods for end in span))
        found += _by_words(db, frequencies, dated, depth) or column(
            db,
            f"SELECT id << {PASSAGE_BITS} FROM files WHERE {dated.sql} AND passages > 0"
            f" ORDER BY created DESC, path LIMIT {depth}",
            *dated.values,
        )
    return set(found)


def seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _by_words(
    db: sqlite3.Connection, frequencies: Mapping[str, int], sieve: SqlFilter, depth: int
) -> list[int]:
    if not frequencies:
        return []
    matching = "SELECT rowid AS passage, bm25(words, 2, 1) AS cost FROM words WHERE words MATCH ?"
    values = (any_of(sorted(frequencies)), *sieve.values)

    def sieved(passages: str) -> list[tuple[int, float]]:
        return db.execute(
            f"SELECT passage, cost FROM ({passages}) CROSS JOIN files"
            f" ON files.id = passage >> {PASSAGE_BITS} WHERE {sieve.sql}"
            f" ORDER BY cost, path, passage LIMIT {depth * 100}",
            values,
        ).fetchall()

    if sum(frequencies.values()) > _MANY:
        # Sieving only the best is quicker. The last score may be shared with passages that were
        # cut off, so it is dropped: which of those came through is a matter of luck.
        best = sieved(f"{matching} ORDER BY cost LIMIT {depth * 10}")
        found = spread([passage for passage, cost in best if cost < best[-1][1]], depth)
        if item_count(found) == depth:
            return found
    return spread([passage for passage, _ in sieved(matching)], depth)


def item_count(passages: list[int]) -> int:
    return len({passage >> PASSAGE_BITS for passage in passages})


def _by_meaning(
    db: sqlite3.Connection, likeness: Likeness, sieve: SqlFilter, depth: int
) -> list[int]:
    reach = depth * 2
    while True:
        nearest = likeness.nearest(reach)
        allowed = db.execute(
            "SELECT value, files.path FROM json_each(?) CROSS JOIN files"
            f" ON files.id = value >> {PASSAGE_BITS} WHERE {sieve.sql}",
            (json.dumps(list(nearest)), *sieve.values),
        )
        ranked = [row[0] for row in sorted(allowed, key=lambda r: (-nearest[r[0]], r[1], r[0]))]
        found = spread(ranked, depth)
        if len(nearest) < reach or item_count(found) == depth:
            return found
        reach *= 8


def spread(ranked: list[int], depth: int) -> list[int]:
    """The best few passages of the best items, so that one long note cannot fill the pool."""
    kept: dict[int, list[int]] = {}
    for passage in ranked:
        best = kept.setdefault(passage >> PASSAGE_BITS, [])
        if len(best) < 3:
            best.append(passage)
        if len(kept) == depth:
            break
    return [passage for best in kept.values() for passage in best]


def surroundings(runs: Iterable[tuple[Filed, list[Filed], list[Filed]]]) -> Around:
    """By id, the paths before and after each file that is within reach of one that was found.

    A run is a found file with those before it and those after it in its origin, nearest first.
    """
    around = {}
    for found, earlier, later in runs:
        ids, paths = zip(*reversed(earlier), found, *later, strict=True)
        for at in range(max(0, len(earlier) - REACH), min(len(ids), len(earlier) + REACH + 1)):
            around[ids[at]] = paths[max(0, at - REACH) : at][::-1], paths[at + 1 : at + 1 + REACH]
    return around


def with_neighbours(
    db: sqlite3.Connection, brain: str, found: set[int], sieve: SqlFilter, likeness: Likeness | None
) -> list[Candidate]:
    files = {passage >> PASSAGE_BITS for passage in found}
    threaded = f"SELECT id, path, thread, place FROM files WHERE id IN {_EACH} AND thread NOT NULL"
    side = "SELECT id, path FROM files WHERE thread = ? AND place"
    around = surroundings(
        (
            (file, path),
            db.execute(f"{side} < ? ORDER BY place DESC LIMIT {2 * REACH}", place).fetchall(),
            db.execute(f"{side} > ? ORDER BY place LIMIT {2 * REACH}", place).fetchall(),
        )
        for file, path, *place in db.execute(threaded, (json.dumps(list(files)),)).fetchall()
    )
    wanted = found | {file << PASSAGE_BITS for file in around.keys() - files}
    rows = db.execute(
        "SELECT passages.id, path, heading, text, terms, label_terms, created, thread"
        f" FROM passages CROSS JOIN files ON files.id = passages.id >> {PASSAGE_BITS}"
        f" WHERE passages.id IN {_EACH} AND {sieve.sql}",
        (json.dumps(list(wanted)), *sieve.values),
    ).fetchall()
    cosines = likeness.of([row[0] for row in rows]) if likeness else {}
    return as_candidates(brain, ((*row, cosines.get(row[0])) for row in rows), around)


def as_candidates(brain: str, rows: Iterable[Sequence[Any]], around: Around) -> list[Candidate]:
    return [
        Candidate(
            brain=brain,
            path=path,
            number=passage % (1 << PASSAGE_BITS),
            heading=heading,
            text=text,
            terms=terms,
            label_terms=label_terms,
            created=created,
            origin=thread,
            cosine=cosine,
            before=around.get(passage >> PASSAGE_BITS, ((), ()))[0],
            after=around.get(passage >> PASSAGE_BITS, ((), ()))[1],
        )
        for passage, path, heading, text, terms, label_terms, created, thread, cosine in rows
    ]
