"""Keep the team's replica fresh without waiting for it, and tell the user what went wrong."""

from __future__ import annotations

import time

from byheart.machine import signals
from byheart.machine.detached import start_detached
from byheart.machine.events import DAY
from byheart.machine.membership import entries
from byheart.model.plurals import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.hook.call import Call
    from byheart.machine.membership import Membership


def start_refresh(call: Call) -> None:
    """Start refreshing the team's replica in the background."""
    try:
        start_detached("byheart.core.team.background", call.settings.brain)
    except OSError as error:
        call.notices.append(f"The team's rules could not be refreshed: {error.strerror}.")


def team_trouble(team: Membership) -> Iterator[str]:
    """Yield notices of refused writes and, once a day, of a replica that is not being refreshed."""
    if refused := len(entries(team.refused)):
        writes = count(refused, "write")
        yield f"The team's server refused {writes} made offline. `byheart proposals` shows why."
    record = team.record()
    days = int((time.time() - record.get("refreshed", time.time())) // DAY)
    is_lasting = days >= 1 or record.get("turned_away")
    if record.get("problem") and is_lasting and signals.is_first(team.folder, "trouble"):
        age = {0: "no longer refreshed", 1: "a day old"}.get(days, f"{days} days old")
        yield f"The team's rules here are {age}, and still apply. {record['problem']}"
