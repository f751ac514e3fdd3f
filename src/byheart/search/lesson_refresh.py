"""Bring the lessons' cues up to date for the hook, loading the indexer only if one has changed."""

from __future__ import annotations

import os

from byheart.machine import places
from byheart.search import schema
from byheart.search.triggered import LOCK_WAIT_SECONDS, save_summary

_INDEXING_SECONDS = 4


def refresh_lessons(root: str, brain: str, follow_links: bool) -> None:
    """Take in every lesson that was edited by hand, and write the summary again if it is lost."""
    import _sqlite3

    if not os.path.isdir(os.path.join(root, "memory")):
        return
    file = places.index_file(root)
    if os.path.isfile(file):
        try:
            db = _sqlite3.connect(file, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
            try:
                db.execute("BEGIN")
                if schema.are_lessons_current(db, root, check_all=True):
                    save_summary(db, root)
                    return
            finally:
                db.close()
        except (_sqlite3.Error, ValueError):
            pass  # `Index` rebuilds it.
    from pathlib import Path

    from byheart.search.index import Index

    index = Index(
        Path(root), Path(file), brain=brain, follow_links=follow_links, patience=LOCK_WAIT_SECONDS
    )
    try:
        index.read_lessons(lambda db: save_summary(db, root), _INDEXING_SECONDS)
    finally:
        index.close()
