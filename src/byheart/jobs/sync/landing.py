"""Bring a merged tree into the brain, so that a kill leaves the old files or the new.

The files change in one operation. The ledger's files and the branch follow, by steps that can be
repeated, and a note says what to finish if the operation is found to have committed.
"""

from __future__ import annotations

import json
import os
from datetime import UTC, datetime
from pathlib import Path

from byheart.jobs.sync import files
from byheart.jobs.sync.clone import Clone, Commit, difference, is_file
from byheart.jobs.sync.committing import SUBJECT, is_shareable
from byheart.machine.files import replace_file
from byheart.model import layout
from byheart.model.changes import Actor, Change, ChangeSet
from byheart.model.refusal import Refusal
from byheart.model.scope import fold
from byheart.stores import commit as on_disk
from byheart.stores import ledger
from byheart.stores.folder_store import FolderStore

JOINED = "refs/byheart/joined"
"""The last commit to join both sides. In a larger repository the branch may not hold it."""


def _note(store: FolderStore) -> Path:
    return store.ledger.local / "landing"


def _is_record(path: str) -> bool:
    return path.startswith(f"{ledger.FOLDER}/")


def land(store: FolderStore, clone: Clone, old: str | None, new: str, joined: str) -> list[str]:
    """Call with the brain's lock held. Gives the paths that changed, apart from the ledger's."""
    was, entries = clone.tree(old), difference(clone.tree(old), clone.tree(new))
    clone.load([*entries.values(), *map(was.get, entries)])
    for before, after in _recased(store, entries):
        store.file(before).rename(store.file(after))
        was = was | {after: was[before]}
        entries.pop(before, None)
    wanted = [
        _change(store, path, clone.read(was.get(path)), clone.read(entry))
        for path, entry in entries.items()
        if is_shareable(path)
        and not _is_record(path)
        and (is_file(entry) or is_file(was.get(path)))
    ]
    changes = tuple(change for change in wanted if change.before != change.after)
    told = b"".join(clone.read(entries[p]) or b"" for p in entries if ledger.is_ledger(p))
    verb = ledger.CARRIED if _are_recorded(changes, told) else ledger.MERGED
    planned = ChangeSet(verb=verb, id="", kind="files", path="", changes=changes)
    operation = store.draft(planned, Actor("sync"), datetime.now(UTC))
    replace_file(_note(store), json.dumps([operation.op, old, new, joined]).encode())
    store.carry_out(operation, changes)
    finish(store, clone)
    return [change.path for change in changes]


def _recased(store: FolderStore, entries: dict[str, str | None]) -> list[tuple[str, str]]:
    """Renames between two names that this disk takes for one. Removing the old would lose both."""
    gone = {fold(path): path for path, entry in entries.items() if not entry and is_shareable(path)}
    pairs = [(gone[fold(p)], p) for p, entry in entries.items() if entry and fold(p) in gone]
    return [pair for pair in pairs if _are_one_file(*map(store.file, pair))]


def _are_one_file(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and one.samefile(other)


def _change(store: FolderStore, path: str, before: bytes | None, after: bytes | None) -> Change:
    file = store.file(path)
    if before is None and after is not None:
        if file.is_file() and file.read_bytes() == after:
            return Change(path, after, after)
        in_the_way = [file] * os.path.lexists(file) + [p for p in file.parents if p.is_file()]
        if in_the_way:
            message = f"The remote has {path}, and {in_the_way[0]} is in its way here."
            raise Refusal("in_the_way", message, "Rename or move the one here, and sync again.")
    return Change(path, before, after)


def _are_recorded(changes: tuple[Change, ...], lines: bytes) -> bool:
    """Whether other machines' operations explain every item that changes."""
    operations = (operation for _, operation in ledger.read_lines(lines) if operation)
    recorded = {(file.path, file.after) for operation in operations for file in operation.files}
    items = (change for change in changes if layout.is_item(change.path))
    return all((change.path, on_disk.digest(change.after)) in recorded for change in items)


def finish(store: FolderStore, clone: Clone) -> None:
    """Call with the brain's lock held."""
    if (noted := on_disk.read(_note(store))) is None:
        return
    op, old, new, joined = json.loads(noted)
    if store.ledger.operation(op) and clone.resolve(new):
        for path, entry in difference(clone.tree(old), clone.tree(new)).items():
            if _is_record(path) and is_shareable(path) and (theirs := clone.read(entry)):
                ours = store.read(path) or theirs
                store.ledger.rewrite(store.file(path), files.merged_record(path, ours, theirs))
        store.account_for_files()
        if clone.prefix:
            clone.git.run("update-ref", JOINED, joined)
        head = clone.resolve("HEAD")
        if head != old and clone.fork(new, head) != new:  # Someone has committed since.
            changes = difference(clone.tree(head), clone.tree(new))
            clone.move_head(head, clone.commit([head, new], [Commit(SUBJECT, changes)]))
        elif head == old:
            clone.move_head(old, new)
        clone.refresh_index()
    _note(store).unlink()
