"""The process that the hook starts, and does not wait for, to catch up with the team."""

from __future__ import annotations

import os
import sys

_SECONDS = 20


def main(brain: str) -> None:
    """Send queued writes, refresh the replica and compile its rules, at low priority."""
    if hasattr(os, "nice"):
        os.nice(10)  # The agent's own action is about to run.
    from byheart.core.caller import LocalCaller
    from byheart.core.team import exchange

    caller = LocalCaller(brain)
    if caller.book.membership and not exchange.catch_up(caller, _SECONDS):
        exchange.prepare_for_the_hook(brain)


if __name__ == "__main__":
    main(sys.argv[1])
