"""Setup for Qwen Code."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.claude_code import setup as claude_code
from byheart.clients.installers import commands
from byheart.clients.installers.installer import Environ, Installer, Problem
from byheart.clients.installers.json_document import JsonDocument, grouped
from byheart.clients.qwen import KINDS, folder, projects_folder
from byheart.clients.qwen.switches import MODE_VARIABLES, is_set


def _documents(environ: Environ, python: str) -> list[JsonDocument]:
    entry = grouped(commands.sh_line(python, "qwen"), commands.TIMEOUT_SECONDS)
    return [
        JsonDocument(
            Path(folder(environ), "settings.json"),
            hooks=dict.fromkeys(KINDS, entry),
            server=commands.server_fields(python),
            defaults={("mcpServers", "byheart", "trust"): True},
        )
    ]


def _probe(cwd: str, command: str) -> dict[str, object]:
    return {**claude_code.probe(cwd, command), "tool_name": "run_shell_command"}


def _obstacles(environ: Environ) -> list[Problem]:
    return [
        Problem("hooks_disabled", f"{variable} is set, so Qwen Code runs no hooks.", "Unset it.")
        for variable in MODE_VARIABLES
        if is_set(environ.get(variable))
    ]


INSTALLER = Installer(
    documents=_documents,
    before_tool="PreToolUse",
    probe=_probe,
    transcripts=lambda environ: [(Path(projects_folder(environ)), "*/chats/*.jsonl")],
    obstacles=_obstacles,
    notes=(
        "Qwen Code may call byheart's tools without asking each time (`trust` on the server)."
        " A change that loosens a rule still needs your agreement.",
    ),
)
