"""One thing that `lint` has to say."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    brain: str
    path: str
    code: str
    cause: str
    fix: str
    line: int | None = None
    is_hint: bool = False
    """It would be better otherwise, but works as it is."""
