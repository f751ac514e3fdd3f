"""Gemini CLI's hook payloads and answers."""

from __future__ import annotations

import os

from byheart.clients import dialect, process, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import OUR_MARK, home, nested, text
from byheart.machine.places import inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Kind
    from byheart.clients.fields import Environ
    from byheart.model.json_object import Json

TITLE = "Gemini CLI"
PROGRAMS = ("gemini",)
TRAITS = Traits(
    "gemini",
    context_before_tool=False,
    reports_compaction=False,
    reports_subagents=False,
    loads_at_files=("GEMINI.md",),
)
KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before_tool",
    "AfterTool": "after_tool",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
TOOLS = {
    "run_shell_command": tools.shell,
    "read_file": tools.read,
    "read_many_files": tools.read_many,
    "grep_search": tools.search,
    "search_file_content": tools.search,
    "write_file": tools.write,
    "replace": tools.edit,
    "activate_skill": tools.skill,
    "invoke_agent": tools.spawn,
}


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    if server := nested(payload, "mcp_context"):
        mcp: tuple[str, str] | None = text(server, "server_name"), text(server, "tool_name")
    else:
        mcp = tools.split_mcp(text(payload, "tool_name"), "mcp_", "_")
    headless = process.is_headless(("gemini", "gemini.js"), ("--acp", "--experimental-acp"))
    event = dialect.read(TRAITS, payload, KINDS, TOOLS, mcp=mcp, headless=headless)
    if dialect.follows_command(event):
        from byheart.clients.gemini import results

        response = nested(payload, "tool_response")
        report = str(response.get("llmContent") or "")
        event.result = results.of_report(report, is_error=bool(response.get("error")))
    return event


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON that gives Gemini CLI this answer."""
    reply = dialect.write(event, Answer(notice=answer.notice), "")
    if answer.decision == "block":
        mark = OUR_MARK if event.kind == "stop" else ""
        reason = mark + dialect.joined(answer.reason, answer.context)
        return {**reply, "decision": "deny", "reason": reason}
    if event.kind != "before_tool":
        return dialect.write(event, answer, answer.context)
    if arguments := tools.with_context_in_prompt(event.action, answer.context):
        reply["hookSpecificOutput"] = {"hookEventName": event.name, "tool_input": arguments}
    return reply


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    return os.path.join(environ.get("GEMINI_CLI_HOME") or home(environ), ".gemini")


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    folders = (folder(environ), os.path.join(project_root, ".gemini"))
    return [os.path.join(place, "settings.json") for place in folders]


def is_private_memory(path: str, environ: Environ) -> bool:
    """Return whether a path is in `tmp/PROJECT/memory` of the config folder."""
    relative = inside(path, os.path.join(folder(environ), "tmp")) or ""
    return relative.split("/")[1:2] == ["memory"]
