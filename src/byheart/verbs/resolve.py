"""The `resolve` verb: settle a sync conflict in favour of the side that sync set aside."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.codec import read_item
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.verbs import gate
from byheart.verbs.lesson_index import with_indexes
from byheart.verbs.retire import require_vacant
from byheart.verbs.view import View


@dataclass(frozen=True, kw_only=True)
class Resolve:
    """A request to put a whole file in place, with any comments and unknown fields it has."""

    path: str
    lines: Sequence[str]
    """The file's lines, with their line endings."""
    version: str | None = None
    """The version of the file that it replaces, or None for a new item."""
    to: str | None = None
    """Where the file then goes, if that side had moved it."""
    reason: str = ""


def resolve(view: View, request: Resolve, actor: Actor, now: datetime) -> ChangeSet:
    """Plan writing the file, unless it is damaged or the one it replaces has changed."""
    path = request.to or request.path
    id = layout.stem(request.path)
    has_lines = isinstance(request.lines, list | tuple) and all(
        isinstance(line, str) for line in request.lines
    )
    if not (has_lines and _is_resolvable(request.path) and _is_resolvable(path)):
        raise Refusal("damaged_proposal", "It does not hold a file of the brain.", "Reject it.")
    text = "".join(request.lines)
    current = view.read(request.path)
    if request.version is None:
        if current is not None or view.find(id):
            raise Refusal("id_in_use", f"The id {id} is in use.", "Change `path` in the proposal.")
    elif current is None:
        message = f"{id} is no longer at {request.path}."
        raise Refusal("unknown_item", message, f"See `byheart log {id}`.")
    elif layout.digest(current) != request.version:
        message = f"{id} has changed since that version; it is now {layout.digest(current)}."
        raise Refusal("stale_version", message, "Read it again.")
    data = text.encode("utf-8", "replace")
    item = read_item(path, data) if layout.is_item(path) else None
    project = item.project if item else None
    refuse_if_any(list(gate.secrets_in(view, {"text": text}, [project])))
    if item and item.problems:
        message = f"{id}: {' '.join(item.problems)}"
        raise Refusal("damaged_proposal", message, "Correct the proposal, or reject it.")
    changes = [Change(path, current, data)]
    if path != request.path:
        changes = [
            Change(require_vacant(view, path), None, data),
            Change(request.path, current, None),
        ]
    return ChangeSet(
        verb="resolve",
        id=id,
        kind=item.kind if item else "file",
        path=path,
        changes=tuple(with_indexes(view, changes)),
        reason=request.reason,
    )


def _is_resolvable(path: object) -> bool:
    """Return whether this is the path of the settings, or of an item that is not hidden."""
    if not isinstance(path, str):
        return False
    return path == layout.SETTINGS or (layout.is_item(path) and "/." not in f"/{path}")
