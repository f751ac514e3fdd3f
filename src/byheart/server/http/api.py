"""From an HTTP request to a route's handler, and from what that gives or raises to a response."""

from __future__ import annotations

import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from typing import Any

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from byheart.core.results import as_json
from byheart.machine.files import disk_failure
from byheart.model import layout
from byheart.model.item import FIELDS
from byheart.model.json_object import Json
from byheart.model.limits import MAX_REQUEST
from byheart.model.refusal import ByheartError, Failure, Refusal
from byheart.model.values import clean
from byheart.server.arguments import Arguments
from byheart.server.http.handlers import Download
from byheart.server.http.limits import Limits, RateLimited
from byheart.server.http.openapi import STATUSES
from byheart.server.http.routes import Route
from byheart.server.http.session import CallerKind, Host, TokenSession

_LONGEST_KEY = 200
_DRAINED = 16 * MAX_REQUEST
_MANNERS: dict[str, CallerKind] = {"": "program", "person": "person", "agent": "agent"}
_STATUS_OF = {code: status for status, codes in STATUSES.items() for code in codes}


def endpoint(route: Route, host: Host, limits: Limits) -> Callable[[Request], Awaitable[Response]]:
    def serve(request: Request, body: bytes) -> Response:
        said, secret = request.headers.get("byheart-caller", "").lower(), bearer(request)
        manner = _MANNERS.get(said, "agent")
        with limits.spending(secret), host.visit(secret, "http", route.name, manner) as visit:
            visit.grant.needs(route.role, f"call {route.method} {route.path}")
            if said not in _MANNERS:
                fix = "Send `person` or `agent`, or leave it out."
                raise Refusal("invalid_header", f"Byheart-Caller cannot be {said[:40]!r}.", fix)
            return _answer(route, visit, _arguments(route, request, body), _key(route, request))

    async def answer(request: Request) -> Response:
        try:
            return await to_thread.run_sync(serve, request, await read_body(request))
        except ByheartError as error:
            return refused(error)
        except ClientDisconnect:
            return Response(status_code=400)
        except OSError as error:
            return refused(disk_failure(error, "the brain"))
        except Exception:
            logging.getLogger(__name__).exception("byheart has a bug, at %s", route.path)
            return refused(
                Failure("bug", "byheart has a bug.", "Report it, with the server's log.")
            )

    return answer


def bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


async def read_body(request: Request) -> bytes:
    """One that is too large is read on for a while, as clients look for no answer until then."""
    chunks, size = [], 0
    async for chunk in request.stream():
        size += len(chunk)
        if size <= MAX_REQUEST:
            chunks.append(chunk)
        elif size > _DRAINED:
            break
    if size > MAX_REQUEST:
        raise Refusal("too_large", "The request is over 4 MiB.", "Send less at a time.")
    return b"".join(chunks)


def _arguments(route: Route, request: Request, body: bytes) -> Json:
    query = request.query_params
    given: Json = {key: v[0] if len(v := query.getlist(key)) == 1 else v for key in query}
    if route.method != "POST":
        return given | ({"data": body} if route.method == "PUT" else {})
    try:
        sent = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        sent = None
    if not isinstance(sent, dict):
        raise Refusal("invalid_json", "The body is not a JSON object.", "Send one, as UTF-8.")
    return given | sent


def _key(route: Route, request: Request) -> str | None:
    key = request.headers.get("idempotency-key") if route.writes else None
    if key is not None and not 0 < len(key) <= _LONGEST_KEY:
        fix = f"Use 1 to {_LONGEST_KEY} characters."
        raise Refusal("invalid_header", "The Idempotency-Key is empty or too long.", fix)
    return key


def _answer(route: Route, visit: TokenSession, arguments: Json, key: str | None) -> Response:
    given = Arguments(arguments)
    work_in(visit, given.take("here"))
    visit.ids += asked_ids(arguments)
    if key is None:
        result, repeated = route.handle(visit, given), False
        if isinstance(result, Download):
            return Response(result.data, media_type="application/zip")
        answer = as_json(result)
    else:
        request = layout.digest(json.dumps([route.name, arguments], sort_keys=True).encode())
        answer, repeated = visit.once(key, request, lambda: as_json(route.handle(visit, given)))
    visit.ids += given_ids(answer)
    return json_response(answer, headers={"Idempotent-Replay": "true"} if repeated else {})


def work_in(visit: TokenSession, project: object) -> None:
    if name := clean(replace(FIELDS["project"], name="here"), project):
        visit.work_in(str(name))


def asked_ids(arguments: Json) -> list[str]:
    """Only what has an id's shape, so that the log never holds what the gate would refuse."""
    id = arguments.get("id")
    return [id] if isinstance(id, str) and layout.is_valid_id(id) else []


def given_ids(answer: Json) -> Iterator[str]:
    lists = (answer.get(name) for name in ("hits", "rules", "items", "proposals"))
    for each in (answer, *(entry for found in lists if isinstance(found, list) for entry in found)):
        if each.get("id"):
            yield each["id"]


def json_response(data: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    body = json.dumps(data, ensure_ascii=False, default=str).encode("utf-8", "replace")
    return Response(
        body, status, {"Cache-Control": "no-store", **(headers or {})}, "application/json"
    )


def refused(error: ByheartError) -> Response:
    status = _STATUS_OF.get(error.code, 422) if isinstance(error, Refusal) else 503
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if isinstance(error, RateLimited):
        headers["Retry-After"] = str(error.seconds)
    return json_response(
        {"error": error.as_json()}, 500 if error.code == "bug" else status, headers
    )
