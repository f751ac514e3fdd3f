"""The notice of a write, carried in a signed cookie to the page that follows it."""

from __future__ import annotations

import json
import textwrap
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import astuple, dataclass

from byheart.server.ui.access import is_same, signature
from byheart.server.ui.advice import reworded
from byheart.server.ui.request import Redirect

_LONGEST_DETAIL = 600
"""A cookie holds about 4,000 bytes."""


@dataclass(frozen=True)
class Notice:
    """What a write did."""

    headline: str
    detail: str
    ops: str
    """The ids of its operations, for the Undo button: latest first, with spaces between."""
    is_undo: bool = False


def pack(redirect: Redirect, token: str) -> str:
    """Return the notice of a write as a cookie's value."""
    written = redirect.written
    headline = {"proposed": "Proposed {}", "queued": "Queued {}"}.get(
        written.status, redirect.headline
    )
    parts = [redirect.detail, written.effect, *map(reworded, written.notes)]
    detail = textwrap.shorten(" ".join(parts), _LONGEST_DETAIL)
    ops = " ".join([written.op, *reversed(redirect.other_ops)]).strip()
    notice = Notice(headline.format(written.id), detail, ops, redirect.is_undo)
    text = urlsafe_b64encode(zlib.compress(json.dumps(astuple(notice)).encode())).decode()
    return f"{signature(token, text)}.{text}"


def unpack(packed: str, token: str) -> Notice | None:
    """Return a cookie's notice, or None unless we signed it: any server on the host can set one."""
    signed, _, text = packed.partition(".")
    if not is_same(signed, signature(token, text)):
        return None
    return Notice(*json.loads(zlib.decompress(urlsafe_b64decode(text))))
