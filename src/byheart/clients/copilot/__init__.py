"""GitHub Copilot's hook payloads and answers: the CLI's as recorded, VS Code's as documented."""

from __future__ import annotations

import os

from byheart.clients import claude_code, dialect, process, tools
from byheart.clients.events import LINE_BEFORE, Answer, Event, Traits
from byheart.clients.fields import OUR_MARK, absolute, decoded, home, items, nested, text
from byheart.machine import places, stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.fields import Environ
    from byheart.guard.action import Action
    from byheart.model.json_object import Json

TITLE = "GitHub Copilot"
PROGRAMS = ("copilot",)
CLI = Traits("copilot", can_ask=True, reports_compaction=False, gives_mcp_instructions=False)
VS_CODE = Traits(
    "copilot", can_ask=True, context_at_prompt=False, reports_compaction=False, reports_end=False
)
POLLING_TOOLS = ("read_bash", "read_powershell")
"""The tools that give the output of a command in the background."""
_SERVER_FLAGS = ("--acp", "--server", "--headless", "--stdio", "--ahp-host", "--environment-host")
_FIRST_WITH_PROGRESS = [1, 0, 55]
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


def _task(action: Action, arguments: Json) -> None:
    """Read a call of VS Code's `create_and_run_task`, which quotes only arguments with spaces."""
    task = nested(arguments, "task")
    action.cwd = absolute(text(arguments, "workspaceFolder"), action.cwd)
    words = [
        "'" + word.replace("'", "'\\''") + "'" if " " in word else word
        for word in items(task, str, "args")
    ]
    if command := text(task, "command"):
        tools.shell(action, {"command": " ".join([command, *words])})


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
    "send_to_terminal": tools.shell,
    "create_and_run_task": _task,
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
    tool = text(payload, "tool_name", "toolName")
    standard = {
        **payload,
        "hook_event_name": text(payload, "hook_event_name", "hookEventName")
        or _event_by_field(payload),
        "session_id": text(payload, "session_id", "sessionId"),
        "agent_id": text(payload, "agent_id", "agentId"),
        "agent_type": text(payload, "agent_type", "agentType", "agentName"),
        "tool_name": tool,
        "tool_input": decoded(payload.get("tool_input", payload.get("toolArgs"))),
    }
    traits = VS_CODE if _is_from_vs_code(payload) else CLI
    headless = "COPILOT_AGENT_PROMPT" in environ  # The agent on GitHub's own machines.
    if traits is CLI and not headless:
        headless = process.is_headless(PROGRAMS, _SERVER_FLAGS)
    event = dialect.read(
        traits, standard, claude_code.KINDS, TOOLS, mcp=split_mcp(tool), headless=headless
    )
    if parent := text(payload, "parentAgentId", "parent_agent_id"):
        _join_conversation(event, parent)
    if traits is CLI and (headless or not _shows_progress(environ)):
        event.shows_notice = "never"
    if dialect.follows_command(event) or (event.kind == "after_tool" and tool in POLLING_TOOLS):
        from byheart.clients.copilot.results import add_result

        add_result(event, payload)
    elif event.name == "Notification" or (event.kind == "prompt" and not event.prompt):
        from byheart.clients.copilot.results import add_announced_result

        # An idle agent is woken by a prompt, which comes before the notification.
        add_announced_result(event, text(payload, "prompt", "message"))
    return event


def _is_from_vs_code(payload: Json) -> bool:
    """Return whether a payload is VS Code's. The CLI sends much the same to a plugin's hooks."""
    if "hook_event_name" not in payload or "stop_reason" in payload:
        return "hookEventName" in payload
    return any(key in payload for key in ("hookEventName", "transcript_path", "tool_use_id"))


def _join_conversation(event: Event, parent: str) -> None:
    """Make a subagent's event part of the user's conversation, and not of its own session.

    The payload names only the agent that started it, which may be a subagent too.
    """
    event.session = stash.load(places.state("links", places.key(parent))) or parent
    if event.kind == "subagent":
        stash.save(places.state("links", places.key(event.agent_id)), event.session)
    elif event.kind == "stop":
        event.kind = "other"  # The user's turn goes on.


def _shows_progress(environ: Environ) -> bool:
    """Return whether the CLI takes progress lines. To an older one they would spoil the answer."""
    numbers = environ.get("COPILOT_CLI_BINARY_VERSION", "").partition("-")[0].split(".")
    return [int(number) for number in numbers if number.isdecimal()] >= _FIRST_WITH_PROGRESS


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
    reply: dict[str, object]
    if event.kind == "stop" and answer.decision == "block":
        # The CLI reads the top level and VS Code the wrapper; their stop payloads look alike.
        block = {"decision": "block", "reason": OUR_MARK + answer.reason}
        reply = {**block, "hookSpecificOutput": {"hookEventName": event.name, **block}}
        if event.client is VS_CODE and answer.notice:
            reply["systemMessage"] = answer.notice
    elif event.client is VS_CODE:
        # The reason is shown only to the user.
        reply = dialect.write(event, answer, dialect.joined(answer.reason, answer.context))
    else:
        reply = dialect.permission(answer)
        if answer.context:
            reply["additionalContext"] = answer.context
    if event.client is CLI and answer.notice and event.shows_notice == "always":
        # The CLI ignores `systemMessage`, and keeps a progress line in its timeline.
        reply[LINE_BEFORE] = {"type": "progress", "message": answer.notice}
    return reply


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
