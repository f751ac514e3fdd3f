"""The types in which a client's `plugin.py` describes byheart as a plugin of that client."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from byheart.clients.installers.installer import Document, Environ, Problem
from byheart.model import VERSION

ID = "byheart@byheart"
"""The plugin's name, and its marketplace's."""
FOLDER = "plugin"
"""Where the plugin is in the marketplace, which is byheart's repository."""
MARKETPLACE_FILE = ".claude-plugin/marketplace.json"
DESCRIPTION = "Memory and rules for coding agents. Needs the byheart program on PATH."
MANIFEST = {"name": "byheart", "version": VERSION, "description": DESCRIPTION}
SERVER = {"command": "byheart", "args": ["mcp"]}


@dataclass(frozen=True)
class Installed:
    """The plugin, as a client has it."""

    root: Path
    """The folder that the client loads it from."""
    disabled_by: Path | None = None
    """The file that switches it off, if one does."""


@dataclass(frozen=True)
class Plugin:
    """How byheart is a plugin of one client."""

    folder: str
    """The plugin's folder in byheart's repository."""
    hooks_file: str
    """This client's hooks, from that folder."""
    manifests: Callable[[], Mapping[str, object]]
    """The other JSON files that the client reads there, by their paths."""
    find: Callable[[Environ, Path | None], Installed | None]
    """The installed plugin, for a conversation that starts in a folder or in no project."""
    records: Callable[[Environ], Sequence[Path]]
    """The files, apart from its settings, in which the client keeps track of plugins."""
    install: str
    """The command that installs it, once the client knows where it comes from."""
    enable: str
    uninstall: str
    documents: Callable[[Environ, str], Sequence[Document]] = lambda environ, python: ()
    """The settings that setup adds beside it, because a plugin cannot carry them."""
    notes: Sequence[str] = ()
    """What to tell the user after adding those."""
    matchers: Callable[[str], str] = lambda matcher: matcher
    """Turns one of setup's matchers into the plugin's."""
    obstacles: Callable[[Environ, Installed], Sequence[Problem]] = lambda environ, installed: ()
    """What keeps the hooks of a plugin that is enabled from running."""
    ask_client: Callable[[Environ, str], Sequence[Problem]] = lambda environ, cwd: ()
    """Starts the client in a folder, to learn of any more that its files do not show."""
