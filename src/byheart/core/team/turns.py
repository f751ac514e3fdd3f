"""One process at a time sends the queue, and one at a time writes the replica."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from byheart.machine.membership import Membership
from byheart.model.refusal import Failure


@contextmanager
def turn(team: Membership, name: str, seconds: float) -> Iterator[None]:
    """The system lets go of the lock when its holder dies."""
    from filelock import FileLock, Timeout

    os.makedirs(team.folder, mode=0o700, exist_ok=True)
    lock = FileLock(os.path.join(team.folder, f"{name}.lock"))
    try:
        lock.acquire(timeout=seconds, poll_interval=0.01)
    except Timeout:
        message = f"Another byheart is still waiting for {team.url}."
        raise Failure("busy", message, "Try again in a moment.") from None
    try:
        yield
    finally:
        lock.release()
