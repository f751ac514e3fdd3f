"""Opening one item, and the log."""

from __future__ import annotations

import difflib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from byheart.core.caller import Caller
from byheart.core.refresh import refresh_replica
from byheart.guard.snapshot import is_hidden
from byheart.model import item as model
from byheart.model import layout
from byheart.model.brains import REPO, TEAM
from byheart.model.changes import Operation
from byheart.model.encoding import decode
from byheart.model.item import Item
from byheart.model.refusal import Refusal
from byheart.model.scope import PRIORITIES, Situation
from byheart.model.values import checked_text

if TYPE_CHECKING:
    from byheart.verbs.store import ReadableBrain, Store

_HISTORY_SHOWN = 20
_FILES_SHOWN = 50


@dataclass(frozen=True)
class Opened:
    item: Item
    file: str
    links: list[str]
    backlinks: list[str]
    history: list[dict[str, Any]]


def find(
    caller: Caller,
    ref: str,
    situation: Situation,
    by_key: bool = False,
    counted: bool = True,
    local: bool = False,
) -> tuple[ReadableBrain, Item]:
    """The item with this id or key. Of a key's values, the one that holds most narrowly here.

    An id comes before a key, unless `by_key`. Unless `counted`, the item gains no rank from it.
    """
    refresh_replica(caller, local)
    folders = caller.folders()
    keyed = [(folder, folder.item(path)) for folder in folders for path in folder.with_key(ref)]
    keyed = [pair for pair in keyed if pair[1].enabled and not pair[1].retired]
    holding = [pair for pair in keyed if not situation.unmet(model.conditions(pair[1]))]
    named = None
    if not (keyed and by_key):
        try:
            folder, path = caller.resolve(ref, folders)
            named = folder, folder.item(path)
        except Refusal:
            if not keyed:
                raise
    if named and not (holding and (named in keyed or named[1].retired)):
        folder, item = named
    elif holding:
        folder, item = max(holding, key=_narrowness)
    else:
        scopes = ", ".join(sorted({item.project or "a narrower scope" for _, item in keyed}))
        message = f"The key {ref!r} has no value here; it has one in {scopes}."
        raise Refusal("unknown_item", message, "Name that scope to read it.")
    if is_hidden(item.path, folder.excluded):
        fix = f"`byheart exclude --remove {folder.name}:{item.path}` shows it again."
        raise Refusal("excluded", f"{item.id} is excluded.", fix)
    if counted:
        caller.events.add("opened", [f"{folder.name}:{item.id}"])
    caller.note_project()
    return folder, item


def _narrowness(found: tuple[ReadableBrain, Item]) -> tuple[list[int], bool]:
    """A repo brain's item is that project's. The owner's own wins a tie."""
    folder, item = found
    conditions = {*model.conditions(item), *(["project"] if folder.name == REPO else [])}
    return sorted((PRIORITIES[name] for name in conditions), reverse=True), folder.name != REPO


def open_item(caller: Caller, ref: str, situation: Situation, local: bool = False) -> Opened:
    """Return an item with its links and history. A team item's history comes from the server."""
    online = refresh_replica(caller, local)
    opened = open_without_team_history(caller, ref, situation)
    if caller.book.membership is None or opened.item.brain != TEAM:
        return opened
    from byheart.core.team import history

    operations = history.operations(caller, opened.item.id, _HISTORY_SHOWN) if online else []
    return replace(opened, file=f"{TEAM}:{opened.item.path}", history=operations)


def open_without_team_history(
    caller: Caller, ref: str, situation: Situation, counted: bool = True
) -> Opened:
    """Return an item with its links, and its history if it is in one of the caller's stores."""
    folder, item = find(caller, ref, situation, counted=counted)
    history = []
    for store in caller.stores:
        if store is folder:
            store.record_hand_edits()
            history = [_entry(store, op) for op in store.ledger.latest(_HISTORY_SHOWN, item.id)]
    links, backlinks = folder.index.links(item.path), folder.index.backlinks(item.path)
    return Opened(
        item,
        folder.location(item.path),
        [layout.stem(path) for path in links],
        [layout.stem(path) for path in backlinks],
        history,
    )


