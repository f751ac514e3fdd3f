"""The `exclude` verb: hide a file or folder from byheart without touching it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.encoding import decode
from byheart.model.layout import EXCLUDED
from byheart.model.refusal import Refusal
from byheart.verbs.view import View


@dataclass(frozen=True, kw_only=True)
class Exclude:
    """A request to add a path to the list of exclusions, or with `remove` to take it off."""

    brain: str
    path: str
    remove: bool = False
    reason: str = ""


def exclude(view: View, request: Exclude, actor: Actor, now: datetime) -> ChangeSet:
    """Plan the edit to the list of exclusions. A list that becomes empty is deleted."""
    before = view.read(EXCLUDED)
    entries = decode(before or b"").text.splitlines()
    entry = f"{request.brain}:{request.path}"
    fix = f"The list is in {EXCLUDED}."
    if request.remove:
        if entry not in entries:
            raise Refusal("no_change", f"{entry} is not excluded.", fix)
        entries = [other for other in entries if other != entry]
    else:
        if entry in entries:
            raise Refusal("no_change", f"{entry} is already excluded.", fix)
        entries.append(entry)
    after = "".join(f"{line}\n" for line in entries).encode() or None
    return ChangeSet(
        verb="include" if request.remove else "exclude",
        id=entry,
        kind="exclusion",
        path=EXCLUDED,
        changes=(Change(EXCLUDED, before, after),),
        reason=request.reason,
    )
