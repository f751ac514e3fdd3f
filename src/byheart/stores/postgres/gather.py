"""Draw from a tenant's index the passages that are worth scoring, as `search.gather` does."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from byheart.model.scope import Situation
from byheart.search.gather import (
    as_candidates,
    depth_for,
    item_count,
    seconds,
    spread,
    surroundings,
)
from byheart.search.query import Query
from byheart.search.ranking import REACH, Candidate, Pool, Question
from byheart.search.schema import PASSAGE_BITS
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
_BY_MEANING = f"""
    SELECT passage, vector <=> (SELECT %(vector)s::text::halfvec) AS cost FROM vectors WHERE {OURS}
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
        return SqlFilter(f"{self.sql} AND {sql}", {**self.values, **values})


def sieve_for(query: Query, superseded: Collection[str]) -> SqlFilter:
    sieve = SqlFilter(SEEN, {}).narrowed("passages > 0")
    if "retired" not in query.include:
        sieve = sieve.narrowed("state = 'live'")
    if superseded:
        sieve = sieve.narrowed("path != ALL(%(superseded)s::text[])", superseded=list(superseded))
    if "expired" not in query.include:
        sieve = sieve.narrowed("(lapses IS NULL OR lapses >= %(now)s)", now=seconds(query.now))
    if query.situation:
        sieve = sieve.narrowed("conditions <@ %(met)s::text[]", met=_met(query.situation))
    if query.hidden_collections:
        sieve = sieve.narrowed(
            "(project != '' OR coalesce(collection, '') != ALL(%(hidden)s::text[]))",
            hidden=list(query.hidden_collections),
        )
    if not query.global_lessons:
        sieve = sieve.narrowed("NOT (lesson AND project = '')")
    for name, wanted in query.wanted().items():
        sieve = sieve.narrowed(f"{name} = ANY(%({name})s::text[])", **{name: wanted})
    if query.tags:
        sieve = sieve.narrowed(
            "NOT EXISTS (SELECT FROM unnest(%(tags)s::text[]) AS asked WHERE NOT EXISTS"
            " (SELECT FROM unnest(tags) AS tag WHERE starts_with(tag || '/', asked)))",
            tags=query.tag_prefixes(),
        )
    if query.since:
        sieve = sieve.narrowed("created >= %(since)s", since=seconds(query.since))
    if query.until:
        sieve = sieve.narrowed("created <= %(until)s", until=seconds(query.until))
    return sieve


def _met(situation: Situation) -> list[str]:
    """Every condition that holds in it. An address meets each of its ancestors."""
    met = [f"{name}={key}" for name, keys in situation.keys.items() for key in keys]
    for address in situation.keys.get("subtree", ()):
        ends = [0, *(at + 1 for at, char in enumerate(address[:1000]) if char == "/")]
        met += [f"subtree={address[:end]}" for end in ends]
    return met


def statistics(rows: Rows, question: Question) -> Pool:
    passages, length, counts = rows.one(
        f"SELECT passages, length, ARRAY(SELECT (SELECT count(*) FROM postings WHERE {OURS}"
        " AND term = word) FROM unnest(%(terms)s::text[]) WITH ORDINALITY AS asked (word, place)"
        f" ORDER BY place) FROM tenants WHERE {OURS}",
        terms=question.terms,
    )
    held = zip(question.terms, counts, strict=True)
    return Pool((), passages, length, {term: count for term, count in held if count})


def promising(
    rows: Rows, question: Question, pool: Pool, limit: int, sieve: SqlFilter, vector: str | None
) -> set[int]:
    """The passages that lead by words, by meaning, and within the dates that are named."""
    depth = depth_for(limit)
    found = _by_words(rows, pool, sieve, depth)
    if vector:
        found += _leading(rows, _BY_MEANING, sieve.narrowed("true", vector=vector), depth // 3)
    if question.periods:
        dated = sieve.narrowed(
            "EXISTS (SELECT FROM unnest(%(starts)s::float8[], %(ends)s::float8[]) AS span (a, z)"
            " WHERE created BETWEEN a AND z)",
            starts=[float(start) for start, _ in question.periods],
            ends=[float(end) for _, end in question.periods],
        )
        found += _by_words(rows, pool, dated, depth) or rows.column(
            f"SELECT id << {PASSAGE_BITS} FROM entries WHERE {dated.sql}"
            f" ORDER BY created DESC, path LIMIT {depth}",
            **dated.values,
        )
    return set(found)


def _by_words(rows: Rows, pool: Pool, sieve: SqlFilter, depth: int) -> list[int]:
    if not pool.frequencies:
        return []
    odds = ((pool.passages - n + 0.5) / (n + 0.5) for n in pool.frequencies.values())
    asked = sieve.narrowed(
        "true",
        terms=list(pool.frequencies),
        rarities=[max(math.log(max(each, 1)), 1e-6) for each in odds],
        per_term=0.9 * pool.passages / max(pool.length, 1),
    )
    return _leading(rows, _BY_WORDS, asked, depth)


def _leading(rows: Rows, costs: str, sieve: SqlFilter, depth: int) -> list[int]:
    """Entries are looked up in order of cost, and only until enough have passed the sieve."""
    for most in (depth * 2, depth * 100):
        ranked = rows.column(
            f"SELECT passage FROM ({costs} ORDER BY cost, passage OFFSET 0) AS ranked, LATERAL"
            f" (SELECT FROM entries WHERE id = passage >> {PASSAGE_BITS} AND {sieve.sql} OFFSET 0)"
            f" AS passed ORDER BY cost, passage LIMIT {most}",
            **sieve.values,
        )
        found = spread(ranked, depth)
        if len(ranked) < most or item_count(found) == depth:
            break
    return found


def with_neighbours(
    rows: Rows, brain: str, found: set[int], sieve: SqlFilter, vector: str | None
) -> list[Candidate]:
    files = {passage >> PASSAGE_BITS for passage in found}
    around = surroundings(
        ((file, path), [(int(n), p) for n, p in earlier], [(int(n), p) for n, p in later])
        for file, path, earlier, later in rows.all(_RUNS, ids=list(files))
    )
    wanted = found | {file << PASSAGE_BITS for file in around.keys() - files}
    fetched = rows.all(
        "SELECT passages.id, path, heading, text, terms, label_terms, created, thread,"
        " (SELECT 1 - (vector <=> (SELECT %(vector)s::text::halfvec)) FROM vectors"
        f"  WHERE {OURS} AND passage = passages.id)"
        " FROM passages, LATERAL (SELECT path, created, thread FROM entries"
        f"  WHERE id = passages.id >> {PASSAGE_BITS} AND {sieve.sql} OFFSET 0) AS passed"
        f" WHERE {OURS} AND id = ANY(%(wanted)s::bigint[])",
        wanted=list(wanted),
        vector=vector,
        **sieve.values,
    )
    return as_candidates(brain, fetched, around)
