"""Repair the lesson indexes after their lines have been merged.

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
from byheart.verbs.index_page import Page, is_generated_for, line_for, listed_file, targets
from byheart.verbs.lesson_index import Indexes
from byheart.verbs.view import View


def repair_indexes(merge: Merge) -> None:
    """Repair, in the merged tree, the indexes of each folder that both sides changed."""
    ours, theirs = _by_folder(merge.our_paths), _by_folder(merge.their_paths)
    for folder in sorted((ours.keys() & theirs.keys()) | _by_folder(merge.contested).keys()):
        with suppress(Refusal):  # An index that is not text is for `lint` to report.
            _repair_folder(merge, folder, ours[folder] | theirs[folder])


def _by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    """Group lessons by the folder whose index lists them. A retired one counts where it was."""
    groups = defaultdict(set)
    for path in map(layout.live_path, paths):
        parts = path.split("/")
        if parts[0] == "memory" and len(parts) > 1:
            folder = f"memory/{parts[1]}" if len(parts) > 2 else "memory"
            groups[folder].add(path)
    return groups


def _pages(merge: Merge, folder: str, tree: Tree) -> Iterator[Page]:
    """Yield a folder's index pages: hubs, the narrowest first, and then MEMORY.md.

    Of a line that is on two pages the first is kept, since lines move to narrower hubs.
    """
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


def _repair_folder(merge: Merge, folder: str, changed: set[str]) -> None:
    """Remove outdated and repeated lines, then list any changed lesson that has lost its line."""
    listed = _listed_in(merge, folder, merge.ours) | _listed_in(merge, folder, merge.theirs)
    seen: set[str] = set()
    removed_from_hub: set[str] = set()  # Listed again below, on that hub and newly worded.
    for page in list(_pages(merge, folder, merge.tree)):
        for line in list(page):
            if not (name := listed_file(line)) or page.has_detail_under(line):
                continue
            path = posixpath.join(folder, name)
            if path in changed and _is_outdated(merge, path, name, line):
                page.remove(line)
                if layout.is_hub(page.path):
                    removed_from_hub.add(path)
            elif line in seen or (
                path in removed_from_hub and _is_current(merge, path, name, line)
            ):
                page.remove(line)
            seen.add(line)
        merge.put(page.path, page.change().after)
    indexes = Indexes(cast(View, merge))  # It only reads.
    for path in sorted(changed & listed):
        indexes.update(None, _lesson(merge, path, merge.tree))
    for change in indexes.changes():
        merge.put(change.path, change.after)


def _listed_in(merge: Merge, folder: str, tree: Tree) -> set[str]:
    """Return the paths that a folder's index pages link to in a tree."""
    paths: set[str] = set()
    for page in _pages(merge, folder, tree):
        for line in page:
            paths.update(posixpath.join(folder, target) for target in targets(line))
    return paths


def _is_current(merge: Merge, path: str, name: str, line: str) -> bool:
    """Return whether this is the line that byheart would write for the merged lesson."""
    item = _lesson(merge, path, merge.tree)
    return item is not None and item.enabled and line == line_for(item, name)


def _is_outdated(merge: Merge, path: str, name: str, line: str) -> bool:
    """Return whether the lesson is gone, or byheart wrote this line for an earlier version."""
    if path not in merge.tree:
        return True
    if _is_current(merge, path, name, line):
        return False
    earlier = (_lesson(merge, path, tree) for tree in (merge.base, merge.ours, merge.theirs))
    return any(
        old and is_generated_for(line, old) and line == line_for(old, name) for old in earlier
    )
