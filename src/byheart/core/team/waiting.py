"""What waits on the team's side: its proposals, and this machine's writes that have not landed.

Both are listed by `proposals`. `confirm` sends a refused write again, and `reject` drops one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.team import exchange, outbox, sending
from byheart.core.team.answers import typed
from byheart.core.team.connection import refusal_of
from byheart.core.team.outbox import Outgoing
from byheart.core.team.screening import screened
from byheart.core.team.turns import turn
from byheart.core.write import Rehearsed, as_owner
from byheart.machine.membership import Membership
from byheart.model.brains import TEAM
from byheart.model.item import Item
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError, Refusal
from byheart.verbs import proposals
from byheart.verbs.proposals import Edits


def waiting(caller: Caller, online: bool) -> list[Json]:
    """List the unsent writes and, if `online`, the team's proposals, shaped like personal ones."""
    team = caller.team()
    entries = [_entry(write) for write in (*outbox.refused(team), *outbox.queued(team))]
    if online:
        try:
            entries += _proposals(caller)
        except ByheartError as problem:
            caller.remark(f"The team's proposals are left out. {problem.message}")
    return entries


def proposed_items(caller: Caller) -> list[Item]:
    """Return the new items that wait on the server as proposals."""
    on_server = (entry for entry in waiting(caller, True) if entry["path"].startswith("proposals/"))
    return [typed(Item, entry) for entry in on_server if entry["verb"] == "remember"]


def _proposals(caller: Caller) -> list[Json]:
    """Fetch the proposals that wait on the server."""
    listed = exchange.connect(caller, exchange.WRITE_SECONDS).pages("proposals", "proposals")
    entries = []
    for entry in listed:
        cause = f"for the team, {entry['cause']}" if entry["cause"] else "for the team"
        entries.append(entry | {"brain": TEAM, "cause": cause})
    return entries


def _entry(write: Outgoing) -> Json:
    """Describe a queued or refused write as if it were a proposal."""
    text = write.body.get("text") or ""
    if write.verb != "remember" or not text:
        text = f"{write.verb.capitalize()} {write.id}. {text}".strip()
    entry = {
        "verb": write.verb,
        "kind": write.kind,
        "path": write.path,
        "by": write.by,
        "at": write.at,
        "id": write.key,
        "target": write.id,
        "brain": TEAM,
        "text": text,
        "reason": write.body.get("reason", ""),
    }
    if not write.error:
        return entry | {"cause": "queued for the team"}
    cause = "made offline, and refused by the team's server"
    return entry | {"cause": cause, "problem": write.error["message"], "fix": write.error["fix"]}


def unsent(team: Membership, key: str) -> Outgoing | None:
    """Return the queued or refused write with this key, or None."""
    return next((w for w in (*outbox.refused(team), *outbox.queued(team)) if w.key == key), None)


def chosen(caller: Caller, ids: Sequence[str], everything: bool, team: bool | None) -> list[str]:
    """Return the ids if they are the team's, or else none. `--all` is the team's with `--team`."""
    if team and bool(ids) == everything:
        fix = "Name proposals, or give --all. `byheart proposals` lists them."
        raise Refusal("usage", "It is not clear which proposals are meant.", fix)
    team_ids = [id for id in ids if team or not _is_personal(caller, id)]
    if team_ids and not (team or caller.rehearsing):
        team_ids = _known_to_the_team(caller, team_ids)
    if team_ids and len(team_ids) < len(ids):
        message = f"{team_ids[0]} is the team's proposal, and some of the others are not."
        raise Refusal("unknown_proposal", message, "Decide on the team's proposals separately.")
    if caller.rehearsing and (team or team_ids):
        raise Rehearsed([])
    if team and everything:
        team_ids = [entry["id"] for entry in _proposals(caller)]
        if not team_ids:
            message = "No proposal waits for the team."
            raise Refusal("unknown_proposal", message, "There is no more to do.")
    return list(dict.fromkeys(id.strip().removeprefix(f"{TEAM}:") for id in team_ids))


def _known_to_the_team(caller: Caller, ids: list[str]) -> list[str]:
    """Keep the ids that the team has, so that a mistyped one takes no text to the server."""
    doubtful = {id for id in ids if not (id.startswith(f"{TEAM}:") or unsent(caller.team(), id))}
    if doubtful:
        doubtful -= {entry["id"] for entry in _proposals(caller)}
    return [id for id in ids if id not in doubtful]


def _is_personal(caller: Caller, id: str) -> bool:
    """Return whether the id names a proposal in the personal brain."""
    try:
        proposals.waiting_path(caller.personal, id)
    except Refusal:
        return False
    return not id.startswith(f"{TEAM}:")


def confirm(caller: Caller, id: str, reason: str, edits: Edits) -> Written:
    """Confirm a proposal on the server, or send a refused write again, with any edits."""
    as_owner(caller, "confirm a proposal")
    team = caller.team()
    named = {"text": edits.text, "version": edits.version, "reason": reason or None}
    changes = screened(caller, named | {"unset": list(edits.unset)}, edits.fields)
    write = unsent(team, id)
    if write is None:
        return _decide(caller, "confirm", id, changes)
    if not write.error:
        fix = "It is sent as soon as the server answers. `byheart status` tries now."
        raise Refusal("still_queued", f"{id} has not been refused.", fix)
    if not write.verb:  # Its file was damaged, so there is nothing to send.
        raise refusal_of(write.error)
    body = {name: value for name, value in write.body.items() if name not in edits.unset} | changes
    if write.verb == "remember":
        body.pop("unset", None)
    elif edits.unset:
        body["unset"] = [*write.body.get("unset", ()), *edits.unset]
    return sending.written(sending.attempt(caller, replace(write, body=body)))


def reject(caller: Caller, id: str, reason: str) -> Written:
    """Reject a proposal on the server, or drop a write that has not reached it."""
    as_owner(caller, "reject a proposal")
    if unsent(caller.team(), id) and (dropped := take_back(caller, id, even_if_sent=True)):
        return dropped
    return _decide(caller, "reject", id, screened(caller, {"reason": reason}, {}))


def _decide(caller: Caller, verb: str, id: str, body: Json) -> Written:
    """Send a decision. It is never queued, as the proposal may change before it would arrive."""
    write = Outgoing(verb=verb, body=body | {"id": id}, id=id, by=caller.actor.name)
    return sending.written(sending.attempt(caller, write))


def take_back(caller: Caller, key: str, even_if_sent: bool = False) -> Written | None:
    """Drop a write before the server has it. Return None if it is too late for that."""
    team = caller.team()
    with turn(team, "queue", exchange.WRITE_SECONDS):
        write = unsent(team, key)
        if write is None or (write.sent and not even_if_sent):
            return None
        outbox.drop(team, write)
    effect = "It never reached the team, and is dropped."
    if write.sent:
        effect = "It is not sent again, but may have arrived once: see `byheart log`."
    return sending.written(sending.unsent_answer(write, "stored", effect))
