"""Move an item to the archive, and back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime

from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.item import Item
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.verbs import gate
from byheart.verbs.lesson_index import index_changes
from byheart.verbs.view import View

_CLASHES = ("key_in_use", "near_duplicate", "pins_full", "too_many_rules")


@dataclass(frozen=True, kw_only=True)
class Retire:
    path: str
    version: str | None = None
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Restore:
    path: str
    version: str | None = None
    reason: str = ""


def retire(view: View, request: Retire, actor: Actor, now: datetime) -> ChangeSet:
    item, data = live_item(view, request.path, request.version)
    return _move(view, "retire", item, data, f"archive/{item.path}", request.reason)


def restore(view: View, request: Restore, actor: Actor, now: datetime) -> ChangeSet:
    item, data = _current(view, request.path, request.version)
    if not item.retired:
        raise Refusal("not_retired", f"{item.id} is not retired.", "There is nothing to restore.")
    path = layout.live_path(item.path)
    path = path if "/" in path else layout.home(item)
    back = replace(item, path=path)
    refuse_if_any([p for p in gate.problems(view, back, actor) if p.code in _CLASHES])
    return _move(view, "restore", item, data, path, request.reason)


def _move(view: View, verb: str, item: Item, data: bytes, path: str, reason: str) -> ChangeSet:
    changes = (Change(vacant(view, path), None, data), Change(item.path, data, None))
    return ChangeSet(
        verb=verb,
        id=item.id,
        kind=item.kind,
        path=path,
        changes=(*changes, *index_changes(view, item, replace(item, path=path))),
        reason=reason,
    )


def _current(view: View, path: str, version: str | None) -> tuple[Item, bytes]:
    data, id = view.read(path), layout.stem(path)
    if data is None:
        raise Refusal("unknown_item", f"{id} is no longer at {path}.", f"See `byheart log {id}`.")
    if layout.is_listing(path, data):
        fix = "Name one of its lessons, or edit the file yourself."
        raise Refusal("not_an_item", f"{path} is an index of lessons.", fix)
    item = view.item(path)
    if item.version != layout.digest(data) or version not in (None, item.version):
        raise Refusal(
            "stale_version",
            f"{id} has changed since that version; it is now {item.version}.",
            "Read it again, then repeat the change if it still applies.",
        )
    return item, data


def live_item(view: View, path: str, version: str | None) -> tuple[Item, bytes]:
    """An item that is in use, as the caller saw it."""
    item, data = _current(view, path, version)
    if item.retired:
        raise Refusal(
            "retired", f"{item.id} is retired.", f"`byheart restore {item.id}` brings it back."
        )
    return item, data


def vacant(view: View, path: str) -> str:
    if view.read(path) is not None:
        raise Refusal("id_in_use", f"Another file is at {path}.", "Rename one of the two.")
    return path
