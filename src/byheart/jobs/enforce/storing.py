"""Store the offers that the owner took, and remember those that they refused."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from byheart.core import items
from byheart.core.caller import Caller
from byheart.core.results import Written
from byheart.core.write import write
from byheart.jobs.consolidate.dismissals import Dismiss, dismiss
from byheart.jobs.enforce.offering import question, ref, store_of
from byheart.jobs.enforce.trial import Offer
from byheart.model.brains import TEAM
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.item import Item
from byheart.model.refusal import Refusal
from byheart.verbs import proposals
from byheart.verbs.revise import Revise, revise
from byheart.verbs.view import View

_REASON = "Offered by enforce."


@dataclass(frozen=True)
class _Enforce:
    """A request to revise some rules of one brain, and to stop offering checks for others."""

    revisions: Sequence[Revise]
    refused: Sequence[Item]
    settled: Sequence[str] = ()
    """The paths of waiting proposals that these answers make needless."""
    reason: str = _REASON


def only_proposes(caller: Caller) -> bool:
    """Return whether the caller may not take offers, as an agent or with nobody watching."""
    return caller.actor.agent or caller.actor.unattended


def not_rejected(caller: Caller, offers: Sequence[Offer]) -> list[Offer]:
    """Return the offers, less those for which the owner has rejected a proposal."""
    rejected = _proposals_by_version(caller, proposals.REJECTED)
    return [offer for offer in offers if (offer.rule.path, offer.rule.version) not in rejected]


def _proposals_by_version(caller: Caller, folder: str) -> dict[tuple[str, str | None], str]:
    """Return the paths of the proposals that `enforce` made, by their rule's path and version."""
    return {
        (proposal.request.path, proposal.request.version): proposal.path
        for proposal in proposals.in_folder(caller.personal, folder)
        if proposal.verb == "revise" and proposal.reason == _REASON
    }


def store_answers(
    caller: Caller, taken: Sequence[Offer], refused: Sequence[Item] = ()
) -> list[Written]:
    """Write the answers as one operation in each brain here, and one for each rule of a team.

    An agent's become a proposal each.
    """
    for_team = [offer for offer in taken if offer.rule.brain == TEAM and caller.book.membership]
    if only_proposes(caller):
        others = [offer for offer in taken if offer not in for_team]
        return _propose(caller, others) + _send(caller, for_team)
    waiting = _proposals_by_version(caller, proposals.WAITING)
    answered = {(rule.path, rule.version) for rule in (*(offer.rule for offer in taken), *refused)}
    settled = [path for rule, path in waiting.items() if rule in answered]
    writes = []
    for store in caller.stores:
        revisions = [_revision(caller, offer) for offer in taken if offer.rule.brain == store.name]
        is_personal = store is caller.personal
        request = _Enforce(revisions, refused, settled) if is_personal else _Enforce(revisions, ())
        if request.revisions or request.refused or request.settled:
            writes.append(write(caller, request, store, planner=_plan))
    if refused and caller.personal not in caller.stores:  # There is no personal brain yet.
        writes.append(write(caller, _Enforce((), refused), planner=_plan))
    return writes + _send(caller, for_team)


def _send(caller: Caller, offers: Sequence[Offer]) -> list[Written]:
    """Send each offer to the team, as a revision of the version that was tried."""
    writes = []
    for offer in offers:
        try:
            written = items.revise(
                caller,
                ref(offer.rule),
                None,
                offer.candidate.fields,
                version=offer.rule.version,
                reason=_REASON,
                propose=only_proposes(caller),
            )
        except Refusal as refusal:
            if refusal.code == "near_duplicate":  # It has been proposed already.
                continue
            message = f"The team refused the change to {offer.rule.id}. {refusal.message}"
            fix = f"{refusal.fix} `byheart log` shows what was stored before it."
            raise Refusal(refusal.code, message, fix) from None
        writes.append(written)
    return writes


def _propose(caller: Caller, offers: Sequence[Offer]) -> list[Written]:
    """Make a proposal of each offer, unless one for its rule is waiting already."""
    waiting = proposals.in_folder(caller.personal)
    paths = {proposal.request.path for proposal in waiting if proposal.verb == "revise"}
    return [
        write(caller, _revision(caller, offer), store_of(caller, offer.rule), propose=True)
        for offer in offers
        if offer.rule.path not in paths
    ]


def _revision(caller: Caller, offer: Offer) -> Revise:
    return Revise(
        path=offer.rule.path,
        fields=dict(offer.candidate.fields),
        version=offer.rule.version,
        here=caller.project,
        reason=_REASON,
    )


def _plan(view: View, request: _Enforce, actor: Actor, now: datetime) -> ChangeSet:
    """Plan each revision, and the record of the refusals, as one set of changes."""
    plans = [revise(view, revision, actor, now) for revision in request.revisions]
    if request.refused:
        refusals = {rule.id: (question(rule), [ref(rule)]) for rule in request.refused}
        plans.append(dismiss(view, Dismiss(candidates=refusals), actor, now))
    is_one_rule = len(plans) == len(request.revisions) == 1
    changes = [change for plan in plans for change in plan.changes]
    changes += [Change(path, view.read(path), None) for path in request.settled]
    return ChangeSet(
        verb="enforce",
        id=plans[0].id if is_one_rule else "rules",
        kind="rule" if is_one_rule else "files",
        path=plans[0].path if is_one_rule else "",
        changes=tuple(changes),
        reason=request.reason,
    )
