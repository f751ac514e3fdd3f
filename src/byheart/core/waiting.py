"""The proposals that wait for the owner, and deciding on them."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from byheart.core.caller import Caller
from byheart.core.reading import unified
from byheart.core.results import Written, as_json
from byheart.core.writing import as_owner, write
from byheart.model import layout
from byheart.model.changes import Actor
from byheart.model.refusal import Refusal
from byheart.verbs import hints, proposals
from byheart.verbs.proposals import Proposal
from byheart.verbs.table import plan

_FILES_SHOWN = 20


def waiting(caller: Caller) -> list[dict[str, Any]]:
    caller.folders()
    found = sorted(proposals.in_folder(caller.personal), key=lambda p: (p.at, p.id))
    return [describe(caller, proposal) for proposal in found]


def describe(caller: Caller, proposal: Proposal) -> dict[str, Any]:
    """What a proposal would do. `problem` says why it can no longer be confirmed, if so."""
    names = ("id", "path", "verb", "text", "by", "at", "cause", "reason")
    entry = {name: getattr(proposal, name) for name in names}
    entry["brain"] = "repo" if proposal.repo else "personal"
    if proposal.item:
        item = replace(proposal.item, brain=entry["brain"], enabled=True)
        item = replace(item, path=layout.home(item))
        return (
            dict(as_json(proposal.item))
            | entry
            | {"effect": hints.effect(item, caller.book.personal.table)}
        )
    if proposal.request is not None:
        try:
            store = caller.repo_store(proposal.repo) if proposal.repo else caller.personal
            planned = plan(store, proposal.request, Actor(), datetime.now(UTC))
            diffs = (unified(c.path, c.before, c.after) for c in planned.changes[:_FILES_SHOWN])
            entry |= {"target": planned.id, "kind": planned.kind, "diff": "".join(diffs)}
        except Refusal as refusal:
            entry["problem"] = refusal.message
    return entry


def confirm(caller: Caller, id: str, reason: str = "") -> Written:
    as_owner(caller, "confirm a proposal")
    decision = proposals.Decide(id=id, reason=reason)
    personal = caller.personal
    proposal = proposals.read_proposal(personal, proposals.waiting_path(personal, id))
    if not proposal.repo:
        return write(caller, decision, planner=proposals.confirm)
    caller.actor = replace(caller.actor, agent=False)
    written = write(caller, proposal.request, caller.repo_store(proposal.repo))
    write(caller, decision, planner=proposals.drop)
    return written


def reject(caller: Caller, id: str, reason: str = "") -> Written:
    as_owner(caller, "reject a proposal")
    return write(caller, proposals.Decide(id=id, reason=reason), planner=proposals.reject)
