"""The type in which `lint` reports a problem."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A problem with one file of a brain, and how to fix it."""

    brain: str
    path: str
    code: str
    cause: str
    fix: str
    line: int | None = None
    is_hint: bool = False
    """Whether the file works as it is, so that this is only a suggestion."""
