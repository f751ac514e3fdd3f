"""The `undo` verb: reverse an operation with a new one, and keep all that was done since."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet, Operation
from byheart.model.merging import Conflict, merge_item, merge_list
from byheart.model.refusal import Refusal
from byheart.verbs.lesson_index import is_index_change, with_indexes_undone
from byheart.verbs.view import View


@dataclass(frozen=True, kw_only=True)
class Undo:
    """A request to reverse the operation `op`, or by default the actor's latest."""

    op: str | None = None
    reason: str = ""


def undo(view: View, request: Undo, actor: Actor, now: datetime) -> ChangeSet:
    """Plan the changes that reverse an operation, or refuse if a later edit would be lost."""
    operation = _operation_to_undo(view, request.op, actor)
    original = view.changes(operation)
    inverse = (_inverse(view, operation, c) for c in reversed(original) if not is_index_change(c))
    changes = tuple(change for change in inverse if change.before != change.after)
    if any(layout.is_lesson_index(file.path) for file in operation.files):
        changes = tuple(with_indexes_undone(view, original, changes))
    if not changes:
        message = f"What {operation.op} did has already been reversed."
        raise Refusal("no_change", message, "There is nothing to undo.")
    _refuse_if_id_is_reused(view, operation, changes)
    _refuse_half_a_move(view, operation, original, changes)
    return ChangeSet(
        verb="undo",
        id=operation.id,
        kind=operation.kind,
        path=_path_to_report(operation, changes),
        changes=changes,
        reason=request.reason,
        undoes=operation.op,
        notes=(f"This reverses {operation.verb} {operation.op}.",),
    )


def _refuse_if_id_is_reused(view: View, operation: Operation, changes: Sequence[Change]) -> None:
    """Refuse to bring back an item whose id another item has taken since."""
    removed = {change.path for change in changes if change.after is None}
    for change in changes:
        if change.before is None and layout.is_item(change.path):
            others = set(view.find(layout.stem(change.path))) - removed
            if any(view.read(other) is not None for other in others):
                raise _conflict(operation, change.path, "its id is in use again")


def _refuse_half_a_move(
    view: View, operation: Operation, original: Sequence[Change], changes: Sequence[Change]
) -> None:
    """Refuse to move a file back if it has since been deleted from where it was moved to."""
    returning_ids = {layout.stem(change.path) for change in changes if change.before is None}
    for change in original:
        moved_here = change.after is not None and layout.stem(change.path) in returning_ids
        if moved_here and not is_index_change(change) and view.read(change.path) is None:
            raise _conflict(operation, change.path, "it has been deleted since")


def _path_to_report(operation: Operation, changes: Sequence[Change]) -> str:
    """Return the path of the operation's item, preferring a file that exists after the undo."""
    if operation.verb == "enforce" and operation.kind == "files":  # It changed several rules.
        return ""
    own = [change for change in changes if layout.stem(change.path) == operation.id]
    candidates = own or changes
    surviving = [change for change in candidates if change.after is not None]
    return (surviving or candidates)[0].path


def _operation_to_undo(view: View, op: str | None, actor: Actor) -> Operation:
    """Return the operation `op`, or the actor's latest. Refuse if it cannot be undone."""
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
    """Return the change that reverses `change`, merged with any later edits to the file."""
    path = change.path
    current = view.read(path)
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
    """Return whether the item is now at a path that the operation did not touch."""
    if not layout.is_item(path):
        return False
    touched = {file.path for file in operation.files}
    return not touched.issuperset(view.find(layout.stem(path)))


def _conflict(operation: Operation, path: str, cause: str) -> Refusal:
    id = layout.stem(path)
    return Refusal(
        "undo_conflict",
        f"Undoing {operation.op} would lose a later edit to {id}: {cause}.",
        f"Undo the later operations first (`byheart log {id}`), or revise it.",
    )
