"""Corrections that the owner had to give again although the rule existed."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from byheart.machine import places, stash
from byheart.model.item import stamp

if TYPE_CHECKING:
    from byheart.core.caller import Caller
    from byheart.jobs.learn.extracting import Occurrence


def _file(caller: Caller) -> str:
    return places.state("brains", places.key(caller.settings.brain), "repeats")


def repeated(caller: Caller) -> dict[str, list[dict[str, str]]]:
    """Return, by rule ref, when and where the owner repeated it, as of the last `learn`."""
    return {
        ref: [
            {"at": stamp(datetime.fromtimestamp(at, UTC)), "origin": origin}
            for at, origin in sorted(conversations.values())
        ]
        for ref, conversations in (stash.load(_file(caller)) or {}).items()
    }


def record(caller: Caller, repeats: Iterable[tuple[str, Occurrence]]) -> None:
    """Store these repeats. Earlier ones are kept, since clients delete old transcripts."""
    known = stash.load(_file(caller)) or {}
    for ref, occurrence in repeats:
        known.setdefault(ref, {}).setdefault(
            occurrence.conversation, (occurrence.at, occurrence.origin)
        )
    if known:
        stash.save(_file(caller), known)
