"""What is wrong with the files that the hook keeps: its state, its cache and the register."""

from __future__ import annotations

import os

from byheart.core.caller import LocalCaller
from byheart.machine import conversation_upkeep, places, stash
from byheart.model.refusal import Fault


def faults(caller: LocalCaller) -> list[Fault]:
    """Return every fault in those files."""
    fix = "End the process that holds a lock, and delete a damaged conversation's folder."
    causes = conversation_upkeep.troubles_of_all()
    in_conversations = [("state_damaged", cause, fix) for cause in causes]
    in_register = caller.book.projects.faults()
    return [*unwritable_folders(), *in_conversations, *in_register]


def unwritable_folders() -> list[Fault]:
    """Return a fault for the state folder, and for the cache, if a file cannot be saved there."""
    consequences = {
        places.state("conversations"): "checks such as `run_first` are off",
        places.cache("brains"): "every hook call compiles the rules again",
    }
    fix = "Free some disk space, or make it a writable folder."
    return [
        ("state_unwritable", f"{folder} cannot be written, so {consequence}.", fix)
        for folder, consequence in consequences.items()
        if not _is_writable(folder)
    ]


def _is_writable(folder: str) -> bool:
    """Try a write in a folder, or in the nearest one above it that exists. Nothing is left."""
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    trial = os.path.join(folder, f".byheart-{os.urandom(4).hex()}")
    return stash.save(trial, "trial") and stash.remove(trial)
