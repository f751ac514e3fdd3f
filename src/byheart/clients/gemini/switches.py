"""The settings that keep Gemini CLI from running byheart's hooks."""

from __future__ import annotations

import sys
from pathlib import Path

from byheart.clients.gemini import folder
from byheart.clients.installers import commands, switches
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.switches import Switch, is_false

_SYSTEM_FOLDERS = {
    "darwin": Path("/Library/Application Support/GeminiCli"),
    "win32": Path("C:/ProgramData/gemini-cli"),
}


def switches_in(environ: Environ, project: Path | None) -> list[Switch]:
    """Return the switches for a conversation that starts in a folder, or in no project."""
    usual = _SYSTEM_FOLDERS.get(sys.platform, switches.ETC / "gemini-cli") / "settings.json"
    system = Path(environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or usual)
    defaults = environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
    every = [
        Path(defaults or system.with_name("system-defaults.json")),
        Path(folder(environ), "settings.json"),
    ]
    if project:
        every.append(project / ".gemini" / "settings.json")
    every.append(system)
    # The lists of disabled hooks are joined, so each file counts alone.
    lists = [Switch(("hooksConfig", "disabled"), _lists_our_hook, [path]) for path in every]
    return [Switch(("hooksConfig", "enabled"), is_false, every), *lists]


def _lists_our_hook(value: object) -> bool:
    return isinstance(value, list) and any(commands.is_ours(str(line)) for line in value)
