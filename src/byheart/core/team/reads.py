"""The reads that need the team's history, which only its server has."""

from __future__ import annotations

import re
from dataclasses import replace

from byheart.core import read
from byheart.core.caller import Caller
from byheart.core.team import exchange, receipts
from byheart.model import layout
from byheart.model.brains import TEAM
from byheart.model.item import instant
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError, Refusal
from byheart.model.scope import Situation

_HISTORY_SHOWN = 20
_OPERATION = re.compile(r"[0-9a-f]{14,32}")


def open_item(caller: Caller, ref: str, situation: Situation, local: bool) -> read.Opened:
    online = exchange.before_reading(caller, local)
    opened = read.open_item(caller, ref, situation)
    if opened.item.brain != TEAM:
        return opened
    history = _operations(caller, opened.item.id, _HISTORY_SHOWN) if online else []
    return replace(opened, file=f"{TEAM}:{opened.item.path}", history=history)


def log(caller: Caller, ref: str | None, limit: int, local: bool) -> list[Json]:
    online = exchange.before_reading(caller, local)
    team = caller.book.membership
    if team is None:
        return read.log(caller, ref, limit)
    theirs = []
    if not online:
        caller.remark("The replica holds no history, so the team's operations are left out.")
    elif not ref or _may_ask_about(caller, ref.strip()):
        receipt = receipts.find(team, ref) if ref else None
        theirs = _operations(caller, receipt.op if receipt else ref, limit)
    try:
        own = [] if theirs and (ref or "").startswith(f"{TEAM}:") else read.log(caller, ref, limit)
    except Refusal:
        if not theirs:
            raise
        own = []
    return sorted(own + theirs, key=lambda entry: instant(entry["at"]), reverse=True)[:limit]


def _may_ask_about(caller: Caller, ref: str) -> bool:
    """An id is often an item's first words, so none but the team's own goes to its server."""
    if ref.startswith(f"{TEAM}:") or _OPERATION.fullmatch(ref):
        return True
    if replica := caller.replica:
        replica.refresh()
    return bool(replica and replica.find(layout.id_in(ref)))


def _operations(caller: Caller, ref: str | None, limit: int) -> list[Json]:
    brain, named, id = (ref or "").rpartition(":")
    if named and brain != TEAM:
        return []
    try:
        server = exchange.connect(caller, exchange.READ_SECONDS)
        found = server.pages("log", "operations", limit, id=id or None)
    except ByheartError as problem:
        if not problem.code.startswith("unknown_"):
            caller.remark(f"The team's operations are left out. {problem.message}")
        return []
    return [entry | {"brain": TEAM} for entry in found]
