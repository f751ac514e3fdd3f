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
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Visitor:
    """The holder of a token, during one request."""

    caller: Caller
    place: str
    """The brain's folder, or the tenant."""
    name: str = "owner"
    role: str = "admin"
    """It decides only which controls are drawn. `caller` enforces what is allowed."""
    seen: list[str] = field(default_factory=list)
    """The ids of the items that a page shows, for a server's access log."""

    @property
    def may_write(self) -> bool:
        """Whether they may write, if only as a proposal."""
        return self.role in ("proposer", "writer", "admin")

    @property
    def may_decide(self) -> bool:
        """Whether they may write directly, and confirm or reject proposals."""
        return self.role in ("writer", "admin")

    def refuse_if_reader(self) -> None:
        """Refuse a visitor who may not write."""
        if not self.may_write:
            raise Refusal("forbidden", "This token can only read.", "Ask for another role.")


@dataclass(frozen=True, kw_only=True)
class Local:
    """The extra settings of a site that is served to its owner, on loopback."""

    hosts: Collection[str]
    """The `Host` headers to accept. Any other is a name that someone has pointed at loopback."""
    redeem: Callable[[str], str]
    """Exchanges a one-time ticket for the token. Anything else is returned as it is."""
    caller_in: Callable[[str], Caller]
    """Returns a caller in a project's checkout, or in no folder if none is known."""


@dataclass(frozen=True, kw_only=True)
class Site:
    """Where the pages are served, and how visitors are let in."""

    admit: Callable[[str, str], AbstractContextManager[Visitor]]
    """Lets in a token's holder, or refuses as `unauthorized`. The second argument is logged."""
    prefix: str = ""
    cookie: str = "byheart"
    """What the names of the site's cookies start with."""
    local: Local | None = None

    def read_cookie(self, request: Request, name: str) -> str:
        """Return one of the site's cookies, or "" if it is not set."""
        return unquote(request.cookies.get(f"{self.cookie}-{name}", ""))

    def set_cookie(self, request: Request, response: Response, name: str, value: str) -> None:
        """Set a cookie that lasts until the browser closes. An empty value deletes it."""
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
    """Return the token that a request carries, in a header or a cookie.

    Only the local pages also take it from the URL, since a server's URLs end up in logs.
    """
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if site.local and (from_url := request.query_params.get("token")):
        return site.local.redeem(from_url)
    return bearer.strip() if scheme.lower() == "bearer" else site.read_cookie(request, "token")


def signature(token: str, text: str) -> str:
    """Sign a text with the token, so that a server need keep nothing between requests."""
    return hmac.new(_bytes(token), _bytes(text), "sha256").hexdigest()[:32]


def is_same(one: str, other: str) -> bool:
    """Compare two secrets in constant time."""
    return hmac.compare_digest(_bytes(one), _bytes(other))


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def check_request(site: Site, request: Request) -> None:
    """Refuse a request for another host, and a form that is from another site or too large."""
    headers = request.headers
    if site.local and headers.get("host", "").lower() not in site.local.hosts:
        fix = "Open the address that `byheart ui` printed."
        raise Refusal("forbidden", "These pages are not served under that name.", fix)
    if request.method != "POST":
        return
    if not _is_same_origin(site, request):
        fix = "Make the change on byheart's own pages."
        raise Refusal("forbidden", "That form was sent from another site.", fix)
    length = headers.get("content-length", "0")
    if "transfer-encoding" in headers or not length.isdecimal() or int(length) > MAX_REQUEST:
        message = "A request must state its length, and the limit is 4 MiB."
        raise Refusal("too_large", message, "Go back, and send less.")


def _is_same_origin(site: Site, request: Request) -> bool:
    """Return whether the request's headers agree that it comes from one of these pages."""
    fetch_site = request.headers.get("sec-fetch-site")
    if fetch_site not in (None, "same-origin"):
        return False
    if fetch_site and not site.local:  # Trust the browser, as a proxy may have rewritten `Host`.
        return True
    origin = request.headers.get("origin")
    host = request.headers.get("host", "").lower()
    return origin is None or origin.lower().partition("://")[2] == host


def check_form(visitor: Visitor, token: str, csrf: str) -> None:
    """Refuse a form that lacks this token's signature, or that a reader sent."""
    if not is_same(csrf, signature(token, "form")):
        fix = "Go back, reload the page and send it again. What you typed is kept."
        raise Refusal("forbidden", "That form is not from this sign-in.", fix)
    visitor.refuse_if_reader()
