"""Limits that byheart's servers and their clients must agree on."""

from byheart.model.refusal import Refusal

MAX_REQUEST = 4 * 1024 * 1024
"""The largest request body, in bytes."""


def check_request_size(size: int) -> None:
    """Refuse a request body of this many bytes if it is too large."""
    if size > MAX_REQUEST:
        raise Refusal("too_large", "The request is over 4 MiB.", "Send less at a time.")
