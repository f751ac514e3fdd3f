"""Shortlist the passages in a SQLite index that are worth scoring for a question."""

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
    from byheart.search.vectors import Similarities

_MIN_DEPTH = 40
"""The fewest items to shortlist by words. Meaning adds a third as many."""

_MANY_POSTINGS = 5000

_JSON_LIST = "(SELECT value FROM json_each(?))"

FileRef = tuple[int, str]
"""A file's id and path."""
NeighbourPaths = dict[int, tuple[tuple[str, ...], tuple[str, ...]]]
"""By a file's id, the paths of the items before it and of those after it, nearest first."""


@dataclass(frozen=True)
class SqlFilter:
    """A condition on the `files` table, with its values."""

    sql: str
    values: tuple[object, ...]

    def narrowed(self, sql: str, *values: object) -> SqlFilter:
        """Return this filter with one more condition."""
        return SqlFilter(f"{self.sql} AND {sql}", (*self.values, *values))


def filter_for(db: sqlite3.Connection, query: Query, hidden: Collection[int]) -> SqlFilter:
    """Return the filter for a query. `hidden` holds the ids of files to leave out."""
    where = SqlFilter("passages > 0" if "retired" in query.include else "state = 'live'", ())
    if hidden:
        where = where.narrowed(f"files.id NOT IN {_JSON_LIST}", json.dumps(list(hidden)))
    if "expired" not in query.include:
        where = where.narrowed("(lapses IS NULL OR lapses >= ?)", posix_time(query.now))
    if query.situation:
        unmet = [
            scope
            for scope in column(db, "SELECT DISTINCT scope FROM tallies WHERE scope != ''")
            if query.situation.unmet(dict(line.split("=", 1) for line in scope.split("\n")))
        ]
        where = where.narrowed(f"scope NOT IN {_JSON_LIST}", json.dumps(unmet))
    if query.hidden_collections:
        where = where.narrowed(
            f"(project != '' OR shelf != '' OR coalesce(collection, '') NOT IN {_JSON_LIST})",
            json.dumps(list(query.hidden_collections)),
        )
    if not query.global_lessons:
        where = where.narrowed("NOT (lesson AND project = '')")
    for name, wanted in query.wanted().items():
        where = where.narrowed(f"{name} IN {_JSON_LIST}", json.dumps(wanted))
    for prefix in query.tag_prefixes():
        where = where.narrowed(
            "EXISTS (SELECT 1 FROM json_each(tags) WHERE instr(value || '/', ?) = 1)",
            prefix.encode("utf-8", "replace").decode(),
        )
    if query.since:
        where = where.narrowed("created >= ?", posix_time(query.since))
    if query.until:
        where = where.narrowed("created <= ?", posix_time(query.until))
    return where


def statistics(db: sqlite3.Connection, question: Question) -> Pool:
    """Return how common the question's terms are, in a pool with no candidates yet."""
    counts = f"SELECT term, doc FROM word_counts WHERE term IN {_JSON_LIST}"
    frequencies = dict(db.execute(counts, (json.dumps(question.terms),)))
    passages, length = db.execute("SELECT total(passages), total(length) FROM tallies").fetchone()
    return Pool((), int(passages), int(length), frequencies)


def depth_for(limit: int) -> int:
    """Return how many items to shortlist by words, for a query with this limit."""
    return max(_MIN_DEPTH, 4 * limit)


