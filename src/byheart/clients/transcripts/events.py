"""What a transcript holds, in terms that no client owns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from pathlib import Path

from byheart.clients.transcripts.typed import typed_words
from byheart.guard.action import Action

Mark = tuple[int, int]
"""A place in a file: the byte offset and number of a line, or a record's number and 0."""

START: Mark = (0, 1)
_YEAR_3000 = 32_503_680_000


@dataclass(frozen=True)
class Position:
    """Where and when something happened. What the transcript does not say is empty."""

    conversation: str
    cwd: str
    at: float | None
    mark: Mark


@dataclass(frozen=True)
class UserMessage:
    """A message that the owner typed."""

    position: Position
    text: str


@dataclass(frozen=True)
class ToolCall:
    """A tool call by the agent."""

    position: Position
    action: Action


Event = UserMessage | ToolCall


@dataclass
class Reading:
    """One pass over one file."""

    path: Path
    actions: bool = True
    """Whether tool calls are wanted, as well as messages."""
    position: Mark = START
    """Where a format that `resumes` begins, and how far it has got."""
    skipped: Counter[str] = field(default_factory=Counter)
    """Lines or records, by cause: torn, huge or unknown."""
    advance: Callable[[int], None] | None = None
    """Told now and then how many bytes of the file are behind."""


class Layout(IntEnum):
    """How a transcript is laid out. Formats are tried on a file in this order."""

    DOCUMENT = 1
    """One JSON document or a database, which its first bytes give away."""
    MARKDOWN = 2
    """Tried before JSON lines, because Markdown can quote JSON while JSON escapes Markdown."""
    JSON_LINES = 3


@dataclass(frozen=True)
class Format:
    """One kind of transcript file."""

    name: str
    layout: Layout
    recognises: Callable[[bytes], bool]
    """Given the head of a file."""
    read: Callable[[Reading], Iterator[Event]]
    find: Callable[[Mapping[str, str], Path], Iterator[Path]]
    """Its files on this machine, given the environment and the project's folder."""

    @property
    def resumes(self) -> bool:
        """Whether its files only grow, and can be read from any line on."""
        return self.layout is Layout.JSON_LINES


def said(position: Position, text: str) -> Iterator[UserMessage]:
    """The message, unless the owner typed none of it."""
    if words := typed_words(text):
        yield UserMessage(position, words)


def moment(value: object) -> float | None:
    """Seconds since 1970, from an ISO time or from milliseconds."""
    try:
        if isinstance(value, int | float):
            seconds = value / 1000
        else:
            seconds = datetime.fromisoformat(str(value)).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    return seconds if 0 < seconds < _YEAR_3000 else None


def origin(path: Path, position: Position) -> str:
    """The file, with the line or else the conversation."""
    line = position.mark[1]
    return f"{path}:{line}" if line else f"{path}#{position.conversation}"
