"""One item, with its links and its history."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from byheart.core import items, read
from byheart.jobs import rule_health
from byheart.model.brains import TEAM
from byheart.model.item import BINDING, Item
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation
from byheart.server.ui.pages.activity import with_undoing
from byheart.server.ui.request import Done, Page, PageRequest, address, ref
from byheart.verbs import hints

if TYPE_CHECKING:
    from byheart.verbs.store import ReadableBrain

_DIFFS_SHOWN = 5
_MOST_FILES_INLINE = 4
_BLOCKS_SHOWN = 3


def named_item(visit: PageRequest) -> tuple[ReadableBrain, Item]:
    """An address outlives a move, as when its item is retired or given another project."""
    try:
        return read.find(visit.caller, visit.name, Situation(), counted=False)
    except Refusal as refusal:
        brain, colon, path = visit.name.partition(":")
        if refusal.code != "unknown_item" or not colon:
            raise
    return read.find(visit.caller, f"{brain}:{path.split('/')[-1]}", Situation(), counted=False)


def is_writable(visit: PageRequest, brain: str) -> bool:
    return brain == TEAM or any(store.name == brain for store in visit.caller.stores)


def show(visit: PageRequest) -> Page:
    caller, item = visit.caller, named_item(visit)[1]
    opened = read.open_without_team_history(
        caller, ref(item.brain, item.path), Situation(), counted=False
    )
    visit.shows([item.id])
    store = next((store for store in caller.stores if store.name == item.brain), None)
    history = with_undoing(caller, opened.history)
    for entry in history[:_DIFFS_SHOWN]:
        operation = store and store.operation(entry["op"])
        if store and operation and len(operation.files) <= _MOST_FILES_INLINE:
            entry["diff"] = read.diff(store, operation)
    values: dict[str, Any] = {
        "opened": opened,
        "item": opened.item,
        "history": history,
        "is_ours": is_writable(visit, item.brain),
    }
    if store and not item.retired and not item.path.startswith("context/"):
        values["effect"] = hints.effect(item, store.shell_table)
    if item.kind in BINDING and not item.retired and visit.site.local:
        name = f"{item.brain}:{item.id}"
        values["health"] = next((h for h in rule_health.of_rules(caller) if h.ref == name), None)
        values["days"] = rule_health.by_day(caller, ref=name)
        values["stopped"] = read.blocked(caller, name, _BLOCKS_SHOWN)
    return Page("item.html", values)


def retire(visit: PageRequest) -> Done:
    how = visit.writing("Retired on the review page.")
    written = items.retire(visit.caller, visit.sent("ref"), **how)
    return Done(visit.back(address(f"/items/{visit.sent('ref')}")), "Retired {}", written)


def restore(visit: PageRequest) -> Done:
    how = visit.writing("Restored on the review page.")
    written = items.restore(visit.caller, visit.sent("ref"), **how)
    return Done(visit.back(address(f"/items/{visit.sent('ref')}")), "Restored {}", written)
