"""Destroy what a tombstone is about, in a folder brain and all that this machine keeps of it.

A purge is noted in `purging/` before it starts and in `purged/` once it is over. Every step can
be repeated, so whoever takes the brain's lock next finishes one that was cut short.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from byheart.machine.files import replace_file
from byheart.model import layout
from byheart.model.refusal import Refusal
from byheart.stores import ledger as lines
from byheart.stores.purge import local_state, tombstones
from byheart.stores.purge.tombstones import Tombstone
from byheart.stores.purge.traces import Survey, Traces, erased, trace

if TYPE_CHECKING:
    from byheart.stores.folder_store import FolderStore

HALF_WRITTEN = re.compile(r"\..+\.[0-9a-f]{8}\.tmp|\.[0-9a-f]{14}\.\d+\.(?:old|new)")
"""The names of the files that a write leaves when it is killed."""


def files_in(root: Path) -> Iterator[str]:
    """All but git's own and the ledger's."""
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name not in (".git", ".ledger")]
        prefix = Path(folder).relative_to(root).as_posix()
        for name in names:
            if os.path.isfile(os.path.join(folder, name)):
                yield name if prefix == "." else f"{prefix}/{name}"


def survey(store: FolderStore) -> Survey:
    """Call with the brain's lock held."""
    files, ledger = {}, store.ledger
    for path in {*files_in(store.root), *store.index.hashes()}:
        if path.lower().endswith((".md", ".markdown")) or path in (
            layout.EXCLUDED,
            layout.DISMISSED,
        ):
            with suppress(Refusal):
                if (data := store.read(path)) is not None:
                    files[path] = data
    for file in ledger.files():
        files[f"{lines.FOLDER}/{file.relative_to(ledger.folder).as_posix()}"] = file.read_bytes()
    return Survey(files, lambda operation, digests: ledger.kept_texts(operation.op, digests))


def finish(store: FolderStore) -> None:
    """See to purges that were cut short, and to those whose tombstones git has brought."""
    for name in store.unfinished_purges():
        path, begun = f"{tombstones.FOLDER}/{name}", store.ledger.local / "purging" / name
        is_ours = begun.exists()
        tombstone = tombstones.decode(path, (begun if is_ours else store.file(path)).read_bytes())
        found = survey(store)
        traces = trace(found, tombstone, spare_files=not is_ours)
        if is_ours:
            erase(store, tombstone, found, traces)
        else:
            _forget(store, found, traces, everywhere=False)


def erase(store: FolderStore, tombstone: Tombstone, found: Survey, traces: Traces) -> None:
    """Call with the brain's lock held. `tombstone` is kept as it is, being shared."""
    begun = store.ledger.local / "purging" / Path(tombstone.path).name
    replace_file(begun, tombstones.encode(traces.tombstone))
    if store.read(tombstone.path) is None:
        replace_file(store.file(tombstone.path), tombstones.encode(tombstone))
    _forget(store, found, traces, everywhere=True)
    begun.unlink()


def _forget(store: FolderStore, found: Survey, traces: Traces, everywhere: bool) -> None:
    ledger = store.ledger
    changes = erased(found.files, traces)
    # What needs the item's own text to be recognised goes first, while a rerun could still read it.
    local_state.clear(store.root, store.book.settings.brain, traces)
    ledger.clean_texts(
        lambda path, data: data if path in traces.paths else traces.cleaned(path, data)
    )
    for path, data in sorted(changes.items(), key=lambda change: change[1] is None):
        if lines.is_ledger(path):
            file = ledger.folder / path.removeprefix(f"{lines.FOLDER}/")
            is_shared = file.parent == store.root / lines.FOLDER
            if data is not None and (everywhere or not is_shared):
                ledger.rewrite(file, data)
        elif everywhere and data is not None:
            replace_file(store.file(path), data)
        elif everywhere:
            _destroy(store.file(path))
    ledger.drop_unnamed_texts()
    for file in (*map(store.root.joinpath, files_in(store.root)), *ledger.folder.rglob(".*.tmp")):
        if HALF_WRITTEN.fullmatch(file.name):
            file.unlink(missing_ok=True)
    ledger.drop_index()
    store.account_for_files()
    store.index.scrub()
    replace_file(ledger.local / "purged" / Path(traces.tombstone.path).name, b"")


def _destroy(file: Path) -> None:
    """A link is written through, so it is destroyed through."""
    file.resolve().unlink(missing_ok=True)
    file.unlink(missing_ok=True)
