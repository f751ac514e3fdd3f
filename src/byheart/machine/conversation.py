"""What one conversation has been shown and has done, shared by its parallel hook calls."""

from __future__ import annotations

import os
import time

from byheart.machine import places, quickjson, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_LIFETIME = 7 * 86_400


class Window:
    """What one agent's context window has been given. Compaction empties it."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.seen: dict[str, tuple[int, str]] = saved.setdefault("seen", {})
        """By ref: the action at which an item was shown, and its version then."""
        self.done: set[str] = saved.setdefault("done", set())
        """What has happened that should happen only once. See `once`."""
        self.skills: set[str] = saved.setdefault("skills", set())
        self.pending: list[str] = saved.setdefault("pending", [])
        """Context that waits for the tool's result."""

    def empty(self) -> None:
        """Forget everything, as the agent has."""
        for collection in (self.seen, self.done, self.skills, self.pending):
            collection.clear()

    def once(self, what: str) -> bool:
        """Note that something has happened, and return True if this is the first time."""
        first = what not in self.done
        self.done.add(what)
        return first


class Conversation:
    """The saved state of one conversation.

    Read it at any time. Change it inside `with`, which holds the lock, gives the agent's window,
    and saves it unless the block fails.
    """

    def __init__(self, session: str, agent: str = "") -> None:
        self._folder = places.state("conversations", places.key(session))
        self._agent = agent
        self._lock = stash.Lock(self._file("lock"))
        self._windows: dict[str, Any] | None = None

    def _file(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def __enter__(self) -> Window:
        self._lock.__enter__()
        self._windows = None
        return self.window

    def __exit__(self, error: object, *_: object) -> None:
        if error is None and self._windows is not None:
            stash.save(self._file("windows"), self._windows)
        self._lock.__exit__()

    @property
    def window(self) -> Window:
        """The context window of this call's agent."""
        if self._windows is None:
            self._windows = stash.load(self._file("windows")) or {}
        return Window(self._windows.setdefault(self._agent, {}))

    def count_action(self) -> int:
        """Count one more tool call, and return how many there have been."""
        return stash.append(self._file("actions"), b".")

    @property
    def actions(self) -> int:
        """How many tool calls there have been."""
        return stash.size(self._file("actions"))

    def record(self, rows: Iterable[tuple[str, ...]]) -> None:
        """Add edits, reads, and the runs and results of commands, to the conversation's record."""
        if lines := "".join(f"{quickjson.dumps(row)}\n" for row in rows):
            stash.append(self._file("deeds"), lines.encode())

    def activity(self) -> list[tuple[str, ...]]:
        """Return all that `record` has added, oldest first."""
        lines = stash.read_lines(self._file("deeds"))
        return [tuple(quickjson.loads(line)) for line in lines if line.endswith('"]')]


def prune() -> None:
    """Delete the conversations, and the marks for MCP calls, that are unused for a week."""
    for folder in (places.state("conversations"), places.state("unattended")):
        try:
            for entry in list(os.scandir(folder)):
                files = list(os.scandir(entry)) if entry.is_dir() else [entry]
                last_used = max(file.stat().st_mtime for file in (entry, *files))
                if time.time() - last_used > _LIFETIME:
                    for file in files:
                        stash.remove(file.path)
                    if entry.is_dir():
                        os.rmdir(entry)
        except OSError:
            continue
