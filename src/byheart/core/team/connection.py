"""Calls to a team's server, with the standard library alone."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode, urlsplit

from byheart.model import VERSION
from byheart.model.hosts import is_loopback
from byheart.model.json_object import Json
from byheart.model.limits import check_request_size
from byheart.model.refusal import Failure, Refusal

UNAUTHORIZED = "unauthorized"

_DEFAULT_PORTS = {"http": 80, "https": 443}
_PAGE = 100
_CHUNK = 256 * 1024
_SLOWEST = 50_000
"""Bytes a second. An answer that comes faster than this may take as long as it needs."""


class Unreachable(Failure):
    """The server neither accepted nor refused a request, so it may be sent again."""

    def __init__(
        self, message: str, fix: str, *, sent: bool, hung: bool = False, wait: float = 0
    ) -> None:
        super().__init__("unreachable", message, fix)
        self.sent = sent
        """Whether the server may have acted on the request all the same."""
        self.hung = hung
        """Whether it timed out, as opposed to failing at once."""
        self.wait = wait
        """The seconds that the server asked to be left alone for."""


def checked_url(given: str) -> str:
    """Return a server's address in its one standard spelling, or refuse it."""
    fix = "Give it as https://HOST[:PORT], and the token separately."
    try:
        parts = urlsplit(given.strip())
        host = (parts.hostname or "").encode("idna").decode()
        port = parts.port
    except ValueError:
        raise Refusal("invalid_url", "That is not a server's address.", fix) from None
    is_plain = re.fullmatch(r"[\w.:-]+", host) and re.fullmatch(r"[!-~]*", parts.path)
    if parts.scheme not in _DEFAULT_PORTS or not is_plain:
        raise Refusal("invalid_url", "That is not a server's address.", fix)
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Refusal("invalid_url", "The address holds a password or a query.", fix)
    authority = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        authority += f":{port}"
    path = parts.path.rstrip("/").removesuffix("/v1").removesuffix("/mcp")
    return f"{parts.scheme}://{authority}{path}"


def checked_token(given: str | None) -> str:
    """Return a token without the space around it, or refuse one that is missing or malformed."""
    token = (given or "").strip()
    if not token:
        fix = "Give one, or set BYHEART_TOKEN. An admin makes it with `byheart admin token add`."
        raise Refusal("missing_token", "The server needs a token.", fix)
    if not re.fullmatch(r"[!-~]{1,500}", token):
        message = "The token holds a space or another character that no token has."
        raise Refusal("invalid_token", message, "Copy it again.")
    return token


def in_the_clear(url: str) -> list[str]:
    """Return a warning if others on the network could read what is sent, or else nothing."""
    if url.startswith("https:") or is_loopback(urlsplit(url).hostname):
        return []
    return [f"{url} is plain HTTP, so the token and the team's items travel unencrypted."]


