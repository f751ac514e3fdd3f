"""One call on a server: a token's view of one tenant, and of nothing on the server's machine."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from byheart.core.access import Grant, no_shelves
from byheart.core.caller import Caller
from byheart.guard.rulebook import Rulebook
from byheart.machine.disk import NOWHERE
from byheart.machine.projects import Place, Projects
from byheart.machine.settings import Settings
from byheart.machine.settings_files import SETTINGS
from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, Situation, slug

if TYPE_CHECKING:
    from byheart.guard.snapshot import Snapshot
    from byheart.stores.folder_store import FolderStore
    from byheart.stores.postgres.store import PostgresStore


@dataclass(frozen=True)
class TokenActor(Actor):
    """A program with a token. The gate is as strict as for an agent, but its role is its say."""


class HostedCaller(Caller):
    """The tenant's store stands where the personal brain would, so that `core` serves both.

    It is no `FolderStore`, but it has all of one that `core` asks for here; the contract tests
    hold it to that.
    """

    def __init__(
        self, store: PostgresStore, grant: Grant, actor: Actor, here: str | None = None
    ) -> None:
        """`here` is the project that the caller says it is working in."""
        from byheart.stores.postgres.events import Events

        own = list((grant.projects or {}).values())
        self.store, self.grant = store, grant
        self.here = here or (own[0] if len(own) == 1 else None)
        self.settings = _Defaults()
        self.cwd = os.path.join(NOWHERE, "project")
        self.actor = actor
        self.rehearsing = False
        self.book = _Book(self.settings, store)
        self.place = self.book.projects.locate(self.cwd)
        self.uses = Events(store)
        stand_ins: dict[str, Any] = {"personal": store, "stores": [store], "events": self.uses}
        vars(self).update(stand_ins, linked=[])

    def situation(self, given: Situation | None = None) -> Situation:
        return standing_in(self.here, given)

    def repo_store(self, root: str | None = None) -> FolderStore:
        raise Refusal("no_repository", "A server has no repo brain.", "Drop `repo`.")

    def note_project(self) -> None:
        """A write opens the caller's project. A read does not, as it may have mistyped it."""
        project = self.store.applied and self.project
        if project and self.grant.covers(project) and not self.store.would_claim(project):
            self.store.open_projects([project])

    def screen(self, request: object) -> str:
        """Refuse early what the token may not write, and say why a write must wait, if it must."""
        self.grant.needs("proposer", "write")
        fields = getattr(request, "fields", {})
        if fields.get("shelf"):
            raise no_shelves()
        if isinstance(project := fields.get("project"), str) and project.strip():
            self.grant.refuse_if_outside(project)
        return "this token may only propose" if self.grant.role == "proposer" else ""


def standing_in(here: str | None, given: Situation | None) -> Situation:
    """A remote caller's situation: what it states, in the project that it says it works in."""
    situation = given or Situation()
    project = situation.project or here
    return situation.but(project=None if slug(project or GLOBAL) == GLOBAL else project)


class _Defaults(Settings):
    is_lost = False

    def __init__(self) -> None:
        values = {setting.name: setting.default for setting in SETTINGS if "*" not in setting.name}
        brain = os.path.join(NOWHERE, "brain")  # Not above the project, which checks would skip.
        super().__init__({"brain": brain, "values": values, "origins": {}, "problems": []})

    def warnings(self) -> list[str]:
        return []


class _Book(Rulebook):
    """The tenant's rules are the team's, as they are to the hook on a member's machine."""

    def __init__(self, settings: Settings, store: PostgresStore) -> None:
        from byheart.stores.postgres.rules import no_rules

        self.settings = settings
        self.projects = _Projects(store)
        self.membership = None
        self._snapshots = {None: no_rules()}
        self._store = store

    @property
    def team(self) -> Snapshot:
        self._snapshots[self._store.name] = found = self._store.compiled
        return found


class _Projects(Projects):
    """No folder is a checkout, so a project is only ever what the caller names."""

    def __init__(self, store: PostgresStore) -> None:
        self._store = store
        self._nowhere = Place(None)

    def names(self) -> dict[str, str]:
        return dict(self._store.projects())

    def locate(self, folder: str) -> Place:
        return self._nowhere
