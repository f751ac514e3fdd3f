"""An item's page, with its links and its history."""

from __future__ import annotations

from functools import partial
from typing import Any

from byheart.core import items, read
from byheart.jobs import rule_health, writing
from byheart.model.brains import TEAM
from byheart.model.item import BINDING, Item
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation
from byheart.server.ui.marks import marks
from byheart.server.ui.pages.activity import with_undo_state
from byheart.server.ui.request import Page, PageRequest, Redirect, link_to, ref
from byheart.verbs import hints

_DIFFS_SHOWN = 5
_MOST_FILES_INLINE = 4
_BLOCKS_SHOWN = 3


def named_item(request: PageRequest) -> Item:
    """Return the item that the URL names, even if it has since been retired or moved."""
    try:
        _, item = read.find(request.caller, request.name, Situation(), counted=False)
    except Refusal as refusal:
        brain, colon, path = request.name.partition(":")
        if refusal.code != "unknown_item" or not colon:
            raise
        by_id = f"{brain}:{path.rpartition('/')[2]}"
        _, item = read.find(request.caller, by_id, Situation(), counted=False)
    return item


def is_writable(request: PageRequest, brain: str) -> bool:
    """Return whether byheart writes to this brain. It only reads a linked one."""
    return brain == TEAM or any(store.name == brain for store in request.caller.stores)


def show(request: PageRequest) -> Page:
    """Show an item with its history, and a rule with how it has been doing."""
    caller = request.caller
    item = named_item(request)
    opened = read.open_without_team_history(
        caller, ref(item.brain, item.path), Situation(), counted=False
    )
    request.log_shown([item.id])
    store = next((store for store in caller.stores if store.name == item.brain), None)
    history = with_undo_state(caller, opened.history)
    for entry in history[:_DIFFS_SHOWN]:
        operation = store and store.operation(entry["op"])
        if store and operation and len(operation.files) <= _MOST_FILES_INLINE:
            entry["diff"] = read.diff(store, operation)
    values: dict[str, Any] = {
        "opened": opened,
        "item": opened.item,
        "history": history,
        "is_writable": is_writable(request, item.brain),
    }
    name = f"{item.brain}:{item.id}"
    mark = values["mark"] = marks(caller).get(name) if item.path.startswith("rules/") else None
    if store and not item.retired and not item.path.startswith("context/"):
        is_withheld = mark is not None and mark.start == "withheld"
        values["effect"] = hints.effect(item, store.shell_table, is_withheld)
    if item.kind in BINDING and not item.retired and request.site.local:
        values["health"] = {health.ref: health for health in rule_health.of_rules(caller)}.get(name)
        values["days"] = rule_health.by_day(caller, ref=name)
        values["stopped"] = read.blocked(caller, name, _BLOCKS_SHOWN)
    return Page("item.html", values)


def restore(request: PageRequest) -> Redirect:
    """Bring an item back from the archive."""
    item_ref = request.posted("ref")
    reason = request.reason("Restored on the review page.")
    written = request.write(partial(items.restore, request.caller, item_ref, reason=reason))
    next_page = request.back(link_to(f"/items/{item_ref}"))
    return Redirect(next_page, "Restored {}", writing.advised(request.caller, written))
