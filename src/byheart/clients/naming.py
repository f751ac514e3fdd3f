"""Name several clients in a help text or a message."""

from __future__ import annotations

from collections.abc import Iterable

from byheart.clients import known


def in_prose(names: Iterable[str], conjunction: str) -> str:
    """Return names as a sentence lists them, such as "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def transcript_writers() -> str:
    """Return the titles of all whose transcripts byheart reads, as "a, b or c"."""
    return in_prose(sorted(map(known.title, known.with_transcripts())), "or")
