"""Reverse an operation, as a new one, without losing anything that was done since."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet, Operation
from byheart.model.merging import Conflict, merge_item, merge_list
from byheart.model.refusal import Refusal
from byheart.verbs.lesson_index import is_of_index, with_indexes_undone
from byheart.verbs.view import View


@dataclass(frozen=True, kw_only=True)
class Undo:
    op: str | None = None
    reason: str = ""


def undo(view: View, request: Undo, actor: Actor, now: datetime) -> ChangeSet:
    operation = _chosen(view, request.op, actor)
    done = view.changes(operation)
    inverse = (_inverse(view, operation, c) for c in reversed(done) if not is_of_index(c))
    changes = tuple(change for change in inverse if change.before != change.after)
    if any(layout.is_lesson_index(file.path) for file in operation.files):
        changes = tuple(with_indexes_undone(view, done, changes))
    if not changes:
        message = f"What {operation.op} did has already been reversed."
        raise Refusal("no_change", message, "There is nothing to undo.")
    leaving = {change.path for change in changes if change.after is None}
    for change in changes:
        returns = change.before is None and layout.is_item(change.path)
        others = set(view.find(layout.stem(change.path))) - leaving if returns else set()
        if any(view.read(other) is not None for other in others):
            raise _conflict(operation, change.path, "its id is in use again")
    returning = {layout.stem(c.path) for c in changes if c.before is None}
    for change in done:  # Half of a move cannot be taken back.
        moved_here = change.after is not None and layout.stem(change.path) in returning
        if moved_here and not is_of_index(change) and view.read(change.path) is None:
            raise _conflict(operation, change.path, "it has been deleted since")
    own = [c for c in changes if layout.stem(c.path) == operation.id]
    return ChangeSet(
        verb="undo",
        id=operation.id,
        kind=operation.kind,
        path=min(own or changes, key=lambda change: change.after is None).path,
        changes=changes,
        reason=request.reason,
        undoes=operation.op,
        notes=(f"This reverses {operation.verb} {operation.op}.",),
    )


def _chosen(view: View, op: str | None, actor: Actor) -> Operation:
    operation = view.operation(op) if op else view.last_operation(actor)
    fix = "Name an operation from `byheart log`."
    if operation is None:
        if op:
            raise Refusal("unknown_operation", f"There is no operation {op[:40]!r}.", fix)
        raise Refusal("nothing_to_undo", "You have no write left to undo.", fix)
    if operation.verb == "found" or not operation.files:
        raise Refusal("nothing_to_undo", f"{operation.op} changed no file.", fix)
    if later := view.undone_by(operation.op):
        message = f"{operation.op} has already been undone."
        raise Refusal("already_undone", message, f"To redo it, undo {later}.")
    return operation


def _inverse(view: View, operation: Operation, change: Change) -> Change:
    path, current = change.path, view.read(change.path)
    if current in (change.before, change.after):
        if current is None and change.after is not None and _has_moved(view, operation, path):
            raise _conflict(operation, path, "it has since been moved or retired")
        return Change(path, current, change.before)
    if path in (layout.EXCLUDED, layout.DISMISSED):
        return Change(path, current, merge_list(change.after, change.before, current))
    if current is None or change.before is None or change.after is None:
        raise _conflict(operation, path, "it has been changed or moved since")
    try:
        return Change(path, current, merge_item(change.after, change.before, current))
    except Conflict as clash:
        raise _conflict(operation, path, f"its {clash} has been changed since") from None


def _has_moved(view: View, operation: Operation, path: str) -> bool:
    return layout.is_item(path) and bool(
        set(view.find(layout.stem(path))) - {file.path for file in operation.files}
    )


def _conflict(operation: Operation, path: str, cause: str) -> Refusal:
    id = layout.stem(path)
    return Refusal(
        "undo_conflict",
        f"Undoing {operation.op} would lose a later edit to {id}: {cause}.",
        f"Undo the later operations first (`byheart log {id}`), or revise it.",
    )
