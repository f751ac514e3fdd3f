"""Writes to the team's items. The replica says what they are about; the server decides."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.team import exchange, outbox, sending
from byheart.core.team.outbox import Outgoing
from byheart.core.team.screening import OPENS, replica_view, screened, write_body
from byheart.core.write import Rehearsed
from byheart.model import layout
from byheart.model.brains import TEAM
from byheart.model.changes import Actor, ChangeSet
from byheart.model.item import FIELDS, Item
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal, refuse_if_any
from byheart.model.scope import GLOBAL, slug
from byheart.model.values import checked_text
from byheart.stores.folder_store import FolderStore
from byheart.verbs import collections
from byheart.verbs.approval import needs_owner
from byheart.verbs.remember import Remember, free_id
from byheart.verbs.retire import Restore, Retire
from byheart.verbs.revise import Revise
from byheart.verbs.table import plan

UNSEEN = "could loosen the team's rules in a way that cannot be seen beforehand"
"""Why a write needs the owner's approval when it cannot be planned on the replica."""

_OUTRANKING_FIELDS = ("always", "overrides", "supersedes", "priority")


def remember(
    caller: Caller,
    text: str,
    fields: Mapping[str, Any],
    *,
    id: str | None,
    reason: str,
    propose: bool,
    opens: str | None,
) -> Written:
    """Send a new item to the team, or queue it."""
    view = _view(caller)
    body = write_body(caller, fields, text=text, id=id, reason=reason, propose=propose, opens=opens)
    _check_project(caller, view, body)
    request = Remember(text=text, fields=_fields(body), id=id, here=caller.project)
    planned = _planned(view, request)
    _stop_if_rehearsing(caller, view, body, planned)

    # The server gives the real id and path. These stand in for them while the write is queued.
    queued_ids = {write.id for write in outbox.queued(caller.team())}
    if planned:
        id = id or free_id(view, planned.id, queued_ids)
        kind = planned.kind
        path = f"{planned.path.rpartition('/')[0]}/{id}.md"
    else:
        id = id or free_id(view, layout.id_from(text), queued_ids)
        kind = str(body.get("kind", "note"))
        path = ""
    write = Outgoing(verb="remember", body=body, id=id, kind=kind, path=path)
    return sending.written(sending.send(caller, write))


def change(
    caller: Caller,
    verb: str,
    ref: str,
    fields: Mapping[str, Any] | None = None,
    *,
    text: str | None = None,
    unset: Sequence[str] = (),
    version: str | None = None,
    reason: str,
    propose: bool,
    opens: str | None = None,
) -> Written:
    """Revise, retire or restore a team's item, or queue that."""
    view = _view(caller)
    ref = checked_text(ref, "The id").strip().removeprefix(f"{TEAM}:")
    body = write_body(
        caller,
        fields,
        id=ref,
        text=text,
        unset=unset,
        version=version,
        reason=reason,
        propose=propose,
        opens=opens,
    )
    _check_project(caller, view, body)
    item = _target(caller, view, ref, retired=verb == "restore")
    if caller.rehearsing:
        planned = _planned(view, _request(caller, verb, item.path, body)) if item else None
        is_rule = item is None or layout.live_path(item.path).startswith("rules/")
        _stop_if_rehearsing(caller, view, body, planned, is_rule)
    id = item.id if item else ref
    follows = _builds_on(caller, id)
    known = follows or item
    write = Outgoing(
        verb=verb,
        body=body,
        id=id,
        kind=known.kind if known else "",
        path=known.path if known else "",
        follows=follows.key if follows else None,
    )
    seen = item.version if item and verb == "revise" and not follows else None
    return sending.written(sending.send(caller, write, seen))


def at_once(
    caller: Caller, verb: str, fields: Mapping[str, Any] | None = None, **named: Any
) -> Written:
    """Send a write that is never queued, since another write depends on its outcome."""
    caller.team()
    body = write_body(caller, fields, **named)
    actor = caller.actor
    write = Outgoing(verb=verb, body=body, id="", by=actor.name, session=actor.session)
    return sending.written(sending.attempt(caller, write))


def purge(caller: Caller, ref: str, reason: str = "") -> Written:
    """Purge an item on the server. This is never queued: the caller must know that it is gone."""
    ref = ref.strip().removeprefix(f"{TEAM}:")
    write = Outgoing(
        verb="purge", body=screened(caller, {"reason": reason}, {}) | {"id": ref}, id=ref
    )
    return sending.written(sending.attempt(caller, write, exchange.LONG_SECONDS))


def _view(caller: Caller) -> FolderStore:
    """Return the replica, ready to plan on. Refuse if there is no login."""
    caller.team()
    view = replica_view(caller)
    assert view is not None
    view.index.refresh_for_write(view.excluded)
    return view


def _builds_on(caller: Caller, id: str) -> Outgoing | None:
    """Return the queued write that adds this item, or else the last one that changes it."""
    earlier = [write for write in outbox.queued(caller.team()) if write.id == id]
    for write in earlier:
        if write.verb == "remember":
            return write
    return earlier[-1] if earlier else None


def _fields(body: Json) -> Json:
    """Pick the item's fields out of a request's body."""
    return {name: value for name, value in body.items() if name in FIELDS}


def _target(caller: Caller, view: FolderStore, ref: str, retired: bool) -> Item | None:
    """Return the item as the replica has it, or None."""
    try:
        _, path = caller.resolve(ref, [view], retired=retired)
        return view.item(path)
    except Refusal:
        return None


def _request(caller: Caller, verb: str, path: str, body: Json) -> object:
    """Return the request that the server will make of this body."""
    if verb == "retire":
        return Retire(path=path)
    if verb == "restore":
        return Restore(path=path)
    return Revise(
        path=path,
        text=body.get("text"),
        fields=_fields(body),
        unset=body.get("unset", ()),
        here=caller.project,
    )


def _planned(view: FolderStore, request: object) -> ChangeSet | None:
    """Plan a request on the replica, or return None if it is refused there.

    The replica may be behind, so only the server may refuse.
    """
    try:
        return plan(view, request, Actor(), datetime.now(UTC))
    except Refusal:
        return None


def _check_project(caller: Caller, view: FolderStore, body: Json) -> None:
    """Refuse a project that an agent in a shell has made up.

    The server takes such an agent for a person, who may open a project by naming it.
    """
    project = str(body.get("project") or GLOBAL)
    actor = caller.actor
    if actor.agent and not actor.remote and slug(project) != GLOBAL:
        refuse_if_any(
            [*collections.of_project(view, project, caller.project, actor, body.get(OPENS))]
        )


def _stop_if_rehearsing(
    caller: Caller, view: FolderStore, body: Json, planned: ChangeSet | None, is_rule: bool = False
) -> None:
    """In a rehearsal, raise `Rehearsed` with the reasons why the write needs the owner."""
    if not caller.rehearsing:
        return
    if body["propose"]:
        raise Rehearsed([])
    if planned:
        raise Rehearsed(needs_owner(planned.changes, TEAM, view.rules("blocking")))
    may_loosen = is_rule or any(body.get(name) for name in _OUTRANKING_FIELDS)
    raise Rehearsed([UNSEEN] if may_loosen else [])
