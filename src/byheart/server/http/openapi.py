"""The OpenAPI document, from the table of routes and the types that they answer with."""

from __future__ import annotations

from dataclasses import MISSING, fields, is_dataclass
from typing import Any, get_type_hints

from pydantic import BaseModel, create_model

from byheart.model.json_object import Json
from byheart.server.http.routes import Route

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
"""Any other refusal is a 422, and a failure is a 503."""

SECURITY = {"token": {"type": "http", "scheme": "bearer"}}

_HEADERS = {
    "Idempotency-Key": {
        "description": "Random. A request sent again with it gets the first answer.",
        "schema": {"type": "string", "maxLength": 200},
    },
    "Byheart-Caller": {
        "description": "`person` has the terminal's gate. `agent` is held to what MCP is.",
        "schema": {"type": "string", "enum": ["person", "agent"]},
    },
}
_BYTES = {"schema": {"type": "string", "format": "binary"}}


class Problem(BaseModel):
    code: str
    message: str
    fix: str


class Problems(Problem):
    problems: list[Problem] = []


class Error(BaseModel):
    error: Problems


def described(route: Route) -> Json:
    """Arguments for FastAPI. Bodies are read by the gate, which lists every problem at once."""
    answer: Json = {"description": "Done."}
    answer |= (
        {"content": {"application/zip": _BYTES}}
        if route.answer is bytes
        else {"model": _model(route)}
    )
    refused = {"model": Error, "description": "Refused. Nothing was written."}
    failed = {"model": Error, "description": "Failed. A write with a key is safe to repeat."}
    extra: Json = {"security": [{"token": []}], "parameters": []}
    if route.method == "POST":
        body = {"type": "object", "properties": dict(route.takes)}
        body |= {"required": list(route.needs)} if route.needs else {}
        extra["requestBody"] = {"content": {"application/json": {"schema": body}}}
    else:
        extra["parameters"] = [
            {"name": name, "in": "query", "required": name in route.needs, "schema": schema}
            for name, schema in route.takes.items()
        ]
    if route.method == "PUT":
        extra["requestBody"] = {"content": {"application/octet-stream": _BYTES}}
    if route.writes:
        extra["parameters"] += [{"name": n, "in": "header", **h} for n, h in _HEADERS.items()]
    return {
        "operation_id": _name(route),
        "summary": route.summary,
        "description": f"Needs the role {route.role}, or a higher one.",
        "responses": {200: answer, "4XX": refused, "5XX": failed},
        "openapi_extra": extra,
    }


def _name(route: Route) -> str:
    return f"{route.method.lower()}_{route.name}" if route.name == "bundle" else route.name


def _model(route: Route) -> Any:
    if is_dataclass(route.answer):
        return route.answer
    keys: dict[str, Any] = {}
    for part in route.answer if isinstance(route.answer, tuple) else [route.answer]:
        if isinstance(part, dict):
            keys |= {name: (shape, ...) for name, shape in part.items()}
        else:
            shapes = get_type_hints(part)
            for each in fields(part):
                keys[each.name] = (
                    shapes[each.name],
                    ... if each.default is MISSING else each.default,
                )
    return create_model(f"{_name(route).title().replace('_', '')}Answer", **keys)