@dataclass(frozen=True)
class Server:
    """A team's server, and the token to call it with."""

    url: str
    token: str = field(repr=False)
    seconds: float = 5
    """How long to wait for it."""

    def get(self, route: str, **query: object) -> Json:
        """Send a GET, leaving out parameters that are None, and return the answer."""
        given = {name: value for name, value in query.items() if value is not None}
        text = urlencode(given, doseq=True, errors="replace")
        return self._json(self.call("GET", f"{route}?{text}" if text else route))

    def pages(self, route: str, name: str, most: int | None = None, **query: object) -> list[Json]:
        """Return the list under `name` from page after page, up to `most` entries."""
        entries: list[Json] = []
        cursor = None
        while True:
            page = self.get(route, cursor=cursor, limit=min(most or _PAGE, _PAGE), **query)
            entries += page[name]
            cursor = page["next"]
            if not cursor or (most and len(entries) >= most):
                return entries[:most]

    def post(
        self, route: str, body: Mapping[str, Any], key: str | None = None, agent: bool = False
    ) -> Json:
        """Send a POST and return the answer.

        `key` makes it safe to repeat. With `agent` the gate is as strict as it is over MCP.
        """
        headers = {"Content-Type": "application/json"}
        headers["Byheart-Caller"] = "agent" if agent else "person"
        if key:
            headers["Idempotency-Key"] = key
        return self._json(self.call("POST", route, encoded(body), headers))

    def call(
        self,
        method: str,
        route: str,
        data: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        """Send one request and return the answer's bytes. Raises `Refusal` or `Unreachable`."""
        # These are slow to import, and most calls are on a machine with no team.
        from http.client import HTTPException
        from urllib import request
        from urllib.error import URLError

        # With no handler for redirects, the token goes to this address alone.
        opener = request.OpenerDirector()
        is_local = is_loopback(urlsplit(self.url).hostname)
        opener.add_handler(request.ProxyHandler({} if is_local else None))  # {} is no proxy.
        is_secure = self.url.startswith("https:")
        opener.add_handler(request.HTTPSHandler() if is_secure else request.HTTPHandler())
        opener.add_handler(request.UnknownHandler())
        all_headers = {
            "Authorization": f"Bearer {self.token}",
            "User-Agent": f"byheart/{VERSION}",
        }
        all_headers |= headers or {}
        prepared = request.Request(f"{self.url}/v1/{route}", data, all_headers, method=method)
        try:
            with opener.open(prepared, timeout=self.seconds) as response:
                answer = self._read(response)
        except URLError as error:  # Raised only before a request is whole.
            raise self._no_answer(error.reason, sent=False) from None
        except (OSError, HTTPException) as error:
            raise self._no_answer(error, sent=True) from None
        if response.status >= 300:
            raise self._error_for(response.status, response.headers.get("Retry-After", ""), answer)
        return answer

    def _read(self, response: Any) -> bytes:
        """Read a whole answer, and give up on one that only trickles in."""
        deadline = time.monotonic() + self.seconds
        data = bytearray()
        while chunk := response.read1(_CHUNK):
            data += chunk
            if time.monotonic() > deadline + len(data) / _SLOWEST:
                raise TimeoutError
        if response.length:
            raise ConnectionResetError("its answer was cut short")
        return bytes(data)

    def _json(self, data: bytes) -> Json:
        try:
            if isinstance(answer := json.loads(data), dict):
                return answer
        except (ValueError, RecursionError):
            pass
        raise self._not_byheart("something other than JSON")

    def _not_byheart(self, what: str) -> Unreachable:
        """Word the failure for an answer that no byheart server gives."""
        message = f"{self.url} answered with {what}, and not as a byheart server does."
        return Unreachable(message, "Check the address and any proxy on the way.", sent=True)

    def _no_answer(self, cause: object, sent: bool) -> Unreachable:
        """Word the failure for a connection that broke or timed out."""
        hung = isinstance(cause, TimeoutError)
        if hung:
            reason = f"no answer in {self.seconds:g} s"
        else:
            reason = str(getattr(cause, "strerror", None) or cause).rstrip(".")
        message = f"{self.url} cannot be reached: {reason}."
        return Unreachable(message, "Check the server and the network.", sent=sent, hung=hung)

    def _error_for(self, status: int, retry_after: str, data: bytes) -> Refusal | Unreachable:
        """Turn an error status into a refusal, or into a failure if a retry may succeed."""
        if status < 400:
            message = f"{self.url} redirects elsewhere, and the token is never sent on."
            return Unreachable(message, "Log in at the server's own address.", sent=False)
        try:
            error = json.loads(data)["error"]
            refusal = refusal_of(error)
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            return self._not_byheart(f"status {status}")
        if status == 429 or status >= 500:
            wait = int(retry_after) if retry_after.isdecimal() else 0
            return Unreachable(refusal.message, refusal.fix, sent=status >= 500, wait=wait)
        return refusal


def refusal_of(error: Json) -> Refusal:
    """Build a refusal from the server's JSON for it."""
    problems = [refusal_of(problem) for problem in error.get("problems", ())]
    return Refusal(str(error["code"]), str(error["message"]), str(error["fix"]), problems)


def encoded(body: Mapping[str, Any]) -> bytes:
    """Return a body as JSON: the same bytes every time, as a repeated key requires."""
    try:
        data = json.dumps(body, ensure_ascii=False, default=str).encode()
    except UnicodeEncodeError:
        raise Refusal("invalid_text", "The text is not valid Unicode.", "Send UTF-8.") from None
    check_request_size(len(data))
    return data
