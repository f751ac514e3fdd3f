"""Codex's hook payloads and answers."""

from __future__ import annotations

import os

from byheart.clients import dialect, tools
from byheart.clients.events import Answer, Event, Traits
from byheart.clients.fields import home, text
from byheart.machine.places import inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.clients.fields import Environ
    from byheart.model.json_object import Json

TITLE = "Codex"
PROGRAMS = ("codex",)
TRAITS = Traits("codex", always_after_tool=False)
TOOLS = {
    "Bash": tools.shell,
    "apply_patch": tools.patch,
    "view_image": tools.read,
    "spawn_agent": tools.spawn,
    "collaborationspawn_agent": tools.spawn,
}


def read(payload: Json, environ: Environ) -> Event:
    """Return the event that a payload describes."""
    mcp = tools.split_mcp(text(payload, "tool_name"), "mcp__", "__")
    headless = _from_exec(text(payload, "transcript_path"))
    event = dialect.read(TRAITS, payload, dialect.KINDS, TOOLS, mcp=mcp, headless=headless)
    if headless:  # `codex exec` prints no hook's message.
        event.shows_notice = "never"
    if dialect.follows_command(event):
        from byheart.clients.codex import results

        event.result = results.of_payload(payload)
    return event


def _from_exec(transcript: str) -> bool:
    """Return whether `codex exec` began a conversation, which only its transcript's head says."""
    try:
        with open(transcript, "rb") as file:
            head = file.readline(4096)
    except OSError:
        return False
    return b'"originator":"codex_exec"' in head or b'"source":"exec"' in head


def write(event: Event, answer: Answer, payload: Json) -> dict[str, object]:
    """Return the JSON that gives Codex this answer."""
    # The model calls tools from a script, which may catch the error that holds the reason.
    return dialect.write(event, answer, dialect.joined(answer.reason, answer.context))


def folder(environ: Environ) -> str:
    """Return the folder of the user's config."""
    return environ.get("CODEX_HOME") or os.path.join(home(environ), ".codex")


def config_files(environ: Environ, project_root: str) -> list[str]:
    """Return the files that hold byheart's hooks or could switch them off."""
    folders = (folder(environ), os.path.join(project_root, ".codex"))
    names = ("hooks.json", "config.toml")
    return [os.path.join(place, name) for place in folders for name in names]


def is_private_memory(path: str, environ: Environ) -> bool:
    """Return whether a path is in `memories` of the config folder."""
    return bool(inside(path, os.path.join(folder(environ), "memories")))
