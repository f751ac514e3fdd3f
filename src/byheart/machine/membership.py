"""Where a machine that has logged in keeps its team's replica and queue. The hook reads this."""

from __future__ import annotations

import os
import time

from byheart.machine import places, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from byheart.machine.settings import Settings


class Membership:
    """One tenant of one server. Each has its own folder, so a queue never reaches another.

    The folder is state and not cache, because clearing caches must not lift a rule.
    """

    def __init__(self, url: str, tenant: str) -> None:
        self.url = url
        self.tenant = tenant
        self.folder = places.state("teams", places.key(f"{url}/{tenant}"))
        self.replica = os.path.join(self.folder, "replica")
        self.queued = os.path.join(self.folder, "queued")
        self.refused = os.path.join(self.folder, "refused")

    def record(self) -> dict[str, Any]:
        """Return when the replica was last `refreshed`, and any `problem` since."""
        return stash.load_dict(os.path.join(self.folder, "record"))

    def note(self, **facts: object) -> None:
        """Add these facts to the record, or replace them there."""
        stash.save(os.path.join(self.folder, "record"), self.record() | facts)

    def claim_refresh(self, after: float) -> bool:
        """Return True if this process should refresh the replica.

        That is so at most once in `after` seconds, and never if the folder cannot be written.
        """
        marker = os.path.join(self.folder, "tried")
        tried_at = stash.modified_at(marker)
        if tried_at is not None and 0 <= time.time() - tried_at < after:
            return False
        try:
            os.utime(marker)
        except OSError:
            return tried_at is None and bool(stash.append(marker, b"\n"))
        return True


def membership(settings: Settings) -> Membership | None:
    """Return the team that this machine has logged in to, or None."""
    url = settings.values.get("team.url")
    return Membership(url, settings.values.get("team.tenant", "")) if url else None


def entries(folder: str) -> list[str]:
    """Return the files in a folder of queued or refused writes, oldest first."""
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".json")]
