"""The proposals that wait for the owner, and deciding on them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from byheart.core.caller import Caller
from byheart.core.read import unified
from byheart.core.refresh import refresh_replica
from byheart.core.results import Written, as_json
from byheart.core.write import as_owner, write
from byheart.model import layout
from byheart.model.changes import ChangeSet
from byheart.model.codec import read_item
from byheart.model.item import Item
from byheart.model.refusal import Refusal
from byheart.verbs import hints, proposals
from byheart.verbs.proposals import Decide, Edits, Proposal

if TYPE_CHECKING:
    from byheart.verbs.store import Store

NO_EDITS = Edits()

_FILES_SHOWN = 20
_OPERATIONS_SEARCHED = 50


@dataclass(frozen=True)
class Preview:
    """What confirming a proposal would do."""

    entry: dict[str, Any]
    """As JSON. `changed` shows how its target has changed, and `problem` why it is refused."""
    item: Item | None = None
    """The item as it would then stand, where one is added or revised."""


@dataclass(frozen=True)
class _Drift:
    """A change to a proposal's target, made after the proposal."""

    changed: str
    """What changed, for the owner to read."""
    version: str
    """The target's version now."""


def listed(caller: Caller) -> list[Proposal]:
    """Return the proposals in the personal brain, oldest first."""
    for store in caller.stores:
        store.refresh()
    return sorted(proposals.in_folder(caller.personal), key=lambda p: (p.at, p.id))


def find(caller: Caller, id: str) -> Proposal:
    """Return the waiting proposal with this id, or refuse."""
    return proposals.read_or_placeholder(
        caller.personal, proposals.waiting_path(caller.personal, id)
    )


def waiting(caller: Caller, local: bool = False) -> list[dict[str, Any]]:
    """Describe all that waits: the proposals here, then the team's and the unsent writes."""
    online = refresh_replica(caller, local)
    entries = [preview(caller, proposal).entry for proposal in listed(caller)]
    if caller.book.membership:
        from byheart.core.team import waiting as team_waiting

        entries += team_waiting.waiting(caller, online)
    return entries


def preview(caller: Caller, proposal: Proposal, edits: Edits = NO_EDITS) -> Preview:
    """Return what confirming a proposal with these edits would do. Nothing is written."""
    entry = _as_entry(caller, proposal)
    if proposal.request is None:
        return Preview(entry | {"problem": "The file is damaged."})
    try:
        store = _store_of(caller, proposal)
        if drift := _drift(store, proposal, edits):
            entry |= {"changed": drift.changed, "target_version": drift.version}
            edits = replace(edits, version=drift.version)
        request = _request(caller, store, proposal, edits)
        planned = proposals.plan_as_owner(store, proposal, request, caller.actor, datetime.now(UTC))
        item = _resulting_item(store, planned) if proposal.verb in ("remember", "revise") else None
    except Refusal as refusal:
        return Preview(entry | {"problem": refusal.message, "fix": refusal.fix})
    if item:
        entry["effect"] = hints.effect(item, store.shell_table)
    if proposal.item and item:
        return Preview(entry | {"text": item.text}, item)
    return Preview(
        entry | {"target": planned.id, "kind": planned.kind, "diff": _diff(planned)}, item
    )


def _as_entry(caller: Caller, proposal: Proposal) -> dict[str, Any]:
    """Return a proposal's own fields as JSON, over those of the item that it would add."""
    entry = as_json(proposal.item) if proposal.item else {}
    for name in ("id", "path", "verb", "text", "version", "by", "at", "cause", "reason"):
        entry[name] = getattr(proposal, name)
    entry["brain"] = "repo" if proposal.repo else caller.personal.name
    for key in ("repo", "quote"):
        if proposal.extra.get(key):
            entry[key] = proposal.extra[key]
    return entry


def _resulting_item(store: Store, planned: ChangeSet) -> Item:
    """Return the item as it would be after the planned write."""
    data = next(change.after for change in planned.changes if change.path == planned.path)
    return read_item(planned.path, data or b"", store.name)


def _diff(planned: ChangeSet) -> str:
    """Return the changes as text for the owner to read, leaving out the lesson indexes."""
    changes = [change for change in planned.changes if not layout.is_lesson_index(change.path)]
    match changes:
        case [added, removed] if added.before is None and removed.after is None:
            parts = [
                f"Moves {removed.path} to {added.path}.\n",
                unified(added.path, removed.before, added.after),
            ]
            if removed.before == added.after:
                parts.append(read_item(removed.path, removed.before or b"").shown)
        case _:
            parts = [unified(c.path, c.before, c.after) for c in changes[:_FILES_SHOWN]]
            if len(changes) > _FILES_SHOWN:
                parts.append(f"And {len(changes) - _FILES_SHOWN} more files.\n")
    return "".join(parts)


def _store_of(caller: Caller, proposal: Proposal) -> Store:
    """Return the store that a proposal is for. Refuse if its repository is not here."""
    if not proposal.repo:
        return caller.personal
    root = caller.workspace().place(proposal.repo).root if os.path.isabs(proposal.repo) else None
    if root != proposal.repo:
        raise Refusal(
            "no_repository",
            f"{proposal.id} is for the repository at {proposal.repo}, which is not there.",
            f"Confirm it on the machine that has it, or correct `repo` in {proposal.path}.",
        )
    store = caller.repo_store(proposal.repo)
    store.refresh()
    return store


