"""The Search page: the hits of a query, or with no query every item, folder by folder."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from byheart.core import history, recall
from byheart.core.results import Passage
from byheart.guard.snapshot import is_hidden
from byheart.model.item import KINDS
from byheart.model.refusal import Refusal
from byheart.model.scope import Situation
from byheart.server.ui.request import Page, PageRequest
from byheart.verbs.store import ReadableBrain

_PAGE_SIZE = 25
_MOST_HITS = 100
_MOST_PASSAGES = 5
_FOLDERS = {
    "rules": "Rules",
    "memory": "Lessons",
    "library": "Library",
    "context": "Context",
    "archive": "Retired",
}


class _File(NamedTuple):
    group: str
    """The heading that it is listed under."""
    folder: ReadableBrain
    path: str


def show(request: PageRequest) -> Page:
    """Search for `?q=`, or browse if it is empty."""
    values = {"kinds": KINDS, "projects": request.projects()}
    if not request.param("q"):
        return Page("browse.html", values | _browse(request))
    project = request.param("project")
    try:
        recalled = recall.recall(
            request.caller,
            request.param("q"),
            Situation(project=project),
            limit=_MOST_HITS,
            all_projects=not project,
            filters={
                "kind": request.param("kind"),
                "include": ["retired", "superseded", "expired"] if request.param("past") else [],
            },
            counted=False,
            conversations=False,
        )
    except Refusal as refusal:
        return Page(
            "search.html", values | {"paged": request.paginate((), 1), "notes": ()}, refusal
        )
    paged = request.paginate(recalled.hits, _PAGE_SIZE)
    request.log_shown(hit.id for hit in paged.rows)
    is_cut = len(recalled) == _MOST_HITS
    results = {"paged": paged, "notes": recalled.notes, "is_cut": is_cut}
    return Page("search.html", values | results | {"passages": _passages(request)})


def _passages(request: PageRequest) -> tuple[Passage, ...]:
    """Return the best passages of past conversations, unless only some items are wanted."""
    if request.param("kind") or request.param("past"):
        return ()
    project = request.param("project")
    return history.search(
        request.caller,
        request.param("q"),
        project=project,
        all_projects=not project,
        limit=_MOST_PASSAGES,
        escaped=False,  # The template escapes them.
    ).hits


def _browse(request: PageRequest) -> dict[str, object]:
    """Return the template's values for browsing. Only the files on this page are read."""
    files = _all_files(request)
    if group := request.param("in"):
        chosen = [file for file in files if file.group == group]
    else:
        chosen = [file for file in files if file.group != _FOLDERS["archive"]]
    paged = request.paginate(chosen, _PAGE_SIZE)
    items = []
    for file in paged.rows:
        with suppress(Refusal, OSError):  # It has gone since, or was never readable.
            items.append(file.folder.item(file.path))
    request.log_shown(item.id for item in items)
    return {"paged": paged, "items": items, "groups": Counter(file.group for file in files)}


def _all_files(request: PageRequest) -> list[_File]:
    """Return every file that is not excluded, in the order of `_FOLDERS`, with linked ones last."""
    files = []
    for folder in request.caller.folders():
        excluded = folder.excluded
        for path in folder.index.paths():
            if not is_hidden(path, excluded):
                group = folder.name if folder.linked else _FOLDERS.get(path.split("/")[0], "Other")
                files.append(_File(group, folder, path))
    ranks = {group: rank for rank, group in enumerate(_FOLDERS.values())}
    return sorted(files, key=lambda file: ranks.get(file.group, len(ranks)))
