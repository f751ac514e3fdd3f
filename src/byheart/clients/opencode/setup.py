"""Setup for OpenCode, which takes a plugin in place of command hooks."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass
from importlib import resources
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
    Memo,
    Problem,
)
from byheart.clients.installers.json_document import JsonDocument
from byheart.clients.opencode import folder

_COMMAND = re.compile(r"^const COMMAND = (\[.*\]);", re.MULTILINE)
_HEADING = "// Written by `byheart setup`"
_FIRST_PLUGIN = "dac2b3c73bd4732d37784e4ab803371c6669cd7e43946fa211050c38d40c4386"
"""The SHA-256 of the first release's plugin, less its command. It passes on no results."""


@dataclass(frozen=True)
class _Plugin:
    """The plugin file. It is wholly byheart's, so it is written and deleted whole."""

    path: Path
    python: str

    def contents(self, text: str) -> Contents:
        match = _COMMAND.search(text) if text.startswith(_HEADING) else None
        argv = [str(word) for word in json.loads(match[1])] if match else []
        if not argv:
            return Contents()
        hooks = {"plugin": Hook(argv, argv, argv[0])}
        if hashlib.sha256(_COMMAND.sub("", text).encode()).hexdigest() != _FIRST_PLUGIN:
            hooks["results"] = Hook(text, argv, argv[0])
        return Contents(hooks)

    def install(self, text: str, memo: Memo) -> str:
        if text and not text.startswith(_HEADING):
            raise ValueError("it is not the plugin that byheart wrote")
        source = resources.files(__package__).joinpath("plugin.js").read_text("utf-8")
        argv = json.dumps(commands.hook_argv(self.python, "opencode"))
        return _COMMAND.sub(lambda _: f"const COMMAND = {argv};", source)

    def remove(self, text: str, memo: Memo) -> str:
        return "" if text.startswith(_HEADING) else text


def _config(environ: Environ) -> Path:
    """Return the config file that names byheart, or else one that exists. OpenCode merges both."""
    paths = [Path(folder(environ), name) for name in ("opencode.json", "opencode.jsonc")]
    return max(paths, key=lambda path: ('"byheart"' in files.body(path), path.exists()))


def _documents(environ: Environ, python: str) -> list[Document]:
    return [
        _Plugin(Path(folder(environ), "plugins", "byheart.js"), python),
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
