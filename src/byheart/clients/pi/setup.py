"""Setup for Pi, which takes an extension in place of command hooks."""

from __future__ import annotations

from pathlib import Path

from pathspec import GitIgnoreSpec

from byheart.clients.events import PROBE_SESSION
from byheart.clients.installers import commands, files
from byheart.clients.installers.installer import Document, Environ, Installer, Problem
from byheart.clients.installers.json_document import JsonDocument
from byheart.clients.installers.plugin_file import PluginFile
from byheart.clients.pi import folder
from byheart.clients.pi.switches import EXTENSION

_SOURCE = Path(__file__).with_name("extension.js")
_SOLE_ENTRY_POINTS = ("index.ts", "index.js")
_IGNORE_FILES = (".gitignore", ".ignore", ".fdignore")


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


def _obstacles(environ: Environ) -> list[Problem]:
    """Return the files beside the extension that make Pi pass it over."""
    extensions = Path(folder(environ), EXTENSION).parent
    problems = []
    for name in _SOLE_ENTRY_POINTS:
        if (extensions / name).exists():
            cause = f"Pi loads {extensions / name} and no other extension in that folder."
            problems.append(Problem("hooks_disabled", cause, "Give that file another name."))
    for name in _IGNORE_FILES:
        ignored = GitIgnoreSpec.from_lines(files.body(extensions / name).splitlines())
        if ignored.match_file(EXTENSION.name):
            cause = f"{extensions / name} keeps Pi from loading {EXTENSION.name}."
            problems.append(Problem("hooks_disabled", cause, f"Add the line `!{EXTENSION.name}`."))
    return problems


INSTALLER = Installer(
    documents=_documents,
    before_tool="plugin",
    probe=_probe,
    transcripts=lambda environ: [(Path(folder(environ), "sessions"), "*/*.jsonl")],
    obstacles=_obstacles,
)
