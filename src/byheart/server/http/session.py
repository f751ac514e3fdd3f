"""One request of one token, and what the routes may ask of wherever its brain is kept."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol

from byheart.core.access import Grant
from byheart.core.caller import Caller
from byheart.core.hosted import TokenActor
from byheart.core.results import Written
from byheart.model.changes import Actor
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.stores.feed import Feed

if TYPE_CHECKING:
    from byheart.stores.postgres.store import PostgresStore

CallerKind = Literal["person", "agent", "program"]


@dataclass(frozen=True, kw_only=True)
class Me:
    tenant: str
    role: str
    projects: list[str] | None
    """None is every project."""
    token: str
    """Its id."""
    name: str
    expires: str | None
    version: str
    """The server's."""


@dataclass(kw_only=True)
class TokenSession(ABC):
    caller: Caller
    grant: Grant
    me: Me
    ids: list[str] = field(default_factory=list)
    """The items that were asked for or given, for the access log."""

    @abstractmethod
    def work_in(self, project: str) -> None: ...

    @abstractmethod
    def once(self, key: str, request: str, act: Callable[[], Json]) -> tuple[Json, bool]:
        """Act, unless the key has been answered. True comes with an answer that is repeated."""

    @abstractmethod
    def changes(self, cursor: str | None, limit: int) -> Feed: ...

    @abstractmethod
    def purge(self, ref: str, reason: str) -> Written: ...

    def tenant(self) -> PostgresStore:
        """For what only a database keeps."""
        message = "This server has no database: it serves one local brain."
        raise Refusal("needs_database", message, "Start it with --database URL.")


class Host(Protocol):
    def visit(
        self, secret: str, door: str, verb: str, manner: CallerKind
    ) -> AbstractContextManager[TokenSession]:
        """Blocks. What a visit wrote is durable once it has ended without an exception."""

    def authenticate(self, secret: str) -> None: ...

    def check(self) -> None:
        """Raise a `Failure` if requests would fail."""

    def close(self) -> None: ...


def actor_for(manner: CallerKind, name: str, token: str) -> Actor:
    """The manner is the caller's own word. It chooses a gate, and grants nothing."""
    if manner == "person":
        return Actor(name, token)
    return (TokenActor if manner == "program" else Actor)(name, token, agent=True, remote=True)


def unauthorized(cause: str = "The token is missing, or is not one of this server's.") -> Refusal:
    return Refusal("unauthorized", cause, "Send `Authorization: Bearer TOKEN`, with a live token.")


def key_reused() -> Refusal:
    message = "That Idempotency-Key was used for a different request."
    return Refusal("key_reused", message, "Make a new random key for each write.")
