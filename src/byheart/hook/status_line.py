"""`byheart status --line`: one line for a status bar, from the hook's own compiled rules.

A bar runs it many times a minute, so like the hook it imports nothing slow. It only reads: a
notice that waits for the user is left for the hook.
"""

from __future__ import annotations

import _thread
import os
import sys

from byheart.guard.enforced import count_enforced
from byheart.guard.renames import renamed, untrusted
from byheart.guard.rulebook import Rulebook, stated
from byheart.hook import deadline
from byheart.machine import quickjson, settings, signals, stash
from byheart.machine.conversation import Conversation
from byheart.machine.projects import situation_at
from byheart.model.plurals import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from byheart.machine.projects import Place
    from byheart.model.scope import Situation

_SECONDS_FOR_INPUT = 0.3
_SECONDS_FOR_ONE_BRAIN = 1
"""To compile its rules. The next call goes on from there."""
_SECONDS_IN_ALL = 5
_MAX_INPUT = 1024 * 1024
_LONGEST_CAUSE = 80


def main() -> None:
    """Print the line and end the process with status 0, since a bar shows nothing for another."""
    try:
        os.write(1, f"{line()}\n".encode("ascii", "replace"))
    finally:
        os._exit(0)


def line(brain: str | None = None) -> str:
    """Return the line for the folder and conversation on standard input, or for this folder."""
    try:
        deadline.set_to(_SECONDS_IN_ALL)
        folder, session = _folder_and_session(_waiting_input())
        text = ", ".join(_parts(brain, folder, session))
    except (Exception, deadline.Overdue) as error:
        cause = " ".join(str(error).split())[:_LONGEST_CAUSE] or type(error).__name__
        text = f"status unknown ({cause})"
    finally:
        deadline.set_to(0)
    return f"byheart: {text}"


def _waiting_input() -> bytes:
    """Return what a program pipes in. A terminal is not read, and an open pipe not waited for."""
    if sys.stdin is None or os.isatty(0):
        return b""
    received = bytearray()
    reading = _thread.allocate_lock()

    def read() -> None:
        try:
            while len(received) < _MAX_INPUT and (chunk := os.read(0, _MAX_INPUT)):
                received.extend(chunk)
        except OSError:
            pass  # As under `nohup`, where it is open only for writing.
        reading.release()

    reading.acquire()
    _thread.start_new_thread(read, ())  # Windows has no other way to give up on a pipe.
    reading.acquire(timeout=_SECONDS_FOR_INPUT)
    return bytes(received)


def _folder_and_session(data: bytes) -> tuple[str, str]:
    """Return the folder and the conversation's id in a status line's JSON. Both are optional."""
    try:
        payload = quickjson.loads(stash.utf8_text(data).strip() or "{}")
        folder = (payload.get("workspace") or {}).get("current_dir") or payload.get("cwd") or "."
        session = str(payload.get("session_id") or "")
        return os.path.abspath(folder), session
    except (ValueError, AttributeError, TypeError):
        raise ValueError("its input must be a JSON object, or empty") from None


def _parts(brain: str | None, folder: str, session: str) -> Iterator[str]:
    """Yield what is enforced, what was blocked, what waits, and what is wrong."""
    book = Rulebook(settings.load(brain))
    book.seconds_to_compile = _SECONDS_FOR_ONE_BRAIN
    brain = book.settings.brain
    place = book.projects.locate(folder)
    conversation = Conversation(session) if session else None
    if book.settings.is_too_new:
        yield "OFF until byheart is upgraded"
        return
    if place.off:
        yield "OFF in this project"
        return

    has_run = conversation.has_begun if conversation else signals.was_ever_called()
    situation = _situation(place, folder, session, conversation if has_run else None)
    enforced, waived = count_enforced(book, place, situation, signals.waivers(brain))
    if has_run:
        yield f"{count(enforced, 'rule')} enforced"
    else:
        yield f"no hook call yet for {count(enforced, 'rule')}"
    if waived:
        yield f"{waived:,} waived"
    if conversation and conversation.blocks:
        yield f"{conversation.blocks:,} blocked"
    elif not conversation and (blocks := signals.blocks_today(brain, place.project)):
        yield f"{blocks:,} blocked today"
    if waiting := signals.waiting_proposals(brain):
        yield f"{count(waiting, 'proposal')} waiting"
    yield from _faults(book, place)


def _situation(
    place: Place, folder: str, session: str, conversation: Conversation | None
) -> Situation:
    """Return the situation of the conversation's main agent, as the hook would have it."""

    def branches() -> list[str | None]:
        from byheart.machine.disk import Disk

        return [Disk().branch(folder)]

    given = stated()
    skills = conversation.window.skills if conversation else ()
    given = given.but(
        instance=[*given.names.get("instance", ()), session],
        skill=[*given.names.get("skill", ()), *skills],
    )
    return situation_at(given, place, folder).on_branches(branches)


def _faults(book: Rulebook, place: Place) -> Iterator[str]:
    """Yield why some rules are off, or may be. The book must have loaded them."""
    if book.settings.is_lost:
        yield "your rules OFF (brain missing)"
    if untrusted(book, place):
        yield "repository's rules OFF (byheart trust)"
    if renamed(book, place):
        yield "earlier project's rules OFF (byheart doctor)"
    if problems := len([*book.settings.problems, *book.problems(), *book.projects.faults()]):
        yield f"{count(problems, 'problem')} (byheart doctor)"
