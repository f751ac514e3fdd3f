"""Find the items that earlier imports left in a brain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from byheart.formats.draft import Draft
from byheart.formats.fingerprint import Earlier
from byheart.model.brains import REPO
from byheart.model.item import Item
from byheart.model.refusal import Refusal
from byheart.model.scope import GLOBAL, slug
from byheart.verbs.importing.request import Import
from byheart.verbs.view import View


def earlier_imports(
    view: View, request: Import, pairs: Sequence[tuple[Draft, Item]]
) -> Iterator[Earlier]:
    """Yield the items imported before, from each folder that the owner may have moved them to.

    Only parts of documents need this search. Records are found by their id.
    """
    folders = set()
    places = {(item.project, draft.collection) for draft, item in pairs if not draft.record}
    for project, collection in places:
        folders.add("rules")
        if project and view.name != REPO and slug(project):
            folders |= {f"library/{slug(project)}", f"memory/{slug(project)}"}
        else:
            folders |= {f"library/{GLOBAL}", "memory"}
        if collection:
            folders.add(f"library/{slug(collection)}")
    if request.waiting is not None:
        folders.add("proposals")
    for folder in sorted(folders):
        yield from items_holding(view, folder, b"imported")


def items_holding(view: View, folder: str, word: bytes) -> Iterator[Earlier]:
    """Yield the readable items of a folder, in use or retired, whose files hold a word."""
    for path in (*view.names_in(folder), *view.names_in(f"archive/{folder}")):
        try:
            data = view.read(path) or b""
        except Refusal:
            continue
        if word in data:
            yield from Earlier.read(path, data, view.name)
