"""What a token may change. Every write to a hosted brain is put to `Grant.permit`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from byheart.model import layout
from byheart.model.changes import Change, ChangeSet
from byheart.model.item import Item
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, fold, slug
from byheart.verbs import proposals

if TYPE_CHECKING:
    from byheart.stores.postgres.store import PostgresStore

ROLES = ("reader", "proposer", "writer", "admin")
"""Each may do all that those before it may."""

_GLOBAL = {"": ""}
"""The reach of a file that holds in every project."""


@dataclass(frozen=True)
class Grant:
    """A token's role, and the projects that it is limited to."""

    role: str
    projects: Mapping[str, str] | None = None
    """By slug, the only projects that it sees and writes to. It still reads what is global."""

    def needs(self, role: str, act: str) -> None:
        """Refuse `act` unless the token has this role. One limited to projects is no admin."""
        if ROLES.index(self.role) < ROLES.index(role):
            message = f"This token's role is {self.role}, and it takes {role} to {act}."
            raise Refusal("forbidden", message, f"Ask for a token with the role {role}.")
        if role == "admin" and self.projects is not None:
            message = f"This token is limited to projects, so it cannot {act}."
            raise Refusal("forbidden", message, "Ask for an admin token without that limit.")

    def covers(self, project: str) -> bool:
        """Return whether the token may see and write to this project."""
        return self.projects is None or slug(project) in self.projects

    def refuse_if_outside(self, project: str) -> None:
        """Refuse a project that the token does not cover."""
        if slug(project) != GLOBAL and not self.covers(project):
            granted = ", ".join((self.projects or {}).values())
            message = f"This token is limited to {granted}, and that concerns {project[:128]}."
            raise Refusal("forbidden", message, "Name one of its projects, or use another token.")

    def reach(self, store: PostgresStore, path: str, data: bytes) -> Mapping[str, str]:
        """Return the names of the projects that a file concerns, by slug. '' stands for global."""
        live = layout.live_path(path)
        with suppress(Refusal):
            if live.startswith(f"{proposals.WAITING}/"):
                return _projects_of_proposal(self, store, path, data) or _GLOBAL
            if layout.holds_item(path, data):
                return _by_slug(store.parse(path, data).project)
        match live.split("/"):
            case ["memory", project, _, *_]:
                return _by_slug(project)
        return _GLOBAL

    def permit(self, store: PostgresStore, planned: ChangeSet) -> None:
        """Refuse a write that this token may not make."""
        is_proposal = planned.verb == "propose"
        self.needs("proposer" if is_proposal else "writer", "write")
        for change in planned.changes:
            if change.path == layout.DISMISSED:
                continue  # It applies to nobody.
            item = _item(store, change.path, change.after)
            if item and item.shelf:
                raise no_shelves()
            sides = [data for data in (change.before, change.after) if data is not None]
            reached = [self.reach(store, change.path, data) for data in sides]
            if not is_proposal:
                reached += self._reach_of_replaced(store, change)
            for project in {name for projects in reached for name in projects.values()}:
                self.refuse_if_outside(project or GLOBAL)
                if is_proposal:
                    continue
                if not project:
                    self._needs_admin(layout.stem(change.path) or change.path)
                elif store.would_claim(project):
                    self._needs_admin(f"the collection {project}")

    def _needs_admin(self, id: str) -> None:
        """Refuse a change to what is global, unless this is an admin of the whole tenant."""
        if self.role != "admin" or self.projects is not None:
            raise Refusal(
                "forbidden",
                f"This would change what holds in every project ({id}), which takes an admin "
                "token that is not limited to projects.",
                "Give it a project as its scope, or propose it for an admin to confirm.",
            )

    def _reach_of_replaced(
        self, store: PostgresStore, change: Change
    ) -> Iterator[Mapping[str, str]]:
        """Yield the reach of each item that a change newly overrides or supersedes.

        For all who would be shown that item, this is the same as changing it.
        """
        old = _ids_replaced_by(_item(store, change.path, change.before))
        new = _ids_replaced_by(_item(store, change.path, change.after))
        for id in new - old:
            for path in store.find(id):
                data = store.read(path)
                yield {"?": "another project"} if data is None else self.reach(store, path, data)


def no_shelves() -> Refusal:
    """Return the refusal for a shelved item on a server."""
    message = "A shelf is private to its owner, so a server cannot store one."
    return Refusal("invalid_shelf", message, "Shelve it in your personal brain.")


def _by_slug(project: object) -> Mapping[str, str]:
    """Return the reach of one project, or of what is global."""
    name = str(project or GLOBAL)
    return _GLOBAL if slug(name) == GLOBAL else {slug(name): name}


def _item(store: PostgresStore, path: str, data: bytes | None) -> Item | None:
    """Return the item in a file, or None if it holds none."""
    with suppress(Refusal):
        if data is not None and layout.holds_item(path, data):
            return store.parse(path, data)
    return None


def _ids_replaced_by(item: Item | None) -> set[str]:
    """Return the ids that an item in use overrides or supersedes."""
    if item is None or item.retired or not item.enabled:
        return set()
    names = (fold(name).strip("[]") for name in (*item.overrides, *item.supersedes))
    return set(map(layout.id_in, names))


def _projects_of_proposal(
    grant: Grant, store: PostgresStore, path: str, data: bytes
) -> dict[str, str]:
    """Return the projects that a proposal would write to, which also decide who may see it."""
    proposal = proposals.parse_proposal(path, data)
    if proposal.item:
        return dict(_by_slug(proposal.item.project))
    request = proposal.request
    projects: dict[str, str] = {}
    if target := getattr(request, "path", None):
        for place in filter(layout.is_item, (target, *store.find(layout.stem(target)))):
            if (current := store.read(place)) is not None:
                projects |= grant.reach(store, place, current)
    if op := getattr(request, "op", None):
        projects |= {name: name for name in store.ledger.projects_of(op)}
    drafts = getattr(request, "drafts", ())
    named = [each.fields.get("project") for each in (request, *drafts) if hasattr(each, "fields")]
    if drafts:
        named.append(request.project or request.here)
    for project in filter(None, named):
        projects |= _by_slug(project)
    return projects
