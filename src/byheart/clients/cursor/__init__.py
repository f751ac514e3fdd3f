"""Cursor's hook payloads and answers, from its documented contract."""

from __future__ import annotations

import os

from byheart.clients import claude_code, dialect, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import OUR_MARK, absolute, decoded, home, items, text
from byheart.guard.result import FAILED, REFUSED, Result, exited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Kind
    from byheart.clients.fields import Environ
    from byheart.guard.action import Action
    from byheart.model.json_object import Json

TITLE = "Cursor"
PROGRAMS = ("cursor", "cursor-agent")
TRAITS = Traits(
    "cursor",
    context_before_tool=False,
    context_at_prompt=False,
    loads_at_files=(".cursor/rules/", "AGENTS.md"),
    reports_compaction=False,
    reports_subagents=False,
    headless_at_start_only=True,
)
KINDS: dict[str, Kind] = {
    **claude_code.KINDS,
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before_tool",
    "beforeShellExecution": "before_tool",
    "postToolUse": "after_tool",
    "postToolUseFailure": "after_tool",
    "stop": "stop",
    "sessionEnd": "end",
}


def _native(path: str) -> str:
    """Return a path as the system writes it. On Windows, Cursor gives `c:/shop` as `/c:/shop`."""
    has_drive = path[:1] == "/" and path[1:2].isalpha() and path[2:4] in (":", ":/", ":\\")
    return path[1:] if has_drive else path


def _shell(action: Action, arguments: Json) -> None:
    """Read a call of `Shell`, which may name its folder as `cwd`."""
    folder = text(arguments, "working_directory") or text(arguments, "cwd")
    action.cwd = absolute(_native(folder), action.cwd)
    tools.shell(action, {"command": arguments.get("command")})


def _write_or_edit(action: Action, arguments: Json) -> None:
    """Read a call of `Write`, which makes every change to a file and is not documented."""
    if "new_string" in arguments or "edits" in arguments:
        tools.edit(action, arguments)
    else:
        tools.write(action, arguments)


TOOLS = {
    **claude_code.TOOLS,
    "Shell": _shell,
    "Write": _write_or_edit,
    "StrReplace": tools.edit,
    "ApplyPatch": tools.patch,
    "Delete": tools.delete,
}


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    # A user's hooks run in Cursor's own folder, so the process's folder means nothing.
    roots = items(payload, str, "workspace_roots")
    standard = {
        **payload,
        "session_id": text(payload, "conversation_id", "session_id"),
        "cwd": _native(text(payload, "cwd") or next(iter(roots), home(environ))),
        "tool_input": decoded(payload.get("tool_input")),
    }
    if payload.get("hook_event_name") == "beforeShellExecution":
        standard |= {"tool_name": "Shell", "tool_input": {"command": payload.get("command")}}
    tool = text(standard, "tool_name")
    mcp = None
    if tool.startswith("MCP:"):
        mcp = text(payload, "mcp_server_name"), tool.removeprefix("MCP:")
    headless = payload.get("is_background_agent") is True
    event = dialect.read(TRAITS, standard, KINDS, TOOLS, mcp=mcp, headless=headless)
    event.shows_notice = "with a denial" if event.kind == "before_tool" else "never"
    event.repeats_stop = bool(payload.get("loop_count"))
    if event.kind == "stop" and payload.get("status") in ("aborted", "error"):
        event.kind = "other"  # A follow-up would restart a turn that the user has stopped.
    if dialect.follows_command(event):
        event.result = _result(event, payload)
    return event


def _result(event: Event, payload: Json) -> Result:
    """Return the result of a shell command. One that fails has an event of its own."""
    if event.name.endswith("Failure"):
        outcome = REFUSED if payload.get("failure_type") == "permission_denied" else FAILED
        return Result(outcome, text(payload, "error_message"))
    report = decoded(payload.get("tool_output"))
    if not isinstance(report, dict):
        return exited(None, str(report or ""))
    return exited(report.get("exitCode"), text(report, "stdout", "output"))


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON that gives Cursor this answer."""
    if event.kind == "stop":
        return {"followup_message": OUR_MARK + answer.reason} if answer.decision == "block" else {}
    if answer.decision == "block":
        return {
            "permission": "deny",
            "agent_message": dialect.joined(answer.reason, answer.context),
            "user_message": dialect.joined(answer.reason, answer.notice),
        }
    if event.kind in ("start", "after_tool") and answer.context:
        return {"additional_context": answer.context}
    arguments = tools.with_context_in_prompt(event.action, answer.context)
    return {"updated_input": arguments} if arguments else {}


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    return os.path.join(home(environ), ".cursor")


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    return [os.path.join(folder(environ), "hooks.json")]
