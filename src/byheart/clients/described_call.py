"""Read a tool call that a person describes, with the code that reads a client's real payloads."""

from __future__ import annotations

from byheart.clients import dialect, known
from byheart.clients.events import Event, Traits
from byheart.model.json_object import Json

USUAL_CLIENT = "claude-code"


def client_that_has(tool: str) -> str:
    """Return the client whose spelling a tool's name is in, or Claude Code if that is unclear."""
    if tool.startswith("mcp__"):
        return USUAL_CLIENT
    for client in (USUAL_CLIENT, "gemini", "opencode", *known.CLIENTS):
        if tool in getattr(known.adapter(client), "TOOLS", ()):
            return client
    if tool.startswith("mcp_"):
        return "gemini"
    if tool.startswith("MCP:"):
        return "cursor"
    return "copilot" if "-" in tool else USUAL_CLIENT


def before_tool(client: str, tool: str, arguments: Json, cwd: str) -> Event:
    """Return the event that a client sends before this call. ValueError for a wrong argument."""
    adapter = known.adapter(client)
    kinds = getattr(adapter, "KINDS", dialect.KINDS)
    payload = {
        "hook_event_name": next(name for name, kind in kinds.items() if kind == "before_tool"),
        "cwd": cwd,
        "tool_name": tool,
        "tool_input": arguments,
        # The same again, as OpenCode's plugin sends it.
        "directory": cwd,
        "servers": [tool.partition("_")[0]],
        "input": {"tool": tool},
        "output": {"args": arguments},
    }
    return adapter.read(payload, {})


def traits(client: str, cwd: str) -> Traits:
    """Return what a client can do with the hook's answers."""
    return before_tool(client, "any", {}, cwd).client
