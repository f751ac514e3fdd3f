"""The settings that keep Copilot CLI or VS Code from running byheart's hooks."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.claude_code import switches as claude_code
from byheart.clients.copilot import folder
from byheart.clients.copilot.setup import hooks_file, vs_code_folder
from byheart.clients.installers.installer import Environ
from byheart.clients.installers.switches import Switch, is_false, is_true


def switches_in(environ: Environ, project: Path | None) -> list[Switch]:
    """Return the switches for a conversation that starts in a folder, or in no project."""
    cli = [Path(folder(environ), name) for name in ("config.json", "settings.json")]
    editor = [vs_code_folder(environ) / "settings.json"]
    if project:
        own = project / ".github" / "copilot"
        cli += claude_code.project_files(project)  # It reads this setting from them too.
        cli += [own / "settings.json", own / "settings.local.json"]
        editor.append(project / ".vscode" / "settings.json")
    return [
        Switch(("disableAllHooks",), is_true, [hooks_file(environ)]),
        Switch(("disableAllHooks",), is_true, cli),
        Switch(("chat.useHooks",), is_false, editor),
    ]
