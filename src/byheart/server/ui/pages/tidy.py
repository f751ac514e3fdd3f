"""What `consolidate` finds: items to merge, retire or set straight."""

from __future__ import annotations

from collections import Counter
from functools import partial

from byheart.jobs.consolidate import consolidating
from byheart.server.ui.pages.item import is_writable
from byheart.server.ui.request import Done, Page, PageRequest

_ON_A_SHEET = 15
_MOST = 600
_PAIRS = 5000
"""Fewer than the command compares, since the detectors run again after every decision."""


def show(visit: PageRequest) -> Page:
    report = consolidating.consolidate(visit.caller, limit=_MOST, pairs=_PAIRS)
    every = [*report.candidates, *report.indexes]
    chosen = [found for found in every if visit.asked("detector") in ("", found.detector)]
    sheet = visit.sheet(chosen, _ON_A_SHEET)
    visit.shows(id for found in sheet.rows for id in found.ids)
    values = {
        "report": report,
        "detectors": Counter(found.detector for found in every),
        "sheet": sheet,
        "is_writable": partial(is_writable, visit),
    }
    return Page("tidy.html", values)


def dismiss(visit: PageRequest) -> Done:
    reason = visit.writing("Dismissed on the review page.")["reason"]
    written = consolidating.dismiss(visit.caller, [visit.sent("id")], reason, pairs=_PAIRS)
    return Done(visit.back("/candidates"), "Dismissed", written)
