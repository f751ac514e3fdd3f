"""Run one sync: fetch, commit, merge, apply the result, push.

The brain is locked for the middle three only, so no write ever waits on the network.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from byheart.core.caller import LocalCaller
from byheart.jobs.sync import applying, joining, purges
from byheart.jobs.sync.clone import Clone, Commit, difference, find_clone
from byheart.jobs.sync.committing import SUBJECT, commit_changes, uncommitted
from byheart.jobs.sync.indexes import repair_indexes
from byheart.jobs.sync.merging import Disagreement, Merge
from byheart.machine.files import disk_failure, replace_file
from byheart.machine.git import GitFailure, without_user
from byheart.machine.locks import locked
from byheart.machine.stash import make_private_folder
from byheart.machine.sync_state import Record
from byheart.model import layout
from byheart.model.refusal import ByheartError, Refusal
from byheart.stores.folder_store import FolderStore

_ATTEMPTS = 6
_LOCK_SECONDS = 600
_DEFAULT_GITIGNORE = ".DS_Store\nThumbs.db\n*.swp\n*~\n.trash/\n.obsidian/workspace*.json\n"


@dataclass
class Outcome:
    """What a sync did. `sent` and `received` are paths in the brain."""

    path: str
    remote: str | None = None
    brain: str = "personal"
    status: str = "synced"
    """`synced`, or `committed` if nothing left this machine."""
    sent: list[str] = field(default_factory=list)
    received: list[str] = field(default_factory=list)
    conflicts: list[Disagreement] = field(default_factory=list)
    purged: int = 0
    """How many purges from other machines were carried out here."""
    notes: list[str] = field(default_factory=list)


def sync(
    caller: LocalCaller, url: str | None = None, *, asked: bool, may_prompt: bool = False
) -> Outcome:
    """Sync the personal brain, after connecting it to `url` if one is given.

    `asked` is false for the sync that runs in the background. `may_prompt` lets git ask for a
    password, or for the passphrase of a signing key.
    """
    caller.refuse_if("newer_format", "unreadable_settings")
    store = caller.personal
    outcome = Outcome(caller.settings.brain)
    if url is not None:
        joining.join(store.root, joining.checked_url(url, caller.cwd), may_prompt)
    caller.refuse_if_lost()
    clone = find_clone(store.root, may_prompt)
    if clone is None:
        fix = "Make an empty private repository, and run `byheart sync URL` on each machine."
        raise Refusal("no_remote", f"The brain at {store.root} is joined to no remote.", fix)
    outcome.remote = clone.url and without_user(clone.url)
    with _sync_lock(store) as record:
        clone.refuse_if_busy()
        _Sync(store, clone, record, outcome).run(asked)
    return outcome


@contextmanager
def _sync_lock(store: FolderStore) -> Iterator[Record]:
    """Wait until no other sync is running, and afterwards record how this one went."""
    try:
        make_private_folder(store.ledger.local)
        message = "Another sync of this brain has run for ten minutes."
        with locked(store.ledger.local / "sync.lock", _LOCK_SECONDS, message):
            record = Record(str(store.root))
            try:
                yield record
            except OSError as error:
                record.failed(str(disk_failure(error, store.root)))
                raise
            except ByheartError as error:
                record.failed(str(error))
                raise
            record.succeeded()
    except OSError as error:
        raise disk_failure(error, store.root) from error


@dataclass(frozen=True)
class _Sync:
    """One run of sync. `ours`, `theirs` and `fork` are commits: local, remote, and their base."""

    store: FolderStore
    clone: Clone
    record: Record
    outcome: Outcome

    def run(self, asked: bool) -> None:
        """Sync, and try again if the remote moved or a file was edited meanwhile."""
        if not self.clone.url or (self.clone.prefix and not asked):
            with self._brain_lock():
                commit_changes(self.store, self.clone)
            self.outcome.status = "committed"
            if not self.clone.url:
                self.outcome.notes.append("It has no remote. `byheart sync URL` adds one.")
            return
        theirs = self._fetch()
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                self._exchange(theirs)
                break
            except (GitFailure, Refusal) as error:
                latest = self._fetch() if error.code == "git_failed" else theirs
                may_work_now = latest != theirs or error.code == "edited_meanwhile"
                if not (attempts_left and may_work_now):
                    raise
                theirs = latest
        self._note_symlinks()

    def _note_symlinks(self) -> None:
        """Tell the owner of symlinks that the remote lacks, since sync never sends one."""
        shared = self.clone.tree(self.record.shared)
        unsent = (path for path in uncommitted(self.clone) if path not in shared)
        if links := [path for path in unsent if (self.store.root / path).is_symlink()]:
            self.outcome.notes.append(f"Symlinks stay on this machine: {', '.join(links[:5])}.")

    def _fetch(self) -> str | None:
        try:
            theirs = self.clone.fetch()
        except GitFailure as failure:
            raise joining.unreachable(self.clone.url or "", failure) from None
        joining.refuse_newer(self.clone, theirs)
        return theirs

    @contextmanager
    def _brain_lock(self) -> Iterator[None]:
        """Lock the brain, after finishing any interrupted merge and recording hand edits."""
        store = self.store
        if not store.is_made:
            self._refuse_if_emptied()
            store.make()
        with store.writing():
            applying.finish_merge(store, self.clone)  # First, or it would pass for hand edits.
            if not (self.record.is_on or store.file(".gitignore").exists()):
                replace_file(store.file(".gitignore"), _DEFAULT_GITIGNORE.encode())
            store.record_edits()
            yield

    def _refuse_if_emptied(self) -> None:
        """Refuse if the brain has lost its settings, or sync would spread the loss."""
        had_settings = layout.SETTINGS in self.clone.tree(self.clone.resolve("HEAD"))
        if had_settings and not self.store.file(layout.SETTINGS).exists():
            root = self.store.root
            raise Refusal(
                "brain_missing",
                f"The brain at {root} has lost {layout.SETTINGS}, and may have been emptied.",
                f"`git restore .` there brings its files back. `byheart init {root}` goes on "
                "without them, on every machine.",
            )

    def _exchange(self, theirs: str | None) -> None:
        """Commit our changes, merge in theirs, and push the result."""
        clone = self.clone
        with self._brain_lock():
            self.outcome.purged += purges.apply_theirs(self.store, clone, clone.tree(theirs))
            ours = commit_changes(self.store, clone)
            fork = clone.merge_base(theirs, ours)
            if clone.differ_outside(fork, ours) or clone.commits_outside(fork, ours):
                self.outcome.status = "committed"
                self.outcome.notes.append(
                    f"The repository at {clone.top} has other commits to push, so that is left "
                    "to you. `git push` sends the brain's with them."
                )
                return
            joined = self._merge(ours, theirs, fork)
        if joined and joined != theirs:
            clone.push(joined)
            self.outcome.sent = _paths_to_report(
                list(difference(clone.tree(theirs), clone.tree(joined)))
            )
        self.record.shared = joined
        self.record.synced_at = time.time()

    def _merge(self, ours: str | None, theirs: str | None, fork: str | None) -> str | None:
        """Merge their changes into the brain, and return the commit that the remote should have."""
        clone = self.clone
        base = self._last_shared_commit(ours, theirs, fork)
        if ours == theirs:
            return ours
        # Commits that were never pushed are left behind, if they hold what has since been purged.
        parent = fork if purges.would_push_purged(clone, ours, theirs, base) else ours
        if theirs == fork and parent == ours:
            return ours
        our_tree = clone.tree(ours)
        base_tree = purges.with_our_purges(clone, clone.tree(base), our_tree)
        their_tree = purges.with_our_purges(clone, clone.tree(theirs), our_tree)
        merge = Merge(clone, base_tree, our_tree, their_tree, datetime.now(UTC))
        repair_indexes(merge)

        def commit_on(first: str | None, *more: str | None) -> str:
            """Commit the merged tree on these parents, unless `first` already serves."""
            changes = difference(clone.tree(first), merge.tree)
            if first and not changes and all(other in (None, fork, first) for other in more):
                return first
            return clone.commit([first, *more], [Commit(SUBJECT, changes)])

        if clone.differ_outside(fork, theirs):
            # The rest of a larger repository is the owner's to pull, which is then a fast-forward.
            head = commit_on(parent)
            joined = commit_on(theirs, head)
        elif parent == fork:
            head = joined = commit_on(theirs)
        else:
            head = joined = commit_on(theirs, parent)
        received = applying.apply_merge(self.store, clone, ours, head, joined)
        self.outcome.received = sorted({*self.outcome.received, *_paths_to_report(received)})
        self.outcome.conflicts += merge.disagreements
        return joined

    def _last_shared_commit(
        self, ours: str | None, theirs: str | None, fork: str | None
    ) -> str | None:
        """Return the commit with the brain as both sides last had it."""
        clone = self.clone
        shared = self.record.shared
        if clone.prefix:
            return clone.merge_base(theirs, ours, clone.resolve(applying.JOINED))
        if theirs and shared and fork != shared and clone.merge_base(shared, theirs) != shared:
            # The remote's history was rewritten, as to remove a secret. Its files may be the same.
            with suppress(GitFailure):
                trees = clone.git.text("log", "--format=%T", theirs).split()
                if clone.git.text("rev-parse", f"{shared}^{{tree}}") in trees:
                    return shared
        return fork


def _paths_to_report(paths: list[str]) -> list[str]:
    """Return the paths that a person would count: not hidden files, nor lesson indexes."""
    return [p for p in paths if not (p.startswith(".") or layout.is_lesson_index(p))]
