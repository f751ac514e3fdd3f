"""`purge`: find the item, destroy it here, and say what is beyond byheart's reach."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import filterfalse

from byheart.core import moving
from byheart.core.caller import LocalCaller
from byheart.core.write import as_owner
from byheart.jobs.adopt.leftovers import purge_leftovers
from byheart.jobs.sync.applying import finish_merge
from byheart.jobs.sync.clone import find_clone
from byheart.machine.sync_state import Record
from byheart.model import layout
from byheart.model.brains import PERSONAL, TEAM
from byheart.model.changes import ChangeSet, Operation
from byheart.model.refusal import Failure, Refusal, refuse_if_any
from byheart.model.values import checked_text
from byheart.stores import git_history
from byheart.stores.folder_store import FolderStore
from byheart.stores.purge import folder as purge_folder
from byheart.stores.purge import tombstones
from byheart.stores.purge.tombstones import PURGED, Tombstone, is_tombstone
from byheart.stores.purge.traces import Survey, Traces, is_proposal, seed, text_of, trace
from byheart.stores.purge.typed_lines import cover_typed_lines
from byheart.verbs import gate

_MAX_BYTES_SEARCHED = 16 * 1024 * 1024


@dataclass(frozen=True, kw_only=True)
class Purged:
    """The result of a purge. `versions` is how many versions of the item were destroyed."""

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
    """Destroy an item and its history, and return what is left that byheart cannot destroy.

    `confirm` is first called with the files that would be deleted, and may raise to stop the purge.
    """
    as_owner(caller, "purge an item")
    caller.refuse_if("newer_format", "unreadable_settings")
    caller.refuse_if_lost()
    store, paths = _target(caller, checked_text(ref, "The id").strip())
    refuse_if_any(list(gate.of_reason(store, reason, caller.actor, caller.project)))
    if not store.is_made:
        store.make()
    with store.writing():
        store.read(paths[0])  # Refuses a file that is too large to read.
        if layout.is_lesson_index(paths[0]):
            store.record_edits()
        survey = purge_folder.survey(store)
        tombstone = _tombstone(store, survey, paths, "", "")
        doomed = trace(survey, tombstone).paths & survey.files.keys()
    confirm(sorted(doomed))

    with store.writing():
        if store.name == PERSONAL:
            with suppress(Failure):  # A purge must not depend on git.
                if clone := find_clone(store.root):
                    finish_merge(store, clone)
        store.record_edits()
        kind = _kind_of(store, paths[0])
        survey = purge_folder.survey(store)
        # These go first, since a purge that is cut short is finished only inside the brain.
        copies, copies_left = purge_leftovers(trace(survey, tombstone))
        operation, traces = _erase(caller, store, survey, paths, kind, reason)
        Record(str(store.root)).forget_problem()
    if store.name != PERSONAL and caller.personal.is_made:
        _erase_proposals(caller, traces)
    commits, is_own_repository = _count_commits(store, traces)
    return Purged(
        id=layout.stem(paths[0]),
        kind=kind,
        op=operation.op,
        seq=operation.seq,
        path=paths[0],
        brain=store.name,
        destroyed=[*sorted(traces.paths & survey.files.keys()), *copies],
        versions=len(traces.tombstone.versions),
        still_in=[*_still_in(store, traces), *copies_left],
        git=commits,
        notes=[
            *moving.notes_on_purge(caller, store.name, layout.stem(paths[0])),
            *_notes(store, commits, is_own_repository),
        ],
    )


def _target(caller: LocalCaller, ref: str) -> tuple[FolderStore, list[str]]:
    """Return the brain and the paths that `ref` names, the one that still exists first.

    It may name an item in use or retired, a proposal, or an item that is only in the history.
    """
    try:
        folder, path = caller.resolve(ref, caller.folders())
    except Refusal as refusal:
        if refusal.code != "unknown_item":
            raise
        id = layout.id_in(ref)
        for store in caller.stores:
            with store.writing():
                survey = purge_folder.survey(store)
            if paths := [p for p in survey.named(id) if is_proposal(p) or p not in survey.files]:
                return store, sorted(paths, key=lambda path: path not in survey.files)
        raise
    if folder.name == TEAM:
        raise Refusal("read_only_brain", f"{path} is the team's.", "Add --team to purge it there.")
    if not isinstance(folder, FolderStore):
        message = f"{path} is in the linked brain {folder.name}, which byheart never writes to."
        raise Refusal("read_only_brain", message, "Delete it yourself, then run `byheart reindex`.")
    return folder, [path]


def _kind_of(store: FolderStore, path: str) -> str:
    """Return the item's kind, "proposal", or "file" for an index or what cannot be read."""
    if is_proposal(path):
        return "proposal"
    if layout.is_listing(path, store.read(path)):
        return "file"
    try:
        return store.item(path).kind
    except Refusal:
        return "file"


