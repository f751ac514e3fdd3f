"""Pi's events, as `extension.js` passes them on, and the extension's answers."""

from __future__ import annotations

import os

from byheart.clients import dialect, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import home, nested, text
from byheart.guard.result import FAILED, REFUSED, SUCCEEDED, Result, exited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Kind
    from byheart.clients.fields import Environ
    from byheart.guard.action import Action
    from byheart.model.json_object import Json

TITLE = "Pi"
PROGRAMS = ("pi",)
TRAITS = Traits("pi", can_ask=True, context_before_tool=False)
HEADLESS_TRAITS = Traits("pi", context_before_tool=False)
KINDS: dict[str, Kind] = {
    "session_start": "start",
    "input": "prompt",
    "tool_call": "before_tool",
    "tool_result": "after_tool",
    "agent_before_settle": "stop",
    "session_shutdown": "end",
}
_ODD_SPACES = dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " ")
_EXITED = "Command exited with code "
_INTERRUPTED = ("Command aborted", "Command timed out", "Command terminated")


def _with_plain_path(arguments: Json) -> Json:
    """Return a tool's arguments, with the path that Pi makes of `@PATH` or a `file:` URL."""
    path = text(arguments, "path").translate(_ODD_SPACES).removeprefix("@")
    if path.startswith("file://"):
        from urllib.parse import urlsplit
        from urllib.request import url2pathname

        path = url2pathname(urlsplit(path).path)
    return {**arguments, "path": path}


def _read_file(action: Action, arguments: Json) -> None:
    """Fill in the file that is read. Reading its SKILL.md is how Pi's agent loads a skill."""
    tools.read(action, _with_plain_path(arguments))
    for path in action.reads:
        skill_folder, name = os.path.split(path)
        if name == "SKILL.md" and "skills" in skill_folder.split(os.sep):
            action.skill = os.path.basename(skill_folder)


def _write_file(action: Action, arguments: Json) -> None:
    tools.write(action, _with_plain_path(arguments))


def _edit_file(action: Action, arguments: Json) -> None:
    tools.edit(action, _with_plain_path(arguments))


def _search(action: Action, arguments: Json) -> None:
    tools.search(action, _with_plain_path(arguments))


TOOLS = {
    "bash": tools.shell,
    "powershell": tools.shell,
    "read": _read_file,
    "write": _write_file,
    "edit": _edit_file,
    "grep": _search,
}


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    headless = payload.get("headless") is True
    mcp = split_mcp(text(payload, "tool_name"))
    traits = HEADLESS_TRAITS if headless else TRAITS
    event = dialect.read(traits, payload, KINDS, TOOLS, mcp=mcp, headless=headless)
    if event.prompt.startswith("/skill:"):
        event.prompt = "/" + event.prompt.removeprefix("/skill:")
    if dialect.follows_command(event):
        response = nested(payload, "tool_response")
        event.result = result_of(text(response, "output"), response.get("is_error") is True)
        if response.get("exit_code") is not None:
            event.result = exited(response["exit_code"], event.result.output)
    elif event.name == "tool_execution_end":  # It is sent only for a call that never ran.
        event.call_id = text(payload, "tool_use_id")
        event.result = Result(REFUSED)
    return event


def split_mcp(tool: str) -> tuple[str, str] | None:
    """Return the server and the tool in the name of an MCP tool, or None for any other."""
    return tools.split_mcp(tool, "mcp__", "__")


def result_of(output: str, is_error: bool) -> Result:
    """Return the result of a shell call from its text, whose last paragraph names any failure."""
    if not is_error:
        return Result(SUCCEEDED, output, 0)
    status = output.rpartition("\n\n")[2]
    if status.startswith(_EXITED):
        return exited(status.removeprefix(_EXITED), output)
    return Result(FAILED if status.startswith(_INTERRUPTED) else REFUSED, output)


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON that gives the extension this answer."""
    reply: dict[str, object] = {"systemMessage": answer.notice} if answer.notice else {}
    if answer.decision == "allow":
        return {**reply, "context": answer.context} if answer.context else reply
    decision = "ask" if answer.decision == "ask" else "deny"
    return {**reply, "decision": decision, "reason": dialect.joined(answer.reason, answer.context)}


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    moved = os.path.expanduser(environ.get("PI_CODING_AGENT_DIR") or "")
    return moved or os.path.join(home(environ), ".pi", "agent")


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    return [
        os.path.join(folder(environ), "extensions", "byheart.js"),
        os.path.join(folder(environ), "settings.json"),
        os.path.join(project_root, ".pi", "settings.json"),
    ]
