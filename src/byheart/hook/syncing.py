"""Start a sync that the hook does not wait for, and tell the user when syncs keep failing."""

from __future__ import annotations

import time

from byheart.clients.events import Answer
from byheart.machine import signals
from byheart.machine.detached import start_detached
from byheart.machine.events import DAY
from byheart.machine.sync_state import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.hook.call import Call


def on_end(call: Call) -> Answer:
    """Start a sync when a conversation ends."""
    start_sync(call)
    return Answer()


def start_sync(call: Call) -> None:
    """Start a sync in the background, if the owner has synced here and has not turned it off."""
    if call.settings["sync"] == "manual" or not Record(call.settings.brain).is_on:
        return
    try:
        start_detached("byheart.jobs.sync.background", call.settings.brain)
    except OSError as error:
        call.notices.append(f"The brain's sync could not start: {error.strerror}.")


def sync_trouble(call: Call) -> Iterator[str]:
    """Yield a notice, once a day, if syncs have been failing for a day or more."""
    record = Record(call.settings.brain)
    if record.failing_since is None or call.settings["sync"] == "manual":
        return
    days = int((time.time() - record.failing_since) // DAY)
    if days >= 1 and signals.is_first(call.settings.brain, "sync"):
        span = "a day" if days == 1 else f"{days} days"
        yield f"Sync has failed for {span}, so new lessons stay on this machine. {record.problem}"
