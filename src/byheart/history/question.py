"""The question that a search of conversations takes."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """What to look for, and where."""

    text: str
    sites: Sequence[int]
    limit: int
    since: str = "0"
    until: str = "9"
    """Times as digests write them. Both ends count."""
