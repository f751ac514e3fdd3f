"""A write before it happens, and its record afterwards."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Actor:
    """Who is writing."""

    name: str = "owner"
    session: str = ""
    """Tells apart two conversations of one client."""
    agent: bool = False
    remote: bool = False
    """It calls through a tool or a route, where nobody can be asked and the gate is strict."""
    unattended: bool = False


@dataclass(frozen=True)
class Change:
    """One file's bytes before and after. None means that there is no file."""

    path: str
    before: bytes | None
    after: bytes | None


@dataclass(frozen=True, kw_only=True)
class ChangeSet:
    """Changes that happen together or not at all, and the item they are about."""

    verb: str
    id: str
    kind: str
    path: str
    changes: tuple[Change, ...]
    reason: str = ""
    undoes: str | None = None
    op: str | None = None
    """The id to record it under, if it is one half of an operation on two brains."""
    notes: tuple[str, ...] = ()
    """What the caller should know, a sentence each."""


@dataclass(frozen=True)
class Touch:
    """A `Change` as the ledger keeps it: hashes in place of the bytes."""

    path: str
    before: str | None
    after: str | None


@dataclass(frozen=True, kw_only=True)
class Operation:
    """One line of the ledger."""

    op: str
    seq: int
    at: str
    by: str
    verb: str
    id: str
    kind: str
    reason: str = ""
    session: str = ""
    undoes: str | None = None
    files: tuple[Touch, ...] = ()
