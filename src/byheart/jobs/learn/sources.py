"""The transcripts that `learn` and `replay` go through, and the project that each belongs to."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from byheart.clients.transcripts import table
from byheart.clients.transcripts.events import START, Event, Mark, Reading
from byheart.clients.transcripts.table import Transcript
from byheart.core.caller import Caller
from byheart.machine import places
from byheart.machine.projects import Place
from byheart.model.scope import GLOBAL, slug

_LONGEST_PATH = 1024

Progress = Callable[[str, int, int], None]
"""A callback that takes the name of a stage, the amount done, and the total."""


def transcripts(caller: Caller, files: Sequence[str] = ()) -> list[Transcript]:
    """Return the transcripts in the named files and folders, or else all on this machine."""
    if files:
        return table.named(files, caller.cwd)
    project = caller.place.root or caller.cwd
    return table.on_this_machine(os.environ, Path(project))


def folder_of(caller: Caller, cwd: str) -> str:
    """Return a transcript's working folder as a local path, or the caller's if it is unusable."""
    if cwd[1:3] in (":\\", ":/") and not os.path.isabs(cwd):
        cwd = "/" + cwd.replace("\\", "/")
    is_usable = os.path.isabs(cwd) and cwd.isprintable() and len(cwd) < _LONGEST_PATH
    return cwd if is_usable else caller.cwd


def place_of(caller: Caller, cwd: str) -> Place:
    """Return the place, and so the project, that a transcript's working folder belongs to.

    For a folder that does not exist here, the project is guessed from the names in its path.
    """
    cwd = folder_of(caller, cwd)
    place = caller.book.projects.locate(cwd)
    if place.root or os.path.isdir(cwd):
        return place
    known = caller.book.projects.names()
    if caller.project:
        known[slug(caller.project)] = caller.project
    names = [name for name in reversed(cwd.replace("\\", "/").split("/")) if name]
    guessed = Place(None)
    guessed.project = next((known[slug(name)] for name in names if slug(name) in known), None)
    if not guessed.project:
        guessed.project = _project_of_worktree(cwd, known)
    if names and not guessed.project and slug(names[0]) != GLOBAL:
        guessed.project = names[0][:128]
    return guessed


def _project_of_worktree(cwd: str, known: Mapping[str, str]) -> str | None:
    """Return the known project that a lost folder is named after: `shop` for `shop-fix-42`."""
    path = Path(cwd)
    lost_names = [
        slug(folder.name) for folder in (path, *path.parents) if not os.path.isdir(folder)
    ]
    owners = [key for key in known if any(name.startswith(f"{key}-") for name in lost_names)]
    return known[max(owners, key=len)] if owners else None


def was_removed(caller: Caller, cwd: str) -> bool:
    """Return whether a working folder was on this machine, and its whole checkout has gone."""
    folder = folder_of(caller, cwd)
    if os.path.isdir(folder) or caller.book.projects.locate(folder).root:
        return False
    return places.is_within(folder, places.home()) or os.path.isdir(os.path.dirname(folder))


class TranscriptReader:
    """Reads transcripts in turn, reporting progress and counting what had to be skipped."""

    def __init__(self, sources: Sequence[Transcript], progress: Progress | None = None) -> None:
        self.skipped: Counter[str] = Counter(torn=0, huge=0, unknown=0)
        self.unreadable: list[str] = []
        self.reached: Mark = START
        """Where the last reading ended."""
        self._progress = progress
        self._total = sum(source.size for source in sources)
        self._bytes_done = 0

    def events(self, source: Transcript, actions: bool, start: Mark = START) -> Iterator[Event]:
        """Yield a transcript's events from `start` on. Tool calls are included if `actions`."""
        reading = Reading(source.path, actions, start, self.skipped, self._advance)
        try:
            yield from source.format.read(reading)
        except OSError as error:
            self.unreadable.append(f"{source.path} was skipped: {error.strerror or error}.")
        self.reached = reading.position
        self.mark_done(source)

    def mark_done(self, source: Transcript) -> None:
        """Count a whole transcript as read, for the progress report."""
        self._bytes_done += source.size
        self._advance(0)

    def _advance(self, size: int) -> None:
        if self._progress:
            self._progress("Reading", min(self._bytes_done + size, self._total), self._total)


def never_store_phrases(caller: Caller) -> list[str]:
    """Return the sealed phrases that the caller's rules keep out of all that is stored."""
    rules = [rule for store in caller.stores for rule in store.never_store_rules()]
    return [phrase for rule in rules for phrase in rule.never_store]
