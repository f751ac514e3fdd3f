"""Setup for OpenCode, which takes a plugin in place of command hooks."""

from __future__ import annotations

import hashlib
from pathlib import Path

from byheart.clients.events import PROBE_SESSION
from byheart.clients.fields import home
from byheart.clients.installers import commands, files
from byheart.clients.installers.installer import (
    Contents,
    Document,
    Environ,
    Hook,
    Installer,
    Problem,
)
from byheart.clients.installers.json_document import JsonDocument
from byheart.clients.installers.plugin_file import COMMAND, PluginFile
from byheart.clients.opencode import folder

_SOURCE = Path(__file__).with_name("plugin.js")
_FIRST_PLUGIN = "dac2b3c73bd4732d37784e4ab803371c6669cd7e43946fa211050c38d40c4386"
"""The SHA-256 of the first release's plugin, less its command. It passes on no results."""


class _Plugin(PluginFile):
    """The plugin file, which has no `results` hook if the first release wrote it."""

    def contents(self, text: str) -> Contents:
        script = super().contents(text).hooks.get("plugin")
        if script is None:
            return Contents()
        hooks = {"plugin": Hook(script.argv, script.argv, script.program)}
        if hashlib.sha256(COMMAND.sub("", text).encode()).hexdigest() != _FIRST_PLUGIN:
            hooks["results"] = script
        return Contents(hooks)


def _config(environ: Environ) -> Path:
    """Return the config file that names byheart, or else one that exists. OpenCode merges both."""
    paths = [Path(folder(environ), name) for name in ("opencode.json", "opencode.jsonc")]
    return max(paths, key=lambda path: ('"byheart"' in files.body(path), path.exists()))


def _documents(environ: Environ, python: str) -> list[Document]:
    return [
        _Plugin(
            Path(folder(environ), "plugins", "byheart.js"),
            _SOURCE,
            commands.hook_argv(python, "opencode"),
        ),
        JsonDocument(
            _config(environ),
            servers_key="mcp",
            server={"type": "local", "command": commands.server_argv(python)},
            # OpenCode would add this itself, and it would then outlast a removal.
            defaults={("$schema",): "https://opencode.ai/config.json"},
        ),
    ]


def _probe(cwd: str, command: str) -> dict[str, object]:
    return {
        "hook_event_name": "tool.execute.before",
        "directory": cwd,
        "input": {"tool": "bash", "sessionID": PROBE_SESSION},
        "output": {"args": {"command": command}},
    }


def _transcripts(environ: Environ) -> list[tuple[Path, str]]:
    data = environ.get("XDG_DATA_HOME") or Path(home(environ), ".local", "share")
    return [(Path(data, "opencode"), pattern) for pattern in ("*.db", "*.db-wal")]


def _obstacles(environ: Environ) -> list[Problem]:
    if environ.get("OPENCODE_PURE", "").lower() not in ("1", "true"):
        return []
    cause = "OPENCODE_PURE is set, so OpenCode loads no plugins."
    return [Problem("hooks_disabled", cause, "Unset it.")]


INSTALLER = Installer(
    documents=_documents,
    before_tool="plugin",
    result_hooks=("results",),
    probe=_probe,
    transcripts=_transcripts,
    obstacles=_obstacles,
)
