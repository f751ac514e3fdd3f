"""What stays out of digests: credentials, named phrases, and forgotten conversations.

Phrases and ids are recorded as hashes, so the records give nothing away.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from byheart.history import folders
from byheart.machine import stash
from byheart.machine.files import replace_private_file
from byheart.model.secrets import holds_phrase, redact

_REDACTED = "[redacted]"


def screened(text: str, phrases: Sequence[str]) -> str:
    """Return a text without its credentials, and without the lines that hold a sealed phrase."""
    return without_phrases(redact(text), phrases)


def without_phrases(text: str, phrases: Sequence[str]) -> str:
    """Return a text without the lines that hold a sealed phrase. If one spans lines, all goes."""
    for phrase in phrases:
        if holds_phrase(text, phrase):
            lines = text.split("\n")
            text = "\n".join(_REDACTED if holds_phrase(line, phrase) else line for line in lines)
            if holds_phrase(text, phrase):
                return _REDACTED
    return text


def purged_phrases() -> list[str]:
    """Return the sealed texts of purged items, which transcripts may still hold."""
    return stash.read_lines(folders.data("purged"))


def add_purged_phrases(sealed: Iterable[str]) -> None:
    """Keep these sealed texts out of every digest from now on."""
    _add_lines("purged", sealed)


def forgotten() -> set[str]:
    """Return the `fingerprint` of each forgotten conversation's id."""
    return set(stash.read_lines(folders.data("forgotten")))


def add_forgotten(ids: Iterable[str]) -> None:
    """Record that these conversations are never to be read again."""
    _add_lines("forgotten", map(fingerprint, ids))


def id_of(conversation: str, cwd: str) -> str:
    """Return the client's own id for a conversation, or a hash if that cannot name a file."""
    if re.fullmatch(r"\w[\w.-]{0,79}", conversation, re.ASCII):
        return conversation
    return fingerprint(f"{cwd} {conversation}")[:12]


def fingerprint(text: str) -> str:
    """Return a hash that stands for an id or a path."""
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:32]


def _add_lines(name: str, added: Iterable[str]) -> None:
    lines = dict.fromkeys([*stash.read_lines(folders.data(name)), *added])
    replace_private_file(Path(folders.data(name)), "".join(f"{line}\n" for line in lines).encode())
