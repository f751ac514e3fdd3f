"""Rate limits: how often each token may call."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from byheart.model import layout
from byheart.model.refusal import Refusal

_PRUNE_EVERY = 10_000
"""Idle tokens are forgotten each time that this many more are being tracked."""


class RateLimited(Refusal):
    """The refusal of a request over the limit. `seconds` is how long to wait."""

    def __init__(self, per_minute: int, seconds: int) -> None:
        message = f"This token has made over {per_minute:,} requests in a minute."
        super().__init__("rate_limited", message, f"Try again in {seconds} s.")
        self.seconds = seconds


class Limits:
    """A minute's allowance for each token, which refills steadily. Each process counts alone."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._lock = threading.Lock()
        self._full_at: dict[str, float] = {}
        """When each token's allowance will be full again, by the digest of its secret."""

    @contextmanager
    def spending(self, secret: str) -> Iterator[None]:
        """Count one request against a token, or raise `RateLimited`.

        A token that turns out to be unknown is forgotten, so that guesses take no memory.
        """
        key = layout.digest(secret.encode("utf-8", "replace"))
        if self._per_minute:
            self._spend(key)
        try:
            yield
        except Refusal as refusal:
            if refusal.code == "unauthorized":
                with self._lock:
                    self._full_at.pop(key, None)
            raise

    def _spend(self, key: str) -> None:
        with self._lock:
            now = time.monotonic()
            full_at = max(self._full_at.get(key, now), now) + 60 / self._per_minute
            seconds_over = full_at - now - 60
            if seconds_over > 1e-6:
                raise RateLimited(self._per_minute, math.ceil(seconds_over))
            if len(self._full_at) % _PRUNE_EVERY == _PRUNE_EVERY - 1:
                self._full_at = {token: at for token, at in self._full_at.items() if at > now}
            self._full_at[key] = full_at
