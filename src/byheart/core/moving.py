"""Move a personal item to the repository's brain or the team's, and undo that.

A move is two writes: the item is added there, and only then retired here, so that a rule holds
throughout. Both ledgers record it under one `op`, by which `undo` finds the other half.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.write import Rehearsed, Request, as_owner, write
from byheart.model.brains import REPO, TEAM
from byheart.model.changes import Actor, ChangeSet
from byheart.model.item import Item, set_fields
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, fold, slug
from byheart.verbs.remember import Remember
from byheart.verbs.retire import Retire, live_item
from byheart.verbs.table import plan
from byheart.verbs.undo import Undo
from byheart.verbs.view import View

if TYPE_CHECKING:
    from byheart.verbs.store import Store

_VERB = "move"
_MOST_SEARCHED = 100
_PLACES = {REPO: "the repository", TEAM: "the team"}


def move(
    caller: Caller, path: str, brain: str, *, version: str | None, reason: str, propose: bool
) -> Written:
    """Move the personal item at `path` to the brain `repo` or `team`, with its id and checks."""
    item, _ = live_item(caller.personal, path, version)
    _refuse_unless_movable(caller, item, brain)
    _require_owner(caller, f"move {item.id} to {_PLACES[brain]}", propose)
    reason = reason or f"Moved from the personal brain to {_PLACES[brain]}."
    retirement = Retire(path=path, version=item.version, reason=reason)
    _try_here(caller, retirement)
    fields = _shared_fields(item)
    if brain == TEAM:
        from byheart.core.team import requests

        fields["project"] = item.project or GLOBAL
        added = requests.at_once(
            caller, "remember", fields, text=item.text, id=item.id, reason=reason
        )
    else:
        request = Remember(text=item.text, fields=fields, id=item.id, reason=reason)
        added = write(caller, request, caller.repo_store())
    if added.status != "stored":
        note = f"Yours stays. Once the team's is confirmed: `byheart retire personal:{item.id}`."
        return replace(added, notes=(*added.notes, note))
    _write_here(caller, retirement, added.op, _VERB)
    notes = [f"It has left your personal brain. `byheart undo {added.op}` moves it back."]
    if brain == REPO:
        notes.append("Commit .byheart/ to have it hold in other checkouts, your own included.")
        if not item.project:
            notes.append("It held in every project, and now holds only in this repository.")
    return replace(added, notes=(*notes, *added.notes))


def _refuse_unless_movable(caller: Caller, item: Item, brain: str) -> None:
    """Refuse an item that would not mean the same in the other brain."""
    if item.problems:
        message = f"{item.id} has fields that would be lost. {' '.join(item.problems)}"
        raise Refusal("invalid_field", message, "Correct them first.")
    is_another_projects = item.project and slug(item.project) != slug(caller.project or "")
    if brain == REPO and is_another_projects:
        message = f"{item.id} holds in {item.project}, and this folder is not in that project."
        raise Refusal("conflicting_scope", message, "Run it in that project's repository.")
    if item.overrides:
        message = f"{item.id} overrides {item.overrides[0]}, which it could not from there."
        fix = f"Keep it personal, or first run `byheart revise {item.id} --unset overrides`."
        raise Refusal("invalid_field", message, fix)
    rules = caller.book.personal
    for other in rules.rules(rules.cued_by("overrides", [fold(item.id)])):
        message = f"{other.id} overrides {item.id}, and would stop doing so."
        fix = f"First run `byheart revise {other.id} --overrides {brain}:{item.id}`."
        raise Refusal("invalid_field", message, fix)


def _shared_fields(item: Item) -> dict[str, Any]:
    """Return an item's fields, less its project and those that point into the owner's own files."""
    private = {"project", "supersedes", "contradicts"}
    if item.source == "learned":
        private.add("origin")  # It is the path of a transcript.
    return {name: value for name, value in set_fields(item).items() if name not in private}


def is_move(caller: Caller, op: str | None) -> bool:
    """Return whether an operation is a move, or the undo or redo of one."""
    if not (op and caller.sees_files and caller.personal in caller.stores):
        return False
    operation = caller.personal.operation(op)
    while operation and operation.undoes:
        operation = caller.personal.operation(operation.undoes)
    return operation is not None and operation.verb == _VERB


def notes_on_purge(caller: Caller, purged_from: str, id: str) -> list[str]:
    """Return a note if an item that was purged elsewhere left a copy here when it was moved."""
    personal = caller.personal
    if purged_from == personal.name or personal not in caller.stores:
        return []
    if not any(operation.verb == _VERB for operation in personal.ledger.latest(_MOST_SEARCHED, id)):
        return []
    return [f"It was moved from your own brain, which has a copy: `byheart purge personal:{id}`."]


def undo(caller: Caller, op: str, *, reason: str, propose: bool) -> Written:
    """Reverse both halves of a move. If the other brain refuses, this one is left alone."""
    request = Undo(op=op, reason=reason)
    planned = _try_here(caller, request)
    _require_owner(caller, f"undo the move of {planned.id}", propose)
    try:
        there = _undo_there(caller, request, planned.id)
    except Refusal as refusal:
        if refusal.code != "already_undone":
            raise
        return write(caller, request)  # A teammate, or a run that was cut short, did that half.
    if there.status != "stored":
        return there
    here = _write_here(caller, request, there.op, "undo")
    return there if here.path.startswith("archive/") else here


def _undo_there(caller: Caller, request: Undo, id: str) -> Written:
    """Reverse the half of a move that is in the repository's brain or the team's."""
    if repo := _repo_with(caller, request.op or ""):
        return write(caller, request, repo)
    if caller.book.membership:
        from byheart.core.team import requests

        try:
            return requests.at_once(caller, "undo", op=request.op, reason=request.reason)
        except Refusal as refusal:
            if refusal.code != "unknown_operation":
                raise
    raise Refusal(
        "unknown_operation",
        f"{id} was moved to a repository or a team that cannot be reached from here.",
        f"Run this in that checkout, or logged in to that team. `byheart restore personal:{id}` "
        "brings yours back and leaves theirs.",
    )


def _repo_with(caller: Caller, op: str) -> Store | None:
    return next((s for s in caller.stores if s.name == REPO and s.operation(op)), None)


def _require_owner(caller: Caller, act: str, propose: bool) -> None:
    """Go on only for the owner: a move shares what was theirs alone, and may narrow a rule."""
    if propose:
        message = "A move changes two brains, and cannot wait as a proposal."
        raise Refusal("usage", message, "Drop --propose.")
    as_owner(caller, act)
    if caller.rehearsing:
        raise Rehearsed([f"would {act}"])


def _try_here(caller: Caller, request: Request) -> ChangeSet:
    """Plan the personal brain's half, so that any refusal comes before the other half is made."""
    with caller.personal.planning():
        return plan(caller.personal, request, caller.actor, datetime.now(UTC))


def _write_here(caller: Caller, request: Request, op: str, verb: str) -> Written:
    """Write the personal brain's half, under the `op` of the other."""

    def planner(view: View, request: Request, actor: Actor, now: datetime) -> ChangeSet:
        return replace(plan(view, request, actor, now), op=op, verb=verb)

    return write(caller, request, planner=planner)
