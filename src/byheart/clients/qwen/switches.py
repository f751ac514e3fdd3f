"""The settings that keep Qwen Code from running byheart's hooks."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.fields import home
from byheart.clients.gemini.switches import administrators_files
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.switches import Switch, is_true
from byheart.clients.qwen import folder

MODE_VARIABLES = ("QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE")
"""Each starts Qwen Code in a mode that has no hooks."""


def switches_in(environ: Environ, project: Path | None) -> list[Switch]:
    """Return the switches for a conversation that starts in a folder, or in no project."""
    defaults, system = administrators_files(environ, "qwen-code")
    weakest = [defaults, Path(folder(environ), "settings.json")]
    settings = [*weakest, system]
    env_files = [Path(home(environ), ".env"), Path(folder(environ), ".env")]
    if project:
        settings.insert(-1, project / ".qwen" / "settings.json")
        own_env_file = project / ".qwen" / ".env"
        env_files.append(own_env_file if own_env_file.exists() else project / ".env")
    return [
        Switch(("disableAllHooks",), is_true, settings),
        Switch(("tools", "executionSandbox"), bool, [*weakest, system]),
        *(Switch(("env", variable), is_set, settings) for variable in MODE_VARIABLES),
        *(Switch((variable,), is_set, env_files) for variable in MODE_VARIABLES),
    ]


def is_set(value: object) -> bool:
    """Return whether Qwen Code takes an environment variable's value as a yes."""
    return str(value).strip().lower() in ("1", "true", "yes", "on")
