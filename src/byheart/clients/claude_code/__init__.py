"""Claude Code's hook payloads and answers."""

from __future__ import annotations

import os

from byheart.clients import dialect, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import home, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from byheart.model.json_object import Json

TRAITS = Traits("claude-code", can_ask=True)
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


def read(payload: Json, environ: Mapping[str, str]) -> Event:
    mcp = tools.split_mcp(text(payload, "tool_name"), "mcp__", "__")
    headless = environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
    return dialect.read(TRAITS, payload, dialect.KINDS, TOOLS, mcp=mcp, headless=headless)


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    return dialect.write(event, answer, answer.context)


def folder(environ: Mapping[str, str]) -> str:
    return environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home(environ), ".claude")


def config_files(environ: Mapping[str, str], project_root: str) -> list[str]:
    folders = (folder(environ), os.path.join(project_root, ".claude"))
    names = ("settings.json", "settings.local.json")
    return [os.path.join(place, name) for place in folders for name in names]
