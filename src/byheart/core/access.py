"""What a token may change. Every write to a hosted brain is put to `Grant.permit`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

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


@dataclass(frozen=True)
class Grant:
    role: str
    projects: Mapping[str, str] | None = None
    """By slug, the only projects that it sees and writes to. It still reads what is global."""

    def needs(self, role: str, act: str) -> None:
        """A token that is limited to projects is no admin of the whole tenant."""
        if ROLES.index(self.role) < ROLES.index(role):
            message = f"This token's role is {self.role}, and it takes {role} to {act}."
            raise Refusal("forbidden", message, f"Ask for a token with the role {role}.")
        if role == "admin" and self.projects is not None:
            message = f"This token is limited to projects, so it cannot {act}."
            raise Refusal("forbidden", message, "Ask for an admin token without that limit.")

    def covers(self, project: str) -> bool:
        return self.projects is None or slug(project) in self.projects

    def refuse_if_outside(self, project: str) -> None:
        if slug(project) != GLOBAL and not self.covers(project):
            own = ", ".join((self.projects or {}).values())
            message = f"This token is limited to {own}, and that concerns {project[:128]}."
            raise Refusal("forbidden", message, "Name one of its projects, or use another token.")

    def reach(self, store: PostgresStore, path: str, data: bytes) -> Mapping[str, str]:
        live = layout.live_path(path)
        with suppress(Refusal):
            if live.startswith(f"{proposals.WAITING}/"):
                return _of_proposal(self, store, path, data) or _GLOBAL
            if layout.holds_item(path, data):
                return _named(store.parse(path, data).project)
        folders = live.split("/")[:-1]
        return _named(folders[1] if folders[1:] and folders[0] == "memory" else None)

    def permit(self, store: PostgresStore, planned: ChangeSet) -> None:
        self.needs("proposer" if planned.verb == "propose" else "writer", "write")
        for change in planned.changes:
            if change.path == layout.DISMISSED:
                continue  # It binds nobody.
            sides = [data for data in (change.before, change.after) if data is not None]
            if (item := _item(store, change.path, change.after)) and item.shelf:
                raise no_shelves()
            reached = [self.reach(store, change.path, data) for data in sides]
            if planned.verb != "propose":
                reached += self._replaced(store, change)
            for name in {name for each in reached for name in each.values()}:
                self.refuse_if_outside(name or GLOBAL)
                if planned.verb != "propose" and not name:
                    self._needs_admin(layout.stem(change.path) or change.path)
                elif planned.verb != "propose" and store.would_claim(name):
                    self._needs_admin(f"the collection {name}")

    def _needs_admin(self, id: str) -> None:
        if self.role != "admin" or self.projects is not None:
            raise Refusal(
                "forbidden",
                f"This would change what holds in every project ({id}), which takes an admin "
                "token that is not limited to projects.",
                "Give it a project as its scope, or propose it for an admin to confirm.",
            )

    def _replaced(self, store: PostgresStore, change: Change) -> Iterator[Mapping[str, str]]:
        """To override or supersede an item is to change it, for all who would be shown it."""
        old, new = (_replaces(_item(store, change.path, d)) for d in (change.before, change.after))
        for id in new - old:
            for path in store.find(id):
                data = store.read(path)
                yield {"?": "another project"} if data is None else self.reach(store, path, data)


def no_shelves() -> Refusal:
    message = "A shelf is its owner's alone, and a server keeps none."
    return Refusal("invalid_shelf", message, "Shelve it in your personal brain.")


def _named(project: object) -> Mapping[str, str]:
    name = str(project or GLOBAL)
    return _GLOBAL if slug(name) == GLOBAL else {slug(name): name}


def _item(store: PostgresStore, path: str, data: bytes | None) -> Item | None:
    with suppress(Refusal):
        if data is not None and layout.holds_item(path, data):
            return store.parse(path, data)
    return None


def _replaces(item: Item | None) -> set[str]:
    if item is None or item.retired or not item.enabled:
        return set()
    names = (fold(name).strip("[]") for name in (*item.overrides, *item.supersedes))
    return set(map(layout.id_in, names))


class _Holding:
    """As much of a view as it takes to read one proposal."""

    def __init__(self, data: bytes) -> None:
        self._data = data

    def read(self, path: str) -> bytes:
        return self._data


def _of_proposal(grant: Grant, store: PostgresStore, path: str, data: bytes) -> dict[str, str]:
    """A proposal is as private, and as weighty, as what it would write."""
    holding: Any = _Holding(data)
    proposal = proposals.read_proposal(holding, path)
    request = proposal.request
    if proposal.item:
        return dict(_named(proposal.item.project))
    found: dict[str, str] = {}
    if target := getattr(request, "path", None):
        for place in filter(layout.is_item, (target, *store.find(layout.stem(target)))):
            if (current := store.read(place)) is not None:
                found |= grant.reach(store, place, current)
    if op := getattr(request, "op", None):
        found |= {name: name for name in store.ledger.projects_of(op)}
    drafts = getattr(request, "drafts", ())
    named = [each.fields.get("project") for each in (request, *drafts) if hasattr(each, "fields")]
    if drafts:
        named.append(request.project or request.here)
    for project in filter(None, named):
        found |= _named(project)
    return found
