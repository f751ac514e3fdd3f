"""The team's operations, which only its server has: the replica holds no history."""

from __future__ import annotations

import re

from byheart.core.caller import Caller
from byheart.core.team import exchange, receipts
from byheart.model import layout
from byheart.model.brains import TEAM
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError

_OPERATION = re.compile(r"[0-9a-f]{14,32}")


def log(caller: Caller, ref: str | None, limit: int) -> list[Json]:
    """Return the team's latest operations: all, one item's, or the one named."""
    if not ref:
        return operations(caller, None, limit)
    if not _may_ask_about(caller, ref.strip()):
        return []
    receipt = receipts.find(caller.team(), ref)
    return operations(caller, receipt.op if receipt else ref, limit)


def _may_ask_about(caller: Caller, ref: str) -> bool:
    """Return whether `ref` names a team item or an operation.

    An id is often an item's first words, so a personal one must not reach the server.
    """
    if ref.startswith(f"{TEAM}:") or _OPERATION.fullmatch(ref):
        return True
    replica = caller.replica
    if replica is None:
        return False
    replica.refresh()
    return bool(replica.find(layout.id_in(ref)))


def operations(caller: Caller, ref: str | None, limit: int) -> list[Json]:
    """Ask the server for its log. If that fails, warn the caller and return nothing."""
    brain, colon, id = (ref or "").rpartition(":")
    if colon and brain != TEAM:
        return []
    try:
        server = exchange.connect(caller, exchange.READ_SECONDS)
        entries = server.pages("log", "operations", limit, id=id or None)
    except ByheartError as problem:
        if not problem.code.startswith("unknown_"):
            caller.remark(f"The team's operations are left out. {problem.message}")
        return []
    return [entry | {"brain": TEAM} for entry in entries]
