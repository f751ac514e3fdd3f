"""Decide which web pages may call `/mcp`, going by the `Origin` that a browser sends."""

from __future__ import annotations

from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.requests import Request

from byheart.model.hosts import is_loopback
from byheart.model.refusal import Refusal


def checked_origin(text: str) -> str:
    """Return an origin that the operator typed as a browser would send it, or refuse."""
    origin = text.strip().lower().removesuffix("/")
    scheme, _, host = origin.partition("://")
    if not (scheme and host) or "/" in host or "*" in host:
        fix = "Write it as https://app.example.com, with no path and no wildcard."
        raise Refusal("invalid_origin", f"{text[:80]!r} is not an origin.", fix)
    default_port = {"http": ":80", "https": ":443"}.get(scheme, "")
    return origin.removesuffix(default_port)


def refuse_other_sites(request: Request, allowed: Collection[str]) -> None:
    """Refuse a request from a page that is neither the server's own nor `allowed`."""
    origin = request.headers.get("origin")
    if origin is None or origin.lower() in allowed:
        return
    if not _is_own(origin.lower(), request.headers.get("host", "").lower()):
        message = f"This server takes no MCP requests from the origin {origin[:80]!r}."
        raise Refusal("forbidden", message, "Have the server started with --allow-origin for it.")


def _is_own(origin: str, host: str) -> bool:
    """Return whether an origin is certain to be this server's.

    Matching `Host` is not enough, since any site can point its own name at this address. It
    cannot do that over TLS, or under a loopback name.
    """
    if origin == f"https://{host}":
        return True
    try:
        return origin == f"http://{host}" and is_loopback(urlsplit(origin).hostname)
    except ValueError:
        return False
