"""What a transcript has shown so far of a past conversation's files and activity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from byheart.clients.known import is_plan_or_memory
from byheart.guard.action import FileAccess
from byheart.guard.activity import activity_of, from_rows
from byheart.guard.effects import Effects, File
from byheart.guard.result import Result
from byheart.guard.rulebook import Rulebook
from byheart.guard.shell.git_commands import checkouts_after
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
        super().__init__(book.settings.brain, book.projects, is_clients_own=is_plan_or_memory)
        self._book = book
        self.current_branch: str | None = None
        """The one that the transcript last named, or that a command has switched to since."""
        self._texts: dict[str, str] = {}
        self._touched_paths: set[str] = set()
        self._created: dict[str, bool] = {}
        """The files that the conversation has made, and whether it has committed since."""
        self._changes: dict[FileAccess, _Change] = {}
        """Those of the action that is being judged."""
        self._awaited_calls: set[str] = set()
        self._rows: dict[tuple[str, ...], None] = {}
        """The activities, in the order in which each last happened. A check needs no more."""

    def branch(self, path: str) -> str | None:
        return self.current_branch

    def before_and_after(self, file: FileAccess) -> tuple[str, str]:
        if change := self._changes.get(file):
            return change.before, change.after
        return super().before_and_after(file)  # A file inside a folder that is deleted.

    def is_new(self, file: FileAccess) -> bool:
        if change := self._changes.get(file):
            return change.is_new
        return super().is_new(file)

    def is_committed(self, file: FileAccess) -> bool:
        if file.path in self._created:
            return self._created[file.path]
        return super().is_committed(file)

    def uncommitted(self, root: str) -> dict[str, bool]:
        return {}  # What git says today is not what it said then, so the edits alone count.

    def checkout(self, root: str | None) -> None:
        return None

    def activity(self) -> Sequence[Activity]:
        return from_rows(self._rows)

    def begin(self, effects: Effects) -> None:
        """Work out what an action does to each of its files. Call it before judging the action."""
        self._changes = {file: self._follow(file) for file in effects.files}

    def end(self, effects: Effects, call_id: str) -> None:
        """Add an action that has been judged to the conversation's activity."""
        if self._created and any("commit" in run.moments() for run in effects.runs):
            self._created = dict.fromkeys(self._created, True)
        if effects.runs:
            self.current_branch = checkouts_after(effects.runs[-1].step).branch(effects.action.cwd)
        for activity in activity_of(effects, self._book.recorded_commands(effects), call_id):
            self._add(activity)
            if activity.call_id:
                self._awaited_calls.add(call_id)

    def add_outcome(self, call_id: str, outcome: str) -> None:
        """Add how a call ended, if it ran a command that a rule waits for."""
        if call_id in self._awaited_calls:
            self._add(Activity(*Result(outcome).as_row(call_id)))

    def _add(self, activity: Activity) -> None:
        self._rows.pop(activity.as_row(), None)
        self._rows[activity.as_row()] = None
        if len(self._rows) > _MOST_ACTIVITIES:
            del self._rows[next(iter(self._rows))]

    def _follow(self, file: File) -> _Change:
        """Return the change to one file, and remember the text that it leaves."""
        is_written_whole = file.write is not None and file.write.content is not None
        is_new = is_written_whole and file.path not in self._touched_paths
        if len(self._touched_paths) < _MOST_PATHS:
            self._touched_paths.add(file.path)
            if is_new:
                self._created[file.path] = False

        before = after = self._texts.pop(file.path, "")
        if file.how != "read":
            before, after = apply_write(file.write, before)
        if 0 < len(after) < _LONGEST_TEXT:
            self._texts[file.path] = after
        if len(self._texts) > _MOST_TEXTS:
            del self._texts[next(iter(self._texts))]
        return _Change(before, after, is_new)