def _request(caller: Caller, store: Store, proposal: Proposal, edits: Edits) -> Any:
    """Return the proposal's request with the owner's edits applied."""
    project = caller.workspace().place(proposal.repo).project if proposal.repo else None
    return proposals.final_request(store, proposal, edits, project)


def _drift(store: Store, proposal: Proposal, edits: Edits) -> _Drift | None:
    """Return how the target has changed since the version that was seen, or None."""
    proposed_for = getattr(proposal.request, "version", None)
    if not proposed_for:
        return None
    path = proposal.request.path
    current = store.read(path)
    if current is None or layout.digest(current) == (edits.version or proposed_for):
        return None
    earlier = None
    for operation in store.ledger.latest(_OPERATIONS_SEARCHED, layout.stem(path)):
        if earlier := store.ledger.texts(operation.op, [proposed_for]).get(proposed_for):
            break
    if earlier is None:
        changed = f"This machine has no copy of how it was. It now reads:\n{store.item(path).text}"
    else:
        changed = unified(path, earlier, current)
    return _Drift(changed.rstrip(), layout.digest(current))


def confirm(
    caller: Caller, id: str, reason: str = "", edits: Edits = NO_EDITS, seen: str | None = None
) -> Written:
    """Carry out a proposal. `seen` is the version of it that the owner was shown."""
    as_owner(caller, "confirm a proposal")
    decision = Decide(id=id, reason=reason, edits=edits, seen=seen)
    proposal, store = _to_confirm(caller, decision)
    if not proposal.repo:
        return write(caller, decision, planner=proposals.confirm)
    request = replace(_request(caller, store, proposal, edits), reason=reason or proposal.reason)

    def planner(*_: object) -> ChangeSet:
        planned = proposals.plan_as_owner(store, proposal, request, caller.actor, datetime.now(UTC))
        return replace(planned, verb="confirm")

    written = write(caller, request, store, planner=planner)
    write(caller, decision, planner=proposals.drop)
    return written


def amend(caller: Caller, id: str, reason: str, edits: Edits, seen: str) -> Written:
    """Save the owner's edits in a proposal, so that undoing its confirmation keeps them."""
    as_owner(caller, "edit a proposal")
    decision = Decide(id=id, reason=reason, edits=edits, seen=seen)

    def planner(*_: object) -> ChangeSet:
        proposal, store = _to_confirm(caller, decision)
        request = _request(caller, store, proposal, edits)
        planned = proposals.plan_as_owner(store, proposal, request, caller.actor, datetime.now(UTC))
        return proposals.amend(caller.personal, proposal, request, planned, reason)

    return write(caller, decision, planner=planner)


def _to_confirm(caller: Caller, decision: Decide) -> tuple[Proposal, Store]:
    """Return a proposal and its store. Refuse if it, or its item, has changed since it was seen."""
    proposal = proposals.proposal_to_decide(caller.personal, decision)
    store = _store_of(caller, proposal)
    if drift := _drift(store, proposal, decision.edits):
        target = layout.stem(proposal.request.path)
        raise Refusal(
            "stale_version",
            f"{target} has changed since this was proposed.\n{drift.changed}",
            f"If it still applies, run `byheart confirm {proposal.id} --version {drift.version}`.",
        )
    return proposal, store


def confirm_each(
    caller: Caller, ids: Sequence[str], reason: str = "", edits: Edits = NO_EDITS
) -> tuple[list[Written], dict[str, Refusal]]:
    """Confirm all that can be, and return those writes and the refusals by id.

    One that names an item still waiting is tried again after the others.
    """
    as_owner(caller, "confirm a proposal")
    confirmed: list[Written] = []
    refused: dict[str, Refusal] = {}
    while ids:
        count_before = len(confirmed)
        for id in ids:
            try:
                confirmed.append(confirm(caller, id, reason, edits))
                refused.pop(id, None)
            except Refusal as refusal:
                refused[id] = refusal
        again = [id for id, refusal in refused.items() if refusal.code == "unknown_item"]
        ids = again if len(confirmed) > count_before else []
    return confirmed, refused


def reject(caller: Caller, id: str, reason: str = "") -> Written:
    """Drop a proposal, so that it is not made again."""
    as_owner(caller, "reject a proposal")
    return write(caller, Decide(id=id, reason=reason), planner=proposals.reject)


def team_ids(caller: Caller, ids: Sequence[str], everything: bool, team: bool | None) -> list[str]:
    """Return the proposals to decide on if they are the team's, and otherwise an empty list."""
    if team is False or not (team or caller.book.membership):
        return []
    from byheart.core.team import waiting as team_waiting

    return team_waiting.chosen(caller, ids, everything, team)


def confirm_for_team(caller: Caller, id: str, reason: str, edits: Edits) -> Written:
    """Confirm one of `team_ids`: a proposal on the server, or a refused write to send again."""
    from byheart.core.team import waiting as team_waiting

    return team_waiting.confirm(caller, id, reason, edits)


def reject_for_team(caller: Caller, id: str, reason: str) -> Written:
    """Reject one of `team_ids`: a proposal on the server, or a write that has not reached it."""
    from byheart.core.team import waiting as team_waiting

    return team_waiting.reject(caller, id, reason)
