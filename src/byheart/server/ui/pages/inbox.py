"""The proposals that wait, oldest first."""

from __future__ import annotations

from byheart.core import proposals
from byheart.model.refusal import Refusal
from byheart.server.ui.request import Done, Page, PageRequest
from byheart.verbs.proposals import Edits

_ON_A_SHEET = 15


def show(visit: PageRequest) -> Page:
    sheet = visit.sheet(proposals.listed(visit.caller), _ON_A_SHEET)
    visit.shows(proposal.id for proposal in sheet.rows)
    cards = [(proposal, proposals.preview(visit.caller, proposal)) for proposal in sheet.rows]
    return Page("inbox.html", {"sheet": sheet, "cards": cards})


def confirm(visit: PageRequest) -> Done:
    """It carries out only what was shown: both the proposal and its target are named by version."""
    edits = Edits(version=visit.sent("target_version") or None)
    reason = visit.writing("Confirmed on the review page.")["reason"]
    id, seen = visit.sent("id"), visit.sent("version")
    try:
        written = proposals.confirm(visit.caller, id, reason, edits, seen)
    except Refusal as refusal:
        if refusal.code != "stale_version":
            raise
        message = f"{id}, or its item, has changed since it was shown."
        raise Refusal(refusal.code, message, "Go back to see what it would now do.") from None
    return Done(visit.back("/"), "Confirmed {}", written)


def reject(visit: PageRequest) -> Done:
    reason = visit.writing("Rejected on the review page.")["reason"]
    return Done(
        visit.back("/"), "Rejected {}", proposals.reject(visit.caller, visit.sent("id"), reason)
    )
