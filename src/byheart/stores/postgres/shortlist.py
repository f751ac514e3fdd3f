"""Shortlist the passages in a tenant's index that are worth scoring, as SQLite's index does."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from byheart.model.scope import Situation
from byheart.search.query import Query
from byheart.search.ranking import REACH, Candidate, Pool, Question
from byheart.search.schema import PASSAGE_BITS
from byheart.search.shortlist import (
    as_candidates,
    best_of_each_item,
    depth_for,
    item_count,
    neighbour_paths,
    posix_time,
)
from byheart.stores.postgres.database import OURS, SEEN, Rows

_BY_WORDS = f"""
    SELECT passage,
        -sum(rarity * count * 2.2 / (count + 0.3 + %(per_term)s::float8 * length)) AS cost
    FROM unnest(%(terms)s::text[], %(rarities)s::float8[]) AS asked (word, rarity),
    LATERAL (
        SELECT passage, count, length FROM postings WHERE {OURS} AND term = word OFFSET 0) AS held
    GROUP BY passage
"""
"""BM25, with the constants that SQLite gives it."""
_DISTANCE = "vector_distance(vector, (SELECT parse_vector(%(vector)s::text)))"
_BY_MEANING = f"""
    SELECT passage, {_DISTANCE} AS cost FROM vectors WHERE {OURS}
"""
_SIDE = f"""ARRAY(
    SELECT ARRAY[id::text, path] FROM entries
    WHERE {SEEN} AND thread = own.thread AND place {{}} own.place
    ORDER BY place {{}} LIMIT {2 * REACH})"""
_RUNS = f"""
    SELECT id, path, {_SIDE.format("<", "DESC")}, {_SIDE.format(">", "")} FROM entries AS own
    WHERE {OURS} AND id = ANY(%(ids)s::bigint[]) AND thread IS NOT NULL
"""


@dataclass(frozen=True)
class SqlFilter:
    """A condition on the `entries` table, with its values."""

    sql: str
    values: Mapping[str, object]

    def narrowed(self, sql: str, **values: object) -> SqlFilter:
        """Return this filter with one more condition, and the values that it names."""
        return SqlFilter(f"{self.sql} AND {sql}", {**self.values, **values})


def filter_for(query: Query, superseded: Collection[str]) -> SqlFilter:
    """Return the filter for a query. `superseded` holds the paths to leave out."""
    where = SqlFilter(SEEN, {}).narrowed("passages > 0")
    if "retired" not in query.include:
        where = where.narrowed("state = 'live'")
    if superseded:
        where = where.narrowed("path != ALL(%(superseded)s::text[])", superseded=list(superseded))
    if "expired" not in query.include:
        where = where.narrowed("(lapses IS NULL OR lapses >= %(now)s)", now=posix_time(query.now))
    if query.situation:
        where = where.narrowed(
            "conditions <@ %(met)s::text[]", met=_conditions_met(query.situation)
        )
    if query.hidden_collections:
        where = where.narrowed(
            "(project != '' OR coalesce(collection, '') != ALL(%(hidden)s::text[]))",
            hidden=list(query.hidden_collections),
        )
    if not query.global_lessons:
        where = where.narrowed("NOT (lesson AND project = '')")
    for name, wanted in query.wanted().items():
        where = where.narrowed(f"{name} = ANY(%({name})s::text[])", **{name: wanted})
    if query.tags:
        where = where.narrowed(
            "NOT EXISTS (SELECT FROM unnest(%(tags)s::text[]) AS asked WHERE NOT EXISTS"
            " (SELECT FROM unnest(tags) AS tag WHERE starts_with(tag || '/', asked)))",
            tags=query.tag_prefixes(),
        )
    if query.since:
        where = where.narrowed("created >= %(since)s", since=posix_time(query.since))
    if query.until:
        where = where.narrowed("created <= %(until)s", until=posix_time(query.until))
    return where


def _conditions_met(situation: Situation) -> list[str]:
    """Return every condition that a situation meets. A subtree meets each of its ancestors."""
    met = [f"{name}={key}" for name, keys in situation.keys.items() for key in keys]
    for address in situation.keys.get("subtree", ()):
        ends = [0, *(offset + 1 for offset, char in enumerate(address[:1000]) if char == "/")]
        met += [f"subtree={address[:end]}" for end in ends]
    return met


def statistics(rows: Rows, question: Question) -> Pool:
    """Return how common the question's terms are, in a pool with no candidates yet."""
    passages, length, counts = rows.one(
        f"SELECT passages, length, ARRAY(SELECT (SELECT count(*) FROM postings WHERE {OURS}"
        " AND term = word) FROM unnest(%(terms)s::text[]) WITH ORDINALITY AS asked (word, place)"
        f" ORDER BY place) FROM tenants WHERE {OURS}",
        terms=question.terms,
    )
    term_counts = zip(question.terms, counts, strict=True)
    return Pool((), passages, length, {term: count for term, count in term_counts if count})


