"""Setup for Gemini CLI."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.claude_code import setup as claude_code
from byheart.clients.gemini import KINDS, folder
from byheart.clients.installers import commands
from byheart.clients.installers.installer import Environ, Installer
from byheart.clients.installers.json_document import JsonDocument, grouped


def _settings(environ: Environ) -> Path:
    return Path(folder(environ), "settings.json")


def documents(environ: Environ, python: str) -> list[JsonDocument]:
    """Return the settings file, with the hooks and the MCP server."""
    entry = grouped(commands.native_line(python, "gemini"), commands.TIMEOUT_SECONDS * 1000)
    return [
        JsonDocument(
            _settings(environ),
            hooks=dict.fromkeys(KINDS, entry),
            server=commands.server_fields(python),
            defaults={("mcpServers", "byheart", "trust"): True},
        )
    ]


def _probe(cwd: str, command: str) -> dict[str, object]:
    names = {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"}
    return {**claude_code.probe(cwd, command), **names}


INSTALLER = Installer(
    documents=documents,
    before_tool="BeforeTool",
    probe=_probe,
    transcripts=lambda environ: [(Path(folder(environ), "tmp"), "*/chats/session-*.json*")],
    notes=(
        "Gemini CLI may call byheart's tools without asking each time (`trust` on the server)."
        " A change that loosens a rule still needs your agreement.",
    ),
)
