"""Where a machine that has logged in keeps what it has of its team. The hook reads this."""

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
        """When the replica was last `refreshed`, and any `problem` since."""
        return stash.load(os.path.join(self.folder, "record")) or {}

    def note(self, **facts: object) -> None:
        stash.save(os.path.join(self.folder, "record"), self.record() | facts)

    def claim_refresh(self, after: float) -> bool:
        """True once in so many seconds, and never where a refresh could not be written."""
        marker = os.path.join(self.folder, "tried")
        stamp = stash.stamp(marker)
        if stamp and 0 <= time.time() - stamp[0] / 1e9 < after:
            return False
        try:
            os.utime(marker)
        except OSError:
            return not stamp and bool(stash.append(marker, b"\n"))
        return True


def membership(settings: Settings) -> Membership | None:
    url = settings.values.get("team.url")
    return Membership(url, settings.values.get("team.tenant", "")) if url else None


def entries(folder: str) -> list[str]:
    """The files of the queued or the refused writes, oldest first."""
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return [os.path.join(folder, name) for name in sorted(names) if name.endswith(".json")]
