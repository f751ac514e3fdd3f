"""GitHub Copilot's hook payloads and answers, for the CLI and VS Code, from their documents."""

from __future__ import annotations

import os

from byheart.clients import claude_code, dialect, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import decoded, home, text
from byheart.guard.result import FAILED, REFUSED, RUNNING, UNKNOWN, Result, exited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.fields import Environ
    from byheart.guard.action import Action
    from byheart.model.json_object import Json

TITLE = "GitHub Copilot"
PROGRAMS = ("copilot",)
CLI = Traits(
    "copilot",
    can_ask=True,
    context_before_tool=False,
    context_at_prompt=False,
    reports_compaction=False,
)
VS_CODE = Traits(
    "copilot", can_ask=True, context_at_prompt=False, reports_compaction=False, reports_end=False
)
_MCP_NAMES = (("mcp__", "__"), ("mcp_", "_"), ("", "-"))
_EVENT_BY_FIELD = {
    "toolResult": "PostToolUse",
    "error": "ErrorOccurred",
    "toolName": "PreToolUse",
    "stopReason": "Stop",
    "agentName": "SubagentStart",
    "source": "SessionStart",
    "prompt": "UserPromptSubmit",
    "reason": "SessionEnd",
}
"""The CLI does not name an event that was hooked in camel case, so its fields must tell."""


def _any_edit(action: Action, arguments: Json) -> None:
    """Read an edit tool's call, which can also be a patch or a whole file."""
    if "file_text" in arguments:
        tools.write(action, arguments)
    elif "input" in arguments or "patch" in arguments:
        tools.patch(action, arguments)
    else:
        tools.edit(action, arguments)


TOOLS = {
    **claude_code.TOOLS,
    "Edit": _any_edit,
    "bash": tools.shell,
    "powershell": tools.shell,
    "view": tools.read,
    "grep": tools.search,
    "rg": tools.search,
    "create": tools.write,
    "edit": _any_edit,
    "apply_patch": tools.patch,
    "skill": tools.skill,
    "task": tools.spawn,
    "run_in_terminal": tools.shell,
    "read_file": tools.read,
    "grep_search": tools.search,
    "create_file": tools.write,
    "replace_string_in_file": tools.edit,
    "multi_replace_string_in_file": tools.edit,
    "insert_edit_into_file": tools.insert,
    "edit_notebook_file": tools.insert,
    "runSubagent": tools.spawn,
}


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    name = text(payload, "hook_event_name", "hookEventName")
    in_editor = bool(name) and any(
        key in payload for key in ("hookEventName", "transcript_path", "tool_use_id")
    )
    tool = text(payload, "tool_name", "toolName")
    standard = {
        **payload,
        "hook_event_name": name or _event_by_field(payload),
        "session_id": text(payload, "session_id", "sessionId"),
        "agent_type": text(payload, "agent_type", "agentName"),
        "tool_name": tool,
        "tool_input": decoded(payload.get("tool_input", payload.get("toolArgs"))),
    }
    if parent := text(payload, "parentAgentId"):
        # A subagent has a session of its own, but its work is part of its parent's.
        is_subagents_work = tool or standard["hook_event_name"] == "SubagentStart"
        if is_subagents_work:
            standard |= {"session_id": parent, "agent_id": text(payload, "agentId")}
    headless = "COPILOT_AGENT_PROMPT" in environ
    traits = VS_CODE if in_editor else CLI
    event = dialect.read(
        traits, standard, claude_code.KINDS, TOOLS, mcp=split_mcp(tool), headless=headless
    )
    if dialect.follows_command(event):
        event.result = _result(payload)
    return event


def _result(payload: Json) -> Result:
    """Return the result of a shell command. The CLI gives its exit status, and VS Code does not."""
    if error := payload.get("error"):
        return Result(FAILED, str(error))
    report = payload.get("toolResult")
    if not isinstance(report, dict):
        return Result(UNKNOWN)
    whole = text(report, "textResultForLlm")
    if report.get("resultType") in ("denied", "rejected"):
        return Result(REFUSED, whole)
    if report.get("resultType") == "failure":
        return Result(FAILED, whole)
    output, _, last_line = whole.rstrip().rpartition("\n")
    if not last_line.startswith("<"):
        return Result(UNKNOWN, whole)
    _, has_ended, status = last_line.removesuffix(">").partition(" with exit code ")
    return exited(status, output) if has_ended else Result(RUNNING, output)


def _event_by_field(payload: Json) -> str:
    if "toolName" in payload and "error" in payload:
        return "PostToolUseFailure"
    return next((event for key, event in _EVENT_BY_FIELD.items() if key in payload), "")


def split_mcp(tool: str) -> tuple[str, str] | None:
    """Return the server and the tool, if the name has any of the forms of an MCP tool's."""
    for prefix, separator in _MCP_NAMES:
        if server_and_tool := tools.split_mcp(tool, prefix, separator):
            return server_and_tool
    return None


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON that gives GitHub Copilot this answer."""
    if event.kind == "stop" and answer.decision == "block":
        # The CLI reads the top level and VS Code the wrapper; their stop payloads look alike.
        block = {"decision": "block", "reason": answer.reason}
        return {**block, "hookSpecificOutput": {"hookEventName": event.name, **block}}
    if event.client is VS_CODE:
        # The reason is shown only to the user.
        return dialect.write(event, answer, dialect.joined(answer.reason, answer.context))
    if answer.decision != "allow":
        reason = dialect.joined(answer.reason, answer.context)
        return dialect.permission(Answer(answer.decision, reason))
    return {"additionalContext": answer.context} if answer.context else {}


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    return environ.get("COPILOT_HOME") or os.path.join(home(environ), ".copilot")


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    in_project = os.path.join(project_root, ".github", "copilot")
    return [
        os.path.join(folder(environ), "hooks", "byheart.json"),
        os.path.join(folder(environ), "settings.json"),
        os.path.join(in_project, "settings.json"),
        os.path.join(in_project, "settings.local.json"),
    ]


def is_private_memory(path: str, environ: Environ) -> bool:
    """Return whether a path is in the storage of the VS Code extension's memory tool."""
    folders = path.split(os.sep)
    return "memory-tool" in folders and "GitHub.copilot-chat" in folders
