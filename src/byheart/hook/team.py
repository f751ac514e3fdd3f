"""Keep the team's replica fresh without waiting for it, and tell the user what went wrong."""

from __future__ import annotations

import time

from byheart.machine import signals
from byheart.machine.detached import start_detached
from byheart.machine.events import DAY
from byheart.machine.membership import entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.hook.call import Call
    from byheart.machine.membership import Membership


def start_refresh(call: Call) -> None:
    """The process has none of the hook's pipes, so no client waits for it."""
    try:
        start_detached("byheart.core.team.background", call.settings.brain)
    except OSError as error:
        call.notices.append(f"The team's rules could not be refreshed: {error.strerror}.")


def team_trouble(team: Membership) -> Iterator[str]:
    if refused := len(entries(team.refused)):
        writes = "1 write" if refused == 1 else f"{refused} writes"
        yield f"The team's server refused {writes} made offline. `byheart proposals` shows why."
    record = team.record()
    days = int((time.time() - record.get("refreshed", time.time())) // DAY)
    lasting = days >= 1 or record.get("turned_away")
    if record.get("problem") and lasting and signals.is_first(team.folder, "trouble"):
        age = {0: "no longer refreshed", 1: "a day old"}.get(days, f"{days} days old")
        yield f"The team's rules here are {age}, and still apply. {record['problem']}"