def best_passages(
    rows: Rows, question: Question, pool: Pool, limit: int, where: SqlFilter, vector: str | None
) -> set[int]:
    """Return the ids of the best passages by words, by meaning, and in the periods named."""
    depth = depth_for(limit)
    shortlist = _by_words(rows, pool, where, depth)
    if vector:
        shortlist += _lowest_cost(
            rows, _BY_MEANING, where.narrowed("true", vector=vector), depth // 3
        )
    if question.periods:
        dated = where.narrowed(
            "EXISTS (SELECT FROM unnest(%(starts)s::float8[], %(ends)s::float8[]) AS span (a, z)"
            " WHERE created BETWEEN a AND z)",
            starts=[float(start) for start, _ in question.periods],
            ends=[float(end) for _, end in question.periods],
        )
        shortlist += _by_words(rows, pool, dated, depth) or rows.column(
            f"SELECT id << {PASSAGE_BITS} FROM entries WHERE {dated.sql}"
            f" ORDER BY created DESC, path LIMIT {depth}",
            **dated.values,
        )
    return set(shortlist)


def _by_words(rows: Rows, pool: Pool, where: SqlFilter, depth: int) -> list[int]:
    """Return the best passages by BM25, from up to `depth` items."""
    if not pool.frequencies:
        return []
    odds = ((pool.passages - n + 0.5) / (n + 0.5) for n in pool.frequencies.values())
    with_terms = where.narrowed(
        "true",
        terms=list(pool.frequencies),
        rarities=[max(math.log(max(ratio, 1)), 1e-6) for ratio in odds],
        per_term=0.9 * pool.passages / max(pool.length, 1),
    )
    return _lowest_cost(rows, _BY_WORDS, with_terms, depth)


def _lowest_cost(rows: Rows, costs: str, where: SqlFilter, depth: int) -> list[int]:
    """Return the best passages from up to `depth` items, by a query that gives their costs.

    Entries are looked up in order of cost, and only until enough have passed the filter.
    """
    for limit in (depth * 2, depth * 100):
        ranked = rows.column(
            f"SELECT passage FROM ({costs} ORDER BY cost, passage OFFSET 0) AS ranked, LATERAL"
            f" (SELECT FROM entries WHERE id = passage >> {PASSAGE_BITS} AND {where.sql} OFFSET 0)"
            f" AS passed ORDER BY cost, passage LIMIT {limit}",
            **where.values,
        )
        shortlist = best_of_each_item(ranked, depth)
        if len(ranked) < limit or item_count(shortlist) == depth:
            break
    return shortlist


def _file_refs(pairs: list[list[str]]) -> list[tuple[int, str]]:
    """Return ids and paths with each id as a number again, as an SQL array holds one type."""
    return [(int(id), path) for id, path in pairs]


def with_neighbours(
    rows: Rows, brain: str, shortlist: set[int], where: SqlFilter, vector: str | None
) -> list[Candidate]:
    """Return as candidates the shortlisted passages, and the first of each neighbouring item."""
    files = {passage >> PASSAGE_BITS for passage in shortlist}
    neighbours = neighbour_paths(
        ((file, path), _file_refs(earlier), _file_refs(later))
        for file, path, earlier, later in rows.all(_RUNS, ids=list(files))
    )
    wanted = shortlist | {file << PASSAGE_BITS for file in neighbours.keys() - files}
    fetched = rows.all(
        "SELECT passages.id, path, heading, text, terms, label_terms, created, thread,"
        f" (SELECT 1 - {_DISTANCE} FROM vectors WHERE {OURS} AND passage = passages.id)"
        " FROM passages, LATERAL (SELECT path, created, thread FROM entries"
        f"  WHERE id = passages.id >> {PASSAGE_BITS} AND {where.sql} OFFSET 0) AS passed"
        f" WHERE {OURS} AND id = ANY(%(wanted)s::bigint[])",
        wanted=list(wanted),
        vector=vector,
        **where.values,
    )
    return as_candidates(brain, fetched, neighbours)
