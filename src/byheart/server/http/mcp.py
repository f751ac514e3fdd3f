"""MCP over streamable HTTP. It keeps no session, so any server can take any request."""

from __future__ import annotations

from anyio import to_thread
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive, Scope, Send

from byheart.model.json_object import Json
from byheart.model.refusal import ByheartError
from byheart.server.http import api
from byheart.server.http.limits import Limits
from byheart.server.http.session import Host
from byheart.server.mcp import tools
from byheart.server.mcp.server import Context, build


class Endpoint:
    """`?project=NAME` in its address says where the client is working."""

    def __init__(self, host: Host, limits: Limits) -> None:
        self._host, self._limits = host, limits
        self.sessions = StreamableHTTPSessionManager(
            build(self._answer), json_response=True, stateless=True
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            unread = [await api.read_body(request)]
            await to_thread.run_sync(self._admit, api.bearer(request))
        except ByheartError as error:
            await api.refused(error)(scope, receive, send)
            return
        except ClientDisconnect:
            return

        async def replay() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        await self.sessions.handle_request(scope, replay, send)

    def _admit(self, secret: str) -> None:
        with self._limits.spending(secret):
            self._host.authenticate(secret)

    def _answer(self, context: Context, name: str, arguments: Json) -> Json:
        request = context.request
        assert isinstance(request, Request)
        verb = name if name in tools.HANDLERS else "unknown"
        with self._host.visit(api.bearer(request), "mcp", verb, "agent") as visit:
            api.work_in(visit, request.query_params.get("project"))
            visit.ids += api.asked_ids(arguments)
            answer = tools.call(visit.caller, name, arguments)
            visit.ids += api.given_ids(answer)
            return answer
