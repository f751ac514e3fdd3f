"""Copilot CLI's to-do list, which its agent keeps by running SQL on a table named `todos`."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

_TABLES = """
    CREATE TABLE todos (
        id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT, status TEXT DEFAULT 'pending',
        created_at TEXT, updated_at TEXT
    );
    CREATE TABLE todo_deps (todo_id TEXT, depends_on TEXT, PRIMARY KEY (todo_id, depends_on));
    PRAGMA max_page_count = 2000;
    PRAGMA temp_store = MEMORY;
"""
_MOST_STEPS = 200_000
_LONGEST_VALUE = 100_000
_REFUSED = (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA)


def after(scripts: Iterable[str]) -> list[dict[str, str]]:
    """Return the list that these SQL scripts leave, in the form of a `todo_write` call's.

    They are a model's words, so they run in memory, briefly, and with no way to reach a file.
    """
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_TABLES)
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        database.set_authorizer(_authorise)
        steps = 0

        def has_run_too_long() -> bool:
            nonlocal steps
            steps += 1000
            return steps > _MOST_STEPS

        database.set_progress_handler(has_run_too_long, 1000)
        for script in scripts:
            steps = 0
            with suppress(sqlite3.Error, ValueError):
                database.executescript(script)
        steps = 0
        try:
            rows = database.execute("SELECT title, status FROM todos ORDER BY rowid").fetchall()
        except sqlite3.Error:  # The agent has dropped or changed the table.
            return []
    return [
        {"content": str(title), "status": "completed" if status == "done" else "pending"}
        for title, status in rows
    ]


def _authorise(operation: int, *_: object) -> int:
    return sqlite3.SQLITE_DENY if operation in _REFUSED else sqlite3.SQLITE_OK
