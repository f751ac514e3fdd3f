"""The log of writes and of what was stopped, and undo."""

from __future__ import annotations

from typing import Any

from byheart.core import items, read
from byheart.core.caller import Caller
from byheart.model.refusal import Refusal
from byheart.server.ui.request import Done, Page, PageRequest, address

_ON_A_SHEET = 40
_MOST = 1000


def with_undoing(caller: Caller, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each operation, with whether it has been undone and whether it could be."""
    stores = {store.name: store for store in caller.stores}
    found = []
    for entry in entries:
        store = stores.get(entry["brain"])
        undone = store and store.undone_by(entry["op"])
        is_change = entry["verb"] != "found" and entry["file_count"] > 0
        found.append(entry | {"undone": undone, "can_undo": store and is_change and not undone})
    return found


def changes(visit: PageRequest) -> Page:
    sheet = visit.sheet(read.own_log(visit.caller, visit.asked("id") or None, _MOST), _ON_A_SHEET)
    entries = with_undoing(visit.caller, list(sheet.rows))
    return Page("log.html", {"sheet": sheet, "entries": entries, "most": _MOST})


def operation(visit: PageRequest) -> Page:
    if not any(store.operation(visit.name) for store in visit.caller.stores):
        message = f"There is no operation {visit.name[:40]!r}."
        raise Refusal("unknown_operation", message, "Activity lists them.")
    entry = with_undoing(visit.caller, read.own_log(visit.caller, visit.name, 1))[0]
    visit.shows(filter(None, [entry["id"]]))
    has_item = any(s.find(entry["id"]) for s in visit.caller.stores if s.name == entry["brain"])
    return Page("operation.html", {"entry": entry, "has_item": has_item})


def blocked(visit: PageRequest) -> Page:
    sheet = visit.sheet(read.blocked(visit.caller, None, _MOST), _ON_A_SHEET)
    return Page("blocked.html", {"sheet": sheet})


def undo(visit: PageRequest) -> Done:
    """It names its operation, as the last one may since have become someone else's."""
    if not visit.sent("op").strip():
        raise Refusal("usage", "No operation was named.", "Choose one under Activity.")
    how = visit.writing("Undone on the review page.")
    written = items.undo(visit.caller, visit.sent("op"), **how)
    is_here = any(store.name == written.brain for store in visit.caller.stores)
    return Done(
        visit.back(address(f"/log/{written.op}") if is_here else "/"),
        "Undid the change to {}",
        written,
    )
