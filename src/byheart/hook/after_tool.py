"""What the hook does once a tool has run: record its result, and give any context that waited."""

from __future__ import annotations

from byheart.clients.events import Answer
from byheart.guard.result import RUNNING
from byheart.hook.deadline import Dispensable
from byheart.machine.conversation import CALL_ENDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.result import Result
    from byheart.hook.call import Call
    from byheart.model.json_object import Json

_SEARCH_PROGRAMS = frozenset("ack ag egrep fgrep grep rg ugrep zgrep".split())


def record_result(call: Call, result: Result) -> None:
    """Add how a command ended to the conversation's activity. Its output is not stored."""
    call.conversation.record([result.as_row(call.event.call_id)])


def on_after_tool(call: Call) -> Answer:
    """Give the rules and lessons for a failure, and any context that could not be given before."""
    action, result = call.event.action, call.event.result
    goes_on_in_background = result and result.outcome == RUNNING
    if call.follows_tree() and not goes_on_in_background:
        with call.bookkeeping():
            call.conversation.log_call(CALL_ENDED, call.event.call_id)
    context = ""
    if action and not call.event.client.context_before_tool:
        from byheart.hook.actions import late_context

        context = late_context(call, action)
    if result and result.has_failed and result.output:
        from byheart.hook.errors import with_context_for_error

        with Dispensable(call.notices, "The lessons for this error were not looked up"):
            context = with_context_for_error(call, result.output, context)
    return Answer(context=context)


def replaced_output(call: Call, payload: Json) -> str | None:
    """Return what the agent gets in place of a search's output, or None to leave it as it is."""
    action = call.event.action
    if action and (action.searches or (action.command and _may_search(action.command))):
        from byheart.hook.search_results import cleaned_output

        return cleaned_output(call, action, payload)
    return None


def _may_search(line: str) -> bool:
    from byheart.guard.shell import cues

    return not _SEARCH_PROGRAMS.isdisjoint(cues.words(line))
