"""Setup for Cursor, from its documented contract."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.cursor import folder
from byheart.clients.events import PROBE_SESSION
from byheart.clients.installers import commands
from byheart.clients.installers.installer import Environ, Installer
from byheart.clients.installers.json_document import JsonDocument

_EVENTS = (
    "sessionStart",
    "beforeSubmitPrompt",
    "preToolUse",
    "postToolUse",
    "postToolUseFailure",
    "stop",
    "sessionEnd",
)


def _documents(environ: Environ, python: str) -> list[JsonDocument]:
    # Cursor has no field for a warning, and blocks on an answer of the wrong shape.
    line = commands.native_line(python, "cursor", warn=False)
    entry = {"command": line, "timeout": commands.TIMEOUT_SECONDS}
    return [
        JsonDocument(
            Path(folder(environ), "hooks.json"),
            hooks=dict.fromkeys(_EVENTS, entry),
            defaults={("version",): 1},
        ),
        JsonDocument(Path(folder(environ), "mcp.json"), server=commands.server_fields(python)),
    ]


def _probe(cwd: str, command: str) -> dict[str, object]:
    return {
        "hook_event_name": "preToolUse",
        "conversation_id": PROBE_SESSION,
        "workspace_roots": [cwd],
        "cwd": cwd,
        "tool_name": "Shell",
        "tool_input": {"command": command},
    }


INSTALLER = Installer(
    documents=_documents,
    before_tool="preToolUse",
    result_hooks=("postToolUseFailure",),
    probe=_probe,
    transcripts=lambda environ: [
        (Path(folder(environ), "projects"), "*/agent-transcripts/*/*.jsonl")
    ],
    notes=("Support for Cursor follows its documentation and has not been run against it.",),
)
