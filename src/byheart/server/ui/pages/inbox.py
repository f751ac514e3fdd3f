"""The Inbox page: the proposals that are waiting."""

from __future__ import annotations

from dataclasses import replace

from byheart.core import proposals
from byheart.core.results import Written
from byheart.jobs import writing
from byheart.model.brains import REPO
from byheart.model.refusal import Refusal
from byheart.server.ui.request import Page, PageRequest, Redirect
from byheart.verbs.proposals import Edits

_PAGE_SIZE = 15


def show(request: PageRequest) -> Page:
    """List the proposals, oldest first, each with what it would do."""
    paged = request.paginate(proposals.listed(request.caller), _PAGE_SIZE)
    request.log_shown(proposal.id for proposal in paged.rows)
    cards = [(proposal, proposals.preview(request.caller, proposal)) for proposal in paged.rows]
    return Page("inbox.html", {"paged": paged, "cards": cards})


def confirm(request: PageRequest) -> Redirect:
    """Confirm a proposal, unless it or its item has changed since the page showed it."""
    edits = Edits(version=request.posted("target_version") or None)
    reason = request.reason("Confirmed on the review page.")
    id = request.posted("id")
    try:
        written = proposals.confirm(request.caller, id, reason, edits, request.posted("version"))
    except Refusal as refusal:
        if refusal.code != "stale_version":
            raise
        message = f"{id}, or its item, has changed since it was shown."
        raise Refusal(refusal.code, message, "Go back to see what it would now do.") from None
    return confirmed(request, written, "/")


def confirmed(request: PageRequest, written: Written, next_page: str) -> Redirect:
    """Return the way on from a confirmation, whose Undo brings the proposal back."""
    caller = request.caller
    redirect = Redirect(request.back(next_page), "Confirmed {}", writing.advised(caller, written))
    if written.brain == REPO and (dropped := caller.personal.last_operation(caller.actor)):
        return replace(redirect, other_ops=[dropped.op])  # The proposal was in the other brain.
    return redirect


def reject(request: PageRequest) -> Redirect:
    """Reject a proposal."""
    reason = request.reason("Rejected on the review page.")
    written = proposals.reject(request.caller, request.posted("id"), reason)
    return Redirect(request.back("/"), "Rejected {}", written)
