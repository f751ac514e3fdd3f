"""The settings that keep Claude Code from running the user's hooks."""

from __future__ import annotations

import sys
from pathlib import Path

from byheart.clients.claude_code import folder
from byheart.clients.installers import switches
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.switches import Switch, is_true

_MANAGED_FOLDERS = {
    "darwin": Path("/Library/Application Support/ClaudeCode"),
    "win32": Path("C:/Program Files/ClaudeCode"),
}


def switches_in(environ: Environ, project: Path | None) -> list[Switch]:
    """Return the switches for a conversation that starts in a folder, or in no project."""
    system = _MANAGED_FOLDERS.get(sys.platform, switches.ETC / "claude-code")
    managed = [system / "managed-settings.json", *sorted(system.glob("managed-settings.d/*.json"))]
    every = [Path(folder(environ), "settings.json"), *project_files(project), *managed]
    return [
        Switch(("disableAllHooks",), is_true, every),
        Switch(("env", "CLAUDE_CODE_SIMPLE"), _is_set, every),
        Switch(("allowManagedHooksOnly",), is_true, managed),
        Switch(("strictPluginOnlyCustomization",), _covers_hooks, managed, spares_plugins=True),
    ]


def project_files(project: Path | None) -> list[Path]:
    """Return a project's shared settings file and its local one."""
    names = ("settings.json", "settings.local.json")
    return [project / ".claude" / name for name in names] if project else []


def _is_set(value: object) -> bool:
    return str(value).lower() in ("1", "true")


def _covers_hooks(value: object) -> bool:
    return value is True or (isinstance(value, list) and "hooks" in value)
