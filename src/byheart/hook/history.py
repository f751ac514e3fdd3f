"""Tell a new conversation about past ones, and have digests updated without waiting for it."""

from __future__ import annotations

import os

from byheart.history import folders
from byheart.machine import stash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.history.endings import Ending
    from byheart.hook.call import Call

_MAY_BE_LATE = "history may be late"


def past_work(call: Call) -> str:
    """Return the card of unfinished work, a line on searching, or nothing if there is no digest."""
    is_new = call.event.source not in ("resume", "compact")  # Else it knows where it stopped.
    latest = _endings(call)
    if is_new and call.settings["history"] == "on":
        with call.conversation as window:
            window.done |= {_MAY_BE_LATE, _mark_of(call, latest)}
    if not latest:
        return ""
    from byheart.history.card import SEARCHABLE

    return _card(call, latest) if is_new else SEARCHABLE


def late_card(call: Call) -> str:
    """Return, at the first prompt, the card of work that was digested only after the start.

    That is how a conversation that crashed gets its card: nothing told byheart that it had ended.
    """
    if _MAY_BE_LATE not in call.conversation.window.done:
        return ""
    latest = _endings(call)
    with call.conversation as window:
        window.done.discard(_MAY_BE_LATE)
        is_news = window.once(_mark_of(call, latest))
    others = _others(call, latest)
    if not (is_news and others):
        return ""
    from byheart.history.card import SEARCHABLE

    card = _card(call, others)
    return "" if card == SEARCHABLE else card


def _endings(call: Call) -> list[Ending]:
    """Return where this project's latest conversations stopped, if the agent may know."""
    if call.memory == "none" or not os.path.isdir(folders.digests()):
        return []
    from byheart.history import endings

    return endings.latest(folders.Here(call.situation().project, call.place, call.event.cwd))


def _others(call: Call, latest: list[Ending]) -> list[Ending]:
    return [ending for ending in latest if ending["conversation"] != call.event.session]


def _mark_of(call: Call, latest: list[Ending]) -> str:
    """Return a text that changes when later work of another conversation is digested."""
    others = _others(call, latest)
    return f"history until {others[0]['at'] if others else ''}"


def _card(call: Call, latest: list[Ending]) -> str:
    from byheart.history.card import card
    from byheart.machine.disk import Disk

    return card(latest, call.place.root, Disk().branch(call.event.cwd) or "")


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
