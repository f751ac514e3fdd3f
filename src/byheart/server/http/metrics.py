"""Prometheus metrics of one process. They name no tenant, so they need no token."""

from __future__ import annotations

import time
from collections.abc import Collection

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Metered:
    """Middleware that counts and times an application's requests, and serves `/metrics`."""

    def __init__(self, app: ASGIApp, paths: Collection[str]) -> None:
        """Each of `paths` is counted under its own label."""
        self._app = app
        self._paths = paths
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "byheart_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "byheart_request_seconds", "Time taken to answer.", ["route"], registry=registry
        )
        self._open = Gauge("byheart_requests_open", "Requests under way.", registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        path = scope["path"]
        began = time.perf_counter()
        if path == "/metrics":
            page = Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
            await page(scope, receive, send)
            return
        route = self._label(path)

        async def count_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._requests.labels(route, message["status"]).inc()
                self._seconds.labels(route).observe(time.perf_counter() - began)
            await send(message)

        with self._open.track_inprogress():
            await self._app(scope, receive, count_and_send)

    def _label(self, path: str) -> str:
        """Return the label to count a request under. Any other path could name a tenant or item."""
        if path in self._paths:
            return path
        return "/ui" if path.startswith("/ui") else "other"
