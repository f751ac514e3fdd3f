"""Claude Code's hook payloads and answers."""

from __future__ import annotations

import os

from byheart.clients import dialect, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import home, text
from byheart.machine import quickjson, stash
from byheart.machine.places import inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.events import Kind
    from byheart.clients.fields import Environ
    from byheart.model.json_object import Json

TITLE = "Claude Code"
PROGRAMS = ("claude",)
TRAITS = Traits(
    "claude-code",
    can_ask=True,
    always_after_tool=False,
    loads_at_files=("CLAUDE.md", "CLAUDE.local.md", ".claude/rules/"),
)
KINDS: dict[str, Kind] = {**dialect.KINDS, "PostToolUseFailure": "after_tool"}
TOOLS = {
    "Bash": tools.shell,
    "PowerShell": tools.shell,
    "Monitor": tools.shell,
    "Read": tools.read,
    "NotebookRead": tools.read,
    "Grep": tools.search,
    "Write": tools.write,
    "Edit": tools.edit,
    "MultiEdit": tools.edit,
    "NotebookEdit": tools.insert,
    "Skill": tools.skill,
    "Agent": tools.spawn,
    "Task": tools.spawn,
}


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    mcp = tools.split_mcp(text(payload, "tool_name"), "mcp__", "__")
    headless = environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
    event = dialect.read(TRAITS, payload, KINDS, TOOLS, mcp=mcp, headless=headless)
    if event.kind == "before_tool" and event.action and event.action.command:
        event.expects_result = _is_hooked_at_failures(environ)
    elif event.kind == "prompt" or dialect.follows_command(event):
        from byheart.clients.claude_code.results import add_result

        add_result(event, payload)
    return event


def _is_hooked_at_failures(environ: Environ) -> bool:
    """Return whether byheart has a hook for a command that fails, as its plugin always does."""
    if environ.get("CLAUDE_PLUGIN_ROOT"):
        return True
    settings = stash.utf8_text(stash.read(os.path.join(folder(environ), "settings.json")))
    if "PostToolUseFailure" not in settings:
        return False
    try:
        return "byheart" in str(quickjson.loads(settings)["hooks"]["PostToolUseFailure"])
    except (ValueError, LookupError, TypeError):
        return False


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON that gives Claude Code this answer."""
    return dialect.write(event, answer, answer.context)


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    return environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home(environ), ".claude")


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    folders = (folder(environ), os.path.join(project_root, ".claude"))
    names = ("settings.json", "settings.local.json")
    return [os.path.join(place, name) for place in folders for name in names]


def is_private_memory(path: str, environ: Environ) -> bool:
    """Return whether a path is in `projects/PROJECT/memory` of the config folder."""
    relative = inside(path, os.path.join(folder(environ), "projects")) or ""
    return relative.split("/")[1:2] == ["memory"]
