"""The projects that each checkout on this machine has been, which show that it was renamed.

A project's name comes from its remote or its folder, and either can change.
"""

from __future__ import annotations

import os

from byheart.machine import places, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Checkout:
    """One brain's record of the checkout at `path`. It follows a repository that is moved."""

    def __init__(self, brain: str, path: str) -> None:
        self._path = path
        self._folder = _folder(brain)
        self._file = os.path.join(self._folder, places.key(path))
        self._saved = stash.load_dict(self._file) or self._saved_before_move()
        self.projects: list[str] = self._saved.get("projects", [])
        """Every project that it has been since the owner last named it, oldest first."""

    def _saved_before_move(self) -> dict[str, Any]:
        """Return the record of this same repository at a path that it has left, if any."""
        identity = _identity(self._path)
        if not identity:
            return {}
        for saved in _records(self._folder):
            if saved.get("identity") == identity and _identity(saved["path"]) != identity:
                return saved
        return {}

    def save(self, projects: list[str]) -> None:
        """Record the projects that it has been."""
        record = {"path": self._path, "identity": _identity(self._path), "projects": projects}
        if record != self._saved and stash.save(self._file, record):
            old_path = self._saved.get("path", self._path)
            if old_path != self._path:
                stash.remove(os.path.join(self._folder, places.key(old_path)))
        self.projects = projects


def _identity(path: str) -> int | None:
    """Return a number that stays with a repository when it is moved, even to another disk.

    It is when git made its `description`, or without that file the inode of its `.git`.
    """
    git = os.path.join(path, ".git")
    try:
        if os.path.exists(description := os.path.join(git, "description")):
            return os.stat(description).st_mtime_ns
        return os.stat(git).st_ino
    except OSError:
        return None


def recorded_paths(brain: str) -> list[str]:
    """Return the checkouts in which a brain has been used on this machine. Some may be gone."""
    return sorted(record["path"] for record in _records(_folder(brain)) if "path" in record)


def _records(folder: str) -> Iterator[dict[str, Any]]:
    return (stash.load_dict(os.path.join(folder, name)) for name in stash.names_in(folder))


def _folder(brain: str) -> str:
    return places.state("brains", places.key(brain), "checkouts")
