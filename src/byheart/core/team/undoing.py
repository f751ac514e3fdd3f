"""Undoing a write to the team, whether it has arrived or is still queued."""

from __future__ import annotations

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.team import outbox, receipts, sending, waiting
from byheart.core.team.outbox import Outgoing
from byheart.core.team.receipts import Receipt
from byheart.core.team.requests import UNSEEN
from byheart.core.team.screening import write_body
from byheart.core.write import Rehearsed
from byheart.machine.membership import Membership
from byheart.model import layout
from byheart.model.item import instant
from byheart.model.refusal import Refusal


def is_team_operation(caller: Caller, op: str | None) -> bool:
    """An operation that no brain here has, or with none named, the caller's last write."""
    for store in caller.stores:
        store.settle()
    if op:
        return not any(store.operation(op.strip()) for store in caller.stores)
    last = _last(caller)
    own = filter(None, (store.last_operation(caller.actor) for store in caller.stores))
    return last is not None and all(instant(each.at) < instant(last.at) for each in own)


def _last(caller: Caller) -> Receipt | Outgoing | None:
    team, actor = caller.team(), caller.actor
    arrived, queued = receipts.every(team), outbox.queued(team)
    undone = {r.undoes for r in arrived} | {write.body.get("op") for write in queued}
    standing: list[Receipt | Outgoing] = [r for r in arrived if r.op and not {r.op, r.key} & undone]
    standing += [write for write in queued if write.key not in undone]
    own = [w for w in standing if w.by == actor.name and w.verb not in ("undo", "purge")]
    own = [w for w in own if w.session == actor.session] or own
    return own[-1] if own else None


def _named(team: Membership, op: str) -> Receipt | Outgoing | None:
    return receipts.find(team, op) or waiting.unsent(team, op)


def undo(caller: Caller, op: str | None, *, reason: str = "", propose: bool = False) -> Written:
    team = caller.team()
    target = _named(team, op.strip()) if op else _last(caller)
    body = write_body(caller, op=op and op.strip(), reason=reason, propose=propose)
    if caller.rehearsing:
        is_note = target and target.path and not layout.live_path(target.path).startswith("rules")
        is_harmless = body["propose"] or (is_note and target and target.verb != "import")
        raise Rehearsed([] if is_harmless else [UNSEEN])
    if isinstance(target, Outgoing) and (dropped := waiting.take_back(caller, target.key)):
        return dropped
    if target:
        body["op"] = target.op if isinstance(target, Receipt) else target.key
    write = Outgoing(
        verb="undo",
        body=body,
        id=target.id if target else "",
        path=target.path if target else "",
        follows=target.key if isinstance(target, Outgoing) else None,
    )
    try:
        return sending.written(sending.send(caller, write))
    except Refusal as refusal:
        if isinstance(target, Receipt) and refusal.code in ("already_undone", "unknown_operation"):
            # Someone else has seen to it. The next `undo` goes further back.
            receipts.keep(team, Receipt(write.key, None, "undo", "", "", "", "", "", target.op))
        raise
