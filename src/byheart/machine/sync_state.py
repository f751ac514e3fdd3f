"""How this clone's syncs have gone. The hook reads it, so it imports nothing slow."""

from __future__ import annotations

import os
import time

from byheart.machine import stash


class Record:
    """When this clone of a brain last synced, and what has gone wrong since."""

    def __init__(self, brain: str) -> None:
        self._file = os.path.join(brain, ".ledger", "local", "sync")
        saved = stash.load_dict(self._file)
        self.is_on = os.path.exists(self._file)
        """Whether the owner has ever synced here. Nothing runs in the background before that."""
        self.synced_at: float | None = saved.get("synced_at")
        self.failing_since: float | None = saved.get("failing_since")
        self.problem: str = saved.get("problem", "")
        self.shared: str | None = saved.get("shared")
        """The last commit of the remote that this clone is known to hold."""

    def succeeded(self) -> None:
        """Save the record, with no failure in it."""
        self.failing_since = None
        self.problem = ""
        self._save()

    def failed(self, problem: str) -> None:
        """Save the record with this problem, keeping the time of the first failure."""
        self.failing_since = self.failing_since or time.time()
        self.problem = problem
        self._save()

    def forget_problem(self) -> None:
        """Replace the problem's text, which may name an item that has been purged."""
        if self.problem:
            self.failed("Run `byheart sync` to try again.")

    def _save(self) -> None:
        names = ("synced_at", "failing_since", "problem", "shared")
        stash.save(self._file, {name: getattr(self, name) for name in names})
