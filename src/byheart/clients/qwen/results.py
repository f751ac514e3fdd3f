"""How Qwen Code reports the end of a shell command: in the text that it gives the model."""

from __future__ import annotations

from byheart.clients.fields import nested, text
from byheart.guard.result import FAILED, RUNNING, UNKNOWN, Result, exited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.model.json_object import Json

_GOES_ON = ("Background shell started", "Monitor started", "Foreground command ")
_CUT_SHORT = ("Command timed out", "Command was cancelled")


def of_payload(payload: Json) -> Result:
    """Return the result in a payload that follows a shell command."""
    if payload.get("hook_event_name") == "PostToolUseFailure":
        return of_report(text(payload, "error"), otherwise=FAILED)
    return of_report(str(nested(payload, "tool_response").get("llmContent")), otherwise=UNKNOWN)


def of_report(report: str, otherwise: str) -> Result:
    """Return the result in the text for the model. `otherwise` is the outcome if it tells none."""
    if report.startswith(_GOES_ON):
        return Result(RUNNING)
    if report.startswith(_CUT_SHORT):
        return Result(FAILED, report)
    # The last such line, because the command and its output come first and may hold one too.
    opening, has_status, closing = report.rpartition("\nExit Code: ")
    if not has_status:
        return Result(otherwise, report)
    _, has_label, output = opening.partition("\nOutput: ")
    output = (output if has_label else opening).removesuffix("\nError: (none)")
    result = exited(closing.partition("\n")[0], output)
    # A command that a signal ended has the status `(none)`.
    return Result(FAILED, output) if result.status is None else result
