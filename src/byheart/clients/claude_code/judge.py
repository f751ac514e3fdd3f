"""Start Claude Code to answer one question, with its tools and hooks off."""

from __future__ import annotations

from pathlib import Path

from byheart.clients.parts import Launch


def launch(program: str, folder: Path) -> Launch:
    """Return the flags of a run that has no tools, servers or hooks, and is not saved."""
    no_tools = ["--tools", "", "--strict-mcp-config"]
    no_hooks = ["--settings", '{"disableAllHooks": true}', "--disable-slash-commands"]
    return Launch(["-p", *no_tools, "--no-session-persistence", *no_hooks])
