"""For `status` and `doctor`: what exists on this machine only, and how syncs have gone."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from byheart.core.caller import LocalCaller
from byheart.jobs.sync import clone as clones
from byheart.jobs.sync.clone import Clone
from byheart.jobs.sync.committing import uncommitted
from byheart.machine.events import DAY
from byheart.machine.git import fields, without_user
from byheart.machine.sync_state import Record
from byheart.model import layout
from byheart.model.item import stamp
from byheart.model.refusal import Failure


@dataclass(frozen=True, kw_only=True)
class Standing:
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


def standing(caller: LocalCaller) -> Standing:
    """It asks the network nothing. Call once the brain's index is fresh."""
    store, record = caller.personal, Record(caller.settings.brain)
    items = set(store.index.paths()) if store.root.is_dir() else set()
    since = record.failing_since
    found = Standing(
        mode=caller.settings["sync"],
        synced_at=_when(record.synced_at),
        failing_since=_when(since),
        problem=record.problem or None,
        is_overdue=since is not None and time.time() - since >= DAY,
        unsynced=len(items),
    )
    try:
        clone = clones.find(store.root)
        if clone and clone.url:
            unsynced = _unsynced(clone, items)
            found = replace(
                found,
                remote=without_user(clone.url),
                unsynced=len(unsynced),
                ignored=len(clone.git.ignored(unsynced)) if unsynced else 0,
            )
    except Failure as failure:
        clone, found = None, replace(found, problem=str(failure))
    is_automatic = record.is_on and found.mode == "auto" and not (clone and clone.prefix)
    return replace(found, summary=" ".join(_sentences(found, is_automatic)))


def _when(seconds: float | None) -> str | None:
    return stamp(datetime.fromtimestamp(seconds, UTC)) if seconds else None


def _unsynced(clone: Clone, items: set[str]) -> set[str]:
    theirs = clone.resolve(clone.tracking_ref)
    fork = clone.fork(theirs, clone.resolve("HEAD"))
    if fork is None:
        return items
    committed = clone.git.run("diff-tree", "-r", "-z", "--name-only", "--relative", fork, "HEAD")
    never_sent = items - clone.tree(theirs).keys() - clone.tree(fork).keys()
    changed = {*uncommitted(clone), *fields(committed)}
    return never_sent | set(filter(layout.is_item, changed & items))


def _sentences(found: Standing, is_automatic: bool) -> list[str]:
    said = []
    if found.unsynced:
        many = found.unsynced > 1
        said.append(f"{found.unsynced:,} item{'s are' if many else ' is'} on this machine only.")
        if found.ignored:
            said.append(f"Git is set to ignore {found.ignored:,}, which no sync sends.")
        if not found.remote:
            said.append("`byheart sync URL` shares the brain through a git remote.")
        elif not found.problem and found.unsynced > found.ignored:
            soon = "The next conversation will sync, or run" if is_automatic else "Run"
            said.append(f"{soon} `byheart sync`.")
    elif found.remote and found.synced_at and not found.problem:
        said.append(f"Synced with {found.remote} at {found.synced_at}.")
    if found.problem:
        start = f"Sync has failed since {found.failing_since}." if found.failing_since else ""
        said += filter(None, [start, found.problem])
    return said
