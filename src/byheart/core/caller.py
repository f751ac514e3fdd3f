"""One call's view of the world: who is calling, from where, and which brains they see."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from byheart.clients.known import calling_agent, is_unattended
from byheart.guard.rulebook import Rulebook, situation_at, stated
from byheart.machine import disk, places, settings
from byheart.machine.events import EventLog
from byheart.machine.projects import REPO_BRAIN
from byheart.machine.settings_files import check_format
from byheart.model import layout
from byheart.model.brains import PERSONAL, REPO, TEAM
from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, Situation, slug
from byheart.model.values import did_you_mean
from byheart.search.walk import printable
from byheart.stores.folder import Folder
from byheart.stores.folder_store import FolderStore

if TYPE_CHECKING:
    from byheart.machine.membership import Membership
    from byheart.stores.folder import Indexes

F = TypeVar("F", bound=Folder)

_MOST_IDS_TO_COMPARE = 5000


def local_actor() -> Actor:
    """Whoever runs this process: the owner, or an agent in its shell."""
    agent = calling_agent()
    return Actor(agent or "owner", agent=bool(agent), unattended=is_unattended())


def _is_retired(folder: Folder, path: str) -> bool:
    return path.startswith("archive/") and not folder.linked


class Caller:
    """Made anew for each call, so that it sees the settings and files as they now are."""

    remarks: tuple[str, ...] = ()
    """Warnings that came up during the call."""
    team_answered: bool | None = None
    """Whether the team's server answered when this call caught up with it. None until it has."""

    def __init__(
        self,
        brain: str | None = None,
        cwd: str | None = None,
        actor: Actor | None = None,
        indexes: Indexes | None = None,
        rehearsing: bool = False,
    ) -> None:
        self.settings = settings.load(brain)
        self.cwd = cwd or os.getcwd()
        self.actor = actor or local_actor()
        self.rehearsing = rehearsing
        """Plan a write and stop short of it, to learn whether it needs the owner."""
        self.book = Rulebook(self.settings)
        self.place = self.book.projects.locate(self.cwd)
        self.events = EventLog(self.settings.brain)
        self.indexes = {} if indexes is None else indexes

    def refuse_if(self, *codes: str) -> None:
        for problem in self.settings.problems:
            if problem[0] in codes:
                raise Refusal(*problem)

    def refuse_if_lost(self) -> None:
        """A brain that has gone missing is never made anew by a write."""
        if self.settings.is_lost:
            brain = self.settings.brain
            fix = f"Put it back, or start a new one there with `byheart init {brain}`."
            raise Refusal("brain_missing", f"The brain at {brain} is missing.", fix)

    @property
    def project(self) -> str | None:
        return self.situation().project

    def situation(self, given: Situation | None = None) -> Situation:
        situation = situation_at(given or stated(), self.place, self.cwd)
        return (
            situation.but(project=None) if slug(situation.project or "x") == GLOBAL else situation
        )

    @cached_property
    def personal(self) -> FolderStore:
        self.refuse_if("newer_format")
        return FolderStore(PERSONAL, Path(self.settings.brain), self.book, self.indexes)

    def repo_store(self, root: str | None = None) -> FolderStore:
        """The brain of this repository, or of the one at `root`, whether or not it exists yet."""
        root = root or self.place.root
        if root is None:
            raise Refusal("no_repository", "This folder is in no repository.", "Run it in one.")
        folder = Path(root, REPO_BRAIN)
        if folder.is_symlink():
            raise Refusal("outside_brain", f"{folder} is a symlink.", "Make it a real folder.")
        if not (own := folder / layout.SETTINGS).is_symlink():
            check_format(str(own))
        return FolderStore(REPO, folder, self.book, self.indexes)

    @cached_property
    def stores(self) -> list[FolderStore]:
        """The brains that can be written to, and that exist."""
        found = [self.personal] if self.personal.root.is_dir() else []
        if self.place.trusted:
            try:
                found.append(self.repo_store())
            except Refusal:
                self.book.repo(self.place)  # Its problems are now among the warnings.
        return found

    @cached_property
    def linked(self) -> list[Folder]:
        links = self.settings.table("links")
        return [
            Folder(name, Path(path), self.book, self.indexes)
            for name, path in links.items()
            if os.path.isdir(path)
        ]

    def team(self) -> Membership:
        """For what cannot be done without one."""
        if self.book.membership is None:
            fix = "Run `byheart login URL --token TOKEN`."
            raise Refusal("not_logged_in", "This machine is not logged in to a team.", fix)
        return self.book.membership

    @property
    def replica(self) -> Folder | None:
        """The team's brain as this machine last fetched it. Only the server writes to that."""
        team = self.book.membership
        if team is None or not os.path.isdir(team.replica):
            return None
        return Folder(TEAM, Path(team.replica), self.book, self.indexes)

    def leave_team_out(self) -> None:
        """Have this call see the brains of this machine alone. Call it before any read."""
        self.book.membership = None

    def folders(self) -> list[Folder]:
        """Every brain, as it stands on disk this moment."""
        every: list[Folder] = [*self.stores, *filter(None, [self.replica]), *self.linked]
        for folder in every:
            folder.refresh()
        return every

    def warnings(self) -> tuple[str, ...]:
        return (*self.settings.warnings(), *self.book.problems(), *self.remarks)

    def remark(self, warning: str) -> None:
        self.remarks = tuple(dict.fromkeys((*self.remarks, warning)))

    def absolute(self, path: str) -> str:
        """Return the full path of one that was given from the caller's folder or from `~`."""
        return os.path.normpath(os.path.join(self.cwd, disk.expanduser(path)))

    def note_project(self) -> None:
        if not self.rehearsing:
            self.book.projects.note(self.place)

    def resolve(self, ref: str, folders: Sequence[F], *, retired: bool = False) -> tuple[F, str]:
        """The one file that `id`, `folder/id` or `brain:folder/id` names, or a full path.

        A file in use is preferred to a retired one of the same id, unless `retired`.
        """
        ref = ref.strip()
        for folder in folders if os.path.isabs(ref) else ():
            if path := places.inside(os.path.normpath(ref), str(folder.root)):
                ref = f"{folder.name}:{'' if '/' in path else '/'}{path}"
                break
        brain, _, rest = ref.partition(":")
        if brain not in {folder.name for folder in folders} or not rest:
            brain, rest = "", ref
        inside, _, id = rest.removesuffix(".md").rpartition("/")
        found = [
            (folder, path)
            for folder in folders
            if brain in ("", folder.name)
            for path in folder.find(id)
            if "/" not in rest or path.rpartition("/")[0] == inside
        ]
        preferred = [f for f in found if _is_retired(*f) == retired] or found
        if len(preferred) == 1:
            return preferred[0]
        if preferred:
            choices = (
                f"{folder.name}:{'' if '/' in path else '/'}{path.rpartition('.')[0]}"
                for folder, path in preferred
            )
            fix = f"Name one of {', '.join(choices)}."
            raise Refusal("ambiguous_id", f"Several items have the id {id}.", fix)
        known = [layout.stem(p) for f in folders for p in f.index.paths()[:_MOST_IDS_TO_COMPARE]]
        message = " ".join([f"There is no item {ref[:80]!r}.", *self.settings.warnings()])
        fix = f"{did_you_mean(id, known)}`recall` finds items."
        past = (op for store in self.stores for op in store.ledger.latest(1, printable(id)))
        if id and any(op.verb != "purge" and op.files for op in past):
            fix = f"`byheart log {id}` shows what became of it, and `undo` can reverse that."
        raise Refusal("unknown_item", message, fix)
