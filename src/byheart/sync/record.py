"""How this clone's syncs have gone. The hook reads it, so it imports nothing slow."""

from __future__ import annotations

import os

from byheart.machine import stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Record:
    def __init__(self, brain: str) -> None:
        self._file = os.path.join(brain, ".ledger", "local", "sync")
        kept: dict[str, Any] = stash.load(self._file) or {}
        self.is_on = os.path.exists(self._file)
        """Whether the owner has ever synced here. Nothing runs in the background before that."""
        self.synced_at: float | None = kept.get("synced_at")
        self.failing_since: float | None = kept.get("failing_since")
        self.problem: str = kept.get("problem", "")
        self.shared: str | None = kept.get("shared")
        """The last commit of the remote that this clone is known to hold."""
        self.landing: tuple[str, str, str] | None = kept.get("landing")
        """An operation that brings files in, the commit that it leaves and the one it reaches."""

    def save(self) -> None:
        names = ("synced_at", "failing_since", "problem", "shared", "landing")
        stash.save(self._file, {name: getattr(self, name) for name in names})
