"""What a write has to say, carried in a signed cookie to the page that follows it."""

from __future__ import annotations

import json
import textwrap
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import astuple, dataclass

from byheart.server.ui.access import is_same, signature
from byheart.server.ui.request import Done

_LONGEST_DETAIL = 600
"""A cookie holds about 4,000 bytes."""


@dataclass(frozen=True)
class Notice:
    headline: str
    detail: str
    op: str


def pack(done: Done, token: str) -> str:
    written = done.written
    headline = {"proposed": "Proposed {}", "queued": "Queued {}"}.get(written.status, done.headline)
    detail = textwrap.shorten(" ".join([written.effect, *written.notes]), _LONGEST_DETAIL)
    notice = Notice(headline.format(written.id), detail, written.op)
    text = urlsafe_b64encode(zlib.compress(json.dumps(astuple(notice)).encode())).decode()
    return f"{signature(token, text)}.{text}"


def unpack(packed: str, token: str) -> Notice | None:
    """Any server on this host can set a cookie, so one that is not ours is dropped."""
    proof, _, text = packed.partition(".")
    if not is_same(proof, signature(token, text)):
        return None
    return Notice(*json.loads(zlib.decompress(urlsafe_b64decode(text))))
