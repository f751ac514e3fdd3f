"""Have the agent pass on the notices that its client gives the hook no way to show."""

from __future__ import annotations

from byheart.guard.wording import escape
from byheart.machine import signals
from byheart.machine.stash import utf8_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.hook.call import Call

_LONGEST = 400


def to_pass_on(notice: str) -> str:
    """Return the line that asks the agent to pass on a notice."""
    return f"Tell the user, who has not seen this: {escape(notice)[:_LONGEST]}"


def with_waiting_notices(call: Call, context: str) -> str:
    """Return the context, with each waiting notice that fits and that no agent has been given.

    An agent may keep quiet, so a notice still waits for a call that can show it.
    """
    for notice in signals.unrelayed_notices(call.settings.brain):
        longer = "\n".join(filter(None, [context, to_pass_on(notice)]))
        if utf8_size(longer) <= call.event.client.limit:
            context = longer
            signals.mark_relayed(call.settings.brain, notice)
    return context
