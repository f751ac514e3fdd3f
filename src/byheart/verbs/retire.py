"""The `retire` and `restore` verbs: move an item to the archive, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.item import Item
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.verbs import gate
from byheart.verbs.lesson_index import index_changes
from byheart.verbs.view import View

_PROBLEMS_THAT_STOP_A_RESTORE = ("key_in_use", "near_duplicate", "pins_full", "too_many_rules")


@dataclass(frozen=True, kw_only=True)
class Retire:
    """A request to move an item to the archive. If given, `version` must still be current."""

    path: str
    version: str | None = None
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Restore:
    """A request to move an item out of the archive. If given, `version` must still be current."""

    path: str
    version: str | None = None
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class RetireRules:
    """A request to retire several rules of one brain as one operation."""

    paths: Sequence[str]
    reason: str = ""


def retire(view: View, request: Retire, actor: Actor, now: datetime) -> ChangeSet:
    """Plan moving an item to the archive, where `restore` can find it."""
    item, data = live_item(view, request.path, request.version)
    return _move(view, "retire", item, data, f"archive/{item.path}", request.reason)


def retire_rules(view: View, request: RetireRules, actor: Actor, now: datetime) -> ChangeSet:
    """Plan moving each of the rules to the archive."""
    requests = (Retire(path=path, reason=request.reason) for path in request.paths)
    plans = [retire(view, each, actor, now) for each in requests]
    if len(plans) == 1:
        return plans[0]
    changes = tuple(change for plan in plans for change in plan.changes)
    return ChangeSet(
        verb="retire", id="rules", kind="files", path="", changes=changes, reason=request.reason
    )


def restore(view: View, request: Restore, actor: Actor, now: datetime) -> ChangeSet:
    """Plan moving a retired item back, unless it now clashes with other items or a limit."""
    item, data = _read_at_version(view, request.path, request.version)
    if not item.retired:
        raise Refusal("not_retired", f"{item.id} is not retired.", "There is nothing to restore.")
    path = layout.live_path(item.path)
    if "/" not in path:
        path = layout.home(item)
    problems = gate.problems(view, replace(item, path=path), actor)
    refuse_if_any([p for p in problems if p.code in _PROBLEMS_THAT_STOP_A_RESTORE])
    return _move(view, "restore", item, data, path, request.reason)


def _move(view: View, verb: str, item: Item, data: bytes, path: str, reason: str) -> ChangeSet:
    changes = (Change(require_vacant(view, path), None, data), Change(item.path, data, None))
    return ChangeSet(
        verb=verb,
        id=item.id,
        kind=item.kind,
        path=path,
        changes=(*changes, *index_changes(view, item, replace(item, path=path))),
        reason=reason,
    )


def _read_at_version(view: View, path: str, version: str | None) -> tuple[Item, bytes]:
    """Return an item and its bytes. Refuse if it is gone, or has changed since `version`."""
    data = view.read(path)
    id = layout.stem(path)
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
    """Return an item and its bytes. Refuse if it is retired, or has changed since `version`."""
    item, data = _read_at_version(view, path, version)
    if item.retired:
        raise Refusal(
            "retired", f"{item.id} is retired.", f"`byheart restore {item.id}` brings it back."
        )
    return item, data


def require_vacant(view: View, path: str) -> str:
    """Return `path`, or refuse if a file is already there."""
    if view.read(path) is not None:
        raise Refusal("id_in_use", f"Another file is at {path}.", "Rename one of the two.")
    return path
