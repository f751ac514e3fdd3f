"""Tell a new conversation about past ones, and have digests updated without waiting for it."""

from __future__ import annotations

import os

from byheart.history import folders
from byheart.machine import stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.hook.call import Call


def past_work(call: Call) -> str:
    """Return the card of unfinished work, a line on searching, or nothing if there is no digest."""
    if call.memory == "none" or not os.path.isdir(folders.digests()):
        return ""
    from byheart.history import card, endings
    from byheart.machine.disk import Disk

    cwd = call.event.cwd
    latest = endings.latest(folders.Here(call.situation().project, call.place, cwd))
    if not latest:
        return ""
    if call.event.source in ("resume", "compact"):  # It knows where it stopped.
        return card.SEARCHABLE
    return card.card(latest, call.place.root, Disk().branch(cwd) or "")


def update_digests(call: Call) -> None:
    """Ask a background process to bring the digests up to date, if history is on."""
    if call.settings["history"] != "on":
        stash.remove(folders.state("since"))  # What is said while it is off is not read later.
        return
    if call.is_probe or call.place.off:
        return
    from byheart.machine.detached import start_detached

    request = {"cwd": call.event.cwd, "transcript": call.transcript}
    stash.save(folders.state("requests", f"{os.urandom(8).hex()}.request"), request)
    start_detached("byheart.jobs.history.background", call.settings.brain)
