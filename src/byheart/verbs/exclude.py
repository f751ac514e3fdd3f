"""Hide a file or folder from byheart without touching it."""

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
    brain: str
    path: str
    remove: bool = False
    reason: str = ""


def exclude(view: View, request: Exclude, actor: Actor, now: datetime) -> ChangeSet:
    before = view.read(EXCLUDED)
    entries = decode(before or b"").text.splitlines()
    entry = f"{request.brain}:{request.path}"
    if (entry in entries) != request.remove:
        state = "not excluded" if request.remove else "already excluded"
        raise Refusal("no_change", f"{entry} is {state}.", f"The list is in {EXCLUDED}.")
    entries = [e for e in entries if e != entry] if request.remove else [*entries, entry]
    after = "".join(f"{line}\n" for line in entries).encode() or None
    return ChangeSet(
        verb="include" if request.remove else "exclude",
        id=entry,
        kind="exclusion",
        path=EXCLUDED,
        changes=(Change(EXCLUDED, before, after),),
        reason=request.reason,
    )
