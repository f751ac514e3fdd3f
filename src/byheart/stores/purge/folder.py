"""Carry out a purge in a folder brain, and in all that this machine keeps about that brain.

A purge is noted in `purging/` before it starts and in `purged/` once it is over. Every step can
be repeated, so whoever takes the brain's lock next finishes one that was cut short.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from byheart.guard.rulebook import Rulebook
from byheart.machine.files import replace_file, replace_private_file
from byheart.model import layout
from byheart.model.refusal import Refusal
from byheart.search.index import Index
from byheart.stores import ledger_format
from byheart.stores.ledger import Ledger
from byheart.stores.purge import local_state, tombstones
from byheart.stores.purge.tombstones import Tombstone
from byheart.stores.purge.traces import Survey, Traces, erased, trace

HALF_WRITTEN = re.compile(r"\..+\.[0-9a-f]{8}\.tmp|\.[0-9a-f]{14}\.\d+\.(?:old|new)")
"""The names of the files that a write leaves when it is killed."""


class PurgeableStore(Protocol):
    """What a purge needs of `FolderStore`, which calls this module and so is not imported."""

    root: Path
    book: Rulebook

    @property
    def index(self) -> Index:
        """Its search index."""

    @property
    def ledger(self) -> Ledger:
        """Its history."""

    def file(self, path: str) -> Path:
        """Return the file at a path in the brain."""

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""

    def unfinished_purges(self) -> list[str]:
        """Return the file names of the tombstones that this clone has yet to carry out."""

    def account_for_files(self) -> None:
        """Record what was just changed, so that it is not taken for a hand edit."""


def files_in(root: Path) -> Iterator[str]:
    """Yield the path of every file in a brain, except those in .git and .ledger."""
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in (".git", ".ledger")]
        prefix = Path(folder).relative_to(root).as_posix()
        for name in names:
            if os.path.isfile(os.path.join(folder, name)):
                yield name if prefix == "." else f"{prefix}/{name}"


def survey(store: PurgeableStore) -> Survey:
    """Read every file that could hold a trace of an item. Hold the brain's lock."""
    files = {}
    ledger = store.ledger
    for path in {*files_in(store.root), *store.index.hashes()}:
        is_markdown = path.lower().endswith((".md", ".markdown"))
        if is_markdown or path in (layout.EXCLUDED, layout.DISMISSED):
            with suppress(Refusal):
                if (data := store.read(path)) is not None:
                    files[path] = data
    for file in ledger.files():
        name = file.relative_to(ledger.folder).as_posix()
        files[f"{ledger_format.FOLDER}/{name}"] = file.read_bytes()
    return Survey(files, lambda operation, digests: ledger.kept_texts(operation.op, digests))


def finish(store: PurgeableStore) -> None:
    """Finish purges that were cut short here, and those whose tombstones came with a git pull."""
    for name in store.unfinished_purges():
        path = f"{tombstones.FOLDER}/{name}"
        marker = store.ledger.local / "purging" / name
        started_here = marker.exists()
        file = marker if started_here else store.file(path)
        tombstone = tombstones.decode(path, file.read_bytes())
        contents = survey(store)
        traces = trace(contents, tombstone, spare_files=not started_here)
        if started_here:
            erase(store, tombstone, contents, traces)
        else:  # The same pull has already changed the files that git tracks.
            _remove_traces(store, contents, traces, shared_files_too=False)


def erase(store: PurgeableStore, tombstone: Tombstone, contents: Survey, traces: Traces) -> None:
    """Store the tombstone and destroy every trace of its item. Hold the brain's lock.

    `tombstone` is stored as given, because every clone must have the same file.
    """
    marker = store.ledger.local / "purging" / Path(tombstone.path).name
    replace_private_file(marker, tombstones.encode(traces.tombstone))
    if store.read(tombstone.path) is None:
        replace_file(store.file(tombstone.path), tombstones.encode(tombstone))
    _remove_traces(store, contents, traces, shared_files_too=True)
    marker.unlink()


def _remove_traces(
    store: PurgeableStore, contents: Survey, traces: Traces, shared_files_too: bool
) -> None:
    """Remove the item from what only this machine has, and if asked from the synced files."""
    ledger = store.ledger
    changes = erased(contents.files, traces)
    # What needs the item's own text to be recognised goes first, while a rerun could still read it.
    local_state.clear(store.root, store.book.settings.brain, traces)
    ledger.clean_texts(
        lambda path, data: data if path in traces.paths else traces.cleaned(path, data)
    )
    deletions_last = sorted(changes, key=lambda path: changes[path] is None)
    for path in deletions_last:
        data = changes[path]
        if ledger_format.is_ledger(path):
            file = ledger.folder / path.removeprefix(f"{ledger_format.FOLDER}/")
            is_shared = file.parent == store.root / ledger_format.FOLDER
            if data is not None and (shared_files_too or not is_shared):
                ledger.rewrite(file, data)
        elif shared_files_too and data is not None:
            replace_file(store.file(path), data)
        elif shared_files_too:
            _destroy(store.file(path))
    ledger.drop_unnamed_texts()
    for file in (*map(store.root.joinpath, files_in(store.root)), *ledger.folder.rglob(".*.tmp")):
        if HALF_WRITTEN.fullmatch(file.name):
            file.unlink(missing_ok=True)
    ledger.drop_index()
    store.account_for_files()
    store.index.scrub()
    replace_private_file(ledger.local / "purged" / Path(traces.tombstone.path).name, b"")


def _destroy(file: Path) -> None:
    """Delete a file. For a symlink, also delete its target, where writes went."""
    file.resolve().unlink(missing_ok=True)
    file.unlink(missing_ok=True)
