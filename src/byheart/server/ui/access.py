"""Who is let in, and the checks that keep other sites from acting in their name."""

from __future__ import annotations

import hmac
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from starlette.requests import Request
from starlette.responses import Response

from byheart.core.caller import Caller
from byheart.model.limits import MAX_REQUEST
from byheart.model.refusal import Refusal

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Visitor:
    """Whoever a token stands for, during one request."""

    caller: Caller
    place: str
    """The brain's folder, or the tenant."""
    name: str = "owner"
    role: str = "admin"
    """Decides which controls are drawn. What is allowed is for the caller to enforce."""
    seen: list[str] = field(default_factory=list)
    """The ids of the items that a page shows, for a server's access log."""

    @property
    def may_write(self) -> bool:
        return self.role in ("proposer", "writer", "admin")

    @property
    def may_decide(self) -> bool:
        return self.role in ("writer", "admin")

    def refuse_if_reader(self) -> None:
        if not self.may_write:
            raise Refusal("forbidden", "This token can only read.", "Ask for another role.")


@dataclass(frozen=True, kw_only=True)
class Local:
    """What holds only where the pages are served to their owner, on loopback."""

    hosts: Collection[str]
    """Any other `Host` is a name that someone has pointed at loopback."""
    redeem: Callable[[str], str]
    """From a token in an address to the one that the cookie keeps."""
    outside: Callable[[], Caller]
    """A caller that stands in no project."""


@dataclass(frozen=True, kw_only=True)
class Site:
    admit: Callable[[str, str], AbstractContextManager[Visitor]]
    """Takes a token and a line for an access log. Refuses a bad token as `unauthorized`."""
    prefix: str = ""
    cookie: str = "byheart"
    local: Local | None = None

    def read_cookie(self, request: Request, name: str) -> str:
        return unquote(request.cookies.get(f"{self.cookie}-{name}", ""))

    def set_cookie(self, request: Request, response: Response, name: str, value: str) -> None:
        """It lasts until the browser closes. An empty value drops it."""
        response.set_cookie(
            f"{self.cookie}-{name}",
            quote(value, safe=""),
            max_age=None if value else 0,
            path=self.prefix or "/",
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="strict",
        )


def token_of(site: Site, request: Request) -> str:
    """A server takes none from an address, since addresses end up in logs."""
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if site.local and (given := request.query_params.get("token")):
        return site.local.redeem(given)
    return bearer.strip() if scheme.lower() == "bearer" else site.read_cookie(request, "token")


def signature(token: str, text: str) -> str:
    """Only the token's holder can make it, so a server need keep nothing between requests."""
    return hmac.new(_bytes(token), _bytes(text), "sha256").hexdigest()[:32]


def is_same(one: str, other: str) -> bool:
    return hmac.compare_digest(_bytes(one), _bytes(other))


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def check_request(site: Site, request: Request) -> None:
    """What can be judged before the body is read."""
    headers = request.headers
    host = headers.get("host", "").lower()
    if site.local and host not in site.local.hosts:
        fix = "Open the address that `byheart ui` printed."
        raise Refusal("forbidden", "These pages are not served under that name.", fix)
    if request.method != "POST":
        return
    # A browser's own word comes first, since a proxy may have rewritten `Host`.
    said, origin = headers.get("sec-fetch-site"), headers.get("origin")
    is_ours = origin is None or origin.lower().partition("://")[2] == host
    if said not in (None, "same-origin") or not (is_ours or (said and not site.local)):
        fix = "Make the change on byheart's own pages."
        raise Refusal("forbidden", "That form was sent from another site.", fix)
    length = headers.get("content-length", "0")
    if "transfer-encoding" in headers or not length.isdecimal() or int(length) > MAX_REQUEST:
        message = "A request must state its length, and the limit is 4 MiB."
        raise Refusal("too_large", message, "Go back, and send less.")


def check_form(visitor: Visitor, token: str, proof: str) -> None:
    if not is_same(proof, signature(token, "form")):
        fix = "Go back, reload the page and send it again. What you typed is kept."
        raise Refusal("forbidden", "That form is not from this sign-in.", fix)
    visitor.refuse_if_reader()
