"""Setup for OpenCode, which takes a plugin in place of command hooks."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from byheart.clients.events import PROBE_SESSION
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
from byheart.clients.installers.jsonc import Route
from byheart.clients.installers.plugin_file import COMMAND, PluginFile
from byheart.clients.opencode import TITLE, VARIANT, Variant

Defaults = Callable[[Environ], Mapping[Route, object]]
"""Gives the settings to add to the config where the user has none."""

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


@dataclass(frozen=True)
class _Setup:
    """The parts of an installer that differ between OpenCode and a fork."""

    variant: Variant
    title: str
    defaults: Defaults

    def documents(self, environ: Environ, python: str) -> list[Document]:
        argv = commands.hook_argv(python, self.variant.name)
        return [
            _Plugin(Path(self.variant.plugin(environ)), _SOURCE, argv),
            JsonDocument(
                self._config(environ),
                servers_key="mcp",
                server={"type": "local", "command": commands.server_argv(python)},
                defaults=self.defaults(environ),
            ),
        ]

    def _config(self, environ: Environ) -> Path:
        """Return the config file that names byheart, or else one that exists. Both are read."""
        folder, name = self.variant.folder(environ), self.variant.name
        paths = [Path(folder, name + suffix) for suffix in (".json", ".jsonc")]
        return max(paths, key=lambda path: ('"byheart"' in files.body(path), path.exists()))

    def probe(self, cwd: str, command: str) -> dict[str, object]:
        return {
            "client": self.variant.name,
            "hook_event_name": "tool.execute.before",
            "directory": cwd,
            "input": {"tool": "bash", "sessionID": PROBE_SESSION},
            "output": {"args": {"command": command}},
        }

    def transcripts(self, environ: Environ) -> list[tuple[Path, str]]:
        folder = Path(self.variant.data_folder(environ))
        return [(folder, pattern) for pattern in ("*.db", "*.db-wal")]

    def obstacles(self, environ: Environ) -> list[Problem]:
        variable = f"{self.variant.name.upper()}_PURE"
        if environ.get(variable, "").lower() not in ("1", "true"):
            return []
        cause = f"{variable} is set, so {self.title} loads no plugins."
        return [Problem("hooks_disabled", cause, "Unset it.")]


def installer(variant: Variant, title: str, defaults: Defaults) -> Installer:
    """Return the installer for OpenCode or a fork of it."""
    setup = _Setup(variant, title, defaults)
    return Installer(
        documents=setup.documents,
        before_tool="plugin",
        result_hooks=("results",),
        probe=setup.probe,
        transcripts=setup.transcripts,
        obstacles=setup.obstacles,
    )


# OpenCode would add `$schema` itself, and it would then outlast a removal.
INSTALLER = installer(VARIANT, TITLE, lambda _: {("$schema",): "https://opencode.ai/config.json"})
