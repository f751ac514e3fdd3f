"""The input and the output of parsing a file for import."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from byheart.model.frontmatter import Value

PERSONAL = "personal"
"""The tag of an item that stays out of a repository's files."""


@dataclass(frozen=True)
class Source:
    """A file to parse. Its path is from the project root, or from `~`, or absolute."""

    path: str
    text: str

    @property
    def name(self) -> str:
        """The file's name, without its folder."""
        return self.path.rpartition("/")[2]


@dataclass(frozen=True)
class Draft:
    """An item that has been read from a file and is not in a brain yet."""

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
    """Whether it is a row of data, which is never taken for a new wording of a similar one."""
    exported: bool = False
    """Whether it was read from a block that `export` wrote."""


@dataclass(frozen=True)
class Skipped:
    """A file or a line that an import left out, and why."""

    path: str
    cause: str
    line: int | None = None


@dataclass(frozen=True)
class Reading:
    """Everything that was read from one file."""

    drafts: tuple[Draft, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    includes: tuple[str, ...] = ()
    """The paths of the files that it includes, as written in it."""
    scope: Mapping[str, Value] = field(default_factory=dict)
    """The fields that say where its items apply."""
    pushed: bool = True
    """Whether its client loads it without the model or the user asking for it."""
