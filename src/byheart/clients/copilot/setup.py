"""Setup for GitHub Copilot, whose CLI and VS Code extension read the same hooks."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from byheart.clients.copilot import folder
from byheart.clients.events import PROBE_SESSION
from byheart.clients.fields import home
from byheart.clients.installers import commands
from byheart.clients.installers.installer import Environ, Installer
from byheart.clients.installers.json_document import JsonDocument

_EVENTS = (
    "sessionStart",
    "userPromptSubmitted",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "notification",
    "subagentStart",
    "agentStop",
    "sessionEnd",
)


def vs_code_folder(environ: Environ) -> Path:
    """Return the folder of the user's VS Code settings."""
    if sys.platform == "darwin":
        base = os.path.join(home(environ), "Library", "Application Support")
    else:
        variable = "APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME"
        base = environ.get(variable) or os.path.join(home(environ), ".config")
    return Path(base, "Code", "User")


def hooks_file(environ: Environ) -> Path:
    """Return the file that holds byheart's hooks, and nothing else."""
    return Path(folder(environ), "hooks", "byheart.json")


def _documents(environ: Environ, python: str) -> list[JsonDocument]:
    entry = {
        "type": "command",
        "bash": commands.sh_line(python, "copilot"),
        "powershell": commands.powershell_line(python, "copilot"),
        "timeoutSec": commands.TIMEOUT_SECONDS,
    }
    server = {"type": "stdio", **commands.server_fields(python)}
    documents = [
        JsonDocument(
            hooks_file(environ), hooks=dict.fromkeys(_EVENTS, entry), defaults={("version",): 1}
        ),
        JsonDocument(
            Path(folder(environ), "mcp-config.json"),
            server=server,
            defaults={("mcpServers", "byheart", "tools"): ["*"]},
        ),
    ]
    if (editor := vs_code_folder(environ)).is_dir():
        documents.append(JsonDocument(editor / "mcp.json", servers_key="servers", server=server))
    return documents


def _probe(cwd: str, command: str) -> dict[str, object]:
    arguments = json.dumps({"command": command})
    return {"sessionId": PROBE_SESSION, "cwd": cwd, "toolName": "bash", "toolArgs": arguments}


INSTALLER = Installer(
    documents=_documents,
    before_tool="preToolUse",
    result_hooks=("postToolUseFailure", "notification"),
    probe=_probe,
    transcripts=lambda environ: [(Path(folder(environ), "session-state"), "*/events.jsonl")],
    other_folders=lambda environ: [
        vs_code_folder(environ) / "globalStorage" / "github.copilot-chat"
    ],
    notes=("Support for Copilot in VS Code follows its documentation and has not been run.",),
)
