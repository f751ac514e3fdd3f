"""Setup for Pi, which takes an extension in place of command hooks."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.events import PROBE_SESSION
from byheart.clients.installers import commands
from byheart.clients.installers.installer import Document, Environ, Installer
from byheart.clients.installers.json_document import JsonDocument
from byheart.clients.installers.plugin_file import PluginFile
from byheart.clients.pi import folder
from byheart.clients.pi.switches import EXTENSION

_SOURCE = Path(__file__).with_name("extension.js")


def _documents(environ: Environ, python: str) -> list[Document]:
    return [
        PluginFile(Path(folder(environ), EXTENSION), _SOURCE, commands.hook_argv(python, "pi")),
        JsonDocument(
            Path(folder(environ), "mcp.json"),
            # Otherwise the model could reach the tools only from a script.
            server={**commands.server_fields(python), "exposure": "direct"},
        ),
    ]


def _probe(cwd: str, command: str) -> dict[str, object]:
    return {
        "client": "pi",
        "hook_event_name": "tool_call",
        "session_id": PROBE_SESSION,
        "cwd": cwd,
        "tool_name": "bash",
        "tool_input": {"command": command},
    }


INSTALLER = Installer(
    documents=_documents,
    before_tool="plugin",
    probe=_probe,
    transcripts=lambda environ: [(Path(folder(environ), "sessions"), "*/*.jsonl")],
)
