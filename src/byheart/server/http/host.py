"""Where the server's brains are kept: the interface that `hosted` and `local` both implement."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Literal, Protocol

from byheart.core.write import TokenActor
from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.server.operations.session import TokenSession

CallerKind = Literal["person", "agent", "program"]
"""What the caller says it is. This chooses how strict the gate is, and grants nothing."""


class Host(Protocol):
    """The brains behind a server. Every method blocks."""

    def session(
        self, secret: str, door: str, verb: str, kind: CallerKind
    ) -> AbstractContextManager[TokenSession]:
        """Open a session for one request. `door` and `verb` go to the access log.

        What a session wrote is durable once it has ended without an exception.
        """

    def authenticate(self, secret: str) -> None:
        """Refuse a secret that is not that of a live token."""

    def check(self) -> None:
        """Raise a `Failure` if requests would fail."""

    def close(self) -> None:
        """Release connections, files and threads."""


def actor_for(kind: CallerKind, name: str, token_id: str) -> Actor:
    """Return the actor that a token's writes are recorded under."""
    if kind == "person":
        return Actor(name, token_id)
    if kind == "program":
        return TokenActor(name, token_id, agent=True, remote=True)
    return Actor(name, token_id, agent=True, remote=True)


def unauthorized(cause: str = "The token is missing, or is not one of this server's.") -> Refusal:
    """Return the refusal of a token that cannot be used."""
    return Refusal("unauthorized", cause, "Send `Authorization: Bearer TOKEN`, with a live token.")


def key_reused() -> Refusal:
    """Return the refusal of an idempotency key that belongs to another request."""
    message = "That Idempotency-Key was used for a different request."
    return Refusal("key_reused", message, "Make a new random key for each write.")
