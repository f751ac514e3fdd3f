"""Qwen Code's hook payloads and answers: Claude Code's events, with Gemini CLI's tools."""

from __future__ import annotations

import os

from byheart.clients import dialect, process, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import OUR_MARK, decoded, home, own_words, text
from byheart.machine.places import inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Kind
    from byheart.clients.fields import Environ
    from byheart.model.json_object import Json

TITLE = "Qwen Code"
PROGRAMS = ("qwen",)
TRAITS = Traits(
    "qwen", can_ask=True, context_before_tool=False, context_at_subagent=False, reports_end=False
)
KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "stop",
}
"""It drops an answer to `SubagentStart`, and sends no `SessionEnd` under `-p`."""
TOOLS = {
    "run_shell_command": tools.shell,
    "monitor": tools.shell,
    "read_file": tools.read,
    "grep_search": tools.search,
    "write_file": tools.write,
    "edit": tools.edit,
    "notebook_edit": tools.insert,
    "skill": tools.skill,
    "agent": tools.spawn,
}
_SCRIPTS = ("qwen", "cli.js", "cli-entry.js")
_SERVER_FLAGS = ("--acp", "--experimental-acp", "--input-format")


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    tool, arguments = unwrapped(text(payload, "tool_name"), payload.get("tool_input"))
    payload = {**payload, "tool_name": tool, "tool_input": arguments}
    mcp = tools.split_mcp(tool, "mcp__", "__")
    headless = process.is_headless(_SCRIPTS, _SERVER_FLAGS)
    event = dialect.read(TRAITS, payload, KINDS, TOOLS, mcp=mcp, headless=headless)
    if headless:  # It prints a notice only if its output is plain text, which no payload says.
        event.shows_notice = "never"
    if event.agent_id and not event.agent_type:
        event.agent_type = _agent_type(event, text(payload, "transcript_path"))
    if event.prompt:  # `prompt` also has the files and the skill that the user's words call up.
        event.prompt = own_words(text(payload, "submitted_prompt")) or event.prompt
    if dialect.follows_command(event):
        from byheart.clients.qwen import results

        event.result = results.of_payload(payload)
    return event


def unwrapped(tool: str, arguments: object) -> tuple[str, object]:
    """Return the tool and the arguments of a call, or of the call inside it if it is `tool_call`.

    That is how the model calls a tool that it had to search for, such as an MCP server's.
    """
    while tool == "tool_call" and isinstance(arguments, dict) and text(arguments, "name"):
        tool, arguments = text(arguments, "name"), decoded(arguments.get("arguments"))
    return tool, arguments


def _agent_type(event: Event, transcript: str) -> str:
    """Return the type of the subagent that makes a call, which the payload leaves out."""
    from byheart.clients.loaded_files import read_settings

    project = os.path.dirname(os.path.dirname(transcript))
    about = read_settings(project, "subagents", event.session, f"agent-{event.agent_id}.meta.json")
    # An id is TYPE-CALL, but either part can hold a dash too.
    return str(about.get("agentType") or event.agent_id.rpartition("-")[0])


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON that gives Qwen Code this answer."""
    if answer.decision != "block":
        return dialect.write(event, answer, answer.context)
    mark = OUR_MARK if event.kind == "stop" else ""
    reason = mark + dialect.joined(answer.reason, answer.context)
    return dialect.write(event, Answer("block", reason, notice=answer.notice), "")


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    return _moved(environ, "QWEN_HOME") or os.path.join(home(environ), ".qwen")


def projects_folder(environ: Environ) -> str:
    """Return the folder that has each project's conversations and memory."""
    return os.path.join(_moved(environ, "QWEN_RUNTIME_DIR") or folder(environ), "projects")


def _moved(environ: Environ, variable: str) -> str:
    """Return the folder that a variable names, with any `~` expanded, or an empty text."""
    path = environ.get(variable, "")
    return home(environ) + path[1:] if path == "~" or path.startswith("~/") else path


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    folders = (folder(environ), os.path.join(project_root, ".qwen"))
    return [os.path.join(place, name) for place in folders for name in ("settings.json", ".env")]


def is_private_memory(path: str, environ: Environ) -> bool:
    """Return whether a path is in `projects/PROJECT/memory`."""
    relative = inside(path, projects_folder(environ)) or ""
    return relative.split("/")[1:2] == ["memory"]
