"""A change from git, as the action that would have made it and the workspace it was made in."""

from __future__ import annotations

import os
import shlex
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from byheart.guard.action import Action, FileAccess, Write
from byheart.guard.empty_workspace import STAND_IN_ROOT, EmptyWorkspace
from byheart.guard.workspace import Activity, Workspace
from byheart.jobs.check.repository import Change, Entry, Message, Repository
from byheart.machine.no_disk import NoDisk
from byheart.machine.projects import REPO_BRAIN, Place
from byheart.model.encoding import decode
from byheart.model.refusal import Refusal

STAND_IN_REPO_BRAIN = os.path.join(STAND_IN_ROOT, REPO_BRAIN)

_LARGEST = 16 * 1024 * 1024
_OPENINGS_BY_GIT = ("fixup! ", "squash! ", "amend! ", 'Revert "', 'Reapply "')
_SAMPLE = 8192


@dataclass(frozen=True)
class Texts:
    """A file before and after a change. None where there is no file, or it is not text."""

    before: str | None = None
    after: str | None = None


class Unreadable(Exception):
    """A text file that the checks cannot be run on."""


class BaseCommit:
    """The files of the commit that the changes are made to. Git is asked when one is needed."""

    def __init__(self, repository: Repository, commit: str | None) -> None:
        self._repository = repository
        self._commit = commit

    def names_in(self, folder: str) -> list[str]:
        """Return the names of the files and folders in a folder."""
        return list(self._names_by_folder.get(folder, ()))

    def has(self, path: str) -> bool:
        """Return whether there is such a file or folder."""
        return path in self._entries or path in self._names_by_folder

    def read_text(self, path: str) -> str | None:
        """Return a file's text, or None if it has none that can be read."""
        try:
            return _text(self._repository, self._entries.get(path))
        except Unreadable:
            return None

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        entries = self._repository.committed(self._commit) if self._commit else []
        return {stand_in_path(entry.path): entry for entry in entries}

    @cached_property
    def _names_by_folder(self) -> dict[str, set[str]]:
        names_by_folder: dict[str, set[str]] = {}
        for path in self._entries:
            while path != STAND_IN_ROOT:
                path, name = os.path.split(path)
                names_by_folder.setdefault(path, set()).add(name)
        return names_by_folder


class CommitWorkspace(NoDisk, Workspace):
    """One change to one file. The working tree says nothing of a commit, so it is never seen."""

    def __init__(
        self, base: BaseCommit, change: Change, texts: Texts, project: str | None, brain: str | None
    ) -> None:
        """`brain` is the personal brain's path in the repository, if it is kept there."""
        self.brain = None if brain is None else stand_in_path(brain)
        self._base = base
        self._change = change
        self._texts = texts
        self._place = _stand_in_place(project)

    def action(self) -> Action:
        """Return the action that makes the change. A rename is a move, and then any edit."""
        old = self._change.before and stand_in_path(self._change.before.path)
        new = self._change.after and stand_in_path(self._change.after.path)
        writes = [Write(new, content=self._texts.after)] if new else []
        if old and new and old != new:
            writes.append(Write(new, source=old))
        deletes = [old] if old and old != new else []
        return Action("", STAND_IN_ROOT, writes=writes, deletes=deletes)

    def place(self, path: str) -> Place:
        return self._place  # The files of submodules count as the repository's own.

    def read_text(self, path: str, root: str) -> str | None:
        return self._base.read_text(path)

    def listdir(self, path: str) -> list[str]:
        return self._base.names_in(path)

    def subfolders(self, path: str) -> set[str]:
        names = self._base.names_in(path)
        return {name for name in names if self._base.names_in(os.path.join(path, name))}

    def is_committed(self, file: FileAccess) -> bool:
        return self._base.has(file.path)

    def before_and_after(self, file: FileAccess) -> tuple[str, str]:
        after = self._texts.after if file.write else None
        return self._texts.before or "", after or ""

    def is_new(self, file: FileAccess) -> bool:
        return self._change.before is None

    def activity(self) -> Sequence[Activity]:
        return ()


class MessageWorkspace(EmptyWorkspace):
    """One commit's message, in a checkout of the project that has no files."""

    def __init__(self, message: Message, project: str | None) -> None:
        super().__init__()
        self._message = message
        self._place = _stand_in_place(project)

    def action(self) -> Action:
        """Return a command that gives a commit this message."""
        message = self._message
        # What git words by itself is judged as a merge's is: for what it has, not what it lacks.
        is_by_git = message.is_merge or message.text.startswith(_OPENINGS_BY_GIT)
        command = shlex.join(["git", "merge" if is_by_git else "commit", "-m", message.text])
        return Action("", STAND_IN_ROOT, command=command)

    def place(self, path: str) -> Place:
        return self._place


def _stand_in_place(project: str | None) -> Place:
    place = Place(STAND_IN_ROOT)
    place.project = project
    place.repo_brain = STAND_IN_REPO_BRAIN
    place.trusted = True
    return place


def texts_of(repository: Repository, change: Change) -> Texts:
    """Read both sides of a change. Raises `Unreadable`."""
    return Texts(_text(repository, change.before), _text(repository, change.after))


def _text(repository: Repository, entry: Entry | None) -> str | None:
    """Return an entry's text, or None if it is no text file. Raises `Unreadable`."""
    if entry is None or not entry.is_file:
        return None
    try:
        data = repository.read(entry, _LARGEST + 1)
        if len(data) > _LARGEST:
            decode(data[:_SAMPLE])
            raise Unreadable("it is over 16 MiB")
        saved = decode(data)
    except Refusal:
        return None
    except OSError as error:
        raise Unreadable(error.strerror) from None
    if "\n" not in saved.raw:
        return saved.text
    # A stray carriage return starts no line, so that lines are numbered as git numbers them.
    return unicodedata.normalize("NFC", saved.raw.replace("\r\n", "\n"))


def stand_in_path(path: str) -> str:
    """Return the absolute path that the evaluator knows a file of the repository by."""
    return os.path.join(STAND_IN_ROOT, *filter(None, path.split("/")))
