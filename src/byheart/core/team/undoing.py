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
    """Return whether an undo is for the team.

    It is if no brain here has `op`, or, with none named, if the caller last wrote to the team.
    """
    for store in caller.stores:
        store.settle()
    if op:
        return not any(store.operation(op.strip()) for store in caller.stores)
    last = _last_write(caller)
    if last is None:
        return False
    local = filter(None, (store.last_operation(caller.actor) for store in caller.stores))
    return all(instant(operation.at) < instant(last.at) for operation in local)


def last_operation(caller: Caller) -> str | None:
    """Return the `op` of the caller's last write to the team, or None if it has not arrived."""
    last = _last_write(caller)
    return last.op if isinstance(last, Receipt) else None


def _last_write(caller: Caller) -> Receipt | Outgoing | None:
    """Return the caller's last write to the team that can be undone, preferring its session's."""
    arrived = receipts.every(caller.team())
    queued = outbox.queued(caller.team())
    undone = {receipt.undoes for receipt in arrived} | {write.body.get("op") for write in queued}
    writes: list[Receipt | Outgoing] = [
        receipt
        for receipt in arrived
        if receipt.op and undone.isdisjoint((receipt.op, receipt.key))
    ]
    writes += [write for write in queued if write.key not in undone]
    own = [w for w in writes if w.by == caller.actor.name and w.verb not in ("undo", "purge")]
    own = [write for write in own if write.session == caller.actor.session] or own
    return own[-1] if own else None


def _named_write(team: Membership, op: str) -> Receipt | Outgoing | None:
    """Return this machine's write with this operation or key, or None."""
    return receipts.find(team, op) or waiting.unsent(team, op)


def _changes_no_rule(write: Receipt | Outgoing | None) -> bool:
    """Return whether a write is known to have left the rules alone."""
    if write is None or not write.path or write.verb == "import":
        return False
    return not layout.live_path(write.path).startswith("rules")


def undo(caller: Caller, op: str | None, *, reason: str = "", propose: bool = False) -> Written:
    """Reverse a write to the team. One that is still queued is just dropped."""
    team = caller.team()
    target = _named_write(team, op.strip()) if op else _last_write(caller)
    body = write_body(caller, op=op and op.strip(), reason=reason, propose=propose)
    if caller.rehearsing:
        is_harmless = body["propose"] or _changes_no_rule(target)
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
            # Someone else has undone it, or a restore has lost it. The next `undo` goes past it.
            receipt = Receipt(
                key=write.key,
                op=None,
                verb="undo",
                id="",
                path="",
                by="",
                session="",
                at="",
                undoes=target.op,
            )
            receipts.keep(team, receipt)
        raise
