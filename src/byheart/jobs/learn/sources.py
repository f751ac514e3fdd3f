"""The transcripts that `learn` and `replay` go through, and the project that each belongs to."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from byheart.clients.transcripts import table
from byheart.clients.transcripts.events import START, Event, Mark, Reading
from byheart.clients.transcripts.table import Transcript
from byheart.core.caller import Caller
from byheart.machine.projects import Place
from byheart.model.scope import GLOBAL, slug

_LONGEST_PATH = 1024

Progress = Callable[[str, int, int], None]
"""Told the stage, how much of it is done, and of how much."""


def transcripts(caller: Caller, files: Sequence[str] = ()) -> list[Transcript]:
    if files:
        return table.named(files, caller.cwd)
    project = caller.place.root or caller.cwd
    return table.on_this_machine(os.environ, Path(project))


def folder_of(caller: Caller, cwd: str) -> str:
    """A transcript's working folder as a path of this machine, or the caller's if it gives none."""
    if cwd[1:3] in (":\\", ":/") and not os.path.isabs(cwd):
        cwd = "/" + cwd.replace("\\", "/")
    is_sound = os.path.isabs(cwd) and cwd.isprintable() and len(cwd) < _LONGEST_PATH
    return cwd if is_sound else caller.cwd


def place_of(caller: Caller, cwd: str) -> Place:
    """A folder that is gone, or is another machine's, counts as the project that it names."""
    cwd = folder_of(caller, cwd)
    place = caller.book.projects.locate(cwd)
    if place.root or os.path.isdir(cwd):
        return place
    known = caller.book.projects.names()
    if caller.project:
        known[slug(caller.project)] = caller.project
    names = [name for name in reversed(cwd.replace("\\", "/").split("/")) if name]
    gone = Place(None)
    gone.project = next((known[slug(name)] for name in names if slug(name) in known), None)
    if names and not gone.project and slug(names[0]) != GLOBAL:
        gone.project = names[0][:128]
    return gone


class Pass:
    """Reads transcripts one after another, and keeps count."""

    def __init__(self, every: Sequence[Transcript], progress: Progress | None = None) -> None:
        self.skipped: Counter[str] = Counter(torn=0, huge=0, unknown=0)
        self.unreadable: list[str] = []
        self.reached: Mark = START
        """Where the last reading ended."""
        self._progress = progress
        self._total = sum(each.size for each in every)
        self._behind = 0

    def events(self, source: Transcript, actions: bool, start: Mark = START) -> Iterator[Event]:
        reading = Reading(source.path, actions, start, self.skipped, self._advance)
        try:
            yield from source.format.read(reading)
        except OSError as error:
            self.unreadable.append(f"{source.path} was skipped: {error.strerror or error}.")
        self.reached = reading.position
        self.pass_over(source)

    def pass_over(self, source: Transcript) -> None:
        self._behind += source.size
        self._advance(0)

    def _advance(self, size: int) -> None:
        if self._progress:
            self._progress("Reading", min(self._behind + size, self._total), self._total)
