"""Codex's hook payloads and answers."""

from __future__ import annotations

import os

from byheart.clients import dialect, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import home, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from byheart.model.json_object import Json

TRAITS = Traits("codex")
TOOLS = {
    "Bash": tools.shell,
    "apply_patch": tools.patch,
    "view_image": tools.read,
    "spawn_agent": tools.spawn,
    "collaborationspawn_agent": tools.spawn,
}


def read(payload: Json, environ: Mapping[str, str]) -> Event:
    mcp = tools.split_mcp(text(payload, "tool_name"), "mcp__", "__")
    headless = _from_exec(text(payload, "transcript_path"))
    return dialect.read(TRAITS, payload, dialect.KINDS, TOOLS, mcp=mcp, headless=headless)


def _from_exec(transcript: str) -> bool:
    """Only the head of its transcript says that `codex exec` began a conversation."""
    try:
        with open(transcript, "rb") as file:
            head = file.readline(4096)
    except OSError:
        return False
    return b'"originator":"codex_exec"' in head or b'"source":"exec"' in head


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    # The model calls tools from a script, which may catch the error that holds the reason.
    return dialect.write(event, answer, dialect.joined(answer.reason, answer.context))


def folder(environ: Mapping[str, str]) -> str:
    return environ.get("CODEX_HOME") or os.path.join(home(environ), ".codex")


def config_files(environ: Mapping[str, str], project_root: str) -> list[str]:
    folders = (folder(environ), os.path.join(project_root, ".codex"))
    names = ("hooks.json", "config.toml")
    return [os.path.join(place, name) for place in folders for name in names]
