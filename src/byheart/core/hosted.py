"""One call on a server: a token's view of one tenant, and of nothing on the server's machine."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from byheart.core.access import Grant, no_shelves
from byheart.core.caller import Caller
from byheart.guard.empty_workspace import STAND_IN_ROOT, EmptyWorkspace
from byheart.guard.rulebook import Rulebook
from byheart.machine.no_disk import NOWHERE
from byheart.machine.projects import Place
from byheart.machine.settings import Settings
from byheart.machine.settings_files import SETTINGS
from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, Situation, slug

if TYPE_CHECKING:
    from byheart.guard.workspace import Activity, Workspace
    from byheart.stores.postgres.store import PostgresStore
    from byheart.verbs.store import Store


class HostedCaller(Caller):
    """A call made with a token. The tenant's store takes the place of the personal brain."""

    sees_files = False

    def __init__(
        self, store: PostgresStore, grant: Grant, actor: Actor, here: str | None = None
    ) -> None:
        """`here` is the project that the caller says it is working in."""
        # These need the server extra, which a brain served from a folder does without.
        from byheart.stores.postgres.events import Events
        from byheart.stores.postgres.rules import no_rules

        self.store = store
        self.grant = grant
        self.uses = Events(store)
        granted = list((grant.projects or {}).values())
        self.here = here or (granted[0] if len(granted) == 1 else None)
        # The tenant's rules are the team's, as they are to the hook on a member's machine.
        book = Rulebook(_default_settings(), {None: no_rules()}, load_team=lambda: store.compiled)
        super().__init__(
            book=book, events=self.uses, actor=actor, cwd=STAND_IN_ROOT, place=Place(None)
        )

    @property
    def personal(self) -> Store:
        return self.store

    @property
    def stores(self) -> Sequence[Store]:
        return [self.store]

    def repo_store(self, root: str | None = None) -> Store:
        raise Refusal("no_repository", "A server has no repo brain.", "Drop `repo`.")

    def stated(self, **names: str | Sequence[str] | None) -> Situation:
        """Take the names alone: a server's environment says nothing of its callers."""
        return Situation(**names)

    def situation(self, given: Situation | None = None) -> Situation:
        return standing_in(self.here, given)

    def project_names(self) -> Mapping[str, str]:
        return self.store.projects()

    def note_project(self) -> None:
        """Open the caller's project after a write. A read does not, as it may have mistyped it."""
        project = self.project
        if not (self.store.applied and project):
            return
        if self.grant.covers(project) and not self.store.would_claim(project):
            self.store.open_projects([project])

    def require_role(self, role: str, act: str) -> None:
        self.grant.needs(role, act)

    def screen(self, request: object) -> str:
        self.grant.needs("proposer", "write")
        fields = getattr(request, "fields", {})
        if fields.get("shelf"):
            raise no_shelves()
        project = fields.get("project")
        if isinstance(project, str) and project.strip():
            self.grant.refuse_if_outside(project)
        return "this token may only propose" if self.grant.role == "proposer" else ""

    def team_choice(self, team: bool | None) -> bool | None:
        """Send nothing on: a write here is the team's already."""
        if team is False:
            message = "This server keeps the team's brain, and no personal one."
            raise Refusal("conflicting_scope", message, "Use `byheart mcp` on your own machine.")
        return None

    def workspace(self, activity: Callable[[], Sequence[Activity]] = tuple) -> Workspace:
        """Return one with no files: the server's own are none of its callers' business."""
        return EmptyWorkspace(activity)

    def waivers(self) -> Mapping[str, float]:
        """Return none: a rule is waived on one machine, and never on the server."""
        return {}

    def tell_owner(self, notice: str) -> None:
        """Do nothing: each member's hook announces new rules when its replica gets them."""


def standing_in(here: str | None, given: Situation | None) -> Situation:
    """Return a remote caller's situation: what it states, in the project that it works in."""
    situation = given or Situation()
    project = situation.project or here
    is_global = not project or slug(project) == GLOBAL
    return situation.but(project=None if is_global else project)


def _default_settings() -> Settings:
    """Return every setting at its default, whatever the server's own machine has set."""
    values = {setting.name: setting.default for setting in SETTINGS if "*" not in setting.name}
    brain = os.path.join(NOWHERE, "brain")
    return Settings(
        {"brain": brain, "chosen_by": "default", "values": values, "origins": {}, "problems": []}
    )
