"""Writes that have not reached the team yet, a file each, sent in order and once.

A write keeps one idempotency key for life, and its file goes only after the server has answered.
So a process may die at any point: the next one sends the same request, and the server knows it.
"""

from __future__ import annotations

import json
import os
import time
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from byheart.core.team import receipts
from byheart.core.team.connection import UNAUTHORIZED, Server, Unreachable
from byheart.core.team.turns import turn
from byheart.machine import stash
from byheart.machine.files import replace_private_file, sync_folder
from byheart.machine.membership import Membership, entries
from byheart.model.json_object import Json
from byheart.model.refusal import Refusal

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    """One write to the team."""

    verb: str
    body: Json
    id: str
    """The item's, or for a new one the id that it is expected to get."""
    kind: str = ""
    path: str = ""
    by: str = ""
    session: str = ""
    agent: bool = False
    key: str = field(default_factory=lambda: os.urandom(10).hex())
    """The idempotency key, which stands for its operation until the server gives it one."""
    at: str = field(default_factory=lambda: datetime.now(UTC).isoformat())
    place: int = 0
    """Its position in the queue."""
    follows: str | None = None
    """The key of an earlier queued write that it builds on."""
    sent: bool = False
    """Whether it may have arrived without the answer coming back."""
    error: Json | None = None
    """Why it was refused."""


def _file(folder: str, write: Outgoing) -> Path:
    return Path(folder, f"{write.place:020}-{write.key}.json")


def _save(folder: str, write: Outgoing) -> None:
    replace_private_file(
        _file(folder, write), json.dumps({"format": FORMAT, **asdict(write)}).encode()
    )
    sync_folder(Path(folder))


def _load(file: str) -> Outgoing | None:
    """Read a saved write, or return None if its file has gone.

    A damaged file becomes a refused write, so that it is seen and holds up no other.
    """
    try:
        saved = json.loads(Path(file).read_bytes())
        if saved.pop("format") > FORMAT:
            raise Refusal("newer_format", f"A later release queued {file}.", "Upgrade byheart.")
        return Outgoing(**saved)
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError):
        place, _, key = Path(file).stem.partition("-")
        error = Refusal("damaged", "Its file in the queue is damaged.", "Make the write again.")
        number = int(place) if place.isdecimal() else 0
        return Outgoing(verb="", body={}, id="", key=key, place=number, error=error.as_json())


def _all(folder: str) -> list[Outgoing]:
    return [write for file in entries(folder) if (write := _load(file))]


def queued(team: Membership) -> list[Outgoing]:
    """Return the writes that wait to be sent, in order."""
    return _all(team.queued)


def refused(team: Membership) -> list[Outgoing]:
    """Return the queued writes that the server refused, in order."""
    return _all(team.refused)


def add(team: Membership, write: Outgoing) -> Outgoing:
    """Queue a write after all the others, even if the clock has gone back, and return it."""
    place = time.time_ns()
    if files := entries(team.queued):
        last_place = os.path.basename(files[-1]).partition("-")[0]
        if last_place.isdecimal():
            place = max(place, int(last_place) + 1)
    write = replace(write, place=place)
    _save(team.queued, write)
    return write


def drop(team: Membership, write: Outgoing) -> None:
    """Forget a write, whether it is queued or refused."""
    for folder in (team.queued, team.refused):
        for file in entries(folder):
            if file.endswith(f"{write.key}.json"):
                stash.remove(file)


def deliver(team: Membership, server: Server, write: Outgoing) -> Json:
    """Post one write, keep a receipt for it, and return the server's answer."""
    answer = server.post(write.verb, _body(team, write), write.key, write.agent)
    receipt = receipts.Receipt(
        key=write.key,
        op=answer["op"],
        verb=write.verb,
        id=answer["id"],
        path=answer["path"],
        by=write.by,
        session=write.session,
        at=write.at,
        undoes=write.body.get("op"),
    )
    receipts.keep(team, receipt)
    return answer


def _body(team: Membership, write: Outgoing) -> Json:
    """Return the body, with the id or operation that the server gave to the write it follows."""
    if not write.follows:
        return write.body
    if not (earlier := receipts.find(team, write.follows)):
        message = f"It builds on the write {write.follows}, which has not gone through."
        raise Refusal("earlier_refused", message, "Confirm that one first, or reject this one.")
    if write.verb == "undo":
        return write.body | {"op": earlier.op}
    if earlier.verb == "remember":
        return write.body | {"id": earlier.id}
    return write.body


def send(team: Membership, server: Server) -> None:
    """Empty the queue, or raise what stopped that. A refused write is set aside."""
    if not entries(team.queued):
        return
    with turn(team, "queue", server.seconds):
        while files := entries(team.queued):
            for file in files:
                if write := _load(file):
                    _send_one(team, server, write)
                    Path(file).unlink(missing_ok=True)


def _send_one(team: Membership, server: Server, write: Outgoing) -> None:
    """Deliver a queued write, noting first that it may arrive. Set it aside if it is refused."""
    if write.error:
        _save(team.refused, write)
        return
    if not write.sent:
        _save(team.queued, replace(write, sent=True))
    try:
        deliver(team, server, write)
    except Unreachable as failure:
        if not (write.sent or failure.sent):
            _save(team.queued, write)
        raise
    except Refusal as refusal:
        if refusal.code == UNAUTHORIZED:
            _save(team.queued, write)
            raise
        _save(team.refused, replace(write, sent=False, error=refusal.as_json()))
