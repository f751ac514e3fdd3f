"""Open one item, and read the log."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from byheart.core.caller import Caller, LocalCaller
from byheart.core.refresh import refresh_replica
from byheart.guard.snapshot import is_hidden
from byheart.model import item as model
from byheart.model import layout
from byheart.model.brains import REPO, TEAM
from byheart.model.changes import Operation
from byheart.model.encoding import decode
from byheart.model.item import Item
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.model.scope import PRIORITIES, Situation
from byheart.model.values import checked_text

if TYPE_CHECKING:
    from byheart.verbs.store import ReadableBrain, Store

_HISTORY_SHOWN = 20
_FILES_SHOWN = 50


@dataclass(frozen=True)
class Opened:
    """An item with all that `open` shows around it."""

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
    """Return the item with this id or key, and its brain.

    An id comes before a key, unless `by_key`. Unless `counted`, the item gains no rank from it.
    """
    refresh_replica(caller, local)
    brain, item = _choose(caller, ref, situation, by_key)
    if is_hidden(item.path, brain.excluded):
        fix = f"`byheart exclude --remove {brain.name}:{item.path}` shows it again."
        raise Refusal("excluded", f"{item.id} is excluded.", fix)
    if counted:
        note_read(caller, "opened", [f"{brain.name}:{item.id}"])
    caller.note_project()
    return brain, item


def note_read(caller: Caller, how: str, refs: Sequence[str]) -> None:
    """Log that the caller has `opened` or `recalled` these items."""
    caller.events.add(how, refs, by=caller.actor.name, project=caller.project)


class _Candidate(NamedTuple):
    brain: ReadableBrain
    item: Item


def _choose(caller: Caller, ref: str, situation: Situation, by_key: bool) -> _Candidate:
    """Return the item with this id, or of the key's values the one that holds most narrowly."""
    brains = caller.folders()
    values = [_Candidate(b, b.item(path)) for b in brains for path in b.with_key(ref)]
    values = [value for value in values if value.item.enabled and not value.item.retired]
    values_here = [value for value in values if not situation.unmet(model.conditions(value.item))]
    if not (values and by_key):
        try:
            brain, path = caller.resolve(ref, brains)
            by_id = _Candidate(brain, brain.item(path))
        except Refusal:
            if not values:
                raise
        else:
            gives_way_to_key = by_id in values or by_id.item.retired
            if not (values_here and gives_way_to_key):
                return by_id
    if values_here:
        return max(values_here, key=_narrowness)
    scopes = ", ".join(sorted({value.item.project or "a narrower scope" for value in values}))
    message = f"The key {ref!r} has no value here; it has one in {scopes}."
    raise Refusal("unknown_item", message, "Name that scope to read it.")


def _narrowness(candidate: _Candidate) -> tuple[list[int], bool]:
    """Rank by scope. A repo brain's item counts as its project's, and loses a tie."""
    conditions = set(model.conditions(candidate.item))
    is_in_repo = candidate.brain.name == REPO
    if is_in_repo:
        conditions.add("project")
    return sorted((PRIORITIES[name] for name in conditions), reverse=True), not is_in_repo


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
    brain, item = find(caller, ref, situation, counted=counted)
    history = []
    for store in caller.stores:
        if store is brain:
            store.record_hand_edits()
            history = [_entry(store, op) for op in store.ledger.latest(_HISTORY_SHOWN, item.id)]
    return Opened(
        item=item,
        file=brain.location(item.path),
        links=[layout.stem(path) for path in brain.index.links(item.path)],
        backlinks=[layout.stem(path) for path in brain.index.backlinks(item.path)],
        history=history,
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
        caller.remark("The local copy holds no history, so the team's operations are left out.")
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
    """Return the operations of the caller's stores, newest first.

    These are all of them, one item's, or the one named, with its diff. `before` is the last `op`
    of an earlier page.
    """
    ref = ref and checked_text(ref, "The id").strip()
    entries = []
    for store in caller.stores:
        store.record_hand_edits()
        if ref and (operation := store.operation(ref)):
            return [_entry(store, operation) | {"diff": diff(store, operation)}]
        id = ref and ref.rpartition(":")[2].rpartition("/")[2]
        entries += [
            _entry(store, operation) for operation in store.ledger.latest(limit, id, before)
        ]
    if ref and not (entries or before):
        caller.resolve(ref, caller.folders())  # Refuses an id that no brain has.
    if len(caller.stores) > 1:
        entries.sort(key=lambda entry: entry["at"], reverse=True)
    return entries[:limit]


def _entry(store: Store, operation: Operation) -> dict[str, Any]:
    """Return an operation as `log` lists it."""
    names = ("op", "seq", "at", "by", "verb", "id", "kind", "reason", "undoes")
    return {name: getattr(operation, name) for name in names} | {
        "brain": store.name,
        "paths": [file.path for file in operation.files[:_FILES_SHOWN]],
        "file_count": len(operation.files),
    }


def diff(store: Store, operation: Operation) -> str:
    """Return the diff of an operation's files."""
    files = operation.files[:_FILES_SHOWN]
    texts = store.ledger.texts(operation.op, (d for f in files for d in (f.before, f.after)))
    parts = []
    for file in files:
        if {file.before, file.after} - {None, *texts}:
            parts.append(f"{file.path}: its text is not on this machine\n")
        else:
            before = texts.get(file.before or "")
            after = texts.get(file.after or "")
            parts.append(unified(file.path, before, after))
    return "".join(parts)


def unified(path: str, before: bytes | None, after: bytes | None) -> str:
    """Return a unified diff of two versions of a file. None stands for no file."""
    try:
        old, new = (decode(data or b"").text.splitlines() for data in (before, after))
    except Refusal:
        return f"{path}: not text\n"
    was, now = (path if data is not None else "(no file)" for data in (before, after))
    return "".join(f"{line}\n" for line in difflib.unified_diff(old, new, was, now, lineterm=""))


def blocked(caller: Caller, ref: str | None, limit: int) -> list[dict[str, Any]]:
    """Return what checks stopped, asked about, warned of or would have stopped, newest first."""
    return [
        entry
        | {
            "outcome": event["what"],
            "action": event.get("action") or "",
            "client": event.get("client") or "",
        }
        for entry, event in _by_item(caller.events.breaches(), ref)
    ][:limit]


def reads(caller: LocalCaller, ref: str | None, limit: int) -> list[dict[str, Any]]:
    """Return who opened or recalled which item on this machine, newest first."""
    return [
        entry | {"how": event["what"], "by": event.get("by") or ""}
        for entry, event in _by_item(caller.events.reads(), ref)
    ][:limit]


def _by_item(events: Sequence[Json], ref: str | None) -> Iterator[tuple[Json, Json]]:
    """Yield an entry with its event for each item of each event, or for one item, newest first."""
    for event in reversed(events):
        at = model.stamp(datetime.fromtimestamp(event["at"], UTC))
        for item_ref in event["refs"]:
            brain, _, id = item_ref.partition(":")
            if ref in (None, item_ref, id):
                yield {"at": at, "id": id, "brain": brain, "project": event.get("project")}, event
