"""`byheart mcp`: one client's server, for the folder that the client started it in."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import anyio
from mcp.server.stdio import stdio_server

from byheart.clients.known import is_unattended
from byheart.core.caller import LocalCaller
from byheart.machine import signals
from byheart.model.changes import Actor
from byheart.model.json_object import Json
from byheart.server.mcp import tools
from byheart.server.mcp.server import Context, build

if TYPE_CHECKING:
    from byheart.stores.folder import Indexes


def serve(brain: str | None) -> None:
    """Answer one MCP client on standard input and output, until it closes them."""
    indexes: Indexes = {}
    session = os.urandom(4).hex()

    def answer(context: Context, name: str, arguments: Json) -> Json:
        params = context.session.client_params
        client = " ".join(params.client_info.name.split())[:40] if params else "client"
        unattended = is_unattended(signals.is_marked_unattended(name, arguments))
        actor = Actor(f"mcp:{client}", session, agent=True, remote=True, unattended=unattended)
        return tools.call(LocalCaller(brain, actor=actor, indexes=indexes), name, arguments)

    async def run() -> None:
        server = build(answer)
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)
