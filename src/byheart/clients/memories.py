"""Where each client keeps a memory of its own. The hook imports this for every write."""

from __future__ import annotations

import os

from byheart.clients.fields import home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Environ = Mapping[str, str]

ADOPTABLE = {"claude-code": "Claude Code", "gemini": "Gemini CLI"}
CLAUDE_SETTING = "autoMemoryDirectory"
CLAUDE_LINES = 200
CLAUDE_BYTES = 25_000
"""Claude Code loads no more of a MEMORY.md than these."""

_LONGEST_CLAUDE_NAME = 200


def keeper(path: str, environ: Environ) -> str | None:
    """The client in whose private memory a file lies, going by its path alone."""
    parts = path.split(os.sep)
    if "memory" not in parts and "memories" not in parts:
        return None
    from byheart.clients import claude_code, codex, gemini
    from byheart.machine.places import inside

    for client, folder in (
        ("claude-code", os.path.join(claude_code.folder(environ), "projects")),
        ("gemini", os.path.join(gemini.folder(environ), "tmp")),
    ):
        if (inside(path, folder) or "").split("/")[1:2] == ["memory"]:
            return client
    if inside(path, os.path.join(codex.folder(environ), "memories")):
        return "codex"
    return "copilot" if "memory-tool" in parts and "GitHub.copilot-chat" in parts else None


def _json(*parts: str) -> dict[str, Any]:
    from byheart.machine import quickjson

    try:
        with open(os.path.join(*parts), encoding="utf-8-sig") as file:
            found = quickjson.loads(file.read())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def claude_default(root: str, environ: Environ) -> str:
    """The folder that Claude Code gives the project whose first checkout is at `root`."""
    from byheart.clients.claude_code import folder

    encoded = root.encode("utf-16", "surrogatepass")[2:]  # As JavaScript counts.
    units = memoryview(encoded).cast("H")
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) > _LONGEST_CLAUDE_NAME:
        number, digits = 0, ""
        for unit in units:
            number = (number * 31 + unit) % 2**32
        number = min(number, 2**32 - number)
        while number:
            number, digit = divmod(number, 36)
            digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
        name = f"{name[:_LONGEST_CLAUDE_NAME]}-{digits}"
    return os.path.join(folder(environ), "projects", name, "memory")


def claude_folder(root: str, environ: Environ) -> str | None:
    """The folder that Claude Code uses for a project's memory now; None if that is switched off."""
    from byheart.clients.claude_code import folder

    settings = _json(folder(environ), "settings.json")
    settings |= _json(root, ".claude", "settings.json")
    settings |= _json(root, ".claude", "settings.local.json")
    switches = ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "CLAUDE_CODE_SIMPLE")
    if settings.get("autoMemoryEnabled") is False or any(
        environ.get(name, "").lower() not in ("", "0", "false") for name in switches
    ):
        return None
    chosen = settings.get(CLAUDE_SETTING)
    if isinstance(chosen, str) and chosen.startswith("~/"):
        return os.path.join(home(environ), chosen[2:])
    is_usable = isinstance(chosen, str) and os.path.isabs(chosen)
    return str(chosen) if is_usable else claude_default(root, environ)


def gemini_folder(start: str, environ: Environ) -> str:
    """The memory of Gemini CLI when it is started in a folder, or the one it would make there.

    It names a project after the folder, and tells namesakes apart by a number and a marker file.
    """
    from byheart.clients.gemini import folder
    from byheart.machine.stash import read_lines

    base, own = folder(environ), os.path.normcase(start)
    projects = _json(base, "projects.json").get("projects")
    projects = projects if isinstance(projects, dict) else {}
    name = projects.get(own)
    if not isinstance(name, str):
        kept = (c if c.isascii() and c.isalnum() else " " for c in os.path.basename(start).lower())
        name = wanted = "-".join("".join(kept).split()) or "project"
        number = 0
        while name in projects.values() or any(
            read_lines(os.path.join(base, within, name, ".project_root")) not in ([], [own])
            for within in ("tmp", "history")
        ):
            number += 1
            name = f"{wanted}-{number}"
    return os.path.join(base, "tmp", name, "memory")


def loaded_by(client: str, root: str | None, cwd: str, environ: Environ) -> str | None:
    """The real folder whose MEMORY.md the client reads for itself when it starts."""
    folder = None
    if client == "claude-code":
        folder = claude_folder(root or cwd, environ)
    elif client == "gemini":
        folder = gemini_folder(cwd, environ)
    return folder and os.path.realpath(folder)
