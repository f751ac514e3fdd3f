"""A lock that processes share through a file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from byheart.model.refusal import Failure


@contextmanager
def locked(
    path: Path | str,
    seconds: float,
    message: str,
    fix: str = "Wait for it, or end it, and try again.",
) -> Iterator[None]:
    """Hold the lock at `path`, or fail as `busy` with `message` after waiting `seconds` for it.

    The system releases the lock if its holder dies.
    """
    from filelock import FileLock, Timeout  # Slow to import, and reading takes no lock.

    lock = FileLock(path, mode=0o600)
    try:
        lock.acquire(timeout=seconds, poll_interval=0.01)
    except Timeout:
        raise Failure("busy", message, fix) from None
    try:
        yield
    finally:
        lock.release()
