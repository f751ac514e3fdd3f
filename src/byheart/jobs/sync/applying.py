"""Apply a merged tree to the brain, so that a kill leaves either the old files or the new.

The files change in one operation. The ledger's files and the branch follow, by steps that can be
repeated. A marker file records those steps, so that the next sync can finish them.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from byheart.jobs.sync.clone import Clone, Commit, Tree, difference, is_file
from byheart.jobs.sync.committing import SUBJECT, is_shareable
from byheart.jobs.sync.file_merges import merged_ledger_file
from byheart.machine.files import replace_file
from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores import ledger_format
from byheart.stores.commit import digest, read
from byheart.stores.folder_store import FolderStore
from byheart.stores.ledger import CARRIED, MERGED

JOINED = "refs/byheart/joined"
"""The ref of the last commit that merged both sides. In a larger repository the branch lacks it."""


def _marker_file(store: FolderStore) -> Path:
    return store.ledger.local / "landing"


def _is_in_ledger_folder(path: str) -> bool:
    return path.startswith(f"{ledger_format.FOLDER}/")


def apply_merge(
    store: FolderStore, clone: Clone, old: str | None, new: str, joined: str
) -> list[str]:
    """Take the brain from the commit `old` to `new`. Hold the brain's lock.

    `joined` is the commit for the remote. Returns the changed paths, apart from the ledger's.
    """
    old_tree = clone.tree(old)
    entries = difference(old_tree, clone.tree(new))
    clone.load([*entries.values(), *map(old_tree.get, entries)])
    for old_path, new_path in _case_only_renames(store, entries):
        store.file(old_path).rename(store.file(new_path))
        old_tree = old_tree | {new_path: old_tree[old_path]}
        entries.pop(old_path, None)
    changes = tuple(_changes(store, clone, old_tree, entries))
    ledger_lines = b"".join(
        clone.read(entry) or b"" for path, entry in entries.items() if ledger_format.is_ledger(path)
    )
    verb = CARRIED if _are_recorded(changes, ledger_lines) else MERGED
    planned = ChangeSet(verb=verb, id="", kind="files", path="", changes=changes)
    operation = store.draft(planned, Actor("sync"), datetime.now(UTC))
    replace_file(_marker_file(store), json.dumps([operation.op, old, new, joined]).encode())
    store.carry_out(operation, changes)
    finish_merge(store, clone)
    return [change.path for change in changes]


def _changes(
    store: FolderStore, clone: Clone, old_tree: Tree, entries: dict[str, str | None]
) -> Iterator[Change]:
    """Yield the change to each regular file outside the ledger's folder."""
    for path, entry in entries.items():
        if not is_shareable(path) or _is_in_ledger_folder(path):
            continue
        old_entry = old_tree.get(path)
        if is_file(entry) or is_file(old_entry):
            change = _change(store, path, clone.read(old_entry), clone.read(entry))
            if change.before != change.after:
                yield change


def _case_only_renames(store: FolderStore, entries: dict[str, str | None]) -> list[tuple[str, str]]:
    """Return the renames between two names that this disk treats as one file.

    Applied as an addition and a deletion, such a rename would lose the file.
    """
    gone = {fold(path): path for path, entry in entries.items() if not entry and is_shareable(path)}
    pairs = [(gone[fold(p)], p) for p, entry in entries.items() if entry and fold(p) in gone]
    return [pair for pair in pairs if _are_one_file(*map(store.file, pair))]


def _are_one_file(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.samefile(other)


def _change(store: FolderStore, path: str, before: bytes | None, after: bytes | None) -> Change:
    """Return the change to one file. Refuse a new file if something else is in its place."""
    file = store.file(path)
    if before is None and after is not None:
        if file.is_file() and file.stat().st_size == len(after) and file.read_bytes() == after:
            return Change(path, after, after)
        in_the_way = [parent for parent in file.parents if parent.is_file()]
        if os.path.lexists(file):
            in_the_way.insert(0, file)
        if in_the_way:
            message = f"The remote has {path}, and {in_the_way[0]} is in its way here."
            raise Refusal("in_the_way", message, "Rename or move the one here, and sync again.")
    return Change(path, before, after)


def _are_recorded(changes: tuple[Change, ...], lines: bytes) -> bool:
    """Return whether the operations in these ledger lines explain every changed item."""
    operations = (operation for _, operation in ledger_format.read_lines(lines) if operation)
    recorded = {(file.path, file.after) for operation in operations for file in operation.files}
    items = (change for change in changes if layout.is_item(change.path))
    return all((change.path, digest(change.after)) in recorded for change in items)


def finish_merge(store: FolderStore, clone: Clone) -> None:
    """Update the ledger's files and the branch, if a merge is unfinished. Hold the brain's lock."""
    if (marker := read(_marker_file(store))) is None:
        return
    op, old, new, joined = json.loads(marker)
    if store.ledger.operation(op) and clone.resolve(new):
        for path, entry in difference(clone.tree(old), clone.tree(new)).items():
            if not (_is_in_ledger_folder(path) and is_shareable(path)):
                continue
            if theirs := clone.read(entry):
                ours = store.read(path) or theirs
                store.ledger.rewrite(store.file(path), merged_ledger_file(path, ours, theirs))
        store.account_for_files()
        if clone.prefix:
            clone.git.run("update-ref", JOINED, joined)
        head = clone.resolve("HEAD")
        if head != old and clone.merge_base(new, head) != new:  # Someone has committed since.
            changes = difference(clone.tree(head), clone.tree(new))
            clone.move_head(head, clone.commit([head, new], [Commit(SUBJECT, changes)]))
        elif head == old:
            clone.move_head(old, new)
        clone.refresh_index()
    _marker_file(store).unlink()
