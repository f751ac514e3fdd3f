"""How Claude Code reports the end of a shell command, to the hook and in its transcripts."""

from __future__ import annotations

from byheart.clients.fields import text
from byheart.guard.result import FAILED, RUNNING, Result, exited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Event
    from byheart.model.json_object import Json


def add_result(event: Event, payload: Json) -> None:
    """Give an event the result that its payload reports, if it reports one."""
    if event.kind == "prompt":
        if notified := of_notification(text(payload, "prompt")):
            event.call_id, event.result = notified
    elif event.name == "PostToolUseFailure":
        event.result = of_error(text(payload, "error"), otherwise=FAILED)
    else:
        event.result = of_response(payload.get("tool_response"))


def of_response(response: object) -> Result:
    """Return the result of a call that Claude Code does not count as an error."""
    if not isinstance(response, dict):
        return exited(0, "")
    output = "\n".join(filter(None, [text(response, "stdout"), text(response, "stderr")]))
    if response.get("backgroundTaskId") or response.get("taskId"):
        return Result(RUNNING, output)
    # It excuses a failure if the line ends in a program such as `grep`, whichever command failed.
    is_excused = response.get("exitMeaning") or response.get("returnCodeInterpretation")
    if is_excused or response.get("interrupted"):
        return Result(FAILED, output)
    return exited(0, output)


def of_error(error: str, otherwise: str) -> Result:
    """Return the result in an error's text. `otherwise` is the outcome if it has no exit status."""
    first_line, _, output = error.partition("\n")
    if first_line.startswith("Exit code "):
        return exited(first_line.removeprefix("Exit code "), output)
    return Result(otherwise, error)


def of_notification(prompt: str) -> tuple[str, Result] | None:
    """Return the call and its result, if a prompt tells of the end of a background command."""
    call_id, state = _element(prompt, "tool-use-id"), _element(prompt, "status")
    if not (prompt.lstrip().startswith("<task-notification>") and call_id and state):
        return None
    if state == "running":
        return None
    _, mentions_status, status = _element(prompt, "summary").rpartition("exit code ")
    result = exited(status.rstrip(")") if mentions_status else None, "")
    if result.status is None:
        result = exited(0, "") if state == "completed" else Result(FAILED)
    return call_id, result


def _element(prompt: str, tag: str) -> str:
    """Return the text between the first `<tag>` and `</tag>`, or an empty text."""
    return prompt.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
