"""The process that the hook starts, and does not wait for, to catch up with the team."""

from __future__ import annotations

from byheart.machine.detached import lower_priority

_SECONDS = 20


def main(brain: str) -> None:
    """Send queued writes, refresh the replica and compile its rules, at low priority."""
    lower_priority()
    from byheart.core.caller import LocalCaller
    from byheart.core.team import exchange

    caller = LocalCaller(brain)
    if caller.book.membership and not exchange.catch_up(caller, _SECONDS):
        exchange.prepare_for_the_hook(brain)
