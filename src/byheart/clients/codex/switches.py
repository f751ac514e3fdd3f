"""The settings that keep Codex from running the user's hooks."""

from __future__ import annotations

import sys
from pathlib import Path

from byheart.clients.codex import folder
from byheart.clients.installers import switches
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.switches import Switch, is_false, is_true


def switches_in(environ: Environ, project: Path | None) -> list[Switch]:
    """Return the switches for a conversation that starts in a folder, or in no project."""
    system = switches.ETC / "codex"
    if sys.platform == "win32":
        system = Path(environ.get("ProgramData", "C:/ProgramData"), "OpenAI", "Codex")
    requirements = system / "requirements.toml"
    every = [system / "config.toml", Path(folder(environ), "config.toml")]
    if project:
        every.append(project / ".codex" / "config.toml")
    every += [system / "managed_config.toml", requirements]
    return [
        Switch(("features", "hooks"), is_false, every),
        Switch(("features", "codex_hooks"), is_false, every),
        Switch(("allow_managed_hooks_only",), is_true, [requirements]),
    ]
