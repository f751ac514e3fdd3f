"""What a detector finds, and the form in which it is listed."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from byheart.jobs.consolidate.survey import Subject
from byheart.model.layout import digest
from byheart.model.secrets import redact

_TEXT_SHOWN = 300
_MEMBERS_SHOWN = 20


@dataclass(frozen=True)
class Lead:
    subjects: tuple[Subject, ...]
    evidence: str
    suggestion: str
    strength: float = 0
    """Ranks it among those of its own detector."""

    @property
    def refs(self) -> frozenset[str]:
        return frozenset(subject.ref for subject in self.subjects)


@dataclass(frozen=True)
class Member:
    id: str
    brain: str
    path: str
    kind: str
    text: str
    version: str
    project: str | None


@dataclass(frozen=True)
class Candidate:
    id: str
    """The same for the same question about the same items. Dismissing takes it."""
    detector: str
    ids: tuple[str, ...]
    evidence: str
    suggestion: str
    items: tuple[Member, ...]
    """The first twenty of `ids`."""


def key_of(question: str, lead: Lead) -> str:
    return digest(ascii([question, *sorted(lead.refs)]).encode())[:8]


def listed(detector: str, question: str, lead: Lead) -> Candidate:
    items = [subject.item for subject in lead.subjects]
    members = tuple(
        Member(i.id, i.brain, i.path, i.kind, _excerpt(subject.text), i.version, i.project)
        for subject, i in zip(lead.subjects[:_MEMBERS_SHOWN], items, strict=False)
        if i.version  # An index page has none, and is no item.
    )
    ids = tuple(item.id for item in items)
    evidence = redact(lead.evidence)
    return Candidate(key_of(question, lead), detector, ids, evidence, lead.suggestion, members)


def _excerpt(text: str) -> str:
    return text if len(text) <= _TEXT_SHOWN else f"{text[:_TEXT_SHOWN]}…"


def command(verb: str, subject: Subject, *options: str) -> str:
    """A line that is safe to paste into a shell, whatever the item's file is called."""
    return shlex.join(["byheart", verb, subject.name, *options])


def in_turn(commands: Iterable[str]) -> str:
    return " && ".join(commands)
