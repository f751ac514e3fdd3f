"""The settings that keep Gemini CLI from running byheart's hooks."""

from __future__ import annotations

import sys
from pathlib import Path

from byheart.clients.gemini import folder
from byheart.clients.installers import commands, switches
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.switches import Switch, is_false


def switches_in(environ: Environ, project: Path | None) -> list[Switch]:
    """Return the switches for a conversation that starts in a folder, or in no project."""
    defaults, system = administrators_files(environ, "gemini-cli")
    in_project = [project / ".gemini" / "settings.json"] if project else []
    every = [defaults, Path(folder(environ), "settings.json"), *in_project, system]
    # The lists of disabled hooks are joined, so each file counts alone.
    lists = [Switch(("hooksConfig", "disabled"), _lists_our_hook, [path]) for path in every]
    return [Switch(("hooksConfig", "enabled"), is_false, every), *lists]


def administrators_files(environ: Environ, product: str) -> tuple[Path, Path]:
    """Return the file of defaults, and the file whose settings win over all others.

    `product` is `gemini-cli` or the like name of a fork, from which folders and variables follow.
    """
    folders = {
        "darwin": Path("/Library/Application Support", product.title().replace("-", "")),
        "win32": Path("C:/ProgramData", product),
    }
    usual = folders.get(sys.platform, switches.ETC / product) / "settings.json"
    prefix = product.upper().replace("-", "_")
    system = Path(environ.get(f"{prefix}_SYSTEM_SETTINGS_PATH") or usual)
    defaults = environ.get(f"{prefix}_SYSTEM_DEFAULTS_PATH")
    return Path(defaults or system.with_name("system-defaults.json")), system


def _lists_our_hook(value: object) -> bool:
    return isinstance(value, list) and any(commands.is_ours(str(line)) for line in value)
