"""List the files that have changed since a replica last asked."""

from __future__ import annotations

import re
from dataclasses import dataclass

from byheart.model import layout
from byheart.stores.feed import PAGE_BYTES, Feed, FeedEntry
from byheart.stores.postgres.database import OURS
from byheart.stores.postgres.store import PostgresStore

_CURSOR = re.compile(r"(?P<history>[0-9a-f]+)-(?P<seq>[0-9]{1,17})-(?P<position>[0-9]{1,17})")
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


@dataclass(frozen=True)
class _Cursor:
    """How far a replica has read, and in which history. It is sent as `HISTORY-SEQ-POSITION`."""

    history: str
    """What `_history_at` gave for `seq`."""
    seq: int
    """The number of the tenant's last operation when the cursor was made."""
    position: int
    """The number of the last file change that the replica has."""

    def __str__(self) -> str:
        return f"{self.history}-{self.seq}-{self.position}"


def changes(store: PostgresStore, cursor: str | None, limit: int) -> Feed:
    """Return one page of the files changed since `cursor`, and the cursor for the next.

    A replica whose cursor is from another history is told to start again.
    """
    head = store.head
    history = _history_at(store, head.seq)
    position = _position_to_resume(store, cursor or "", history)
    after = position or 0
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
    next_cursor = _Cursor(history, head.seq, last_changed if more else head.changed)
    return Feed(reset=position is None, files=files, cursor=str(next_cursor), more=more)


def _history_at(store: PostgresStore, seq: int) -> str:
    """Return a digest that identifies the token's view of the tenant, up to one operation.

    A restored database uses its numbers again, but an operation's id is random, so the digest
    differs if that operation was lost. It also changes with a purge, and with the token's projects.
    """
    query = f"SELECT op FROM operations WHERE {OURS} AND seq = %(seq)s::bigint"
    op = store.rows.one(query, seq=seq)
    return layout.digest(f"{store.head.epoch} {store.rows.allowed} {op}".encode())[:16]


def _position_to_resume(store: PostgresStore, text: str, latest_history: str) -> int | None:
    """Return a cursor's position, or None unless it is from this tenant's present history."""
    match = _CURSOR.fullmatch(text)
    if not match:
        return None
    cursor = _Cursor(match["history"], int(match["seq"]), int(match["position"]))
    if cursor.position > store.head.changed:
        return None
    is_latest = cursor.seq == store.head.seq
    history = latest_history if is_latest else _history_at(store, cursor.seq)
    return cursor.position if cursor.history == history else None
