"""What a detector finds, and the form in which it is listed."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from byheart.jobs.consolidate.inventory import Entry
from byheart.model.layout import digest
from byheart.model.secrets import redact

_TEXT_SHOWN = 300
_MEMBERS_SHOWN = 20


@dataclass(frozen=True)
class Detection:
    """What a detector found: the entries concerned, the evidence, and a suggested fix."""

    entries: tuple[Entry, ...]
    evidence: str
    suggestion: str
    strength: float = 0
    """Ranks it among those of its own detector."""

    @property
    def refs(self) -> frozenset[str]:
        """The `brain:id` of each item that it concerns."""
        return frozenset(entry.ref for entry in self.entries)


@dataclass(frozen=True)
class Member:
    """One of a candidate's items, as the report shows it."""

    id: str
    brain: str
    path: str
    kind: str
    text: str
    version: str
    project: str | None


@dataclass(frozen=True)
class Candidate:
    """A detection as the report shows it. The fields are the keys of its JSON."""

    id: str
    """What `--dismiss` takes. It stays the same for the same question about the same items."""
    detector: str
    ids: tuple[str, ...]
    evidence: str
    suggestion: str
    items: tuple[Member, ...]
    """The first twenty of `ids`."""


def candidate_id(question: str, detection: Detection) -> str:
    """Return a short id that depends only on the question and the items."""
    return digest(ascii([question, *sorted(detection.refs)]).encode())[:8]


def as_candidate(detector: str, question: str, detection: Detection) -> Candidate:
    """Return a detection in the form that the report shows."""
    items = [entry.item for entry in detection.entries]
    members = tuple(
        Member(i.id, i.brain, i.path, i.kind, _excerpt(entry.text), i.version, i.project)
        for entry, i in zip(detection.entries[:_MEMBERS_SHOWN], items, strict=False)
        if i.version  # An index page has none, and is no item.
    )
    ids = tuple(item.id for item in items)
    evidence = redact(detection.evidence)
    return Candidate(
        candidate_id(question, detection), detector, ids, evidence, detection.suggestion, members
    )


def _excerpt(text: str) -> str:
    return text if len(text) <= _TEXT_SHOWN else f"{text[:_TEXT_SHOWN]}…"


def command(verb: str, entry: Entry, *options: str) -> str:
    """Return a byheart command on this entry, quoted so that it is safe to paste into a shell."""
    return shlex.join(["byheart", verb, entry.name, *options])


def chain_commands(commands: Iterable[str]) -> str:
    """Join commands into one shell line that stops at the first failure."""
    return " && ".join(commands)
