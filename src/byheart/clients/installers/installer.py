"""The types in which a client's `setup.py` describes its config."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from byheart.model.refusal import Refusal

Environ = Mapping[str, str]
Memo = dict[str, Any]
"""What a document must remember from setup to undo it exactly. It is kept as JSON."""


@dataclass(frozen=True)
class Problem:
    """Something that keeps byheart from working in a client, as `doctor` reports it."""

    code: str
    cause: str
    fix: str


@dataclass(frozen=True)
class Hook:
    """One of byheart's hooks, as a config has it."""

    entry: object
    argv: Sequence[str]
    program: str


@dataclass(frozen=True)
class Contents:
    """What a config holds of byheart."""

    hooks: Mapping[str, Hook] = field(default_factory=dict)
    """By event, or by `EVENT:MATCHER` for an event's further entry."""
    server: Sequence[str] = ()
    """The MCP server's command line."""


class Document(Protocol):
    """One config file. Each method raises ValueError for a text that it cannot make sense of."""

    @property
    def path(self) -> Path:
        """Where the file is."""

    def install(self, text: str, memo: Memo) -> str:
        """Return the text with byheart in it, noting in `memo` what a removal must know."""

    def remove(self, text: str, memo: Memo) -> str:
        """Return the text without byheart."""

    def contents(self, text: str) -> Contents:
        """Return what the text holds of byheart."""


@dataclass(frozen=True)
class Installer:
    """How byheart is put into one client."""

    documents: Callable[[Environ, str], Sequence[Document]]
    """The files to edit, given the interpreter."""
    before_tool: str
    """The key in `Contents.hooks` of the hook that runs before a tool."""
    probe: Callable[[str, str], Mapping[str, object]]
    """A payload for that hook, given a working folder and a shell line."""
    transcripts: Callable[[Environ], Sequence[tuple[Path, str]]]
    """Folders, each with a glob, whose newest file shows when the client was last used."""
    result_hooks: Sequence[str] = ()
    """The keys in `Contents.hooks` of the hooks that report how a command ended. The first
    release's setup wrote none of them, so a config without them is not broken."""
    search_hooks: Sequence[str] = ()
    """The same, of any hooks that are there only to see what a search found."""
    obstacles: Callable[[Environ], Sequence[Problem]] = lambda environ: ()
    """What keeps hooks that are installed from running."""
    other_folders: Callable[[Environ], Sequence[Path]] = lambda environ: ()
    """Any more folders that show that the client is on this machine."""
    notes: Sequence[str] = ()
    """What to tell the user after a setup that changed something."""
    removal_notes: Sequence[str] = ()
    """The same, after a removal."""


def unreadable(path: Path, cause: object) -> Refusal:
    """Return the refusal for a config file that cannot be read."""
    return Refusal(
        "unreadable_config",
        f"{path} cannot be read: {cause}.",
        "Repair the file or move it aside, then run `byheart setup` again.",
    )
