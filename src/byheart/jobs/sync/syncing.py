"""One sync: fetch, commit, merge, bring the result in, push.

The brain is locked for the middle three only, so no write ever waits on the network.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from byheart.core.caller import LocalCaller
from byheart.jobs.sync import clone as clones
from byheart.jobs.sync import indexes, joining, landing, purges
from byheart.jobs.sync.clone import Clone, Commit, difference
from byheart.jobs.sync.committing import SUBJECT, commit_changes, uncommitted
from byheart.jobs.sync.merging import Disagreement, Merge
from byheart.machine.files import disk_failure, replace_file
from byheart.machine.git import GitFailure, without_user
from byheart.machine.locks import locked
from byheart.machine.sync_state import Record
from byheart.model import layout
from byheart.model.refusal import ByheartError, Refusal
from byheart.stores.folder_store import FolderStore

_ATTEMPTS = 6
_LOCK_SECONDS = 600
_IGNORED = ".DS_Store\nThumbs.db\n*.swp\n*~\n.trash/\n.obsidian/workspace*.json\n"


@dataclass
class Outcome:
    path: str
    remote: str | None = None
    brain: str = "personal"
    status: str = "synced"
    """Or `committed`, where nothing left this machine."""
    sent: list[str] = field(default_factory=list)
    received: list[str] = field(default_factory=list)
    conflicts: list[Disagreement] = field(default_factory=list)
    purged: int = 0
    """How many purges from other machines were carried out here."""
    notes: list[str] = field(default_factory=list)


def sync(
    caller: LocalCaller, url: str | None = None, *, asked: bool, may_prompt: bool = False
) -> Outcome:
    """`asked` is false for the sync that runs in the background."""
    caller.refuse_if("newer_format", "unreadable_settings")
    store, outcome = caller.personal, Outcome(caller.settings.brain)
    if url is not None:
        joining.join(store.root, joining.checked(url, caller.cwd), may_prompt)
    caller.refuse_if_lost()
    clone = clones.find(store.root)
    if clone is None:
        fix = "Make an empty private repository, and run `byheart sync URL` on each machine."
        raise Refusal("no_remote", f"The brain at {store.root} is joined to no remote.", fix)
    outcome.remote = clone.url and without_user(clone.url)
    with _recorded(store) as record:
        clone.refuse_if_busy()
        _Run(store, clone, record, outcome, may_prompt).to_the_end(asked)
    return outcome


@contextmanager
def _recorded(store: FolderStore) -> Iterator[Record]:
    """One sync at a time, and a record of how it went."""
    try:
        store.ledger.local.mkdir(parents=True, exist_ok=True)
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
class _Run:
    store: FolderStore
    clone: Clone
    record: Record
    outcome: Outcome
    may_prompt: bool

    def to_the_end(self, asked: bool) -> None:
        if not self.clone.url or (self.clone.prefix and not asked):
            with self._holding():
                commit_changes(self.store, self.clone)
            self._stays("It has no remote. `byheart sync URL` adds one." * (not self.clone.url))
            return
        theirs = self._fetch()
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                self._exchange(theirs)
                break
            except (GitFailure, Refusal) as error:
                moved = (latest := self._fetch()) != theirs if error.code == "git_failed" else False
                if not (attempts_left and (moved or error.code == "edited_meanwhile")):
                    raise
                theirs = latest if moved else theirs
        links = [path for path in uncommitted(self.clone) if (self.store.root / path).is_symlink()]
        if links := sorted(set(links) - self.clone.tree(self.record.shared).keys()):
            self.outcome.notes.append(f"Symlinks stay on this machine: {', '.join(links[:5])}.")

    def _stays(self, why: str) -> None:
        self.outcome.status = "committed"
        self.outcome.notes += filter(None, [why])

    def _fetch(self) -> str | None:
        try:
            theirs = self.clone.fetch(self.may_prompt)
        except GitFailure as failure:
            raise joining.unreachable(self.clone.url or "", failure) from None
        joining.refuse_newer(self.clone, theirs)
        return theirs

    @contextmanager
    def _holding(self) -> Iterator[None]:
        store = self.store
        if not store.is_made:
            self._refuse_if_emptied()
            store.make()
        with store.writing():
            landing.finish(store, self.clone)  # First, or its files would pass for hand edits.
            if not (self.record.is_on or store.file(".gitignore").exists()):
                replace_file(store.file(".gitignore"), _IGNORED.encode())
            store.record_edits()
            yield

    def _refuse_if_emptied(self) -> None:
        """Sync would carry the loss to every other machine."""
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
        clone = self.clone
        with self._holding():
            self.outcome.purged += purges.carry_out_theirs(self.store, clone, clone.tree(theirs))
            ours = commit_changes(self.store, clone)
            fork = clone.fork(theirs, ours)
            if clone.differ_outside(fork, ours) or clone.commits_outside(fork, ours):
                self._stays(
                    f"The repository at {clone.top} has other commits to push, so that is left "
                    "to you. `git push` sends the brain's with them."
                )
                return
            joined = self._join(ours, theirs, fork)
        if joined and joined != theirs:
            clone.push(joined, self.may_prompt)
            self.outcome.sent = _notes(list(difference(clone.tree(theirs), clone.tree(joined))))
        self.record.shared, self.record.synced_at = joined, time.time()

    def _join(self, ours: str | None, theirs: str | None, fork: str | None) -> str | None:
        """Bring their changes in, and give the commit that the remote should have."""
        clone, base = self.clone, self._base(ours, theirs, fork)
        if ours == theirs:
            return ours
        # Commits that were never pushed are left behind, if they hold what has since been purged.
        parent = fork if purges.is_held_by(clone, ours, theirs, base) else ours
        if theirs == fork and parent == ours:
            return ours
        mine, yours = clone.tree(ours), clone.tree(theirs)
        old, new = (purges.caught_up(clone, tree, mine) for tree in (clone.tree(base), yours))
        merge = Merge(clone, old, mine, new, datetime.now(UTC))
        indexes.mend(merge)

        def commit_on(first: str | None, *more: str | None) -> str:
            changes = difference(clone.tree(first), merge.tree)
            if first and not changes and all(other in (None, fork, first) for other in more):
                return first
            return clone.commit([first, *more], [Commit(SUBJECT, changes)])

        if clone.differ_outside(fork, theirs):
            # The rest of a larger repository is the owner's to pull, which is then a fast-forward.
            head = commit_on(parent)
            joined = commit_on(theirs, head)
        else:
            head = joined = commit_on(theirs, *([parent] if parent != fork else []))
        received = landing.land(self.store, clone, ours, head, joined)
        self.outcome.received = sorted({*self.outcome.received, *_notes(received)})
        self.outcome.conflicts += merge.disagreements
        return joined

    def _base(self, ours: str | None, theirs: str | None, fork: str | None) -> str | None:
        """The brain as both sides last had it."""
        clone, shared = self.clone, self.record.shared
        if clone.prefix:
            return clone.fork(theirs, ours, clone.resolve(landing.JOINED))
        if theirs and shared and fork != shared and clone.fork(shared, theirs) != shared:
            # The remote's history was rewritten, as to remove a secret. Its files may be the same.
            with suppress(GitFailure):
                trees = clone.git.text("log", "--format=%T", theirs).split()
                if clone.git.text("rev-parse", f"{shared}^{{tree}}") in trees:
                    return shared
        return fork


def _notes(paths: list[str]) -> list[str]:
    """Those that a person would count."""
    return [p for p in paths if not (p.startswith(".") or layout.is_lesson_index(p))]
