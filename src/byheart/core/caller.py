"""One call's view of the world: who is calling, from where, and which brains they see.

`Caller` is all that `core` relies on. `LocalCaller` is a call on someone's own machine, and
`hosted.HostedCaller` is one on a server.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from byheart.clients.known import calling_agent, is_plan_or_memory, is_unattended
from byheart.guard.rulebook import Rulebook, stated
from byheart.guard.workspace import DiskWorkspace
from byheart.machine import places, settings, signals
from byheart.machine.events import EventLog
from byheart.machine.projects import REPO_BRAIN, situation_at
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
    from byheart.guard.workspace import Activity, Workspace
    from byheart.machine.events import Totals
    from byheart.machine.membership import Membership
    from byheart.machine.projects import Place
    from byheart.stores.folder import Indexes
    from byheart.verbs.store import ReadableBrain, Store

B = TypeVar("B", bound="ReadableBrain")

_MOST_IDS_TO_COMPARE = 5000


class Events(Protocol):
    """The log of what was shown, blocked and read."""

    def add(self, what: str, refs: Iterable[str], **details: object) -> None:
        """Record that something happened to these items."""

    def totals(self) -> Totals:
        """Count the events by item, kind and day."""

    def use(self) -> dict[str, int]:
        """Count how often each item was of use, for ranking."""

    def breaches(self) -> list[dict[str, Any]]:
        """Return the latest failed checks, oldest first."""

    def compact(self) -> None:
        """Shrink the log if it has grown long."""


class Caller(ABC):
    """Who is calling, and what they see. Made anew for each call, so that it is never stale.

    Its stores are opened on first use, since a write may be what makes one.
    """

    def __init__(
        self,
        *,
        book: Rulebook,
        events: Events,
        actor: Actor,
        cwd: str,
        place: Place,
        rehearsing: bool = False,
    ) -> None:
        self.book = book
        self.settings = book.settings
        self.events = events
        self.actor = actor
        self.cwd = cwd
        self.place = place
        self.rehearsing = rehearsing
        """Plan a write and stop short of it, to learn whether it needs the owner."""
        self.indexes: Indexes = {}
        self.remarks: tuple[str, ...] = ()
        """Warnings that came up during the call."""
        self.team_answered: bool | None = None
        """Whether the team's server answered when this call caught up. None until it has tried."""

    # What differs between a machine and a server.

    sees_files: bool
    """Whether the project's files are on this machine."""
    sees_history = False
    """Whether digests of conversations may be shown, which they never are over HTTP."""

    @property
    @abstractmethod
    def personal(self) -> Store:
        """The brain that is written to unless another is named."""

    @property
    @abstractmethod
    def stores(self) -> Sequence[Store]:
        """The brains that can be written to, and that exist."""

    @abstractmethod
    def repo_store(self, root: str | None = None) -> Store:
        """Return the brain of this repository, or of the one at `root`. It may not exist yet."""

    @abstractmethod
    def stated(self, **names: str | Sequence[str] | None) -> Situation:
        """Return the situation that the caller states with these names."""

    @abstractmethod
    def situation(self, given: Situation | None = None) -> Situation:
        """Return the stated situation, completed with what is known of where the caller is."""

    @abstractmethod
    def project_names(self) -> Mapping[str, str]:
        """Return the names of the projects where byheart has been used, by slug."""

    @abstractmethod
    def note_project(self) -> None:
        """Record that byheart has been used in the caller's project, which opens it."""

    @abstractmethod
    def require_role(self, role: str, act: str) -> None:
        """Refuse if the caller's role is lower. `act` words what it is trying to do."""

    @abstractmethod
    def screen(self, request: object) -> str:
        """Refuse a write that the caller may not make. Return why it must wait, or ''."""

    @abstractmethod
    def team_choice(self, team: bool | None) -> bool | None:
        """Return whether a write is to be sent to the team, given what the caller asked for."""

    @abstractmethod
    def workspace(self, activity: Callable[[], Sequence[Activity]] = tuple) -> Workspace:
        """Return the files that the caller's actions are judged against, after this activity."""

    @abstractmethod
    def waivers(self) -> Mapping[str, float]:
        """Return when each rule that the owner has waived applies again, by its ref."""

    @abstractmethod
    def tell_owner(self, notice: str) -> None:
        """Leave a notice for the hook to show."""

    # What is the same on both.

    @property
    def project(self) -> str | None:
        """The project that the caller works in, or None."""
        return self.situation().project

    def absolute(self, path: str) -> str:
        """Return the full path of one that was given from the caller's folder or from `~`."""
        return os.path.normpath(os.path.join(self.cwd, self.workspace().expanduser(path)))

    def refuse_if(self, *codes: str) -> None:
        """Refuse if the settings have a problem with one of these codes."""
        for code, message, fix in self.settings.problems:
            if code in codes:
                raise Refusal(code, message, fix)

    def refuse_if_lost(self) -> None:
        """Refuse if the brain has gone missing, so that a write does not start an empty one."""
        if self.settings.is_lost:
            brain = self.settings.brain
            fix = f"Put it back, or start a new one there with `byheart init {brain}`."
            raise Refusal("brain_missing", f"The brain at {brain} is missing.", fix)

    @cached_property
    def linked(self) -> list[Folder]:
        """The linked folders of notes that exist."""
        return [
            Folder(name, Path(path), self.book, self.indexes)
            for name, path in self.settings.table("links").items()
            if os.path.isdir(path)
        ]

    def team(self) -> Membership:
        """Return the team that this machine is logged in to, or refuse."""
        if self.book.membership is None:
            fix = "Run `byheart login URL --token TOKEN`."
            raise Refusal("not_logged_in", "This machine is not logged in to a team.", fix)
        return self.book.membership

    @property
    def replica(self) -> Folder | None:
        """The team's brain as this machine last fetched it, or None."""
        team = self.book.membership
        if team is None or not os.path.isdir(team.replica):
            return None
        return Folder(TEAM, Path(team.replica), self.book, self.indexes)

    @property
    def read_only_folders(self) -> list[Folder]:
        """The replica, if there is one, and the linked folders."""
        replica = self.replica
        return [replica, *self.linked] if replica else self.linked

    def leave_team_out(self) -> None:
        """Have this call see the brains of this machine alone. Call it before any read."""
        self.book.membership = None

    def folders(self) -> Sequence[ReadableBrain]:
        """Return every brain that the caller sees, each with its index up to date."""
        return _refreshed([*self.stores, *self.read_only_folders])

    def warnings(self) -> tuple[str, ...]:
        """Return all that the answer to this call must mention."""
        return (*self.settings.warnings(), *self.book.problems(), *self.remarks)

    def remark(self, warning: str) -> None:
        """Add a warning to the answer, once."""
        if warning not in self.remarks:
            self.remarks += (warning,)

    def resolve(self, ref: str, brains: Sequence[B], *, retired: bool = False) -> tuple[B, str]:
        """Return the brain and path that `id`, `folder/id`, `brain:folder/id` or a full path names.

        A file in use is preferred to a retired one of the same id, unless `retired`.
        """
        ref = _from_full_path(ref.strip(), brains)
        brain_name, _, name = ref.partition(":")
        named_brains = [brain for brain in brains if brain.name == brain_name]
        if not (named_brains and name):
            named_brains, name = list(brains), ref
        folder, slash, id = name.removesuffix(".md").rpartition("/")
        matches = [(brain, path) for brain in named_brains for path in brain.find(id)]
        if slash:
            matches = [(b, path) for b, path in matches if path.rpartition("/")[0] == folder]
        matches = [match for match in matches if _is_retired(*match) == retired] or matches
        if not matches:
            raise self._unknown_item(ref, id, brains)
        if len(matches) > 1:
            choices = (_full_ref(brain, path.rpartition(".")[0]) for brain, path in matches)
            fix = f"Name one of {', '.join(choices)}."
            raise Refusal("ambiguous_id", f"Several items have the id {id}.", fix)
        return matches[0]

    def _unknown_item(self, ref: str, id: str, brains: Sequence[ReadableBrain]) -> Refusal:
        """Word the refusal: point to the item's history if it has one, or to a similar id."""
        message = " ".join([f"There is no item {ref[:80]!r}.", *self.settings.warnings()])
        past = (op for store in self.stores for op in store.ledger.latest(1, printable(id)))
        if id and any(op.verb != "purge" and op.files for op in past):
            fix = f"`byheart log {id}` shows what became of it, and `undo` can reverse that."
        else:
            paths = (p for brain in brains for p in brain.index.paths()[:_MOST_IDS_TO_COMPARE])
            fix = f"{did_you_mean(id, [layout.stem(path) for path in paths])}`recall` finds items."
        return Refusal("unknown_item", message, fix)


