"""Carry purges between two sides of a sync, before they are merged.

A side that lacks a tombstone has the item erased first. So a later edit cannot bring the item
back, and a new item that takes its id afterwards is safe.
"""

from __future__ import annotations

from collections.abc import Iterable

from byheart.jobs.sync.clone import Clone, Tree, is_file
from byheart.model import layout
from byheart.search.schema import is_markdown
from byheart.stores import ledger, past
from byheart.stores.folder_store import FolderStore
from byheart.stores.purge import folder, tombstones
from byheart.stores.purge.tombstones import Tombstone
from byheart.stores.purge.traces import Survey, erased, trace


def _tombstones(clone: Clone, tree: Tree, paths: Iterable[str]) -> list[Tombstone]:
    chosen = [path for path in paths if tombstones.is_tombstone(path) and is_file(tree[path])]
    clone.load(tree[path] for path in chosen)
    found = [tombstones.decode(path, clone.read(tree[path]) or b"") for path in chosen]
    return sorted(found, key=lambda tombstone: (tombstone.at, tombstone.op))


def carry_out_theirs(store: FolderStore, clone: Clone, theirs: Tree) -> int:
    """Call with the brain's lock held."""
    unseen = (p for p in theirs if tombstones.is_tombstone(p) and store.read(p) is None)
    new = _tombstones(clone, theirs, unseen)
    for tombstone in new:
        found = folder.survey(store)
        folder.erase(store, tombstone, found, trace(found, tombstone))
    return len(new)


def caught_up(clone: Clone, tree: Tree, ours: Tree) -> Tree:
    """The tree as it would be had it carried out all of our purges."""
    tree = dict(tree)
    for tombstone in _tombstones(clone, ours, ours.keys() - tree.keys()) if tree else ():
        lists = (layout.EXCLUDED, layout.DISMISSED)
        paths = [p for p in tree if is_markdown(p) or ledger.is_ledger(p) or p in lists]
        clone.load(tree[path] for path in paths)
        files = {path: data for path in paths if (data := clone.read(tree[path])) is not None}
        for path, data in erased(files, trace(Survey(files), tombstone)).items():
            if data is None:
                del tree[path]
            else:
                tree[path] = clone.entry(data, tree[path])
    return tree


def is_held_by(clone: Clone, ours: str | None, theirs: str | None, base: str | None) -> bool:
    """Whether pushing our commits would give the remote something that has been purged."""
    mine = clone.tree(ours)
    if not (ours and any(map(tombstones.is_tombstone, mine))):
        return False
    if base and theirs and clone.fork(base, theirs) != base:
        return True  # Its history has been rewritten, and must not be given the old one back.
    recent = _tombstones(clone, mine, mine.keys() - clone.tree(base).keys())
    versions = {version for tombstone in recent for version in tombstone.versions}
    unpushed = past.versions(clone.git, (), ours, *([f"^{theirs}"] if theirs else []))
    return bool(versions) and any(
        layout.digest(data) in versions or any(t.covers(layout.stem(path)) for t in recent)
        for _, path, data in unpushed
    )
