"""What a transcript holds, in terms that no client owns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, IntEnum
from pathlib import Path

from byheart.clients.transcripts.typed import typed_words
from byheart.guard.action import Action
from byheart.guard.result import Result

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
    branch: str = ""


class Channel(Enum):
    """Where the owner typed a message."""

    PROMPT = "as a prompt"
    REFUSAL = "when refusing a tool call"
    QUEUED = "while the agent worked"
    ARGUMENTS = "after a slash command"
    ANSWER = "as their own answer to the agent's question"


@dataclass(frozen=True)
class UserMessage:
    """A message that the owner typed."""

    position: Position
    text: str
    channel: Channel = Channel.PROMPT


@dataclass(frozen=True)
class AgentMessage:
    """What the agent wrote to the owner: no thinking, and nothing of a subagent's."""

    position: Position
    text: str


@dataclass(frozen=True)
class ToolCall:
    """A tool call by the agent."""

    position: Position
    action: Action
    call_id: str = ""


@dataclass(frozen=True)
class CommandResult:
    """How an earlier shell command ended. With `prose`, also that an edit was not made."""

    position: Position
    call_id: str
    result: Result


Event = UserMessage | AgentMessage | ToolCall | CommandResult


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
    """Called now and then with the number of bytes read so far."""
    prose: bool = False
    """Whether the agent's messages and to-do lists are wanted. They need `actions` too."""
    changed_since: float = 0
    """A database may leave out the conversations that have not changed since this time."""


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
    """Says whether a file that begins with these bytes is in this format."""
    read: Callable[[Reading], Iterator[Event]]
    find: Callable[[Mapping[str, str], Path], Iterator[Path]]
    """Yields its files on this machine, given the environment and the project's folder."""
    shared_folder: str = ""
    """A folder that holds other files too, which are passed over without complaint."""

    @property
    def resumes(self) -> bool:
        """Whether its files only grow, and can be read from any line on."""
        return self.layout is Layout.JSON_LINES


def user_message(
    position: Position, text: str, channel: Channel = Channel.PROMPT
) -> Iterator[UserMessage]:
    """Yield what the owner typed of a text as a message, or nothing if they typed none of it."""
    if words := typed_words(text):
        yield UserMessage(position, words, channel)


def agent_message(position: Position, text: str) -> Iterator[AgentMessage]:
    """Yield a text as the agent's message, or nothing if it is blank."""
    if text.strip():
        yield AgentMessage(position, text.strip())


def epoch_seconds(value: object) -> float | None:
    """Return the seconds since 1970 of an ISO time or of milliseconds; None for anything else."""
    try:
        if isinstance(value, int | float):
            seconds = value / 1000
        else:
            seconds = datetime.fromisoformat(str(value)).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
    return seconds if 0 < seconds < _YEAR_3000 else None


def origin(path: Path, position: Position) -> str:
    """Return where something stands, as FILE:LINE or else FILE#CONVERSATION."""
    _, line = position.mark
    return f"{path}:{line}" if line else f"{path}#{position.conversation}"
