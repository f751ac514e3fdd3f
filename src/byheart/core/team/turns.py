"""The locks by which one process at a time sends the queue, or writes the replica."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager

from byheart.machine import stash
from byheart.machine.locks import locked
from byheart.machine.membership import Membership


def turn(team: Membership, name: str, seconds: float) -> AbstractContextManager[None]:
    """Return the team's lock of this name, which is waited for up to `seconds`."""
    stash.make_private_folder(team.folder)
    path = os.path.join(team.folder, f"{name}.lock")
    message = f"Another byheart is still waiting for {team.url}."
    return locked(path, seconds, message, "Try again in a moment.")
