"""The pages in which a server tells a replica what has changed."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from byheart.model.item import stamp

PAGE_BYTES = 1536 * 1024
"""A page ends once it holds this much. With one more item, in base64, it is under 4 MiB."""


@dataclass(frozen=True)
class FedFile:
    path: str
    data: str | None
    """In base64. None means that the file is gone."""
    purged: bool
    """It is the record of a purge, so copies of what has gone must be destroyed."""
    at: str

    @staticmethod
    def of(path: str, data: bytes | None, purged: bool, at: datetime) -> FedFile:
        text = None if data is None else b64encode(data).decode()
        return FedFile(path, text, purged, stamp(at, "microseconds"))


@dataclass(frozen=True, kw_only=True)
class Feed:
    reset: bool
    """What the replica holds is void, and these pages start again from nothing."""
    files: Sequence[FedFile]
    cursor: str
    more: bool
