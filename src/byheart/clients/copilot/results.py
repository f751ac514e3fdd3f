"""How Copilot CLI reports the end of a shell command. VS Code does not report it."""

from __future__ import annotations

from byheart.clients.copilot import output
from byheart.clients.fields import nested, text
from byheart.guard.result import FAILED, REFUSED, RUNNING, UNKNOWN, Result, exited
from byheart.machine import places, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Event
    from byheart.model.json_object import Json


def add_result(event: Event, payload: Json) -> None:
    """Fill in the result of a command, or of an earlier one whose output the agent has read.

    A command that takes over 30 seconds goes on in the background, under its shell's id.
    """
    result = _of_payload(payload)
    shell = shell_id(output.read(payload))
    if event.action and event.action.command:
        event.result = result
        if shell and result.outcome == RUNNING:
            stash.save(_call_file(event, shell), event.call_id)
        elif shell:  # A resumed conversation numbers its shells afresh.
            stash.remove(_call_file(event, shell))
    elif shell and result.outcome != RUNNING:
        _end_in_background(event, shell, result)


def add_announced_result(event: Event, announcement: str) -> None:
    """Fill in the result of a command in the background, if a notification tells of its end."""
    shell, _, ending = announcement.rpartition("(shellId: ")[2].partition(") has ")
    if ending.startswith("completed successfully"):
        _end_in_background(event, shell, exited(0, ""))
    elif ending.startswith("exited with exit code "):
        status = ending.removeprefix("exited with exit code ").partition(".")[0]
        _end_in_background(event, shell, exited(status, ""))


def _end_in_background(event: Event, shell: str, result: Result) -> None:
    if call_id := stash.load(_call_file(event, shell)):
        event.call_id, event.result = call_id, result
        stash.remove(_call_file(event, shell))


def _call_file(event: Event, shell: str) -> str:
    """Return the file that names the call which a shell is running in the background."""
    return places.state("links", places.key(f"{event.session} shell {shell}"))


def shell_id(report: str) -> str:
    """Return the id of the shell that the last line of a report names, or an empty text."""
    last_line = report.rstrip().rpartition("\n")[2]
    after_label = last_line.partition("shellId: ")[2] if last_line.startswith("<") else ""
    return after_label.partition(" ")[0].rstrip(">.")


def _of_payload(payload: Json) -> Result:
    if error := payload.get("error"):
        return Result(FAILED, str(error))
    outcome = text(nested(payload, "toolResult", "tool_result"), "resultType", "result_type")
    whole = output.read(payload)
    if outcome in ("denied", "rejected"):
        return Result(REFUSED, whole)
    if outcome == "failure":
        return Result(FAILED, whole)
    printed, _, last_line = whole.rstrip().rpartition("\n")
    if not last_line.startswith("<"):
        return Result(UNKNOWN, whole)
    _, has_ended, status = last_line.removesuffix(">").partition(" with exit code ")
    return exited(status, printed) if has_ended else Result(RUNNING, printed)
