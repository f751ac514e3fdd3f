"""Apply each side's purges to the other side of a sync, before the two are merged.

A side that lacks a tombstone has the item erased first. So a later edit cannot bring the item
back, and a new item that takes its id afterwards is safe.
"""

from __future__ import annotations

from collections.abc import Iterable

from byheart.jobs.adopt.leftovers import purge_leftovers
from byheart.jobs.sync.clone import Clone, Tree, is_file
from byheart.model import layout
from byheart.search.schema import is_markdown
from byheart.stores import git_history, ledger_format
from byheart.stores.folder_store import FolderStore
from byheart.stores.purge import folder, tombstones
from byheart.stores.purge.tombstones import Tombstone
from byheart.stores.purge.traces import Survey, erased, trace


def _tombstones(clone: Clone, tree: Tree, paths: Iterable[str]) -> list[Tombstone]:
    """Return the tombstones among these paths of a tree, oldest first."""
    chosen = [path for path in paths if tombstones.is_tombstone(path) and is_file(tree[path])]
    clone.load(tree[path] for path in chosen)
    decoded = [tombstones.decode(path, clone.read(tree[path]) or b"") for path in chosen]
    return sorted(decoded, key=lambda tombstone: (tombstone.at, tombstone.op))


def apply_theirs(store: FolderStore, clone: Clone, theirs: Tree) -> int:
    """Carry out the remote's new purges here, and return how many. Hold the brain's lock."""
    unseen = (p for p in theirs if tombstones.is_tombstone(p) and store.read(p) is None)
    new = _tombstones(clone, theirs, unseen)
    for tombstone in new:
        survey = folder.survey(store)
        traces = trace(survey, tombstone)
        purge_leftovers(traces)
        folder.erase(store, tombstone, survey, traces)
    return len(new)


def with_our_purges(clone: Clone, tree: Tree, ours: Tree) -> Tree:
    """Return a copy of a tree, as it would be had it carried out all of our purges."""
    if not tree:
        return {}
    tree = dict(tree)
    for tombstone in _tombstones(clone, ours, ours.keys() - tree.keys()):
        lists = (layout.EXCLUDED, layout.DISMISSED)
        paths = [p for p in tree if is_markdown(p) or ledger_format.is_ledger(p) or p in lists]
        clone.load(tree[path] for path in paths)
        files = {path: data for path in paths if (data := clone.read(tree[path])) is not None}
        for path, data in erased(files, trace(Survey(files), tombstone)).items():
            if data is None:
                del tree[path]
            else:
                tree[path] = clone.entry(data, tree[path])
    return tree


def would_push_purged(clone: Clone, ours: str | None, theirs: str | None, base: str | None) -> bool:
    """Return whether pushing our commits would give the remote something that was purged."""
    our_tree = clone.tree(ours)
    if not (ours and any(map(tombstones.is_tombstone, our_tree))):
        return False
    if base and theirs and clone.merge_base(base, theirs) != base:
        return True  # Its history has been rewritten, and must not be given the old one back.
    recent = _tombstones(clone, our_tree, our_tree.keys() - clone.tree(base).keys())
    versions = {version for tombstone in recent for version in tombstone.versions}
    if not versions:
        return False
    unpushed = [ours, f"^{theirs}"] if theirs else [ours]
    for _, path, data in git_history.versions(clone.git, (), *unpushed):
        if layout.digest(data) in versions:
            return True
        if any(tombstone.covers(layout.stem(path)) for tombstone in recent):
            return True
    return False
