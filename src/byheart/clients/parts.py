"""What a client's folder holds. Each protocol here describes one module of that folder.

`__init__.py` and `setup.py` are required. Any other module switches its feature on by being there.
The hook imports `__init__.py`, `loaded.py`, `output.py` and `memory.py`, so those import nothing
slow.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from byheart.clients.events import Answer, Event
from byheart.clients.installers.installer import Installer
from byheart.clients.installers.plugin import Plugin
from byheart.clients.installers.switches import FileSwitch, Switch
from byheart.clients.transcripts.events import Format
from byheart.model.json_object import Json

Environ = Mapping[str, str]


class Adapter(Protocol):
    """`__init__.py`: how the client and the hook talk."""

    TITLE: str
    """The client's name as its makers write it."""
    PROGRAMS: tuple[str, ...]
    """The commands that start it, the usual one first."""

    def read(self, payload: Json, environ: Environ) -> Event:
        """Return the event that a hook payload describes, or raise ValueError."""

    def write(self, event: Event, answer: Answer, payload: Json) -> dict[str, object]:
        """Return the JSON that gives the client this answer."""

    def folder(self, environ: Environ) -> str:
        """Return the folder of the user's config. Skills go in `skills/` there."""

    def config_files(self, environ: Environ, project_root: str) -> list[str]:
        """Return every file, present or not, that holds the hooks or could switch them off."""


class PrivateMemory(Protocol):
    """More of `__init__.py`, for a client whose row in `known.py` has a `memory_folder`."""

    def is_private_memory(self, path: str, environ: Environ) -> bool:
        """Return whether a path is in the memory that the client keeps for itself."""


class Setup(Protocol):
    """`setup.py`: what `byheart setup` writes, and what `byheart doctor` looks for."""

    INSTALLER: Installer


class AsPlugin(Protocol):
    """`plugin.py`: byheart as a plugin that the client installs by itself."""

    PLUGIN: Plugin


class Transcripts(Protocol):
    """`transcripts.py`: its records of past conversations, for `learn` and `replay`."""

    FORMATS: Sequence[Format]


class Loaded(Protocol):
    """`loaded.py`: the instruction files that it reads, whose rules need not be shown again."""

    def instruction_texts(self, root: str, cwd: str, environ: Environ) -> Iterable[str]:
        """Return the text of each file that it is sure to read when it starts in `cwd`."""


class Output(Protocol):
    """`output.py`: how the hook changes a tool's result, to keep forbidden files out of it."""

    def read(self, payload: Json) -> str:
        """Return the output in a payload that follows a tool."""

    def replace(self, reply: dict[str, object], payload: Json, output: str) -> dict[str, object]:
        """Return the hook's reply, with this output for the model in place of the tool's."""


class Memory(Protocol):
    """`memory.py`: its memory of each project, which `byheart adopt` moves into the brain."""

    SHARED_BY_WORKTREES: bool
    """Whether all the worktrees of a repository have one memory."""
    SETTING_FILE: str
    """The project's JSON config that lets it write to the brain, from the project's root."""
    SETTING_KEYS: tuple[str, ...]
    """The keys that lead to that setting."""
    SETTING_IS_LIST: bool
    """Whether the setting is a list of folders, and not one folder."""

    def default_folder(self, root: str, environ: Environ) -> str:
        """Return the folder that it gives a project's memory unless a setting names another."""

    def current_folder(self, root: str, environ: Environ) -> str | None:
        """Return the folder that it uses for a project now, or None if memory is switched off."""

    def unread_lines(self, lines: list[str], index: str) -> list[str]:
        """Return those of `lines` that it does not load from a MEMORY.md with the text `index`."""


@dataclass(frozen=True)
class Launch:
    """How to start a client so that it answers one question from standard input."""

    arguments: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    """To add to the environment."""


class Judge(Protocol):
    """`judge.py`: how `learn --judge` asks it a question."""

    def launch(self, program: str, folder: Path) -> Launch:
        """Return how to run `program` with its tools and hooks off, in this empty folder."""


class Switches(Protocol):
    """`switches.py`: the settings that keep the client from running byheart's hooks."""

    def switches_in(self, environ: Environ, project: Path | None) -> Sequence[Switch | FileSwitch]:
        """Return the switches for a conversation that starts in a folder, or in no project."""
