"""The write verbs of every door. Each goes to the team or to a brain on this machine.

`team` is True or False where the caller has said which, and None to go by the project.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from byheart.core import items
from byheart.core.caller import Caller
from byheart.core.config import is_bound
from byheart.core.results import Written
from byheart.core.team import exchange, outbox, requests, undoing
from byheart.formats.draft import PERSONAL
from byheart.model.brains import TEAM
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, fold
from byheart.model.values import clean_fields

_GLOBAL_STAYS = "It holds everywhere, so it stays personal. --team would share it."


def remember(
    caller: Caller,
    text: str,
    fields: Mapping[str, Any],
    *,
    repo: bool = False,
    team: bool | None = None,
    **options: Any,
) -> Written:
    if team and repo:
        raise Refusal("usage", "--repo and --team name two brains.", "Keep one of them.")
    by_project = team is None and not repo and caller.book.membership is not None
    if team or (by_project and _is_the_teams(caller, fields)):
        return requests.remember(caller, text, fields, **options)
    written = items.remember(caller, text, fields, repo=repo, **options)
    if by_project and is_bound(caller, caller.project) and _project(caller, fields) == GLOBAL:
        return replace(written, notes=(*written.notes, _GLOBAL_STAYS))
    return written


def _project(caller: Caller, fields: Mapping[str, Any]) -> str:
    named = items.stored_fields(caller, fields, TEAM)[0].get("project")
    return fold(str(named or caller.project or ""))


def _is_the_teams(caller: Caller, fields: Mapping[str, Any]) -> bool:
    """A binding shares the project's own items, and nothing else that is said there."""
    tags = clean_fields({"tags": fields.get("tags")})[0].get("tags")
    is_private = fields.get("shelf") or (isinstance(tags, tuple) and PERSONAL in map(fold, tags))
    return not is_private and is_bound(caller, _project(caller, fields))


def names_the_teams(caller: Caller, ref: str, team: bool | None, retired: bool = False) -> bool:
    """Whether a write to an item that exists is the team's to make."""
    if team is not None or caller.book.membership is None:
        return bool(team)
    if ref.strip().startswith(f"{TEAM}:"):
        return True
    try:
        return _is_bound_item(caller, ref, retired)
    except Refusal as refusal:
        if not is_bound(caller, caller.project):
            return False
        if refusal.code == "ambiguous_id":
            raise
    # It may be queued, or newer than the replica. A mistyped id must take no text to the server.
    if caller.rehearsing or ref.strip() in (write.id for write in outbox.queued(caller.team())):
        return True
    exchange.before_reading(caller)
    return _is_bound_item(caller, ref, retired)


def _is_bound_item(caller: Caller, ref: str, retired: bool) -> bool:
    folder, path = caller.resolve(ref, caller.folders(), retired=retired)
    return folder.name == TEAM and is_bound(caller, folder.item(path).project or caller.project)


def revise(
    caller: Caller,
    id: str,
    text: str | None,
    fields: Mapping[str, Any],
    *,
    team: bool | None = None,
    **options: Any,
) -> Written:
    if not names_the_teams(caller, id, team):
        return items.revise(caller, id, text, fields, **options)
    return requests.change(caller, "revise", id, fields, text=text, **options)


def retire(caller: Caller, id: str, *, team: bool | None = None, **options: Any) -> Written:
    if not names_the_teams(caller, id, team):
        return items.retire(caller, id, **options)
    return requests.change(caller, "retire", id, **options)


def restore(caller: Caller, id: str, *, team: bool | None = None, **options: Any) -> Written:
    if not names_the_teams(caller, id, team, retired=True):
        return items.restore(caller, id, **options)
    return requests.change(caller, "restore", id, **options)


def undo(caller: Caller, op: str | None, *, team: bool | None = None, **options: Any) -> Written:
    if team or (team is None and caller.book.membership and undoing.is_the_teams(caller, op)):
        return undoing.undo(caller, op, **options)
    return items.undo(caller, op, **options)