class LocalCaller(Caller):
    """A call on someone's own machine, where every brain is a folder."""

    sees_files = True
    sees_history = True
    events: EventLog

    def __init__(
        self,
        brain: str | None = None,
        cwd: str | None = None,
        actor: Actor | None = None,
        indexes: Indexes | None = None,
        rehearsing: bool = False,
    ) -> None:
        """`indexes` are those that a long-lived process keeps open between calls."""
        book = Rulebook(settings.load(brain))
        cwd = cwd or os.getcwd()
        super().__init__(
            book=book,
            events=EventLog(book.settings.brain),
            actor=actor or local_actor(),
            cwd=cwd,
            place=book.projects.locate(cwd),
            rehearsing=rehearsing,
        )
        if indexes is not None:
            self.indexes = indexes

    def reopened(self, brain: str | None = None) -> LocalCaller:
        """Return the same caller with the settings read again, or with another personal brain."""
        return LocalCaller(brain or self.settings.brain, self.cwd, self.actor)

    @cached_property
    def personal(self) -> FolderStore:
        self.refuse_if("newer_format")
        return FolderStore(PERSONAL, Path(self.settings.brain), self.book, self.indexes)

    @cached_property
    def stores(self) -> list[FolderStore]:
        stores = [self.personal] if self.personal.root.is_dir() else []
        if self.place.trusted:
            try:
                stores.append(self.repo_store())
            except Refusal:
                self.book.repo(self.place)  # Loading it puts its problems among the warnings.
        return stores

    def repo_store(self, root: str | None = None) -> FolderStore:
        root = root or self.place.root
        if root is None:
            raise Refusal("no_repository", "This folder is in no repository.", "Run it in one.")
        folder = Path(root, REPO_BRAIN)
        if folder.is_symlink():
            raise Refusal("outside_brain", f"{folder} is a symlink.", "Make it a real folder.")
        settings_file = folder / layout.SETTINGS
        if not settings_file.is_symlink():
            check_format(str(settings_file))
        return FolderStore(REPO, folder, self.book, self.indexes)

    def folders(self) -> list[Folder]:
        return _refreshed([*self.stores, *self.read_only_folders])

    def stated(self, **names: str | Sequence[str] | None) -> Situation:
        return stated(**names)

    def situation(self, given: Situation | None = None) -> Situation:
        situation = situation_at(given or stated(), self.place, self.cwd)
        if not situation.stated_branch:
            situation = situation.on_branches(lambda: [self.workspace().branch(self.cwd)])
        if situation.project and slug(situation.project) == GLOBAL:
            return situation.but(project=None)
        return situation

    def project_names(self) -> Mapping[str, str]:
        return self.book.projects.names()

    def note_project(self) -> None:
        if not self.rehearsing:
            self.book.projects.note(self.place)

    def require_role(self, role: str, act: str) -> None:
        """Do nothing: only a server has roles."""

    def screen(self, request: object) -> str:
        return ""

    def team_choice(self, team: bool | None) -> bool | None:
        return team

    def workspace(self, activity: Callable[[], Sequence[Activity]] = tuple) -> Workspace:
        return DiskWorkspace(self.settings.brain, self.book.projects, activity, is_plan_or_memory)

    def waivers(self) -> Mapping[str, float]:
        return signals.waivers(self.settings.brain)

    def tell_owner(self, notice: str) -> None:
        signals.tell_user(self.settings.brain, notice)


def local_actor() -> Actor:
    """Return whoever runs this process: the owner, or an agent in its shell."""
    agent = calling_agent()
    return Actor(agent or "owner", agent=bool(agent), unattended=is_unattended())


def _refreshed(brains: list[B]) -> list[B]:
    for brain in brains:
        brain.refresh()
    return brains


def _is_retired(brain: ReadableBrain, path: str) -> bool:
    return path.startswith("archive/") and not brain.linked


def _full_ref(brain: ReadableBrain, path: str) -> str:
    """Return `brain:folder/name`, or `brain:/name` for a file at the top of its brain."""
    return f"{brain.name}:{path}" if "/" in path else f"{brain.name}:/{path}"


def _from_full_path(ref: str, brains: Sequence[ReadableBrain]) -> str:
    """Turn the full path of a brain's file into its ref. Return anything else as it is."""
    if os.path.isabs(ref):
        for brain in brains:
            root = brain.location("")
            if os.path.isabs(root) and (path := places.inside(os.path.normpath(ref), root)):
                return _full_ref(brain, path)
    return ref
