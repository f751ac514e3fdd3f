"""What goes into reading a file, and what comes out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from byheart.model.frontmatter import Value

PERSONAL = "personal"
"""The tag of an item that stays out of a repository's files."""


@dataclass(frozen=True)
class Source:
    """A file's text. Its path is from the project root, or from `~`, or absolute."""

    path: str
    text: str

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True)
class Draft:
    """An item before it has a place in a brain."""

    text: str
    fields: Mapping[str, Value]
    origin: str
    """The file that it was read from."""
    line: int = 0
    id: str | None = None
    extra: Mapping[str, Value] = field(default_factory=dict)
    """Fields that belong to another tool."""
    collection: str | None = None
    record: bool = False
    """It is a row of data: kept as it is, however like another it may be."""
    exported: bool = False
    """It stands in a block that `export` wrote."""


@dataclass(frozen=True)
class Skipped:
    """Something that was left out, and why."""

    path: str
    cause: str
    line: int | None = None


@dataclass(frozen=True)
class Reading:
    drafts: tuple[Draft, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    includes: tuple[str, ...] = ()
    """The files that it pulls in, as it spells them."""
    scope: Mapping[str, Value] = field(default_factory=dict)
    """The fields that say where it holds, which the files that it pulls in inherit."""
    pushed: bool = True
    """Whether its client shows it unasked."""
