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
    """One agent's context window. Compaction empties it."""

    def __init__(self, kept: dict[str, Any]) -> None:
        self.seen: dict[str, tuple[int, str]] = kept.setdefault("seen", {})
        """By ref: the action at which an item was shown, and its version then."""
        self.done: set[str] = kept.setdefault("done", set())
        self.skills: set[str] = kept.setdefault("skills", set())
        self.pending: list[str] = kept.setdefault("pending", [])
        """Context that waits for the tool's result."""

    def empty(self) -> None:
        for held in (self.seen, self.done, self.skills, self.pending):
            held.clear()

    def once(self, what: str) -> bool:
        """True the first time only."""
        first = what not in self.done
        self.done.add(what)
        return first


class Conversation:
    """Read freely; change inside `with`, which holds the lock and saves unless it fails."""

    def __init__(self, session: str, agent: str = "") -> None:
        self._folder = places.state("conversations", places.key(session))
        self._agent = agent
        self._lock = stash.Lock(self._file("lock"))
        self._kept: dict[str, Any] | None = None

    def _file(self, name: str) -> str:
        return os.path.join(self._folder, name)

    def __enter__(self) -> Window:
        self._lock.__enter__()
        self._kept = None
        return self.window

    def __exit__(self, error: object, *_: object) -> None:
        if error is None and self._kept is not None:
            stash.save(self._file("windows"), self._kept)
        self._lock.__exit__()

    @property
    def window(self) -> Window:
        if self._kept is None:
            self._kept = stash.load(self._file("windows")) or {}
        return Window(self._kept.setdefault(self._agent, {}))

    def count_action(self) -> int:
        return stash.append(self._file("actions"), b".")

    @property
    def actions(self) -> int:
        stamp = stash.stamp(self._file("actions"))
        return stamp[2] if stamp else 0

    def record(self, deeds: Iterable[tuple[str, str, str]]) -> None:
        """Note edits and the runs of commands that rules wait for."""
        if lines := "".join(f"{quickjson.dumps(deed)}\n" for deed in deeds):
            stash.append(self._file("deeds"), lines.encode())

    def deeds(self) -> list[tuple[str, str, str]]:
        lines = stash.read_lines(self._file("deeds"))
        return [tuple(quickjson.loads(line)) for line in lines if line.endswith('"]')]


def prune() -> None:
    """Forget conversations, and marks left for MCP calls, that have been still for a week."""
    for folder in (places.state("conversations"), places.state("unattended")):
        try:
            for entry in list(os.scandir(folder)):
                files = list(os.scandir(entry)) if entry.is_dir() else [entry]
                if all(time.time() - f.stat().st_mtime > _LIFETIME for f in (entry, *files)):
                    for file in files:
                        stash.remove(file.path)
                    if entry.is_dir():
                        os.rmdir(entry)
        except OSError:
            continue
