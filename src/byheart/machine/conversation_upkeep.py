"""Look after the saved state of all conversations: find damage in it, and delete what is old."""

from __future__ import annotations

import os
import time

from byheart.machine import places, stash
from byheart.machine.conversation import Conversation

_LIFETIME = 7 * 86_400


def troubles_of_all() -> list[str]:
    """Return what is damaged or locked in the saved state of every conversation."""
    parent = places.state("conversations")
    names = stash.names_in(parent) if os.access(parent, os.R_OK) else []
    troubles: list[str] = []
    for name in sorted(names):
        conversation = Conversation("", folder=os.path.join(parent, name))
        conversation.examine()
        troubles += dict.fromkeys(conversation.troubles)
    return troubles


def prune() -> None:
    """Delete the conversations, and what is kept beside them, that are unused for a week."""
    markers = places.cache("conversations")
    for folder in (markers, *map(places.state, ("conversations", "unattended", "links"))):
        try:
            for entry in list(os.scandir(folder)):
                files = list(os.scandir(entry)) if entry.is_dir() else [entry]
                last_used = max(file.stat().st_mtime for file in (entry, *files))
                if time.time() - last_used > _LIFETIME:
                    for file in files:
                        stash.remove(file.path)
                    if entry.is_dir():
                        os.rmdir(entry)
        except OSError:
            continue
