"""List the files that have changed since a replica last asked."""

from __future__ import annotations

from byheart.model import layout
from byheart.stores.feed import PAGE_BYTES, Feed, FeedEntry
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
    """Return one page of the files changed since `cursor`, and the cursor for the next.

    A cursor is `VIEW-POSITION`. The view changes with a purge or with the token's projects, and
    the replica is then told to start again.
    """
    head = store.head
    view = layout.digest(f"{head.epoch} {store.rows.allowed}".encode())[:16]
    cursor_view, _, position = (cursor or "").partition("-")
    is_valid = cursor_view == view and _is_count(position) and int(position) <= head.changed
    after = int(position) if is_valid else 0
    rows = []
    if after != head.changed:
        rows = store.rows.all(_PAGE, after=after, head=head.changed, limit=limit + 1)
    files = []
    last_changed = after
    for changed, path, data, purged, at, bytes_before in rows[:limit]:
        if bytes_before < PAGE_BYTES:
            files.append(FeedEntry.of(path, data, purged, at))
            last_changed = changed
    more = len(files) < len(rows)
    return Feed(
        reset=not is_valid,
        files=files,
        cursor=f"{view}-{last_changed if more else head.changed}",
        more=more,
    )


def _is_count(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) < 18
