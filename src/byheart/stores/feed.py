"""The change feed: the pages in which a server tells a replica which files have changed."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from byheart.model.item import stamp

PAGE_BYTES = 1536 * 1024
"""A page ends once it holds this much. With one more item, in base64, it is under 4 MiB."""


@dataclass(frozen=True)
class FeedEntry:
    """One changed file in the feed."""

    path: str
    data: str | None
    """In base64. None means that the file is gone."""
    purged: bool
    """Whether this is a purge's tombstone, so the replica must destroy its copies of the item."""
    at: str

    @staticmethod
    def of(path: str, data: bytes | None, purged: bool, at: datetime) -> FeedEntry:
        """Build an entry from a file's bytes, or from None for a file that is gone."""
        text = None if data is None else b64encode(data).decode()
        return FeedEntry(path, text, purged, stamp(at, "microseconds"))


@dataclass(frozen=True, kw_only=True)
class Feed:
    """One page of the feed. If `more` is true, the replica asks again with `cursor`."""

    reset: bool
    """Whether the replica must discard what it holds, because the feed starts again."""
    files: Sequence[FeedEntry]
    cursor: str
    more: bool