def log(
    caller: Caller, ref: str | None, limit: int, before: str | None = None, local: bool = False
) -> list[dict[str, Any]]:
    """Return what `own_log` does, merged with the team's operations if there is a login."""
    online = refresh_replica(caller, local)
    if caller.book.membership is None:
        return own_log(caller, ref, limit, before)
    from byheart.core.team import history

    if not online:
        caller.remark("The replica holds no history, so the team's operations are left out.")
    entries = history.log(caller, ref, limit) if online else []
    is_only_about_team = bool(entries) and (ref or "").startswith(f"{TEAM}:")
    if not is_only_about_team:
        try:
            entries = own_log(caller, ref, limit) + entries
        except Refusal:
            if not entries:
                raise
    return sorted(entries, key=lambda entry: model.instant(entry["at"]), reverse=True)[:limit]


def own_log(
    caller: Caller, ref: str | None, limit: int, before: str | None = None
) -> list[dict[str, Any]]:
    """Operations, newest first: all, one item's, or the one named, with its diff.

    `before` is the last `op` of an earlier page.
    """
    ref, found = ref and checked_text(ref, "The id").strip(), []
    for store in caller.stores:
        store.record_hand_edits()
        if ref and (operation := store.operation(ref)):
            return [_entry(store, operation) | {"diff": diff(store, operation)}]
        id = ref and ref.rpartition(":")[2].rpartition("/")[2]
        found += [_entry(store, operation) for operation in store.ledger.latest(limit, id, before)]
    if ref and not (found or before):
        caller.resolve(ref, caller.folders())
    if len(caller.stores) > 1:
        found.sort(key=lambda entry: entry["at"], reverse=True)
    return found[:limit]


def _entry(store: Store, operation: Operation) -> dict[str, Any]:
    names = ("op", "seq", "at", "by", "verb", "id", "kind", "reason", "undoes")
    return {name: getattr(operation, name) for name in names} | {
        "brain": store.name,
        "paths": [file.path for file in operation.files[:_FILES_SHOWN]],
        "file_count": len(operation.files),
    }


def diff(store: Store, operation: Operation) -> str:
    files = operation.files[:_FILES_SHOWN]
    texts = store.ledger.texts(operation.op, (d for f in files for d in (f.before, f.after)))
    parts = []
    for file in files:
        if {file.before, file.after} - {None, *texts}:
            parts.append(f"{file.path}: its text is not on this machine\n")
        else:
            parts.append(
                unified(file.path, *(texts.get(d or "") for d in (file.before, file.after)))
            )
    return "".join(parts)


def unified(path: str, before: bytes | None, after: bytes | None) -> str:
    try:
        old, new = (decode(data or b"").text.splitlines() for data in (before, after))
    except Refusal:
        return f"{path}: not text\n"
    was, now = (path if data is not None else "(no file)" for data in (before, after))
    return "".join(f"{line}\n" for line in difflib.unified_diff(old, new, was, now, lineterm=""))


def blocked(caller: Caller, ref: str | None, limit: int) -> list[dict[str, Any]]:
    """What checks stopped, put to the user, warned of or would have stopped, newest first."""
    return [
        {
            "at": model.stamp(datetime.fromtimestamp(event["at"], UTC)),
            "id": rule.partition(":")[2],
            "brain": rule.partition(":")[0],
            "outcome": event["what"],
            "action": event.get("action") or "",
            "client": event.get("client") or "",
            "project": event.get("project"),
        }
        for event in reversed(caller.events.breaches())
        for rule in event["refs"]
        if ref in (None, rule, rule.partition(":")[2])
    ][:limit]
