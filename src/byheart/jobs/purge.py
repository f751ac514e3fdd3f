"""`purge`: find the item, destroy it here, and say what is beyond byheart's reach."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import filterfalse

from byheart.core.caller import LocalCaller
from byheart.core.write import as_owner
from byheart.jobs.sync import clone as clones
from byheart.jobs.sync import landing
from byheart.machine.sync_state import Record
from byheart.model import layout
from byheart.model.brains import PERSONAL, TEAM
from byheart.model.changes import ChangeSet, Operation
from byheart.model.refusal import Failure, Refusal, refuse_if_any
from byheart.model.values import checked_text
from byheart.stores import past
from byheart.stores.folder_store import FolderStore
from byheart.stores.purge import folder as purge_folder
from byheart.stores.purge import traces
from byheart.stores.purge.tombstones import PURGED, is_tombstone
from byheart.stores.purge.traces import Survey, Traces, is_proposal
from byheart.verbs import gate

_LARGEST_SEARCHED = 16 * 1024 * 1024


@dataclass(frozen=True, kw_only=True)
class Purged:
    id: str
    kind: str
    op: str
    seq: int
    path: str
    status: str = "stored"
    brain: str
    destroyed: list[str]
    """The files that were there to be destroyed."""
    versions: int
    still_in: list[str]
    """Other files that repeat its text or what looks like its secret. They are left alone."""
    git: dict[str, int]
    """How many `commits` hold it, and how many of those are `pushed`."""
    notes: list[str]


def purge(
    caller: LocalCaller, ref: str, reason: str, confirm: Callable[[list[str]], None]
) -> Purged:
    """`confirm` is given the files that would go, before anything does, and may raise."""
    as_owner(caller, "purge an item")
    caller.refuse_if("newer_format", "unreadable_settings")
    caller.refuse_if_lost()
    store, paths = _target(caller, checked_text(ref, "The id").strip())
    refuse_if_any(list(gate.of_reason(store, reason, caller.actor, caller.project)))
    if not store.is_made:
        store.make()
    with store.writing():
        found = purge_folder.survey(store)
        if paths[0] not in found.versions:
            message = f"{paths[0]} is a lesson index, which is no item."
            fix = "Purge the line's lesson. If it has none, edit it out and revoke the secret."
            raise Refusal("not_an_item", message, fix)
        doomed = traces.trace(found, traces.seed(found, paths, "", "")).paths & found.files.keys()
    confirm(sorted(doomed))

    with store.writing():
        if store.name == PERSONAL:
            with suppress(Failure):  # A purge must not depend on git.
                if clone := clones.find(store.root):
                    landing.finish(store, clone)
        store.record_edits()
        kind = "proposal" if is_proposal(paths[0]) else "file"
        with suppress(Refusal):
            kind = store.item(paths[0]).kind if kind == "file" else kind
        found = purge_folder.survey(store)
        operation, gone = _erase(caller, store, found, paths, kind, reason)
        Record(str(store.root)).forget_problem()
    if store.name != PERSONAL and caller.personal.is_made:
        _erase_proposals(caller, gone)
    commits, is_whole = _commits(store, gone)
    return Purged(
        id=layout.stem(paths[0]),
        kind=kind,
        op=operation.op,
        seq=operation.seq,
        path=paths[0],
        brain=store.name,
        destroyed=sorted(gone.paths & found.files.keys()),
        versions=len(gone.tombstone.versions),
        still_in=list(_still_in(store, gone)),
        git=commits,
        notes=list(_notes(store, commits, is_whole)),
    )


def _target(caller: LocalCaller, ref: str) -> tuple[FolderStore, list[str]]:
    """An item, in use or retired; else a proposal, or one that only history remembers."""
    try:
        folder, path = caller.resolve(ref, caller.folders())
    except Refusal as refusal:
        if refusal.code != "unknown_item":
            raise
        id = layout.id_in(ref)
        for store in caller.stores:
            with store.writing():
                found = purge_folder.survey(store)
            if paths := [p for p in found.named(id) if is_proposal(p) or p not in found.files]:
                return store, sorted(paths, key=lambda path: path not in found.files)
        raise
    if folder.name == TEAM:
        raise Refusal("read_only_brain", f"{path} is the team's.", "Add --team to purge it there.")
    if not isinstance(folder, FolderStore):
        message = f"{path} is in the linked brain {folder.name}, which byheart never writes to."
        raise Refusal("read_only_brain", message, "Delete it yourself, then run `byheart reindex`.")
    return folder, [path]


def _erase(
    caller: LocalCaller, store: FolderStore, found: Survey, paths: list[str], kind: str, reason: str
) -> tuple[Operation, Traces]:
    planned = ChangeSet(verb="purge", id=PURGED, kind=kind, path="", changes=(), reason=reason)
    operation = store.draft(planned, caller.actor, datetime.now(UTC))
    gone = traces.trace(found, traces.seed(found, paths, operation.op, operation.at))
    purge_folder.erase(store, gone.tombstone, found, gone)
    store.ledger.append(replace(operation, reason="" if gone.mentions(reason) else reason))
    return operation, gone


def _erase_proposals(caller: LocalCaller, gone: Traces) -> None:
    """What is proposed for a repository's brain waits in the personal one."""
    store = caller.personal
    with store.writing():
        store.record_edits()
        found = purge_folder.survey(store)
        if paths := [p for p in found.versions if is_proposal(p) and gone.is_copy(found, p)]:
            _erase(caller, store, found, paths, "proposal", "")


def _still_in(store: FolderStore, gone: Traces) -> Iterator[str]:
    for path in sorted(filterfalse(is_tombstone, purge_folder.files_in(store.root))):
        with suppress(OSError):
            file = store.root / path
            is_small = file.stat().st_size <= _LARGEST_SEARCHED
            if is_small and gone.quotes(traces.text_of(file.read_bytes())):
                yield path


def _commits(store: FolderStore, gone: Traces) -> tuple[dict[str, int], bool]:
    """The counts, and whether the brain is the whole of its repository."""
    counts, is_whole = {"commits": 0, "pushed": 0}, False
    with suppress(Failure):
        if clone := clones.find(store.root):
            is_whole = not clone.prefix
            for name, among in (("commits", "--all"), ("pushed", "--remotes")):
                versions = past.versions(clone.git, gone.paths, among)
                counts[name] = len({commit for commit, path, _ in versions if path in gone.paths})
    return counts, is_whole


def _notes(store: FolderStore, commits: dict[str, int], is_whole: bool) -> Iterator[str]:
    if commits["pushed"]:
        yield (
            "Git still holds it in its history, here, on the remote and in every other clone. "
            "Only rewriting that history removes it, as with `git filter-repo`."
        )
    elif commits["commits"] and is_whole:
        yield (
            "Git still holds it in commits that were never pushed. `byheart sync` leaves those "
            "behind, and they stay in .git on this machine until git prunes them."
        )
    elif commits["commits"]:
        yield "Git still holds it in commits that were never pushed. Drop them before you push."
    else:
        yield "No git commit holds it."
    if store.name != PERSONAL:
        yield "Commit .byheart/ now: its tombstone clears the caches of each clone that pulls it."
    elif Record(str(store.root)).is_on:
        yield "Run `byheart sync`, so that your other machines destroy it when they next sync."
    yield (
        "Revoke the secret all the same. Exports, backups, clients' transcripts and the folders "
        "that `adopt` set aside are untouched."
    )
