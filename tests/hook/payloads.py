"""Send the real hook a tool call in each client's own shape."""

import json
import os

from tests import warm
from tests.world import HOOK


def mcp_name(client, server, tool):
    """What a client calls a server's tool."""
    return {
        "claude-code": f"mcp__{server}__{tool}",
        "codex": f"mcp__{server.replace('-', '_')}__{tool}",
        "gemini": f"mcp_{server}_{tool}",
        "opencode": f"{server}_{tool}",
        "kilo": f"{server}_{tool}",
        "copilot": f"{server}-{tool}",
        "cursor": f"MCP:{tool}",
        "pi": f"mcp__{server}__{tool}",
        "qwen": f"mcp__{server}__{tool}",
    }[client]


def before_tool(client, cwd, tool, arguments, server=""):
    if client == "kilo":
        return before_tool("opencode", cwd, tool, arguments, server) | {"client": "kilo"}
    usual = {"session_id": "one", "cwd": cwd, "tool_name": tool, "tool_input": arguments}
    return {
        "claude-code": usual | {"hook_event_name": "PreToolUse"},
        "codex": usual | {"hook_event_name": "PreToolUse", "turn_id": "1"},
        "gemini": usual | {"hook_event_name": "BeforeTool"},
        "cursor": usual | {"hook_event_name": "preToolUse", "conversation_id": "one"},
        "pi": usual | {"hook_event_name": "tool_call", "client": "pi"},
        "qwen": usual
        | {
            "hook_event_name": "PreToolUse",
            "timestamp": "2026-01-01T00:00:00Z",
            "permission_mode": "default",
            "transcript_path": f"{cwd}/chats/one.jsonl",
        },
        "copilot": {"sessionId": "one", "cwd": cwd, "toolName": tool, "toolArgs": arguments},
        "opencode": {
            "hook_event_name": "tool.execute.before",
            "directory": cwd,
            "servers": [server],
            "input": {"sessionID": "one", "tool": tool},
            "output": {"args": arguments},
        },
    }[client]


def is_denied(world, client, tool, arguments=None, server=""):
    """Whether the hook denies a call. With a `server`, the tool is that MCP server's."""
    name = mcp_name(client, server, tool) if server else tool
    payload = before_tool(client, str(world.project), name, arguments or {}, server)
    return '"deny"' in json.dumps(printed(payload))


def printed(payload, **environ):
    """Each JSON object that the hook prints for a payload. The last is its answer."""
    done = warm.run(HOOK, json.dumps(payload), os.environ | environ)
    assert "could not check" not in done.stdout
    return [json.loads(line) for line in done.stdout.splitlines()]