def _tombstone(store: FolderStore, survey: Survey, paths: list[str], op: str, at: str) -> Tombstone:
    """Return the tombstone of the item at these paths, or of the lines typed into an index."""
    if paths[0] in survey.versions:
        return seed(survey, paths, op, at)
    tombstone = cover_typed_lines(tombstones.new(op, at), store.ledger, survey, paths[0])
    if not tombstone.texts:
        message = f"{paths[0]} is a lesson index, and no line typed into it has been deleted."
        fix = "Purge the line's lesson. If it has none, delete the line and purge the index again."
        raise Refusal("not_an_item", message, fix)
    return tombstone


def _erase(
    caller: LocalCaller,
    store: FolderStore,
    survey: Survey,
    paths: list[str],
    kind: str,
    reason: str,
) -> tuple[Operation, Traces]:
    """Destroy the item at these paths, and record the purge in the ledger."""
    planned = ChangeSet(verb="purge", id=PURGED, kind=kind, path="", changes=(), reason=reason)
    operation = store.draft(planned, caller.actor, datetime.now(UTC))
    traces = trace(survey, _tombstone(store, survey, paths, operation.op, operation.at))
    purge_folder.erase(store, traces.tombstone, survey, traces)
    store.ledger.append(replace(operation, reason="" if traces.mentions(reason) else reason))
    return operation, traces


def _erase_proposals(caller: LocalCaller, traces: Traces) -> None:
    """Destroy the proposals about a repo brain's item. They are kept in the personal brain."""
    store = caller.personal
    with store.writing():
        store.record_edits()
        survey = purge_folder.survey(store)
        if paths := [p for p in survey.versions if is_proposal(p) and traces.is_copy(survey, p)]:
            _erase(caller, store, survey, paths, "proposal", "")


def _still_in(store: FolderStore, traces: Traces) -> Iterator[str]:
    """Yield the files that still hold the item's text, or what looks like its secret."""
    for path in sorted(filterfalse(is_tombstone, purge_folder.files_in(store.root))):
        with suppress(OSError):
            file = store.root / path
            is_small = file.stat().st_size <= _MAX_BYTES_SEARCHED
            if is_small and traces.quotes(text_of(file.read_bytes())):
                yield path


def _count_commits(store: FolderStore, traces: Traces) -> tuple[dict[str, int], bool]:
    """Count the commits that hold the item, and tell if the brain has its own repository."""
    counts = {"commits": 0, "pushed": 0}
    is_own_repository = False
    with suppress(Failure):
        if clone := find_clone(store.root):
            is_own_repository = not clone.prefix
            for name, among in (("commits", "--all"), ("pushed", "--remotes")):
                commits = {
                    commit
                    for commit, path, data in git_history.versions(clone.git, traces.paths, among)
                    if path in traces.paths
                    or (not traces.paths and layout.digest(data) in traces.tombstone.versions)
                }
                counts[name] = len(commits)
    return counts, is_own_repository


def _notes(store: FolderStore, commits: dict[str, int], is_own_repository: bool) -> Iterator[str]:
    """Yield what the owner still has to do, and where copies remain."""
    if commits["pushed"]:
        yield (
            "Git still holds it in its history, here, on the remote and in every other clone. "
            "Only rewriting that history removes it, as with `git filter-repo`."
        )
    elif commits["commits"] and is_own_repository:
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
    yield "Revoke the secret all the same. Exports, backups and clients' transcripts are untouched."
