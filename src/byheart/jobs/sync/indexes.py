"""Make the lesson indexes true again after their lines have been merged.

One machine may have moved a line to a hub while another reworded or retired its lesson. Only
lessons that changed, and lines that are now there twice, are looked at.
"""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import cast

from byheart.jobs.sync.clone import Tree
from byheart.jobs.sync.merging import Merge
from byheart.model import layout
from byheart.model.codec import read_item
from byheart.model.item import Item
from byheart.model.refusal import Refusal
from byheart.verbs.index_page import Page, in_our_shape, is_ours, line_for, targets
from byheart.verbs.lesson_index import Indexes
from byheart.verbs.view import View


def mend(merge: Merge) -> None:
    ours, theirs = _by_folder(merge.our_paths), _by_folder(merge.their_paths)
    for folder in sorted((ours.keys() & theirs.keys()) | _by_folder(merge.contested).keys()):
        with suppress(Refusal):  # An index that is not text is for `lint` to report.
            _mend_folder(merge, folder, ours[folder] | theirs[folder])


def _by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    """By the folder whose index lists them. A retired lesson counts where it used to be."""
    found = defaultdict(set)
    for path in map(layout.live_path, paths):
        parts = path.split("/")
        if parts[0] == "memory" and len(parts) > 1:
            found["/".join(parts[: 2 if len(parts) > 2 else 1])].add(path)
    return found


def _pages(merge: Merge, folder: str, tree: Tree) -> Iterator[Page]:
    """Hubs come first, the smallest of them foremost, since a line that is on one was moved."""
    paths = [p for p in tree if p.rpartition("/")[0] == folder and layout.is_lesson_index(p)]
    for path in sorted(paths, key=lambda path: (not layout.is_hub(path), -len(path), path)):
        if layout.is_listing(path, data := merge.read(path, tree)):
            yield Page(path, data, data)


def _lesson(merge: Merge, path: str, tree: Tree) -> Item | None:
    data = merge.read(path, tree)
    try:
        return read_item(path, data) if data and layout.holds_item(path, data) else None
    except Refusal:
        return None


def _mend_folder(merge: Merge, folder: str, changed: set[str]) -> None:
    sides = (merge.base, merge.ours, merge.theirs)
    listed = {
        posixpath.join(folder, target)
        for tree in sides[1:]
        for page in _pages(merge, folder, tree)
        for line in page
        for target in targets(line)
    }
    seen: set[str] = set()
    off_a_hub: set[str] = set()  # Listed afresh below, which puts the new wording on that hub.
    for page in list(_pages(merge, folder, merge.tree)):
        for line in list(page):
            if not (name := in_our_shape(line)) or page.has_detail_under(line):
                continue
            path = posixpath.join(folder, name)
            is_hub = layout.is_hub(page.path)
            if path in changed and _is_outdated(merge, path, name, line):
                page.remove(line)
                off_a_hub.update([path] * is_hub)
            elif line in seen or (path in off_a_hub and _is_current(merge, path, name, line)):
                page.remove(line)
            seen.add(line)
        merge.put(page.path, page.change().after)
    indexes = Indexes(cast(View, merge))  # It only reads.
    for path in sorted(changed & listed):
        indexes.update(None, _lesson(merge, path, merge.tree))
    for change in indexes.changes():
        merge.put(change.path, change.after)


def _is_current(merge: Merge, path: str, name: str, line: str) -> bool:
    item = _lesson(merge, path, merge.tree)
    return item is not None and item.enabled and line == line_for(item, name)


def _is_outdated(merge: Merge, path: str, name: str, line: str) -> bool:
    if path not in merge.tree:
        return True
    if _is_current(merge, path, name, line):
        return False
    earlier = (_lesson(merge, path, tree) for tree in (merge.base, merge.ours, merge.theirs))
    return any(old and is_ours(line, old) and line == line_for(old, name) for old in earlier)
