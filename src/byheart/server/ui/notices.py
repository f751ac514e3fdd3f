"""The notice of a write, carried in a signed cookie to the page that follows it."""

from __future__ import annotations

import json
import textwrap
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import astuple, dataclass

from byheart.server.ui.access import is_same, signature
from byheart.server.ui.request import Redirect

_LONGEST_DETAIL = 600
"""A cookie holds about 4,000 bytes."""


@dataclass(frozen=True)
class Notice:
    """What a write did, with the id of its operation, for the Undo button."""

    headline: str
    detail: str
    op: str


def pack(redirect: Redirect, token: str) -> str:
    """Return the notice of a write as a cookie's value."""
    written = redirect.written
    headline = {"proposed": "Proposed {}", "queued": "Queued {}"}.get(
        written.status, redirect.headline
    )
    detail = textwrap.shorten(" ".join([written.effect, *written.notes]), _LONGEST_DETAIL)
    notice = Notice(headline.format(written.id), detail, written.op)
    text = urlsafe_b64encode(zlib.compress(json.dumps(astuple(notice)).encode())).decode()
    return f"{signature(token, text)}.{text}"


def unpack(packed: str, token: str) -> Notice | None:
    """Return a cookie's notice, or None unless we signed it: any server on the host can set one."""
    signed, _, text = packed.partition(".")
    if not is_same(signed, signature(token, text)):
        return None
    return Notice(*json.loads(zlib.decompress(urlsafe_b64decode(text))))
