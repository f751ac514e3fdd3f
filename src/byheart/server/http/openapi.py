"""Describe the routes in OpenAPI, from their arguments and the types that they answer with."""

from __future__ import annotations

from dataclasses import MISSING, fields, is_dataclass
from typing import Any, get_type_hints

from pydantic import BaseModel, create_model

from byheart.model.json_object import Json
from byheart.server.http.routes import ROUTES, ApiRoute

STATUSES = {
    401: ("unauthorized",),
    403: ("forbidden", "needs_owner"),
    404: ("unknown_item", "unknown_operation", "unknown_proposal", "unknown_route"),
    405: ("wrong_method",),
    409: (
        *("stale_version", "id_in_use", "key_in_use", "near_duplicate", "undo_conflict"),
        *("already_undone", "not_empty"),
    ),
    413: ("too_large",),
    429: ("rate_limited",),
}
"""The codes of refusal that have each HTTP status. Any other is a 422, and a failure is a 503."""

SECURITY = {"token": {"type": "http", "scheme": "bearer"}}

_HEADERS = {
    "Idempotency-Key": {
        "description": "Random. A request sent again with it gets the first answer.",
        "schema": {"type": "string", "maxLength": 200},
    },
    "Byheart-Caller": {
        "description": "`person` may write what a terminal may, and `agent` what MCP may.",
        "schema": {"type": "string", "enum": ["person", "agent"]},
    },
}
_BYTES = {"schema": {"type": "string", "format": "binary"}}


class Problem(BaseModel):
    """One thing that is wrong, and how to fix it."""

    code: str
    message: str
    fix: str


class Problems(Problem):
    """The first problem, and a list of all that were found."""

    problems: list[Problem] = []


class Error(BaseModel):
    """The body of a refusal or a failure."""

    error: Problems


def describe(route: ApiRoute) -> Json:
    """Return the arguments with which FastAPI's `add_api_route` documents a route.

    FastAPI is not asked to validate requests: the gate does, and lists every problem at once.
    """
    success: Json = {"description": "Done."}
    if route.answer is bytes:
        success["content"] = {"application/zip": _BYTES}
    else:
        success["model"] = _answer_model(route)
    refused = {"model": Error, "description": "Refused. Nothing was written."}
    failed = {"model": Error, "description": "Failed. A write with a key is safe to repeat."}
    request: Json = {"security": [{"token": []}], "parameters": _parameters(route)}
    if route.method != "GET":
        request["requestBody"] = {"content": _body(route)}
    return {
        "operation_id": _operation_id(route),
        "summary": route.summary,
        "description": f"Needs the role {route.role}, or a higher one.",
        "responses": {200: success, "4XX": refused, "5XX": failed},
        "openapi_extra": request,
    }


def _parameters(route: ApiRoute) -> list[Json]:
    """Describe what a route takes in its query and its headers."""
    parameters: list[Json] = []
    if route.method != "POST":
        parameters += [
            {"name": name, "in": "query", "required": name in route.needs, "schema": schema}
            for name, schema in route.takes.items()
        ]
    if route.operation.writes:
        parameters += [{"name": name, "in": "header", **_HEADERS[name]} for name in _HEADERS]
    return parameters


def _body(route: ApiRoute) -> Json:
    """Describe the body of a PUT or a POST, by its media type."""
    if route.method == "PUT":
        return {"application/octet-stream": _BYTES}
    schema: Json = {"type": "object", "properties": route.takes}
    if route.needs:
        schema["required"] = list(route.needs)
    return {"application/json": {"schema": schema}}


def _operation_id(route: ApiRoute) -> str:
    """Return the route's name, with its method if other routes have that name too."""
    is_shared = sum(other.name == route.name for other in ROUTES) > 1
    return f"{route.method.lower()}_{route.name}" if is_shared else route.name


def _answer_model(route: ApiRoute) -> Any:
    """Return the route's answer as one type that pydantic can describe."""
    if is_dataclass(route.answer):
        return route.answer
    keys: dict[str, Any] = {}  # Each has a type and a default, where `...` means none.
    for part in route.answer if isinstance(route.answer, tuple) else [route.answer]:
        if isinstance(part, dict):
            keys |= {name: (value_type, ...) for name, value_type in part.items()}
            continue
        types = get_type_hints(part)
        for field in fields(part):
            default = ... if field.default is MISSING else field.default
            keys[field.name] = (types[field.name], default)
    return create_model(f"{_operation_id(route).title().replace('_', '')}Answer", **keys)
