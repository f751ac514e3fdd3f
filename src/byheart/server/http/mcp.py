"""MCP over streamable HTTP. It is stateless, so any server can take any request."""

from __future__ import annotations

from collections.abc import Collection

from anyio import to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError
from byheart.server.http import api
from byheart.server.http.host import Host
from byheart.server.http.limits import Limits
from byheart.server.http.origins import refuse_other_sites
from byheart.server.mcp import tools
from byheart.server.mcp.schemas import TOOLS
from byheart.server.mcp.server import Context, build


class Endpoint:
    """The ASGI application at `/mcp`. `?project=NAME` says where the client is working."""

    def __init__(self, host: Host, limits: Limits, origins: Collection[str]) -> None:
        self._origins = origins
        self._host = host
        self._limits = limits
        self.sessions = StreamableHTTPSessionManager(
            build(self._call_tool), json_response=True, stateless=True
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            unread = [await api.read_body(request)]
            refuse_other_sites(request, self._origins)
            await to_thread.run_sync(self._authenticate, api.bearer(request))
        except ByheartError as error:
            await api.error_response(error)(scope, receive, send)
            return
        except ClientDisconnect:
            return

        async def replay() -> Message:
            """Give the MCP library the body that has been read already, and then the rest."""
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        await self.sessions.handle_request(scope, replay, send)

    def _authenticate(self, secret: str) -> None:
        with self._limits.spending(secret):
            self._host.authenticate(secret)

    def _call_tool(self, context: Context, name: str, arguments: Json) -> Json:
        request = context.request
        assert isinstance(request, Request)
        verb = name if name in TOOLS else "unknown"
        with self._host.session(api.bearer(request), "mcp", verb, "agent") as session:
            api.work_in(session, request.query_params.get("project"))
            session.ids += api.requested_ids(arguments)
            answer = tools.call(session.caller, name, arguments)
            session.ids += api.returned_ids(answer)
            return answer
