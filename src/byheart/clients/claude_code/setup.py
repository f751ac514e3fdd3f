"""Setup for Claude Code."""

from __future__ import annotations

from pathlib import Path

from byheart.clients import dialect
from byheart.clients.claude_code import folder
from byheart.clients.events import PROBE_SESSION
from byheart.clients.fields import home
from byheart.clients.installers import commands
from byheart.clients.installers.installer import Environ, Installer
from byheart.clients.installers.json_document import JsonDocument, grouped

_SHELL_TOOLS = "Bash|PowerShell|Monitor"
_RESULT_HOOKS = (f"PostToolUse:{_SHELL_TOOLS}", "PostToolUseFailure")
_SEARCH_HOOK = "PostToolUse:Grep"


def hook_table(line: str) -> dict[str, object]:
    """Return the entry that runs `line` for each event that Codex has too.

    Context can be given before a tool, so the entry for afterwards is only for byheart's tools.
    """
    matchers = {"PostToolUse": "mcp__byheart__.*"}
    return {
        event: grouped(line, commands.TIMEOUT_SECONDS, matchers.get(event, ""))
        for event in dialect.KINDS
    }


def probe(cwd: str, command: str) -> dict[str, object]:
    """Return the payload that comes before a shell command."""
    return {
        "hook_event_name": "PreToolUse",
        "session_id": PROBE_SESSION,
        "cwd": cwd,
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }


def _settings(environ: Environ) -> Path:
    return Path(folder(environ), "settings.json")


def _documents(environ: Environ, python: str) -> list[JsonDocument]:
    line = commands.sh_line(python, "claude-code")
    after_commands = grouped(line, commands.TIMEOUT_SECONDS, _SHELL_TOOLS)
    after_searches = {_SEARCH_HOOK: grouped(line, commands.TIMEOUT_SECONDS, "Grep")}
    return [
        JsonDocument(
            _settings(environ),
            hooks=hook_table(line) | dict.fromkeys(_RESULT_HOOKS, after_commands) | after_searches,
            listed={("permissions", "allow"): "mcp__byheart"},
        ),
        JsonDocument(
            Path(environ.get("CLAUDE_CONFIG_DIR") or home(environ), ".claude.json"),
            server={"type": "stdio", **commands.server_fields(python)},
        ),
    ]


INSTALLER = Installer(
    documents=_documents,
    before_tool="PreToolUse",
    result_hooks=_RESULT_HOOKS,
    search_hooks=(_SEARCH_HOOK,),
    probe=probe,
    transcripts=lambda environ: [(Path(folder(environ), "projects"), "*/*.jsonl")],
    notes=(
        "Claude Code may call byheart's tools without asking each time (`mcp__byheart` in"
        " `permissions.allow`). A change that loosens a rule still needs your agreement.",
    ),
)
