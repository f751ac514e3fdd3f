"""The type that describes a client's instruction files: where they are and when they load."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from byheart.formats.header import ALWAYS, Activation, Header
from byheart.formats.includes import IncludeSyntax


@dataclass(frozen=True)
class RuleFiles:
    """A folder in which each exported rule has its own file."""

    folder: str
    suffix: str
    header: Callable[[Sequence[str]], list[str]]
    """Returns the frontmatter lines for a rule with these globs, or with none."""


@dataclass(frozen=True, kw_only=True)
class Format:
    """One client's instruction files."""

    name: str
    places: tuple[str, ...]
    """Patterns for its files' paths, from the folder that they cover."""
    loose: str | None = None
    """A pattern for the name of a file that is in this format whatever folder it is in."""
    keys: tuple[str, ...] = ()
    """Frontmatter keys that show a file to be in this format, whatever its name."""
    activation: Callable[[Header, str], Activation] = lambda header, name: ALWAYS
    """When a file is loaded, given its header and its name in lower case."""
    includes: IncludeSyntax | None = None
    """How its files include others, if they can."""
    page: str | None = None
    """The one file that rules are exported to together, such as AGENTS.md."""
    rule_files: RuleFiles | None = None
    """Where rules are exported one to a file. With a `page`, only rules with globs go here."""

    def folder_of(self, path: str) -> str | None:
        """Return the folder that a file applies to, or None if this client would not load it."""
        match = re.fullmatch(rf"(?:(.*?)/)??(?:{'|'.join(self.places)})", path, re.IGNORECASE)
        return (match[1] or "") if match else None
