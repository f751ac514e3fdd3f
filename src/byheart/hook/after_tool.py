"""What the hook does once a tool has run: record its result, and give any context that waited."""

from __future__ import annotations

from byheart.clients.events import Answer
from byheart.guard.activity import ended

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.result import Result
    from byheart.hook.call import Call


def record_result(call: Call, result: Result) -> None:
    """Add how a command ended to the conversation's activity. Its output is not stored."""
    call.conversation.record([ended(call.event.call_id, result.outcome).as_row()])


def on_after_tool(call: Call) -> Answer:
    """Give an action's warnings and rules to a client that takes no context before a tool."""
    action = call.event.action
    if action is None or call.event.client.context_before_tool:
        return Answer()
    from byheart.hook.actions import late_context

    return Answer(context=late_context(call, action))
