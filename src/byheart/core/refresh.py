"""Bring the team's replica up to date before a read."""

from __future__ import annotations

from byheart.core.caller import Caller


def refresh_replica(caller: Caller, local: bool = False) -> bool:
    """Catch up with the team's server, once in a call, and return whether it answered.

    With `local` the team is left out of the call instead. A machine with no login imports none of
    the team's code.
    """
    if local:
        caller.leave_team_out()
    if caller.book.membership is None or caller.rehearsing:
        return False
    from byheart.core.team import exchange

    return exchange.catch_up_for_read(caller)
