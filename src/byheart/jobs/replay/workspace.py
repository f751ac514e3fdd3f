"""What a transcript has shown so far of a past conversation's files and activity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from byheart.guard.action import FileAccess
from byheart.guard.activity import activity_of
from byheart.guard.effects import Effects, File
from byheart.guard.rulebook import Rulebook
from byheart.guard.texts import apply_write
from byheart.guard.workspace import Activity, DiskWorkspace

_MOST_TEXTS = 100
_LONGEST_TEXT = 200_000
_MOST_PATHS = 2000
_MOST_ACTIVITIES = 2000


@dataclass(frozen=True)
class _Change:
    before: str
    after: str
    is_new: bool


class TranscriptWorkspace(DiskWorkspace):
    """Takes the text of files from the transcript, since those on disk have moved on.

    Checkouts, links and what a folder holds are in no transcript, and come from the disk.
    """

    def __init__(self, book: Rulebook) -> None:
        super().__init__(book.settings.brain, book.projects)
        self._book = book
        self._texts: dict[str, str] = {}
        self._touched_paths: set[str] = set()
        self._changes: dict[FileAccess, _Change] = {}
        """Those of the action that is being judged."""
        self._activities: dict[tuple[str, str, str], Activity] = {}
        """In the order in which each last happened, which is all that a check needs."""

    def before_and_after(self, file: FileAccess) -> tuple[str, str]:
        if change := self._changes.get(file):
            return change.before, change.after
        return super().before_and_after(file)  # A file inside a folder that is deleted.

    def is_new(self, file: FileAccess) -> bool:
        if change := self._changes.get(file):
            return change.is_new
        return super().is_new(file)

    def activity(self) -> Sequence[Activity]:
        return list(self._activities.values())

    def begin(self, effects: Effects) -> None:
        """Work out what an action does to each of its files. Call it before judging the action."""
        self._changes = {file: self._follow(file) for file in effects.files}

    def end(self, effects: Effects) -> None:
        """Add an action that has been judged to the conversation's activity."""
        for activity in activity_of(effects, self._book.recorded_commands(effects)):
            self._activities.pop(activity.as_row(), None)
            self._activities[activity.as_row()] = activity
            if len(self._activities) > _MOST_ACTIVITIES:
                del self._activities[next(iter(self._activities))]

    def _follow(self, file: File) -> _Change:
        """Return the change to one file, and remember the text that it leaves."""
        is_written_whole = file.write is not None and file.write.content is not None
        is_new = is_written_whole and file.path not in self._touched_paths
        if len(self._touched_paths) < _MOST_PATHS:
            self._touched_paths.add(file.path)

        before = after = self._texts.pop(file.path, "")
        if file.how != "read":
            before, after = apply_write(file.write, before)
        if 0 < len(after) < _LONGEST_TEXT:
            self._texts[file.path] = after
        if len(self._texts) > _MOST_TEXTS:
            del self._texts[next(iter(self._texts))]
        return _Change(before, after, is_new)
