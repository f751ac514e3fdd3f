"""One request made with a token, and what it can ask of the place where its brain is kept."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from byheart.core.access import Grant
from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.stores.feed import Feed


@dataclass(frozen=True, kw_only=True)
class Me:
    """Whom a token stands for."""

    tenant: str
    role: str
    projects: list[str] | None
    """None means every project."""
    token: str
    """The token's id, which is no secret."""
    name: str
    expires: str | None
    version: str
    """The server's version."""


@dataclass(frozen=True, kw_only=True)
class AccessQuery:
    """Which lines of the access log to return. A filter that is None matches every line."""

    limit: int
    before: int | None
    token: str | None
    verb: str | None
    id: str | None
    since: datetime | None


class KeyedAnswer(NamedTuple):
    """The answer to a write that came with an idempotency key."""

    answer: Json
    is_replay: bool


@dataclass(kw_only=True)
class TokenSession(ABC):
    """One request of one token. A tenant in PostgreSQL and a local brain each have their own."""

    caller: Caller
    grant: Grant
    me: Me
    ids: list[str] = field(default_factory=list)
    """The items that were asked for or returned, for the access log."""

    @abstractmethod
    def work_in(self, project: str) -> None:
        """Take this as the project that the caller is working in."""

    @abstractmethod
    def once(self, key: str, digest: str, write: Callable[[], Json]) -> KeyedAnswer:
        """Call `write`, unless this idempotency key has an answer already.

        `digest` identifies the request. A key that was used with another digest is refused.
        """

    @abstractmethod
    def changes(self, cursor: str | None, limit: int) -> Feed:
        """Return the files that have changed since the cursor."""

    @abstractmethod
    def purge(self, ref: str, reason: str) -> Written:
        """Destroy an item and its history."""

    def accesses(self, query: AccessQuery) -> list[Json]:
        """Return lines of the access log, newest first."""
        raise _needs_database()

    def pack(self) -> bytes:
        """Return the brain and its history as a bundle."""
        raise _needs_database()

    def keep_part(self, upload: str, part: int, data: bytes) -> None:
        """Store one part of a bundle that is being uploaded."""
        raise _needs_database()

    def unpack(self, upload: str, parts: int) -> Json:
        """Fill an empty tenant from an upload. Return the numbers of `files` and `operations`."""
        raise _needs_database()


def _needs_database() -> Refusal:
    message = "This server has no database: it serves one local brain."
    return Refusal("needs_database", message, "Start it with --database URL.")
