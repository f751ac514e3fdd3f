"""Bring the lessons' cues up to date for the hook, loading the indexer only if one has changed.

A conversation's start waits for little of this. The rest is left to a short-lived process.
"""

from __future__ import annotations

import time

from byheart.machine import places, stash
from byheart.search import schema
from byheart.search.triggered import LOCK_WAIT_SECONDS, save_summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

_SECONDS_IN_HOOK = 1
_MOST_LESSONS_IN_HOOK = 5000


def refresh_lessons(root: str, brain: str, follow_links: bool) -> None:
    """Take in every lesson that was edited by hand, and write the summary again if it is lost."""
    started = time.monotonic()
    if not _has_many_lessons(root):
        _refresh(root, brain, follow_links, _SECONDS_IN_HOOK)
        if time.monotonic() - started < _SECONDS_IN_HOOK:
            return
    from byheart.machine.detached import start_detached

    start_detached(__name__, root, brain, str(follow_links))


def main(root: str, brain: str, follow_links: str) -> None:
    """Do in the background what the hook had no time for, unless another process is at it."""
    from byheart.machine.detached import lower_priority

    lower_priority()
    lock = stash.Lock(f"{places.index_file(root)}.lessons.lock", seconds=0)
    with lock:
        if not lock.timed_out:
            _refresh(root, brain, follow_links == "True", float("inf"))


def _has_many_lessons(root: str) -> bool:
    """Return whether a brain's index has more lessons than the hook has time to look at."""

    def ask(db: sqlite3.Connection) -> bool:
        query = "SELECT 1 FROM lessons LIMIT 1 OFFSET ?"
        return db.execute(query, (_MOST_LESSONS_IN_HOOK,)).fetchone() is not None

    return bool(schema.ask_index(places.index_file(root), ask, LOCK_WAIT_SECONDS))


def _refresh(root: str, brain: str, follow_links: bool, seconds: float) -> None:
    """Index the lessons that have changed, for at most this long, and save the summary."""

    def summarise_if_current(db: sqlite3.Connection) -> bool:
        is_current = schema.are_lessons_current(db, root, check_all=True)
        if is_current:
            save_summary(db, root)
        return is_current

    file = places.index_file(root)
    if schema.ask_index(file, summarise_if_current, LOCK_WAIT_SECONDS):
        return
    from pathlib import Path

    from byheart.search.index import Index

    index = Index(
        Path(root), Path(file), brain=brain, follow_links=follow_links, patience=LOCK_WAIT_SECONDS
    )
    try:
        index.read_lessons(lambda db: save_summary(db, root), seconds)
    finally:
        index.close()
