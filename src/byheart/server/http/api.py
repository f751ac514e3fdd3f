"""Turn an HTTP request into a call of an operation, and its result or error into a response."""

from __future__ import annotations

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from anyio import to_thread
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from byheart.core.results import as_json
from byheart.machine.files import disk_failure
from byheart.model import layout
from byheart.model.json_object import Json
from byheart.model.limits import MAX_REQUEST, check_request_size
from byheart.model.refusal import ByheartError, Failure, Refusal
from byheart.server.http.host import CallerKind, Host
from byheart.server.http.limits import Limits, RateLimited
from byheart.server.http.openapi import STATUSES
from byheart.server.http.routes import ApiRoute
from byheart.server.operations.session import TokenSession
from byheart.server.operations.shared_arguments import HERE

_LONGEST_KEY = 200
_MOST_BYTES_DRAINED = 16 * MAX_REQUEST
_CALLER_KINDS: dict[str, CallerKind] = {"": "program", "person": "person", "agent": "agent"}
"""By the value of the `Byheart-Caller` header."""
_STATUS_OF = {code: status for status, codes in STATUSES.items() for code in codes}


def endpoint(
    route: ApiRoute, host: Host, limits: Limits
) -> Callable[[Request], Awaitable[Response]]:
    """Return the function that answers requests for one route."""

    def serve(request: Request, body: bytes) -> Response:
        secret = bearer(request)
        header = request.headers.get("byheart-caller", "").lower()
        kind = _CALLER_KINDS.get(header, "agent")
        with limits.spending(secret), host.session(secret, "http", route.name, kind) as session:
            session.grant.needs(route.role, f"call {route.method} {route.path}")
            if header not in _CALLER_KINDS:
                fix = "Send `person` or `agent`, or leave it out."
                raise Refusal("invalid_header", f"Byheart-Caller cannot be {header[:40]!r}.", fix)
            arguments = _arguments(route, request, body)
            return _respond(route, session, arguments, _idempotency_key(route, request))

    async def answer(request: Request) -> Response:
        try:
            return await to_thread.run_sync(serve, request, await read_body(request))
        except ByheartError as error:
            return error_response(error)
        except ClientDisconnect:
            return Response(status_code=400)
        except OSError as error:
            return error_response(disk_failure(error, "the brain"))
        except Exception:
            logging.getLogger(__name__).exception("byheart has a bug, at %s", route.path)
            bug = Failure("bug", "byheart has a bug.", "Report it, with the server's log.")
            return error_response(bug)

    return answer


def bearer(request: Request) -> str:
    """Return the secret in the `Authorization` header, or "" if there is none."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


async def read_body(request: Request) -> bytes:
    """Return the request's body, or refuse it if it is too large.

    The excess is read and dropped, up to a point: clients do not look for an answer until they
    have sent everything.
    """
    chunks = []
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size <= MAX_REQUEST:
            chunks.append(chunk)
        elif size > _MOST_BYTES_DRAINED:
            break
    check_request_size(size)
    return b"".join(chunks)


def _arguments(route: ApiRoute, request: Request, body: bytes) -> Json:
    """Return the arguments in the query and the body. A repeated query parameter is a list."""
    arguments: Json = {}
    for name in request.query_params:
        values = request.query_params.getlist(name)
        arguments[name] = values[0] if len(values) == 1 else values
    if route.method == "PUT":
        arguments["data"] = body
    elif route.method == "POST":
        arguments |= _json_object(body)
    return arguments


def _json_object(body: bytes) -> Json:
    try:
        parsed = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise Refusal("invalid_json", "The body is not a JSON object.", "Send one, as UTF-8.")
    return parsed


def _idempotency_key(route: ApiRoute, request: Request) -> str | None:
    key = request.headers.get("idempotency-key") if route.operation.writes else None
    if key is not None and not 0 < len(key) <= _LONGEST_KEY:
        fix = f"Use 1 to {_LONGEST_KEY} characters."
        raise Refusal("invalid_header", "The Idempotency-Key is empty or too long.", fix)
    return key


def _respond(route: ApiRoute, session: TokenSession, sent: Json, key: str | None) -> Response:
    """Run the operation, at most once for an idempotency key, and return its response."""
    arguments = dict(sent)
    work_in(session, arguments.pop(HERE.name, None))
    session.ids += requested_ids(arguments)

    def run() -> Any:
        return route.operation.run(session.caller, arguments, session)

    if route.answer is bytes:
        return Response(run(), media_type="application/zip")
    if key is None:
        answer, is_replay = as_json(run()), False
    else:
        digest = layout.digest(json.dumps([route.name, sent], sort_keys=True).encode())
        answer, is_replay = session.once(key, digest, lambda: as_json(run()))
    session.ids += returned_ids(answer)
    return json_response(answer, headers={"Idempotent-Replay": "true"} if is_replay else {})


def work_in(session: TokenSession, project: object) -> None:
    """Tell the session which project its caller is working in, if the caller named one."""
    if name := HERE.take_from({HERE.name: project}):
        session.work_in(name)


def requested_ids(arguments: Json) -> list[str]:
    """Return the id that a request names, for the access log.

    Anything that is not shaped like an id is left out, since it could be a secret.
    """
    id = arguments.get("id")
    return [id] if isinstance(id, str) and layout.is_valid_id(id) else []


def returned_ids(answer: Json) -> list[str]:
    """Return the ids of the items in an answer, for the access log."""
    entries = [answer]
    for name in ("hits", "rules", "items", "proposals"):
        if isinstance(answer.get(name), list):
            entries += answer[name]
    return [entry["id"] for entry in entries if entry.get("id")]


def json_response(data: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Return a JSON response that is never cached."""
    body = json.dumps(data, ensure_ascii=False, default=str).encode("utf-8", "replace")
    return Response(
        body, status, {"Cache-Control": "no-store", **(headers or {})}, "application/json"
    )


def error_response(error: ByheartError) -> Response:
    """Return the response to a refusal or a failure."""
    if error.code == "bug":
        status = 500
    elif isinstance(error, Refusal):
        status = _STATUS_OF.get(error.code, 422)
    else:
        status = 503
    headers = {}
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, RateLimited):
        headers["Retry-After"] = str(error.seconds)
    return json_response({"error": error.as_json()}, status, headers)
