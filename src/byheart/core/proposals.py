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
    """As JSON. `changed` shows how its target has moved on, and `problem` why it is refused."""
    item: Item | None = None
    """The item as it would then stand, where one is added or revised."""


def listed(caller: Caller) -> list[Proposal]:
    """Oldest first."""
    for store in caller.stores:
        store.refresh()
    return sorted(proposals.in_folder(caller.personal), key=lambda p: (p.at, p.id))


def find(caller: Caller, id: str) -> Proposal:
    return proposals.read_or_excuse(caller.personal, proposals.waiting_path(caller.personal, id))


def waiting(caller: Caller, local: bool = False) -> list[dict[str, Any]]:
    """Describe all that waits: the proposals here, then the team's and the unsent writes."""
    online = refresh_replica(caller, local)
    entries = [preview(caller, proposal).entry for proposal in listed(caller)]
    if caller.book.membership:
        from byheart.core.team import waiting as team_waiting

        entries += team_waiting.waiting(caller, online)
    return entries


def preview(caller: Caller, proposal: Proposal, edits: Edits = NO_EDITS) -> Preview:
    names = ("id", "path", "verb", "text", "version", "by", "at", "cause", "reason")
    own = {name: getattr(proposal, name) for name in names}
    own["brain"] = "repo" if proposal.repo else caller.personal.name
    own |= {key: proposal.extra[key] for key in ("repo", "quote") if proposal.extra.get(key)}
    entry = (as_json(proposal.item) if proposal.item else {}) | own
    if proposal.request is None:
        return Preview(entry | {"problem": "The file is damaged."})
    try:
        store = _store_of(caller, proposal)
        entry |= (moved := _moved_on(store, proposal, edits))
        edits = replace(edits, version=moved.get("target_version", edits.version))
        request = _request(caller, store, proposal, edits)
        planned = proposals.rehearse(store, proposal, request, caller.actor, datetime.now(UTC))
        item = _result(store, planned) if proposal.verb in ("remember", "revise") else None
    except Refusal as refusal:
        return Preview(entry | {"problem": refusal.message, "fix": refusal.fix})
    if item:
        entry["effect"] = hints.effect(item, store.shell_table)
    if proposal.item and item:
        return Preview(entry | {"text": item.text}, item)
    return Preview(entry | {"target": planned.id, "kind": planned.kind} | _diff(planned), item)


def _result(store: Store, planned: ChangeSet) -> Item:
    data = next(change.after for change in planned.changes if change.path == planned.path)
    return read_item(planned.path, data or b"", store.name)


def _diff(planned: ChangeSet) -> dict[str, str]:
    changes = [change for change in planned.changes if not layout.is_lesson_index(change.path)]
    parts = [unified(c.path, c.before, c.after) for c in changes[:_FILES_SHOWN]]
    if len(changes) == 2 and changes[0].before is None and changes[1].after is None:
        parts = [unified(changes[0].path, changes[1].before, changes[0].after)]
        parts.insert(0, f"Moves {changes[1].path} to {changes[0].path}.\n")
        if changes[1].before == changes[0].after:
            parts.append(read_item(changes[1].path, changes[1].before or b"").shown)
    if len(changes) > _FILES_SHOWN:
        parts.append(f"And {len(changes) - _FILES_SHOWN} more files.\n")
    return {"diff": "".join(parts)}


def _store_of(caller: Caller, proposal: Proposal) -> Store:
    if not proposal.repo:
        return caller.personal
    if not os.path.isabs(proposal.repo) or (
        caller.book.projects.locate(proposal.repo).root != proposal.repo
    ):
        raise Refusal(
            "no_repository",
            f"{proposal.id} is for the repository at {proposal.repo}, which is not there.",
            f"Confirm it on the machine that has it, or correct `repo` in {proposal.path}.",
        )
    store = caller.repo_store(proposal.repo)
    store.refresh()
    return store


def _request(caller: Caller, store: Store, proposal: Proposal, edits: Edits) -> Any:
    project = caller.book.projects.locate(proposal.repo).project if proposal.repo else None
    return proposals.final_request(store, proposal, edits, project)


def _moved_on(store: Store, proposal: Proposal, edits: Edits) -> dict[str, str]:
    """How the target differs from the version that was seen, if it does."""
    proposed_for = getattr(proposal.request, "version", None)
    if not proposed_for:
        return {}
    path = proposal.request.path
    now = store.read(path)
    if now is None or layout.digest(now) == (edits.version or proposed_for):
        return {}
    then = None
    for operation in store.ledger.latest(_OPERATIONS_SEARCHED, layout.stem(path)):
        if then := store.ledger.texts(operation.op, [proposed_for]).get(proposed_for):
            break
    if then is None:
        changed = f"This machine has no copy of how it was. It now reads:\n{store.item(path).text}"
    else:
        changed = unified(path, then, now)
    return {"changed": changed.rstrip(), "target_version": layout.digest(now)}


def confirm(
    caller: Caller, id: str, reason: str = "", edits: Edits = NO_EDITS, seen: str | None = None
) -> Written:
    """`seen` is the version of the proposal that the owner was shown."""
    as_owner(caller, "confirm a proposal")
    decision = Decide(id=id, reason=reason, edits=edits, seen=seen)
    proposal = proposals.chosen(caller.personal, decision)
    store = _store_of(caller, proposal)
    if moved := _moved_on(store, proposal, edits):
        target = layout.stem(proposal.request.path)
        raise Refusal(
            "stale_version",
            f"{target} has changed since this was proposed.\n{moved['changed']}",
            f"If it still applies, run `byheart confirm {id} --version {moved['target_version']}`.",
        )
    if not proposal.repo:
        return write(caller, decision, planner=proposals.confirm)
    request = replace(_request(caller, store, proposal, edits), reason=reason or proposal.reason)

    def planner(*_: object) -> ChangeSet:
        planned = proposals.rehearse(store, proposal, request, caller.actor, datetime.now(UTC))
        return replace(planned, verb="confirm")

    written = write(caller, request, store, planner=planner)
    write(caller, decision, planner=proposals.drop)
    return written


def confirm_each(
    caller: Caller, ids: Sequence[str], reason: str = "", edits: Edits = NO_EDITS
) -> tuple[list[Written], dict[str, Refusal]]:
    """Confirm all that can be. One that names another still waiting is tried again after it."""
    as_owner(caller, "confirm a proposal")
    done: list[Written] = []
    refused: dict[str, Refusal] = {}
    while ids:
        before = len(done)
        for id in ids:
            try:
                done.append(confirm(caller, id, reason, edits))
                refused.pop(id, None)
            except Refusal as refusal:
                refused[id] = refusal
        again = [id for id, refusal in refused.items() if refusal.code == "unknown_item"]
        ids = again if len(done) > before else []
    return done, refused


def reject(caller: Caller, id: str, reason: str = "") -> Written:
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
