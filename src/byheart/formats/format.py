"""What a format declares about itself."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from byheart.formats.header import ALWAYS, Activation, Header


@dataclass(frozen=True)
class RuleFiles:
    """A folder in which each exported rule has its own file."""

    folder: str
    suffix: str
    header: Callable[[Sequence[str]], list[str]]
    """The frontmatter lines for a rule with these globs, or with none."""


@dataclass(frozen=True, kw_only=True)
class Format:
    """One client's instruction files."""

    name: str
    places: tuple[str, ...]
    """Patterns for its files' paths, from the folder that they cover."""
    loose: str | None = None
    """A pattern for the name of a file that is its own wherever it lies."""
    keys: tuple[str, ...] = ()
    """Frontmatter keys that give away a file of its own under any name."""
    activation: Callable[[Header, str], Activation] = lambda header, name: ALWAYS
    """When a file is loaded, given its header and its name in lower case."""
    includes: str | None = None
    """A pattern whose group is the path of a file that is pulled in."""
    page: str | None = None
    """The file that holds an export's block."""
    rule_files: RuleFiles | None = None
    """Where there is a page as well, these are only for rules with globs."""

    def folder_of(self, path: str) -> str | None:
        """The folder that a file covers, or None if it is in none of this format's places."""
        found = re.fullmatch(rf"(?:(.*?)/)??(?:{'|'.join(self.places)})", path, re.IGNORECASE)
        return (found[1] or "") if found else None


AT_PATH = r"(?<![^\s(*_])@((?:\\ |[^\s`\"'()<>,;*])+)"
