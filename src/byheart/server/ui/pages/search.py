"""Recall, and with nothing asked, every item folder by folder."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress

from byheart.core import recall
from byheart.guard.snapshot import is_hidden
from byheart.model.item import KINDS
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation
from byheart.server.ui.request import Page, PageRequest

_ON_A_SHEET = 25
_MOST_HITS = 100
_FOLDERS = {
    "rules": "Rules",
    "memory": "Lessons",
    "library": "Library",
    "context": "Context",
    "archive": "Retired",
}


def show(visit: PageRequest) -> Page:
    values = {"kinds": KINDS, "projects": visit.projects()}
    if not visit.asked("q"):
        return Page("browse.html", values | _browsed(visit))
    project = visit.asked("project")
    try:
        found = recall.recall(
            visit.caller,
            visit.asked("q"),
            Situation(project=project),
            limit=_MOST_HITS,
            all_projects=not project,
            filters={
                "kind": visit.asked("kind"),
                "include": ["retired", "superseded", "expired"] if visit.asked("past") else [],
            },
            counted=False,
        )
    except Refusal as refusal:
        return Page("search.html", values | {"sheet": visit.sheet((), 1), "notes": ()}, refusal)
    sheet = visit.sheet(found.hits, _ON_A_SHEET)
    visit.shows(hit.id for hit in sheet.rows)
    is_cut = len(found) == _MOST_HITS
    return Page("search.html", values | {"sheet": sheet, "notes": found.notes, "is_cut": is_cut})


def _browsed(visit: PageRequest) -> dict[str, object]:
    """Only the files on this sheet are read."""
    every = []
    for folder in visit.caller.folders():
        hidden = folder.excluded
        every += [
            (
                folder.name if folder.linked else _FOLDERS.get(path.split("/")[0], "Other"),
                folder,
                path,
            )
            for path in folder.index.paths()
            if not is_hidden(path, hidden)
        ]
    order = {name: rank for rank, name in enumerate(_FOLDERS.values())}
    every.sort(key=lambda found: order.get(found[0], len(order)))
    wanted = visit.asked("in")
    chosen = [f for f in every if (f[0] == wanted if wanted else f[0] != _FOLDERS["archive"])]
    sheet = visit.sheet(chosen, _ON_A_SHEET)
    items = []
    for _, folder, path in sheet.rows:
        with suppress(Refusal, OSError):  # It has gone since, or was never readable.
            items.append(folder.item(path))
    visit.shows(item.id for item in items)
    return {"sheet": sheet, "items": items, "groups": Counter(found[0] for found in every)}
