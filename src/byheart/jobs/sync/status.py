"""For `status` and `doctor`: what exists on this machine only, and how syncs have gone."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from byheart.core.caller import LocalCaller
from byheart.jobs.sync.clone import Clone, find_clone
from byheart.jobs.sync.committing import uncommitted
from byheart.machine.events import DAY
from byheart.machine.git import fields, without_user
from byheart.machine.sync_state import Record
from byheart.model import layout
from byheart.model.item import stamp
from byheart.model.refusal import Failure


@dataclass(frozen=True, kw_only=True)
class SyncStatus:
    """How far the personal brain is synced. `mode` is the `sync` setting."""

    remote: str | None = None
    mode: str
    synced_at: str | None = None
    failing_since: str | None = None
    problem: str | None = None
    """Why the last sync failed, and the fix."""
    is_overdue: bool = False
    """Whether syncs have failed for a day."""
    unsynced: int = 0
    """How many items are new or changed on this machine only."""
    ignored: int = 0
    """How many of those git is set to ignore, so that no sync would send them."""
    summary: str = ""
    """All of it in a sentence or two. Empty if there is no brain, or nothing in it."""


def sync_status(caller: LocalCaller) -> SyncStatus:
    """Return the sync status, without using the network. Refresh the brain's index first."""
    store = caller.personal
    record = Record(caller.settings.brain)
    items = set(store.index.paths()) if store.root.is_dir() else set()
    since = record.failing_since
    status = SyncStatus(
        mode=caller.settings["sync"],
        synced_at=_timestamp(record.synced_at),
        failing_since=_timestamp(since),
        problem=record.problem or None,
        is_overdue=since is not None and time.time() - since >= DAY,
        unsynced=len(items),
    )
    try:
        clone = find_clone(store.root)
        if clone and clone.url:
            unsynced = _unsynced(clone, items)
            status = replace(
                status,
                remote=without_user(clone.url),
                unsynced=len(unsynced),
                ignored=len(clone.git.ignored(unsynced)) if unsynced else 0,
            )
    except Failure as failure:
        clone = None
        status = replace(status, problem=str(failure))
    is_automatic = record.is_on and status.mode == "auto" and not (clone and clone.prefix)
    return replace(status, summary=" ".join(_sentences(status, is_automatic)))


def _timestamp(seconds: float | None) -> str | None:
    return stamp(datetime.fromtimestamp(seconds, UTC)) if seconds else None


def _unsynced(clone: Clone, items: set[str]) -> set[str]:
    """Return the items that are new or changed since the remote was last seen."""
    theirs = clone.resolve(clone.tracking_ref)
    fork = clone.merge_base(theirs, clone.resolve("HEAD"))
    if fork is None:
        return items
    committed = clone.git.run("diff-tree", "-r", "-z", "--name-only", "--relative", fork, "HEAD")
    never_sent = items - clone.tree(theirs).keys() - clone.tree(fork).keys()
    changed = {*uncommitted(clone), *fields(committed)}
    return never_sent | set(filter(layout.is_item, changed & items))


def _sentences(status: SyncStatus, is_automatic: bool) -> list[str]:
    """Return the sentences of the summary."""
    sentences = []
    if status.unsynced:
        items_are = "items are" if status.unsynced > 1 else "item is"
        sentences.append(f"{status.unsynced:,} {items_are} on this machine only.")
        if status.ignored:
            sentences.append(f"Git is set to ignore {status.ignored:,}, which no sync sends.")
        if not status.remote:
            sentences.append("`byheart sync URL` shares the brain through a git remote.")
        elif not status.problem and status.unsynced > status.ignored:
            advice = "The next conversation will sync, or run" if is_automatic else "Run"
            sentences.append(f"{advice} `byheart sync`.")
    elif status.remote and status.synced_at and not status.problem:
        sentences.append(f"Synced with {status.remote} at {status.synced_at}.")
    if status.problem:
        if status.failing_since:
            sentences.append(f"Sync has failed since {status.failing_since}.")
        sentences.append(status.problem)
    return sentences
