"""The files that have changed since a replica last asked."""

from __future__ import annotations

from byheart.model import layout
from byheart.stores.feed import PAGE_BYTES, FedFile, Feed
from byheart.stores.postgres.database import OURS
from byheart.stores.postgres.store import PostgresStore

_MAY_SEE = "(%(allowed)s::text[] IS NULL OR projects <@ %(allowed)s::text[])"
_PAGE = f"""
    SELECT changed, path, CASE WHEN seen AND before < {PAGE_BYTES} THEN data END, purged, at, before
    FROM (
        SELECT *, sum(size) OVER (ORDER BY changed) - size AS before
        FROM (
            SELECT changed, path, data, purged, at, {_MAY_SEE} AS seen,
                200 + CASE WHEN {_MAY_SEE} THEN coalesce(length(data), 0) ELSE 0 END AS size
            FROM files WHERE {OURS} AND changed > %(after)s::bigint AND changed <= %(head)s::bigint
                AND (%(allowed)s::text[] IS NULL OR ever && %(allowed)s::text[])
            ORDER BY changed LIMIT %(limit)s::bigint) AS changes) AS sized
    ORDER BY changed
"""
"""A file that the token could once see, and no longer can, is given as deleted."""


def changes(store: PostgresStore, cursor: str | None, limit: int) -> Feed:
    head = store.head
    view = layout.digest(f"{head.epoch} {store.rows.allowed}".encode())[:16]
    known, *rest = (cursor or "").split("-")
    after = int(rest[0]) if known == view and len(rest) == 1 and _is_count(rest[0]) else None
    reset = after is None or after > head.changed
    after = 0 if reset else after
    found = []
    if after != head.changed:
        found = store.rows.all(_PAGE, after=after, head=head.changed, limit=limit + 1)
    page = [row for row in found[:limit] if row[-1] < PAGE_BYTES]
    more = len(page) < len(found)
    return Feed(
        reset=reset,
        files=[FedFile.of(*row[1:-1]) for row in page],
        cursor=f"{view}-{page[-1][0] if more else head.changed}",
        more=more,
    )


def _is_count(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) < 18
