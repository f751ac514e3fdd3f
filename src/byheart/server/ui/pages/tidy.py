"""The page of what `consolidate` finds: items to merge, retire or correct."""

from __future__ import annotations

from collections import Counter
from functools import partial

from byheart.jobs.consolidate import consolidating
from byheart.server.ui.marks import marks
from byheart.server.ui.pages.item import is_writable
from byheart.server.ui.request import Page, PageRequest, Redirect

_PAGE_SIZE = 15
_MOST_LISTED = 600
_PAIRS_COMPARED = 5000
"""Fewer than the command compares, since the detectors run again after every decision."""


def show(request: PageRequest) -> Page:
    """List the candidates, or those of the detector that the URL names."""
    report = consolidating.consolidate(request.caller, limit=_MOST_LISTED, pairs=_PAIRS_COMPARED)
    candidates = [*report.candidates, *report.indexes]
    chosen = [
        candidate
        for candidate in candidates
        if request.param("detector") in ("", candidate.detector)
    ]
    paged = request.paginate(chosen, _PAGE_SIZE)
    request.log_shown(id for candidate in paged.rows for id in candidate.ids)
    values = {
        "report": report,
        "detectors": Counter(candidate.detector for candidate in candidates),
        "paged": paged,
        "marks": marks(request.caller),
        "is_writable": partial(is_writable, request),
    }
    return Page("tidy.html", values)


def dismiss(request: PageRequest) -> Redirect:
    """Dismiss a candidate, so that it is not listed again."""
    reason = request.reason("Dismissed on the review page.")
    written = consolidating.dismiss(
        request.caller, [request.posted("id")], reason, pairs=_PAIRS_COMPARED
    )
    return Redirect(request.back("/candidates"), "Dismissed", written)
