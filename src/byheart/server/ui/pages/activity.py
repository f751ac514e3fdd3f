"""The Activity pages: the log of writes, the actions that were stopped, and undo."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from byheart.core import items, read
from byheart.core.caller import Caller
from byheart.jobs import writing
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal
from byheart.server.ui.request import Page, PageRequest, Redirect, link_to
from byheart.verbs.store import Store

_PAGE_SIZE = 40
_MOST_LISTED = 1000


def with_undo_state(caller: Caller, entries: list[Json]) -> list[Json]:
    """Return log entries with `can_undo`, `is_undo` and `undone`, the operation that undid each."""
    stores = {store.name: store for store in caller.stores}
    marked = []
    for entry in entries:
        store = stores.get(entry["brain"])
        undone = store.undone_by(entry["op"]) if store else None
        is_change = entry["verb"] != "found" and entry["file_count"] > 0
        can_undo = store is not None and is_change and not undone
        is_undo = store is not None and _is_undo(store, entry["op"])
        marked.append(entry | {"undone": undone, "can_undo": can_undo, "is_undo": is_undo})
    return marked


def _is_undo(store: Store, op: str) -> bool:
    """Return whether an operation takes a change back. Undoing an undo makes it again."""
    is_undo = False
    seen = set()
    while op not in seen and (operation := store.operation(op)) and operation.undoes:
        seen.add(op)
        is_undo = not is_undo
        op = operation.undoes
    return is_undo


def changes(request: PageRequest) -> Page:
    """List the latest operations, or those of the item that `?id=` names."""
    paged = request.paginate(
        read.own_log(request.caller, request.param("id") or None, _MOST_LISTED), _PAGE_SIZE
    )
    entries = with_undo_state(request.caller, list(paged.rows))
    return Page("log.html", {"paged": paged, "entries": entries, "most": _MOST_LISTED})


def operation(request: PageRequest) -> Page:
    """Show one operation with its diff."""
    if not any(store.operation(request.name) for store in request.caller.stores):
        message = f"There is no operation {request.name[:40]!r}."
        raise Refusal("unknown_operation", message, "Choose one under Activity.")
    entry = with_undo_state(request.caller, read.own_log(request.caller, request.name, 1))[0]
    if entry["id"]:
        request.log_shown([entry["id"]])
    has_item = any(
        store.find(entry["id"]) for store in request.caller.stores if store.name == entry["brain"]
    )
    return Page("operation.html", {"entry": entry, "has_item": has_item})


def blocked(request: PageRequest) -> Page:
    """List the actions that checks have stopped."""
    paged = request.paginate(read.blocked(request.caller, None, _MOST_LISTED), _PAGE_SIZE)
    return Page("blocked.html", {"paged": paged})


def undo(request: PageRequest) -> Redirect:
    """Undo the operations that the form names: by now the last one may be someone else's."""
    if not (ops := request.posted("op").split()):
        raise Refusal("usage", "No operation was named.", "Choose one under Activity.")
    is_redo = bool(request.posted("redo"))
    reason = request.reason(f"{'Redone' if is_redo else 'Undone'} on the review page.")
    *earlier, written = (
        request.write(partial(items.undo, request.caller, op, reason=reason)) for op in ops
    )
    is_in_our_log = any(store.name == written.brain for store in request.caller.stores)
    has_page = is_in_our_log and written.status == "stored"
    return Redirect(
        request.back(link_to(f"/log/{written.op}") if has_page else "/"),
        f"{'Redid' if is_redo else 'Undid'} the change to {'several items' if earlier else '{}'}",
        writing.advised(request.caller, replace(written, notes=())),
        other_ops=[each.op for each in earlier],
        is_undo=not is_redo,
    )
