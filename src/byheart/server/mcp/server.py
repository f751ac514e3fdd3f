"""The MCP server, on any transport."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import anyio.to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext

from byheart import __version__
from byheart.clients.mcp_instructions import INSTRUCTIONS
from byheart.machine.files import disk_failure
from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError
from byheart.server.mcp.schemas import definitions

Context = ServerRequestContext[Any]


def build(answer: Callable[[Context, str, Json], Json]) -> Server[Any]:
    """Return an MCP server. `answer` carries out a tool call, in a thread: calls can overlap."""

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        tools = [types.Tool.model_validate(definition) for definition in definitions()]
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            data = await anyio.to_thread.run_sync(
                answer, context, params.name, params.arguments or {}
            )
        except ByheartError as error:
            data = {"error": error.as_json()}
        except OSError as error:
            data = {"error": disk_failure(error, "the brain").as_json()}
        content = types.TextContent(type="text", text=json.dumps(data, ensure_ascii=False))
        return types.CallToolResult(content=[content], is_error="error" in data)

    return Server(
        "byheart",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
