"""Where an action takes place. The evaluator learns of the world through this and nothing else.

There are four workspaces: this machine's disk here, an empty one in `empty_workspace`, a commit in
`jobs/check`, and a past conversation in `jobs/replay`. When a check needs a new fact, add an
abstract method, which each of them then has to answer.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod

from byheart.machine.disk import Disk
from byheart.machine.places import has_git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from byheart.guard.action import FileAccess
    from byheart.guard.working_tree.checkout import Checkout
    from byheart.machine.conversation import Conversation
    from byheart.machine.projects import Place, Projects

EDITED = "edited"
DELETED = "deleted"
"""A file or folder that a shell line removed, which may be mere build output."""
READ = "read"
RAN = "ran"


class Activity:
    """One edit, one read, one run of a command that a rule waits for, or the end of a call."""

    def __init__(
        self,
        kind: str,
        subject: str,
        root: str,
        call_id: str = "",
        outcome: str = "",
        role: str = "",
    ) -> None:
        self.kind = kind
        """`EDITED`, `DELETED`, `READ`, `RAN` or `result.ENDED`."""
        self.subject = subject
        """The file's path, or the command as the rule spells it."""
        self.root = root
        """The root of the project that it happened in, or empty outside any."""
        self.call_id = call_id
        """What ties a run to the end of its call."""
        self.outcome = outcome
        """How the whole line ended, as one of the constants of `result`."""
        self.role = role
        """What the line's outcome says of this run, as a constant of `activity`."""

    def as_row(self) -> tuple[str, ...]:
        """Return the form that is stored. `Activity(*row)` reads it back."""
        if self.kind in (EDITED, DELETED, READ):
            return self.kind, self.subject, self.root
        return self.kind, self.subject, self.root, self.call_id, self.outcome, self.role


class Workspace(Disk, ABC):
    """The files, projects and history that an action is judged against."""

    brain: str | None = None
    """The folder of the personal brain, if it is in this workspace."""
    checked_together: Sequence[str] = ()
    """For `check`: every file that changes in the commits which the action is a part of."""

    @abstractmethod
    def place(self, path: str) -> Place:
        """Return the checkout that a path is in."""

    @abstractmethod
    def read_text(self, path: str, root: str) -> str | None:
        """Return a file's text, or None if it has none or lies outside `root`."""

    @abstractmethod
    def before_and_after(self, file: FileAccess) -> tuple[str, str]:
        """Return a file's text before and after the action: equal where that is not known."""

    @abstractmethod
    def is_new(self, file: FileAccess) -> bool:
        """Return whether a file did not exist before the action."""

    @abstractmethod
    def is_committed(self, file: FileAccess) -> bool:
        """Return whether the last commit holds a file or folder. May raise `CannotRun`."""

    def replaced_texts(self) -> Iterator[tuple[str, str]]:
        """Yield the path and earlier text of each other file that changed along with this one.

        There are some only where a change is judged after it was made.
        """
        yield from ()

    def is_clients_own(self, path: str) -> bool:
        """Return whether a file is one of a client's plans or private memories."""
        return False

    @abstractmethod
    def activity(self) -> Sequence[Activity]:
        """Return what the conversation did before the action, oldest first."""

    def uncommitted(self, root: str) -> dict[str, bool] | None:
        """Return each changed file of a checkout and whether it is staged, or None if unknown."""
        return None

    def checkout(self, root: str | None) -> Checkout | None:
        """Return the git checkout at a root, or None if there is none that git can be asked of."""
        return None

    def changed_in_conversation(self, root: str | None) -> list[tuple[list[str], list[str]]]:
        """Return, for each checkout, the files that the agent has changed and all that have."""
        edited = self.edited(root)
        return [(edited, edited)]

    def edited(self, root: str | None) -> list[str]:
        """Return the files of a project that the conversation's calls have shown edits to."""
        edits = (past for past in self.activity() if past.kind == EDITED)
        return [edit.subject for edit in edits if edit.root == (root or "")]


class DiskWorkspace(Workspace):
    """This machine as it is now, for an action that is about to happen."""

    def __init__(
        self,
        brain: str,
        projects: Projects,
        activity: Callable[[], Sequence[Activity]] = tuple,
        is_clients_own: Callable[[str], bool] = lambda path: False,
    ) -> None:
        self.brain = brain
        self.conversation: Conversation | None = None
        """The one that the action belongs to. With none, all changes count as the agent's."""
        self._checkouts: dict[str, Checkout] = {}
        self._projects = projects
        self._is_clients_own = is_clients_own
        self._committed_names: dict[str, set[str]] = {}
        self._activity = activity

    def place(self, path: str) -> Place:
        return self._projects.locate(path)

    def read_text(self, path: str, root: str) -> str | None:
        from byheart.guard.texts import read_text

        return read_text(path, root)

    def before_and_after(self, file: FileAccess) -> tuple[str, str]:
        from byheart.guard.texts import before_and_after

        return before_and_after(file, file.root)

    def is_new(self, file: FileAccess) -> bool:
        return not self.lexists(file.path)

    def is_committed(self, file: FileAccess) -> bool:
        from byheart.guard.committed import committed_names

        folder, name = os.path.split(file.real_path)
        if folder not in self._committed_names:
            self._committed_names[folder] = committed_names(self.place(folder).root, folder)
        return name in self._committed_names[folder]

    def is_clients_own(self, path: str) -> bool:
        return self._is_clients_own(path)

    def uncommitted(self, root: str) -> dict[str, bool] | None:
        from byheart.model.refusal import Failure

        checkout = self.checkout(root)
        if checkout is None:
            return None
        try:
            status = checkout.status
        except Failure:
            return None
        return {path: letters[0] not in " ?" for path, letters in status.items()}

    def checkout(self, root: str | None) -> Checkout | None:
        from byheart.guard.working_tree.checkout import Checkout

        if not (root and has_git(root)):
            return None
        return self._checkouts.setdefault(root, Checkout(root))  # Each keeps its status.

    def visited(self, root: str | None) -> list[Checkout]:
        """Return the checkout at a root, and each that the conversation has been in."""
        roots = self.conversation.checkouts() if self.conversation else []
        return [*filter(None, map(self.checkout, dict.fromkeys([root, *roots])))]

    def changed_in_conversation(self, root: str | None) -> list[tuple[list[str], list[str]]]:
        from byheart.guard.working_tree.changes import TreeChanges
        from byheart.guard.working_tree.history import History

        history = History(self.conversation)
        checkouts = self.visited(root)
        trees = [TreeChanges(checkout, history, with_own_commits=True) for checkout in checkouts]
        changed = [(tree.by_the_agent(), tree.paths) for tree in trees]
        return changed or super().changed_in_conversation(root)

    def activity(self) -> Sequence[Activity]:
        return self._activity()