def best_passages(
    db: sqlite3.Connection,
    question: Question,
    frequencies: Mapping[str, int],
    limit: int,
    where: SqlFilter,
    similarities: Similarities | None,
) -> set[int]:
    """Return the ids of the best passages by words, by meaning, and in the periods named."""
    depth = depth_for(limit)
    shortlist = _by_words(db, frequencies, where, depth)
    if similarities:
        shortlist += _by_meaning(db, similarities, where, depth // 3)
    if question.periods:
        spans = " OR ".join("created BETWEEN ? AND ?" for _ in question.periods)
        dated = where.narrowed(f"({spans})", *(end for span in question.periods for end in span))
        shortlist += _by_words(db, frequencies, dated, depth) or column(
            db,
            f"SELECT id << {PASSAGE_BITS} FROM files WHERE {dated.sql} AND passages > 0"
            f" ORDER BY created DESC, path LIMIT {depth}",
            *dated.values,
        )
    return set(shortlist)


def posix_time(moment: datetime) -> float:
    """Return a time in seconds since 1970. One without a time zone is taken as UTC."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _by_words(
    db: sqlite3.Connection, frequencies: Mapping[str, int], where: SqlFilter, depth: int
) -> list[int]:
    """Return the best passages by BM25, from up to `depth` items."""
    if not frequencies:
        return []
    matching = "SELECT rowid AS passage, bm25(words, 2, 1) AS cost FROM words WHERE words MATCH ?"
    values = (any_of(sorted(frequencies)), *where.values)

    def filtered(passages: str) -> list[tuple[int, float]]:
        return db.execute(
            f"SELECT passage, cost FROM ({passages}) CROSS JOIN files"
            f" ON files.id = passage >> {PASSAGE_BITS} WHERE {where.sql}"
            f" ORDER BY cost, path, passage LIMIT {depth * 100}",
            values,
        ).fetchall()

    if sum(frequencies.values()) > _MANY_POSTINGS:
        # Filtering only the best is quicker. The last score may be shared with passages that were
        # cut off, so it is dropped: which of those came through is a matter of luck.
        best = filtered(f"{matching} ORDER BY cost LIMIT {depth * 10}")
        shortlist = best_of_each_item(
            [passage for passage, cost in best if cost < best[-1][1]], depth
        )
        if item_count(shortlist) == depth:
            return shortlist
    return best_of_each_item([passage for passage, _ in filtered(matching)], depth)


def item_count(passages: list[int]) -> int:
    """Return how many different items these passages belong to."""
    return len({passage >> PASSAGE_BITS for passage in passages})


def _by_meaning(
    db: sqlite3.Connection, similarities: Similarities, where: SqlFilter, depth: int
) -> list[int]:
    """Return the nearest passages from up to `depth` items, looking further until enough pass."""
    count = depth * 2
    while True:
        nearest = similarities.nearest(count)
        allowed = db.execute(
            "SELECT value, files.path FROM json_each(?) CROSS JOIN files"
            f" ON files.id = value >> {PASSAGE_BITS} WHERE {where.sql}",
            (json.dumps(list(nearest)), *where.values),
        )
        ranked = sorted((-nearest[passage], path, passage) for passage, path in allowed)
        shortlist = best_of_each_item([passage for _, _, passage in ranked], depth)
        if len(nearest) < count or item_count(shortlist) == depth:
            return shortlist
        count *= 8


def best_of_each_item(ranked: list[int], depth: int) -> list[int]:
    """Return up to three passages of each of the best items, so no long note fills the list."""
    kept: dict[int, list[int]] = {}
    for passage in ranked:
        best = kept.setdefault(passage >> PASSAGE_BITS, [])
        if len(best) < 3:
            best.append(passage)
        if len(kept) == depth:
            break
    return [passage for best in kept.values() for passage in best]


def neighbour_paths(runs: Iterable[tuple[FileRef, list[FileRef], list[FileRef]]]) -> NeighbourPaths:
    """Return the neighbours of each shortlisted file, and of each of its neighbours.

    A run is a shortlisted file, the files before it in its origin and those after, nearest first.
    """
    neighbours = {}
    for file, earlier, later in runs:
        ids, paths = zip(*reversed(earlier), file, *later, strict=True)
        middle = len(earlier)
        for index in range(max(0, middle - REACH), min(len(ids), middle + REACH + 1)):
            before = paths[max(0, index - REACH) : index][::-1]
            after = paths[index + 1 : index + 1 + REACH]
            neighbours[ids[index]] = before, after
    return neighbours


def with_neighbours(
    db: sqlite3.Connection,
    brain: str,
    shortlist: set[int],
    where: SqlFilter,
    similarities: Similarities | None,
) -> list[Candidate]:
    """Return as candidates the shortlisted passages, and the first of each neighbouring item."""
    files = {passage >> PASSAGE_BITS for passage in shortlist}
    threaded = (
        f"SELECT id, path, thread, place FROM files WHERE id IN {_JSON_LIST} AND thread NOT NULL"
    )
    side = "SELECT id, path FROM files WHERE thread = ? AND place"
    neighbours = neighbour_paths(
        (
            (file, path),
            db.execute(f"{side} < ? ORDER BY place DESC LIMIT {2 * REACH}", place).fetchall(),
            db.execute(f"{side} > ? ORDER BY place LIMIT {2 * REACH}", place).fetchall(),
        )
        for file, path, *place in db.execute(threaded, (json.dumps(list(files)),)).fetchall()
    )
    wanted = shortlist | {file << PASSAGE_BITS for file in neighbours.keys() - files}
    rows = db.execute(
        "SELECT passages.id, path, heading, text, terms, label_terms, created, thread"
        f" FROM passages CROSS JOIN files ON files.id = passages.id >> {PASSAGE_BITS}"
        f" WHERE passages.id IN {_JSON_LIST} AND {where.sql}",
        (json.dumps(list(wanted)), *where.values),
    ).fetchall()
    cosines = similarities.of([row[0] for row in rows]) if similarities else {}
    return as_candidates(brain, ((*row, cosines.get(row[0])) for row in rows), neighbours)


def as_candidates(
    brain: str, rows: Iterable[Sequence[Any]], neighbours: NeighbourPaths
) -> list[Candidate]:
    """Return a candidate for each row that `with_neighbours` fetched, from either index."""
    candidates = []
    for passage, path, heading, text, terms, label_terms, created, thread, cosine in rows:
        before, after = neighbours.get(passage >> PASSAGE_BITS, ((), ()))
        candidates.append(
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
                before=before,
                after=after,
            )
        )
    return candidates
