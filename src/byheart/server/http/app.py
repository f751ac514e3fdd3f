"""The application: the API, MCP, the review pages, health and metrics."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp

from byheart import __version__
from byheart.model.refusal import Failure, Refusal
from byheart.server.http import api, mcp, openapi
from byheart.server.http.host import Host
from byheart.server.http.limits import Limits
from byheart.server.http.metrics import Metered
from byheart.server.http.routes import ROUTES
from byheart.server.ui.access import Site, Visitor
from byheart.server.ui.app import pages

THREADS = 10
"""Requests that one process works on at a time. Each takes a connection, and the rest queue."""
CONNECTIONS = THREADS + 3
"""Connections to the database. The embedder, the trimmer and the health check have one each."""

_PAGES = "/ui"


def build(host: Host, per_minute: int, origins: Collection[str] = ()) -> ASGIApp:
    """Return the application.

    `per_minute` is each token's rate limit, or 0 for none. `origins` are the other sites that
    may call `/mcp`.
    """
    limits = Limits(per_minute)
    one_check_at_a_time = CapacityLimiter(1)
    mcp_endpoint = mcp.Endpoint(host, limits, origins)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = THREADS
        try:
            async with mcp_endpoint.sessions.run():
                yield
        finally:
            host.close()

    async def health() -> Response:
        try:
            await to_thread.run_sync(host.check, limiter=one_check_at_a_time)
        except Failure as failure:
            return api.error_response(failure)
        return api.json_response({"status": "ok", "version": __version__})

    @contextmanager
    def admit(secret: str, verb: str) -> Iterator[Visitor]:
        with limits.spending(secret), host.session(secret, "ui", verb, "person") as session:
            me = session.me
            yield Visitor(session.caller, me.tenant, me.name, me.role, session.ids)

    app = FastAPI(
        title="byheart",
        summary="Memory and rules for coding agents.",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # Those pages load their scripts from another site.
        redoc_url=None,
        exception_handlers={HTTPException: _no_route},
    )
    for route in ROUTES:
        answer = api.endpoint(route, host, limits)
        app.add_api_route(route.path, answer, methods=[route.method], **openapi.describe(route))
    app.add_api_route("/health", health, summary="Whether the server and its database answer.")
    # The server never speaks first, so it offers no stream for a GET to hold open.
    app.router.add_route("/mcp", mcp_endpoint, ["POST"], include_in_schema=False)  # type: ignore[arg-type]
    app.router.add_route("/", lambda _: RedirectResponse(f"{_PAGES}/"), include_in_schema=False)
    app.mount(_PAGES, pages(Site(admit=admit, prefix=_PAGES)))
    make_document = app.openapi

    def with_security() -> dict[str, object]:
        document = make_document()
        document["components"]["securitySchemes"] = openapi.SECURITY
        return document

    app.openapi = with_security  # type: ignore[method-assign]
    return Metered(app, {"/health", "/mcp", *(route.path for route in ROUTES)})


async def _no_route(request: Request, error: Exception) -> Response:
    """Answer a request for a path, or a method, that the server does not have."""
    fix = "/openapi.json lists the routes."
    path = request.url.path[:80]
    if isinstance(error, HTTPException) and error.status_code == 405:
        response = api.error_response(
            Refusal("wrong_method", f"{path} takes no {request.method}.", fix)
        )
        response.headers.update(error.headers or {})
        return response
    return api.error_response(Refusal("unknown_route", f"There is no route {path}.", fix))
